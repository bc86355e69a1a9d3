struct spry_transform {
  typedef $real Real;
  typedef spry_visitors::loading Load;
  typedef spry_visitors::storing Store;
  static constexpr unsigned threads = $threads, points = $points, rounds = $rounds;
  static constexpr unsigned long long rows = $rows;
  static constexpr Real sign = $sign, scale = $scale;

  Load::Addresses loading;
  Store::Addresses storing;
};

SPRY_KERNEL($symbol, spry_transform) {
  spry::await_predecessor();
  spry::fft::transform(spry_p);
}
