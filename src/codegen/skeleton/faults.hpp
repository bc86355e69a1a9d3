// What `spry_faults` is: where a kernel reports an index that its data put out of range, as src/runtime/fault.rs reads
// it. The kernel goes on, and the host raises the error when it next waits.
namespace spry {

struct Faults {
  // One store writes both, so that threads which report at once leave the pair of one of them.
  struct alignas(16) Report {
    long long index, length_plus_one;
  } *report;

  SPRY_FN void add(long long index, long long length) const { *report = {index, length + 1}; }
};

}  // namespace spry
