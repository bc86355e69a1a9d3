// How long a call takes, once it has been traced and compiled.
#ifndef SPRY_EXAMPLES_TIMING_HPP
#define SPRY_EXAMPLES_TIMING_HPP

#include "support.h"
#include <spry_array.hpp>

// The median of the calls in a fifth of a second, each with its wait.
template <class Call> double median_microseconds(Call call) {
  std::vector<double> times;
  for (const double end = microseconds() + 2e5; microseconds() < end;) {
    const double start = microseconds();
    call();
    spry::current_stream().sync();
    times.push_back(microseconds() - start);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

#endif
