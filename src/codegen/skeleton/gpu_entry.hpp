SPRY_KERNEL($symbol, spry::variant) {
  spry::await_predecessor();
  $body
  spry::announce_end(spry_p);
}
