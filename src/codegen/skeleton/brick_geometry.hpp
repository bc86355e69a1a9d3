// What gpu_brick.hpp knows of a brick beyond its axes. kernel/traversal/brick/geometry.rs writes it.
namespace spry {

// How a tiled track's part of a brick lies in runs.
template <class Index, int rank> struct BrickCopy {
  static constexpr int outer_rank = rank;
  // The most granules that a run touches.
  Divisor<Index> granules;
  // The number of runs and their length, and how a cut shortens them.
  Index runs, run, cut_bit, cut_stride;
  // The track's lead, in shared memory.
  Index pitched_lead;
  // A granule may be read if it starts at most `reach` after `lowest`.
  Index lowest, reach;
  struct {
    Divisor<Index> axis;
    Index cut_bit, stride, pitch;
  } outer[rank];
};

template <class Index, int rank, int tracks, int copies, int outer_rank, int reduced_digit_count, int kept_grid_count,
          bool halos, unsigned room>
struct BrickGeometry {
  static constexpr int reduced_digits = reduced_digit_count, kept_grid = kept_grid_count;
  static constexpr bool has_halos = halos;
  static constexpr unsigned room_bytes = room;
  // The last brick along an axis of the grid is shorter by `cut`, which goes to 16 bits of a word from `cut_bit` on.
  // That of an axis within the brick says where to find its cut.
  Index cut[rank], cut_bit[rank];
  // So many threads take turns along axis 0, and this digit says whose turn is first.
  Index phases, phase_digit;
  // A staged track's first element is `lead` after the lowest of its copy, and at `start` if that one is aligned.
  Index start[tracks], lead[tracks];
  BrickCopy<Index, outer_rank> copy[copies];
};

}  // namespace spry
