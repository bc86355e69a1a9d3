struct spry_shape {
  typedef $real Real;
  // A block takes `lines` lines at a time, with a team for each. `run` is explained in gpu_fft_passes.hpp.
  static constexpr unsigned $numbers, threads = team * lines;
  // Lines are across memory if neighbouring elements belong to different ones.
  static constexpr bool $switches;
  typedef spry::fft::Passes<spry_shape, 1, $radices> Passes;
};

struct spry_transform {
  static constexpr unsigned threads = spry_shape::threads, resident_blocks = $resident_blocks;
  $blocks
  spry::fft::Batch batch;
};

SPRY_LEAN_KERNEL($symbol, spry_transform) {
  spry::await_predecessor();
  spry::fft::Line<spry_shape> spry_line(spry_p.batch);
  $driver[&]() SPRY_LAMBDA {
    $body
  });
}
