#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <future>
#include <stdexcept>

namespace {

class Turn {
 public:
  explicit Turn(const Contender &contender) : contender_(contender) { contender_.enter(); }
  ~Turn() { contender_.leave(); }

  double microseconds(size_t calls) const {
    const auto start = std::chrono::steady_clock::now();
    contender_.run(calls);
    contender_.wait();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  const Contender &contender_;
};

Contenders wanted(const Contenders &everyone) {
  Contenders contenders;
  for (const auto &contender : everyone) {
    if (!contender.is_peer || !is_alone()) contenders.push_back(contender);
  }
  return contenders;
}

}  // namespace

double quantile(std::vector<double> &samples, double fraction) {
  std::sort(samples.begin(), samples.end());
  return samples[static_cast<size_t>(fraction * samples.size())];
}

bool is_alone() { return std::getenv("BENCH_ALONE"); }

std::vector<double> measure(const Contenders &contenders, Schedule schedule) {
  for (const auto &contender : contenders) Turn(contender).microseconds(schedule.calls);
  std::vector<std::vector<double>> samples(contenders.size());
  for (size_t round = 0; round < schedule.rounds; round++) {
    for (size_t c = 0; c < contenders.size(); c++) {
      const Turn turn(contenders[c]);
      turn.microseconds(schedule.calls / 8);  // a change of setting may have dropped cached state
      samples[c].push_back(turn.microseconds(schedule.calls) / schedule.calls);
    }
  }
  std::vector<double> medians;
  for (auto &times : samples) medians.push_back(quantile(times, 0.5));
  return medians;
}

void compare(const std::string &name, const Contenders &everyone, Schedule schedule, double parts) {
  const Contenders contenders = wanted(everyone);
  const auto times = measure(contenders, schedule);
  for (size_t c = 0; c < contenders.size(); c++) emit(name, contenders[c].name, times[c] / parts, "us");
}

void compare_latency(const std::string &name, const Contenders &everyone) {
  constexpr int kRounds = 5, kSamples = 200;
  const Contenders contenders = wanted(everyone);
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round < kRounds; round++) {
    for (size_t c = 0; c < contenders.size(); c++) {
      const Turn turn(contenders[c]);
      for (int i = 0; i < kSamples; i++) samples[c].push_back(turn.microseconds(1));
    }
  }
  for (size_t c = 0; c < contenders.size(); c++) {
    emit(name + ".median", contenders[c].name, quantile(samples[c], 0.5), "us");
    emit(name + ".p99", contenders[c].name, quantile(samples[c], 0.99), "us");
  }
}

void compare_threads(const std::string &name, const std::string &by, const std::vector<Loop> &callers,
                     Schedule schedule) {
  const auto on_threads = [&](size_t threads) -> Loop {
    return [&callers, threads](size_t calls) {
      std::vector<std::future<void>> running;
      for (size_t t = 0; t < threads; t++) {
        running.push_back(std::async(std::launch::async, std::cref(callers[t]), calls));
      }
      for (auto &thread : running) thread.get();
    };
  };
  const auto times = measure({{by, on_threads(callers.size())}, {"one thread", on_threads(1)}}, schedule);
  emit(name, by, callers.size() / times[0], "M/s");
  emit(name, "one thread", 1 / times[1], "M/s");
}

void check_results(const Contenders &contenders, size_t calls, const Action &poison,
                   const std::function<bool()> &verify) {
  for (const auto &contender : contenders) {
    poison();
    Turn(contender).microseconds(calls);
    if (!verify()) throw std::runtime_error("wrong result from \"" + contender.name + "\"");
  }
}

void emit(const std::string &name, const std::string &by, double value, const char *unit) {
  std::cout << "{\"case\":" << std::quoted(name) << ",\"by\":" << std::quoted(by) << ",\"value\":"
            << std::setprecision(9) << value << ",\"unit\":" << std::quoted(unit) << "}" << std::endl;
}

void run_case(const std::string &name, const std::function<void(const std::string &)> &body) {
  try {
    body(name);
  } catch (const std::exception &error) {
    std::string message = error.what();
    std::replace(message.begin(), message.end(), '\n', ' ');
    std::cout << "{\"case\":" << std::quoted(name) << ",\"error\":" << std::quoted(message) << "}" << std::endl;
  }
}
