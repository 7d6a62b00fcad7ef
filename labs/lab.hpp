#pragma once

// What the labs share: checks, sizes and timing. Every failure is an exception, which `main` prints as one line.

#include <cuda_runtime.h>
#include <thrust/version.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

/// Unlike `assert`, these stay in a release build.
#define CHECK(condition) lab::check(condition, "check failed: " #condition)
#define CHECK_CUDA(call) lab::check_cuda(call, #call)

namespace lab {

/// False when Thrust's "device" is its CPU back end.
inline constexpr bool on_gpu = THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA;

inline void check(bool holds, const std::string& message) {
  if (!holds) throw std::runtime_error(message);
}

inline void check_cuda(cudaError_t status, const char* what) {
  if (status != cudaSuccess) throw std::runtime_error(std::string(what) + ": " + cudaGetErrorString(status));
}

/// Prints the error, and gives the status for `main` to return.
inline int fail(const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}

/// Starts CUDA now, so that a missing GPU is named as such and no timing includes the start.
inline void start_device() {
  if (on_gpu) check_cuda(cudaSetDevice(0), "no usable GPU");
}

/// All of `text` as a number from 1 to `largest`. `atoi` would take "12abc" for 12, and "abc" for 0.
template <class T>
T parse_size(const std::string& text, T largest, const std::string& usage) {
  T size = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, size);
  check(error == std::errc() && end == last && size >= 1 && size <= largest,
        "'" + text + "' is not a whole number from 1 to " + std::to_string(largest) + ". " + usage);
  return size;
}

/// Refuses a size that the device has no room for.
inline void require_memory(std::size_t size, std::size_t bytes_each) {
  std::size_t available = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::size_t total = 0;
  if (on_gpu) CHECK_CUDA(cudaMemGetInfo(&available, &total));
  const std::size_t largest = available / bytes_each;
  check(size <= largest, "a size of " + std::to_string(size) + " is too large: the " + (on_gpu ? "GPU" : "host") +
                             " has room for " + std::to_string(largest));
}

/// The median time of `work` in microseconds. Launches return before the GPU has finished, so the clock is a pair of
/// events in the GPU's own queue; the median leaves out the slow first call, which loads the kernels.
template <class Work>
float median_microseconds(Work work) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  CHECK_CUDA(cudaEventCreate(&start));
  CHECK_CUDA(cudaEventCreate(&stop));
  std::array<float, 21> milliseconds{};
  for (float& time : milliseconds) {
    CHECK_CUDA(cudaEventRecord(start));
    work();
    CHECK_CUDA(cudaEventRecord(stop));
    CHECK_CUDA(cudaEventSynchronize(stop));
    CHECK_CUDA(cudaEventElapsedTime(&time, start, stop));
  }
  CHECK_CUDA(cudaEventDestroy(start));
  CHECK_CUDA(cudaEventDestroy(stop));
  std::ranges::sort(milliseconds);
  return 1000 * milliseconds[milliseconds.size() / 2];
}

}  // namespace lab
