// What the 32 lanes of a warp do together. All of them must make each call.
namespace spry {

SPRY_FN unsigned shuffle(unsigned value, unsigned lane) { return __shfl_sync(~0u, value, lane); }
SPRY_FN unsigned ballot(bool vote) { return __ballot_sync(~0u, vote); }
SPRY_FN void warp_barrier() { __syncwarp(); }
SPRY_FN int count_ones(unsigned bits) { return __popc(bits); }

}  // namespace spry
