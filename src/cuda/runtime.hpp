#pragma once

// What every GPU call needs from the CUDA runtime.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>

#include "vexact/device.hpp"

struct CUctx_st;  // NOLINT(readability-identifier-naming): CUDA's name

namespace vexact::detail::cuda {

/// Throws a `DeviceError` that says what was being done, as in "launching a kernel".
void check(cudaError_t status, std::string_view doing);

struct Properties {
  int multiprocessors;
  int threads_per_multiprocessor;
  /// 90 for compute capability 9.0.
  int architecture;
  /// Virtual GPUs may have none.
  bool has_memory_pools;
  /// The administrator lets no process compute on it.
  bool is_prohibited;
};

/// It needs no context.
const Properties& properties(int gpu);
inline const Properties& properties(Device device) { return properties(device.index()); }

/// Makes a GPU current and restores the caller's context, without making one on any other GPU. Meanwhile the library
/// may allocate and load code without invalidating a graph capture, on this thread or another.
class DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUctx_st* previous_ = nullptr;
  bool restores_ = false;
  cudaStreamCaptureMode capture_mode_ = cudaStreamCaptureModeRelaxed;
};

/// Names the current context. Memory and events die with it, as at `cudaDeviceReset`, and no later one has its number.
/// So whatever is kept between calls is kept under this.
std::uint64_t context_id();

/// How the program wants its threads to wait for the current GPU: one of the `cudaDeviceSchedule` flags.
unsigned schedule();

/// Owns device or pinned memory of the current context. It is freed in that context, unless it has died with it.
std::shared_ptr<void> own(void* memory, cudaError_t (*release)(void*));

/// Enqueues the zeroing of device memory.
void clear(void* memory, std::size_t bytes, Stream stream);

bool is_capturing(Stream stream);
/// A call that waits for its result starts with this.
void refuse_capture(Stream stream);

/// Scratch for work on one stream, which must be enqueued while this object lives, and may run later. Under capture the
/// memory belongs to the graph. The device must be current throughout.
///
/// Small buffers are kept between calls, since allocating and clearing one costs more than a small kernel.
class StreamBuffer {
 public:
  /// What the work finds in the buffer. The promises let a kept one be used again with no clearing.
  enum class Content : std::uint8_t {
    any,
    /// All zeros, and the work leaves it so.
    zeros,
    /// No 64-bit word has `stamp()` as its low byte, and the work gives that byte to every word that it writes.
    stamped,
  };

  StreamBuffer(std::size_t bytes, Device device, Stream stream, Content content = Content::any);
  StreamBuffer(const StreamBuffer&) = delete;
  StreamBuffer& operator=(const StreamBuffer&) = delete;
  ~StreamBuffer();

  [[nodiscard]] void* data() const { return block_.memory; }
  [[nodiscard]] std::uint8_t stamp() const { return block_.stamp; }

  struct Block {
    void* memory;
    std::size_t bytes;
    Content content;
    std::uint8_t stamp;
    /// Whether the content is as promised.
    bool is_ready;
    /// The stream that had it last, and the end of its use there; or null, if no other stream can have it.
    unsigned long long stream_id;
    cudaEvent_t released;
  };

 private:
  enum class Origin : std::uint8_t { shelf, pool, heap, graph };

  void acquire(Device device);
  void release();

  Block block_;
  Origin origin_ = Origin::shelf;
  Stream stream_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace vexact::detail::cuda
