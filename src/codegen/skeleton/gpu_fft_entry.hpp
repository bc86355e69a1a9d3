struct spry_transform {
  typedef $real Real;
  typedef spry_visitors::loading Load;
  typedef spry_visitors::storing Store;
  static constexpr unsigned threads = $threads, points = $points;
  static constexpr Real sign = $sign, scale = $scale;

  Load::Block loading;
  Store::Block storing;
  // Each block takes new rows `rounds` times.
  unsigned long long rows, rounds;
};

SPRY_KERNEL($symbol, spry_transform) {
  spry::await_predecessor();
  spry::fft::transform(spry_p);
}
