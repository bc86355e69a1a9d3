// Takes the place of the generated source's cuda_warp.hpp.
namespace spry {

SPRY_FN void warp_barrier() { emulated::here->warp_barrier(); }

// Each lane's word, for `read` to look at.
template <class Read> unsigned exchange_in_warp(unsigned word, Read read) {
  __shared__ unsigned words[1024];
  words[threadIdx.x] = word;
  warp_barrier();
  const unsigned result = read(words + threadIdx.x / 32 * 32);
  warp_barrier();
  return result;
}

inline unsigned shuffle(unsigned value, unsigned lane) {
  return exchange_in_warp(value, [&](const unsigned *values) { return values[lane % 32]; });
}

inline unsigned ballot(bool vote) {
  return exchange_in_warp(vote, [](const unsigned *votes) {
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++) bits |= votes[lane] << lane;
    return bits;
  });
}

SPRY_FN int count_ones(unsigned bits) { return __builtin_popcount(bits); }

}  // namespace spry
