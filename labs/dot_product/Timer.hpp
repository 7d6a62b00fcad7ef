#pragma once

#include <chrono>

/// A stopwatch on the host's clock. To time a kernel, wait for the GPU before `stop`.
class Timer {
 public:
  void start() { start_ = Clock::now(); }
  void stop() { stop_ = Clock::now(); }

  /// From the last `start` to the last `stop`.
  [[nodiscard]] double getElapsedMs() const {
    return std::chrono::duration<double, std::milli>(stop_ - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_;
  Clock::time_point stop_;
};
