#pragma once

// Times vexact and its peers side by side, and prints one Markdown row for each comparison.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

namespace vexact::bench {

struct Contender {
  std::string name;
  /// Returns once the result is on the host.
  std::function<void()> run;
};

/// Keeps the compiler from dropping the work that made `value`.
template <class T>
void keep(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

/// A benchmark checks its answer before it is timed.
inline void require(bool holds, const std::string& what) {
  if (holds) return;
  std::fprintf(stderr, "wrong answer: %s\n", what.c_str());
  std::exit(1);
}

inline double seconds_per_call(const std::function<void()>& run, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

/// Each contender's median time for one call. They take turns, so that a drifting clock or a busy neighbour affects
/// all alike, and each turn begins with an untimed call.
inline std::vector<double> median_seconds(const std::vector<Contender>& contenders, int rounds = 15) {
  constexpr double shortest_sample = 1e-3;
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const double estimate = std::max(seconds_per_call(contenders[i].run, 1), 1e-7);
      samples[i].push_back(seconds_per_call(contenders[i].run, 1 + static_cast<int>(shortest_sample / estimate)));
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

inline void print_header() {
  std::printf(
      "| Work | vexact, µs | GB/s | Fastest peer | Peer, µs | Ratio | Target |\n|---|--:|--:|---|--:|--:|--:|\n");
}

/// The first contender is vexact; the ratio is the fastest other one's time over its time.
inline void print_row(const std::string& work, double bytes, const std::vector<Contender>& contenders, double target,
                      int rounds = 15) {
  const std::vector<double> times = median_seconds(contenders, rounds);
  const auto peer = std::min_element(times.begin() + 1, times.end());
  const double ratio = *peer / times[0];
  std::printf("| %s | %.5g | %.1f | %s | %.5g | %.3f | %.2f%s |\n", work.c_str(), times[0] * 1e6,
              bytes / times[0] / 1e9, contenders[static_cast<std::size_t>(peer - times.begin())].name.c_str(),
              *peer * 1e6, ratio, target, ratio < target ? " missed" : "");
  std::fflush(stdout);
}

}  // namespace vexact::bench
