// What the stand-in cuFFT computes.
#include "cufft.hpp"

#include <complex>
#include <cstring>
#include <vector>

namespace cufft {
namespace {

using Value = std::complex<double>;
using Values = std::vector<Value>;
using Offset = unsigned long long;

// Splits off the smallest factor, which for a prime is the plain sum. `roots` are those of a multiple of `length`.
void dft(const Value *in, long long stride, Value *out, long long length, const Values &roots) {
  if (length == 1) return void(*out = *in);
  long long factor = 2, turn = roots.size() / length;
  while (length % factor) factor++;
  long long rest = length / factor;
  for (long long part = 0; part < factor; part++)
    dft(in + part * stride, stride * factor, out + part * rest, rest, roots);
  static thread_local Values column;
  column.resize(factor);
  for (long long k = 0; k < rest; k++) {
    for (long long part = 0; part < factor; part++) column[part] = out[part * rest + k];
    for (long long bin = k; bin < length; bin += rest) {
      out[bin] = 0;
      for (long long part = 0; part < factor; part++) out[bin] += column[part] * roots[part * bin % length * turn];
    }
  }
}

void transform(Values &all, const Job &job) {
  long long inner = 1;
  for (int axis = most_axes; axis-- > 0; inner *= job.lengths[axis]) {
    long long length = job.lengths[axis];
    if (length == 1) continue;
    Values roots(length), line(length);
    for (long long k = 0; k < length; k++) roots[k] = Value(std::polar(1.0L, job.sign * 2 * M_PIl * k / length));
    for (long long index = 0; index < (long long)all.size() / length; index++) {
      Value *first = &all[index / inner * inner * length + index % inner];
      dft(first, inner, line.data(), length, roots);
      for (long long k = 0; k < length; k++) first[k * inner] = line[k];
    }
  }
}

// As if each two transforms had shared a complex one: what is huge or not finite in one spoils the other.
void mix_pairs(Values &all, size_t points) {
  for (size_t first = 0; first + 2 * points <= all.size(); first += 2 * points) {
    for (size_t k = first; k < first + points; k++) {
      Value sum = all[k] + all[k + points], difference = all[k] - all[k + points];
      all[k] = (sum + difference) / 2.0, all[k + points] = (sum - difference) / 2.0;
    }
  }
}

// Visits each stored element with its offset, its place in the full array, and the place of its mirror image.
template <class Visit>
void for_each(const Job &job, const Side &side, Visit visit) {
  auto [planes, rows, columns] = job.lengths;
  for (long long item = 0; item < job.batch; item++) {
    auto place = [&](long long x, long long y, long long z) {
      return ((item * job.lengths[0] + x) * job.lengths[1] + y) * job.lengths[2] + z;
    };
    for (long long x = 0; x < side.lengths[0]; x++) {
      for (long long y = 0; y < side.lengths[1]; y++) {
        for (long long z = 0; z < side.lengths[2]; z++) {
          Offset offset = item * side.distance + x * side.strides[0] + y * side.strides[1] + z * side.strides[2];
          visit(offset, place(x, y, z), place((planes - x) % planes, (rows - y) % rows, (columns - z) % columns));
        }
      }
    }
  }
}

// Passed in registers as CUDA's float2 and double2 are.
template <class Real>
struct Pair {
  Real x, y;
};

template <class Element>
Element load(const Side &side, Offset offset) {
  auto callback = (Element (*)(void *, Offset, void *, void *))side.callback;
  return callback ? callback(side.data, offset, side.callback_data, nullptr) : ((Element *)side.data)[offset];
}

template <class Element>
void store(const Side &side, Offset offset, Element value) {
  auto callback = (void (*)(void *, Offset, Element, void *, void *))side.callback;
  callback ? callback(side.data, offset, value, side.callback_data, nullptr)
           : void(((Element *)side.data)[offset] = value);
}

template <class Real>
void spoil(const Job &job, const Side &side) {
  size_t bytes = side.is_real ? sizeof(Real) : sizeof(Pair<Real>);
  for_each(job, side, [&](Offset offset, long long, long long) { memset(side.data + offset * bytes, 0xff, bytes); });
}

template <class Real>
void run_as(const Job &job) {
  const Side &input = job.input, &output = job.output;
  Values all(job.batch * job.lengths[0] * job.lengths[1] * job.lengths[2]);
  for_each(job, input, [&](Offset offset, long long place, long long mirror) {
    if (input.is_real) return void(all[place] = load<Real>(input, offset));
    auto [real, imaginary] = load<Pair<Real>>(input, offset);
    all[place] = {real, imaginary};
    if (output.is_real && mirror % job.lengths[2] >= input.lengths[2]) all[mirror] = conj(all[place]);
  });
  transform(all, job);
  if ((input.is_real || output.is_real) && job.lengths[2] % 2 == 1) mix_pairs(all, all.size() / job.batch);
  if (output.is_real) spoil<Real>(job, input);
  if (job.work_bytes) {
    memset(job.work_area, 0xff, job.work_bytes);
    // A transform of several kernels keeps its intermediate results in the output, whatever a callback does.
    spoil<Real>(job, output);
  }
  for_each(job, output, [&](Offset offset, long long place, long long) {
    Value value = all[place];
    if (output.is_real) return store(output, offset, Real(value.real() + value.imag()));
    store(output, offset, Pair<Real>{Real(value.real()), Real(value.imag())});
  });
}

}  // namespace

void run(void *data) {
  Job job;
  memcpy(&job, data, sizeof job);
  job.is_double ? run_as<double>(job) : run_as<float>(job);
}

}  // namespace cufft
