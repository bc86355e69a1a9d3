struct spry_pass {
  static constexpr unsigned threads = $threads;
  $blocks
  spry::Word own[$words];
};

SPRY_KERNEL($symbol, spry_pass) {
  spry::await_predecessor();
  spry::$function($arguments);
}
