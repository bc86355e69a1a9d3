// Times contenders in turn, and prints each figure as a line of JSON for run.py.
#pragma once
#include <functional>
#include <string>
#include <vector>

using Action = std::function<void()>;
using Loop = std::function<void(size_t calls)>;

// `call(i)` for i from 0, inlined so that the loop adds nothing to a call of a few nanoseconds.
template <class Call> Loop loop(Call call) {
  return [call](size_t calls) {
    for (size_t i = 0; i < calls; i++) call(i);
  };
}

struct Contender {
  std::string name;
  Loop run;
  Action wait = [] {};
  // Surround each of this contender's turns, untimed.
  Action enter = [] {}, leave = [] {};
  bool is_peer = false;
};

using Contenders = std::vector<Contender>;

struct Schedule {
  size_t calls, rounds = 15;
};

// Whether run.py's --alone has asked for spry's figures only. The comparing functions then leave out the peers.
bool is_alone();

// It sorts the samples.
double quantile(std::vector<double> &samples, double fraction);

// Median microseconds a call: many calls and one wait, a round of each contender in turn.
std::vector<double> measure(const Contenders &contenders, Schedule schedule);
// Measures and prints. `parts` divides the time, for a call that does so many things.
void compare(const std::string &name, const Contenders &contenders, Schedule schedule, double parts = 1);
// Prints the median and the 99th percentile of one call and its wait.
void compare_latency(const std::string &name, const Contenders &contenders);
// Prints the calls a second of all the callers at once, each on a thread, and of the first alone.
void compare_threads(const std::string &name, const std::string &by, const std::vector<Loop> &callers,
                     Schedule schedule);
// Runs each contender between `poison` and `verify`, which says whether the results are right.
void check_results(const Contenders &contenders, size_t calls, const Action &poison,
                   const std::function<bool()> &verify);

void emit(const std::string &name, const std::string &by, double value, const char *unit);
// Prints an exception as the case's failure, so that the other cases still run.
void run_case(const std::string &name, const std::function<void(const std::string &)> &body);
