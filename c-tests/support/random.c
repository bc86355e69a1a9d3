/* SplitMix64, so that a seed gives the same test on every machine. */
#include "check.h"

static uint64_t case_state;

uint64_t random_next(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15u;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
  return bits ^ (bits >> 31);
}

void random_seed(uint64_t seed) { case_state = seed; }

uint64_t random_bits(void) { return random_next(&case_state); }

int64_t random_between(int64_t least, int64_t most) {
  return least + (int64_t)(random_bits() % (uint64_t)(most - least + 1));
}

double random_uniform(double low, double high) { return low + (high - low) * (double)(random_bits() >> 11) * 0x1p-53; }

bool random_one_in(int64_t n) { return random_between(1, n) == 1; }
