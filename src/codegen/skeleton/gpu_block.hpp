// What the blocks of all traversals have in common.
namespace spry {

// An elementwise launch of one block can tell the host directly that it is done.
template <class V> SPRY_FN void announce_end(const V &p) {
  if (!V::reduces && p.mailbox) {
    barrier();
    if (thread_index() == 0) publish((unsigned *)p.mailbox);
  }
}

}  // namespace spry
