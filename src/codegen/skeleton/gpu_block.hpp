// What the blocks of all elementwise traversals have in common.
namespace spry {

constexpr unsigned threads = 256;

// A launch of one block can tell the host directly that it is done.
SPRY_FN void announce_end(const Params &p) {
  if (p.extra[0]) {
    barrier();
    if (thread_index() == 0) publish((unsigned *)p.extra[0]);
  }
}

}  // namespace spry
