#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <thread>

namespace vexact::cli {

/// A bar on standard error, if that is a terminal, from a second after it is made until it is destroyed. It is drawn by
/// a thread of its own, so it also shows while one long call or a slow pipe holds up the work.
class Progress {
 public:
  /// Pass false while a result is being written to the terminal.
  explicit Progress(bool wanted = true);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { finish(); }

  /// In bytes. With no total, only the amount done is shown.
  void update(std::size_t done, std::optional<std::size_t> total) {
    done_ = done;
    total_ = total.value_or(0);
  }
  void advance(std::size_t bytes) { done_ += bytes; }
  /// Erases the bar for good.
  void finish();

 private:
  void draw();

  std::atomic<std::size_t> done_ = 0;
  std::atomic<std::size_t> total_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool finished_ = false;
  std::thread painter_;
};

}  // namespace vexact::cli
