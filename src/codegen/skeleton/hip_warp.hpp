// What 32 lanes do together, which are a wavefront or half of one. All of them must make each call.
namespace spry {

SPRY_FN unsigned shuffle(unsigned value, unsigned lane) { return __shfl(value, lane, 32); }
SPRY_FN unsigned ballot(bool vote) { return unsigned(__ballot(vote) >> (__lane_id() & 32)); }
SPRY_FN void warp_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
  __builtin_amdgcn_wave_barrier();
}
SPRY_FN int count_ones(unsigned bits) { return __popc(bits); }

}  // namespace spry
