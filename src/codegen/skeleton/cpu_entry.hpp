SPRY_EXPORT int $symbol(const void *spry_arguments, spry::Word spry_first, spry::Word spry_last) {
  return spry::$run([=]() {
    // A copy of its own tells the compiler that no store changes it.
    spry::variant spry_p;
    __builtin_memcpy(&spry_p, spry_arguments, sizeof spry_p);
    const spry::Range spry_range = spry::items_of_blocks(spry_p, spry_first, spry_last);
    $body
  });
}
