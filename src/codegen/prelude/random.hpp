// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, and the numbers that spry draws from its blocks.
namespace spry::random {

typedef unsigned long long Long;

struct Block {
  unsigned a, b, c, d;

  // A GPU has the words in registers, and a CPU in memory.
  SPRY_FN unsigned word(unsigned number) const {
    if constexpr (on_gpu) return number & 2 ? (number & 1 ? d : c) : number & 1 ? b : a;
    else return ((const unsigned *)this)[number & 3];
  }

  SPRY_FN Long pair(unsigned number) const { return Long(word(2 * number + 1)) << 32 | word(2 * number); }
};

template <class T> SPRY_FN T upper_half_of_product(T a, T b) {
#ifdef __CUDACC_RTC__
  if constexpr (sizeof(T) == 4) return __umulhi(a, b);
  else return __umul64hi(a, b);
#else
  if constexpr (sizeof(T) == 4) return T(Long(a) * b >> 32);
  else return T((unsigned __int128)a * b >> 64);
#endif
}

template <int rounds> SPRY_FN Block scrambled(Block x, unsigned low_key, unsigned high_key) {
  if constexpr (rounds == 0) {
    return x;
  } else {
    constexpr unsigned first = 0xd2511f53u, second = 0xcd9e8d57u;
    const Block next = {upper_half_of_product(second, x.c) ^ x.b ^ low_key, second * x.c,
                        upper_half_of_product(first, x.a) ^ x.d ^ high_key, first * x.a};
    return scrambled<rounds - 1>(next, low_key + 0x9e3779b9u, high_key + 0xbb67ae85u);
  }
}

// Box and Muller's transform, of the bits of a radius and of an angle, which the bits of two numbers replace.
SPRY_FN void make_normal(unsigned &first, unsigned &second) {
  const float uniform = float(first) * 0x1p-32f + 0x1p-33f, angle = float(int(second)) * (0x1p-31f * 3.14159265f);
#if defined(SPRY_EXPORT)
  const float radius = sqrtf(fabsf(2 * logf(uniform)));
  const float cosine = elementary::fast_sine(angle, 0.5f), sine = elementary::fast_sine(angle, 0);
#elif defined(__CUDACC_RTC__) && defined(__CUDA_ARCH__)
  float exponent, radius;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(exponent) : "f"(uniform));
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(radius) : "f"(fabsf(exponent * 1.38629436f)));
  const float cosine = __cosf(angle), sine = __sinf(angle);
#else
  const float radius = sqrtf(fabsf(2 * logf(uniform))), cosine = cosf(angle), sine = sinf(angle);
#endif
  first = bits_of(radius * cosine), second = bits_of(radius * sine);
}

// The same in double precision, which takes a whole block for a pair.
SPRY_FN Block normal_doubles(Block bits) {
  const double upper = double(int(bits.b >> 1)) * 0x1p22, lower = double(int((bits.b & 1) << 21 | bits.a >> 11));
  const double radius = sqrt(fabs(2 * log((upper + lower + 0.5) * 0x1p-53)));
  const double angle = (double(int(bits.d)) + double(int(bits.c >> 1)) * 0x1p-31) * (0x1p-31 * 3.14159265358979323846);
  const Long first = reinterpreted<Long>(radius * cos(angle)), second = reinterpreted<Long>(radius * sin(angle));
  return {unsigned(first), unsigned(first >> 32), unsigned(second), unsigned(second >> 32)};
}

// What a generator's state was when a call began. `counter` is the number of the call's first block.
struct Source {
  Long key, counter, stream;

  SPRY_FN Block block(Long number) const {
    number += counter;
    const Block input = {unsigned(number), unsigned(number >> 32), unsigned(stream), unsigned(stream >> 32)};
    return scrambled<10>(input, unsigned(key), unsigned(key >> 32));
  }
};

// Neighbouring elements share a block, so a thread keeps its last. The CPU makes a batch of them, in vectors.
struct Draws {
  static constexpr int batch = on_gpu ? 1 : 16;
  Block kept[batch] = {};
  Long kept_batch = ~Long(0);

  // The block of an element, after `finish` has made `count` numbers of its bits.
  template <int count, class Finish> SPRY_FN const Block &block(Source source, Long index, Finish finish) {
    if (__builtin_expect(index / count / batch != kept_batch, on_gpu)) {
      kept_batch = index / count / batch;
      for (int k = 0; k < batch; k++) kept[k] = finish(source.block(kept_batch * batch + k));
    }
    return kept[index / count % batch];
  }

  template <int count> SPRY_FN const Block &block(Source source, Long index) {
    return block<count>(source, index, [](Block bits) { return bits; });
  }

  SPRY_FN unsigned bits(Source source, Long index) { return block<4>(source, index).word(unsigned(index)); }

  // Below `range`, where 0 stands for 2^64. All 128 bits go into it, so its bias is below 2^-64.
  SPRY_FN Long integer(Source source, Long index, Long range) {
    const Block bits = block<1>(source, index);
    const Long middle = bits.pair(1) * range, carried = middle + upper_half_of_product(bits.pair(0), range) < middle;
    return range == 0 ? bits.pair(1) : upper_half_of_product(bits.pair(1), range) + carried;
  }

  // A multiple of 2^-digits, from 0 up to 1.
  template <class Real> SPRY_FN Real uniform(Source source, Long index, int digits) {
    if constexpr (sizeof(Real) == 4) return float(int(bits(source, index) >> 8 & -1 << (24 - digits))) * 0x1p-24f;
    else return double((long long)(block<2>(source, index).pair(unsigned(index)) >> 11)) * 0x1p-53;
  }

  template <class Real> SPRY_FN Real normal(Source source, Long index) {
    if constexpr (sizeof(Real) == 8) {
      const auto finish = [](Block bits) { return normal_doubles(bits); };
      return reinterpreted<double>(block<2>(source, index, finish).pair(unsigned(index)));
    } else {
      const auto finish = [](Block bits) {
        make_normal(bits.a, bits.b);
        make_normal(bits.c, bits.d);
        return bits;
      };
      return float_from_bits(block<4>(source, index, finish).word(unsigned(index)));
    }
  }
};

}  // namespace spry::random

typedef spry::random::Draws spry_draws;
