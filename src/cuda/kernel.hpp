#pragma once

#include <vector>

#include "core/backend.hpp"
#include "cuda/kernels/launch.hpp"

namespace vexact::detail::cuda {

enum class Family : u8 { enclose, exact, distance, compare, assign };

/// Which kernel template to run.
struct Pass {
  Family family;
  /// For `enclose` and `exact`.
  Work work = Work::products;
  /// For `compare`.
  Type actual = Type::f64;
};

/// A source, as the host sees it.
struct Arguments {
  std::vector<u64> words;
  int threads = block_threads;
  int width = 1;
  int unroll = 1;
  /// How many elements precede the first pack that is aligned in every array; -1 if they have none in common.
  i64 head = -1;

  /// Appends the words that `pack_at` reads. `width` must be set first.
  void add_array(const Layout& layout);

 private:
  bool has_arrays_ = false;
};

/// A compiled kernel, with the data that it is to run on. The device must be current.
class Kernel {
 public:
  /// One of nvcc's for plain f32 and f64 arrays; otherwise from NVRTC.
  Kernel(const Job& job, Pass pass);
  Kernel(const Program& program, std::span<const Layout> outputs, i64 size, Device device);

  /// No reduction has more blocks, which bounds its partial results.
  static constexpr int most_reduction_blocks = 2048;

  /// Fills in the extent of `launch`, and enqueues the kernel.
  void enqueue(Launch launch, Stream stream);

 private:
  const void* function_ = nullptr;
  Arguments arguments_;
  i64 size_;
  i64 most_blocks_ = 0;
  /// Up to this many turns go to a single block.
  i64 most_turns_alone_ = 1;
};

}  // namespace vexact::detail::cuda
