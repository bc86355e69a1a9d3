SPRY_KERNEL($symbol) {
  spry::await_predecessor();
  $body
  spry::announce_end(spry_p);
}
