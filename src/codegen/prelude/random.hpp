// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, and the numbers that spry draws from its blocks.
namespace spry::random {

typedef unsigned long long Long;

struct Block {
  unsigned a, b, c, d;

  SPRY_FN unsigned word(unsigned number) const { return number & 2 ? (number & 1 ? d : c) : number & 1 ? b : a; }
  SPRY_FN Long pair(unsigned number) const { return number & 1 ? Long(d) << 32 | c : Long(b) << 32 | a; }
};

template <int rounds> SPRY_FN Block scrambled(Block x, unsigned low_key, unsigned high_key) {
  if constexpr (rounds == 0) {
    return x;
  } else {
    const Long first = Long(0xd2511f53u) * x.a, second = Long(0xcd9e8d57u) * x.c;
    const Block next = {unsigned(second >> 32) ^ x.b ^ low_key, unsigned(second), unsigned(first >> 32) ^ x.d ^ high_key, unsigned(first)};
    return scrambled<rounds - 1>(next, low_key + 0x9e3779b9u, high_key + 0xbb67ae85u);
  }
}

SPRY_FN Long upper_half_of_product(Long a, Long b) {
#ifdef __CUDACC_RTC__
  return __umul64hi(a, b);
#else
  return Long((unsigned __int128)a * b >> 64);
#endif
}

// Box and Muller's transform, of the bits of a radius and of an angle.
SPRY_FN void make_normal(unsigned radius_bits, unsigned angle_bits, float &first, float &second) {
  const float uniform = float(radius_bits) * 0x1p-32f + 0x1p-33f, angle = float(int(angle_bits)) * (0x1p-31f * 3.14159265f);
#ifdef __CUDACC_RTC__
  const float radius = sqrtf(fabsf(2 * __logf(uniform)));
  first = radius * __cosf(angle), second = radius * __sinf(angle);
#else
  const float radius = sqrtf(fabsf(2 * logf(uniform)));
  first = radius * cosf(angle), second = radius * sinf(angle);
#endif
}

// What a generator's state was when a call began. `counter` is the number of the call's first block.
struct Source {
  Long key, counter, stream;

  SPRY_FN Block block(Long number) const {
    number += counter;
    return scrambled<10>({unsigned(number), unsigned(number >> 32), unsigned(stream), unsigned(stream >> 32)}, unsigned(key), unsigned(key >> 32));
  }

  // Below `range`, where 0 stands for 2^64. All 128 bits go into it, so its bias is below 2^-64.
  SPRY_FN Long integer(Long index, Long range) const {
    const Block bits = block(index);
    const Long middle = bits.pair(1) * range, carried = middle + upper_half_of_product(bits.pair(0), range) < middle;
    return range == 0 ? bits.pair(1) : upper_half_of_product(bits.pair(1), range) + carried;
  }
};

// Neighbouring elements share a block, so a GPU thread keeps its last. The CPU is quicker to make it again in each lane.
struct Draws {
  Block kept = {};
  Long number = ~Long(0);

  template <class Make> SPRY_FN Block block(Long wanted, Make make) {
    if constexpr (!on_gpu) return make();
    if (wanted != number) kept = make(), number = wanted;
    return kept;
  }

  SPRY_FN unsigned bits(Source source, Long index) {
    return block(index / 4, [&]() { return source.block(index / 4); }).word(unsigned(index));
  }

  // A multiple of 2^-digits, from 0 up to 1.
  template <class Real> SPRY_FN Real uniform(Source source, Long index, int digits) {
    if constexpr (sizeof(Real) == 4) return float(int(bits(source, index) >> 8 & -1 << (24 - digits))) * 0x1p-24f;
    else return double((long long)(block(index / 2, [&]() { return source.block(index / 2); }).pair(unsigned(index)) >> 11)) * 0x1p-53;
  }

  template <class Real> SPRY_FN Real normal(Source source, Long index) {
    if constexpr (sizeof(Real) == 8) {
      const Block bits = block(index / 2, [&]() { return source.block(index / 2); });
      const double angle = double((long long)bits.pair(1)) * (0x1p-63 * 3.14159265358979323846);
      const double radius = sqrt(fabs(2 * log((double((long long)(bits.pair(0) >> 11)) + 0.5) * 0x1p-53)));
      return radius * sin(index & 1 ? angle : 1.57079632679489661923 - angle);
    } else if constexpr (on_gpu) {
      const auto make = [&]() {
        const Block bits = source.block(index / 4);
        float x[4];
        make_normal(bits.a, bits.b, x[0], x[1]);
        make_normal(bits.c, bits.d, x[2], x[3]);
        return Block{bits_of(x[0]), bits_of(x[1]), bits_of(x[2]), bits_of(x[3])};
      };
      return float_from_bits(block(index / 4, make).word(unsigned(index)));
    } else {
      const Block bits = source.block(index / 4);
      float first, second;
      make_normal(index & 2 ? bits.c : bits.a, index & 2 ? bits.d : bits.b, first, second);
      return index & 1 ? second : first;
    }
  }
};

}  // namespace spry::random

typedef spry::random::Source spry_source;
typedef spry::random::Draws spry_draws;
