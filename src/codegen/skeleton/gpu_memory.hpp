// Moving memory in the background, on the cards that can.
namespace spry {

#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800
SPRY_FN unsigned multiprocessors() {
  unsigned count;
  asm("mov.u32 %0, %%nsmid;" : "=r"(count));
  return count;
}

SPRY_FN void prefetch(const char *address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

// Starts to copy 16 aligned bytes to shared memory. The thread has them after `await_copies`.
SPRY_FN void copy_to_shared(char *to, const char *from) {
  const unsigned place = __cvta_generic_to_shared(to);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(from) : "memory");
}

SPRY_FN void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
SPRY_FN unsigned multiprocessors() { return 1; }
SPRY_FN void prefetch(const char *) {}
SPRY_FN void copy_to_shared(char *to, const char *from) { *(Granule<4> *)to = *(const Granule<4> *)from; }
SPRY_FN void await_copies() {}
#endif

}  // namespace spry
