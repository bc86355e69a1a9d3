template <class spry_Loop> SPRY_FN void spry_step($uniforms $indexer _ind, spry_Loop spry_loop) {
  $loop_prep;
  spry_loop([&]($flat i, $indexer _ind $inputs $outputs) SPRY_LAMBDA {
    do {
      $operation;
    } while (0);
  });
  $after_loop;
}
