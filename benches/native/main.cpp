// The benchmarks that a Python caller's own overhead would hide. Usage: native GROUP...
#include <iostream>
#include <map>

#include "groups.hpp"
#include "timing.hpp"

int main(int argc, char **argv) {
  const std::map<std::string, void (*)()> groups = {
      {"cpu-fft", cpu_fft},         {"cpu-launch", cpu_launch},       {"cuda-crossover", cuda_crossover},
      {"cuda-launch", cuda_launch}, {"cuda-memory", cuda_memory},     {"cuda-programs", cuda_programs},
      {"cuda-small-fft", cuda_fft}, {"cpu-functions", cpu_functions}, {"cuda-functions", cuda_functions},
  };
  for (int i = 1; i < argc; i++) {
    const auto group = groups.find(argv[i]);
    if (group == groups.end()) {
      std::cerr << "no group named " << argv[i] << "\n";
      return 2;
    }
    run_case(group->first, [&](const std::string &) { group->second(); });
    std::cout << "{\"finished\":\"" << group->first << "\"}" << std::endl;
  }
}
