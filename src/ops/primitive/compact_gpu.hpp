// One pass over memory. Each warp packs a stretch in shared memory, and stores it once the counts before it are known.
namespace spry::compact {

template <class T, int run, class In>
SPRY_FN void pack(In in, int64 count, int64 capacity, T *packed, Word *entries) {
  constexpr int threads = scan::threads, warps = threads / 32, stretch = 32 * run, batch = least(run, 8);
  const int lane = thread_index() % 32, warp = thread_index() / 32;
  const int64 start = (int64(block_index()) * warps + warp) * stretch + lane;
  const int left = int(most<int64>(least<int64>(count - start, stretch), 0));
  T *const staged = shared_array<T, threads * run>() + warp * stretch;
  int kept = 0;
  _Pragma("unroll 1") for (int first = 0; first < stretch; first += 32 * batch) {
    typename In::Values loaded[batch] = {};
    const auto place = [&](int k, int64 &index) SPRY_LAMBDA {
      return index = start + first + 32 * k, 32 * k < left - first;
    };
    load<batch>(in, place, [&](int k, auto values) SPRY_LAMBDA { loaded[k] = values; });
    SPRY_UNROLL for (int k = 0; k < batch; k++) {
      const unsigned keepers = ballot(loaded[k].v0);
      if (loaded[k].v0) staged[kept + count_ones(keepers & ((1u << lane) - 1))] = loaded[k].v1;
      kept += count_ones(keepers);
    }
  }

  int *const counts = shared_array<int, warps, In>(), in_earlier_warps = 0;
  if (lane == 0) counts[warp] = kept;
  barrier();
  SPRY_UNROLL for (int other = 0; other + 1 < warps; other++) in_earlier_warps += other < warp ? counts[other] : 0;
  const scan::Team<int64> team(8, nullptr);
  if (team.worker == team.last()) team.of(team.worker) = in_earlier_warps + kept;
  barrier();
  const scan::Chain<int64> chain = {entries, 1, (count + threads * run - 1) / (threads * run)};
  const auto add = [](int64 a, int64 b) SPRY_LAMBDA { return a + b; };
  const int64 place = scan::look_back(team, chain, block_index(), 0, true, int64(0), add) + in_earlier_warps;

  // The stores begin on a boundary, so that few memory sectors are written in parts.
  const int fitting = int(most<int64>(least<int64>(capacity - place, kept), 0));
  _Pragma("unroll 4") for (int k = lane - int(place & 31); k < fitting; k += 32) {
    if (k >= 0) packed[place + k] = staged[k];
  }
}

}  // namespace spry::compact
