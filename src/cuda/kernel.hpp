#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>

#include "cuda/source.hpp"

namespace vexact::detail::cuda {

/// Of the least power of two that is no less than `count`, or of a warp.
inline u32 bits_of_team(i64 count) {
  return std::bit_width(static_cast<u64>(std::clamp<i64>(count, 1, warp_threads) - 1));
}

/// What a kernel does with its source.
struct Algorithm {
  /// A type with a static `run(source, launch)`, and the name of the file in kernels/ that declares it.
  std::string type = {};
  std::string_view file = {};
  int threads = block_threads;
  /// The threads that must fit on a multiprocessor at once, which limits their registers.
  int resident = 2 * block_threads;
  /// The type of the `launch` that it takes, which may have members that no other kernel needs.
  std::string_view launch = "Launch";
};

/// All that NVRTC needs for the kernel.
std::string code_of(const Source& source, const Algorithm& algorithm);

/// A compiled kernel, with the source that it is to run on, which it borrows. The device must be current.
class Kernel {
 public:
  /// From NVRTC.
  Kernel(const Source& source, const Algorithm& algorithm, Device device);
  /// One of nvcc's, for blocks that share a result.
  Kernel(const Source& source, const void* function, Device device)
      : source_(source), function_(function), device_(device) {}

  /// As many blocks as run at once.
  [[nodiscard]] i64 wave() const;

  /// `launch` has the type that the algorithm names.
  template <class AnyLaunch>
  void enqueue(i64 blocks_along_x, i64 blocks_along_y, const AnyLaunch& launch, Stream stream) const {
    enqueue_with(blocks_along_x, blocks_along_y, &launch, stream);
  }

 private:
  void enqueue_with(i64 blocks_along_x, i64 blocks_along_y, const void* launch, Stream stream) const;

  const Source& source_;
  const void* function_;
  Device device_;
  int threads_ = block_threads;
};

}  // namespace vexact::detail::cuda
