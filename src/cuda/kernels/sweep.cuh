#pragma once

// The thread layer: which elements a thread visits.

#include "cuda/kernels/source.cuh"

namespace vexact::detail::cuda {

/// Calls `visitor.take<W>(source, loaded, index)` on this thread's packs, in the order of their indices.
template <class Source, class Visitor>
__device__ __forceinline__ void sweep(const Source& source, const Launch& launch, Visitor& visitor) {
  constexpr int width = Source::width;
  constexpr int unroll = Source::unroll;
  constexpr i64 turn = i64{block_threads} * unroll;
  const i64 thread = threadIdx.x;

  if constexpr (width > 1) {
    if (blockIdx.x == 0 && thread < launch.head) {
      visitor.template take<1>(source, source.template load<1>(thread), thread);
    }
    for (i64 tile = blockIdx.x; tile < launch.tiles; tile += gridDim.x) {
      const i64 first = launch.head + (tile * turn + thread) * width;
      decltype(source.template load<width>(0)) loaded[unroll];
#pragma unroll
      for (i64 i = 0; i < unroll; ++i) loaded[i] = source.template load<width>(first + i * block_threads * width);
#pragma unroll
      for (i64 i = 0; i < unroll; ++i)
        visitor.template take<width>(source, loaded[i], first + i * block_threads * width);
    }
  }

  // The last blocks have had the fewest tiles, so the remainder starts with them.
  const i64 rest = launch.head + launch.tiles * turn * width + (gridDim.x - 1 - blockIdx.x) * turn + thread;
  for (i64 first = rest; first < launch.size; first += gridDim.x * turn) {
    decltype(source.template load<1>(0)) loaded[unroll] = {};
#pragma unroll
    for (i64 i = 0; i < unroll; ++i) {
      if (first + i * block_threads < launch.size) loaded[i] = source.template load<1>(first + i * block_threads);
    }
#pragma unroll
    for (i64 i = 0; i < unroll; ++i) {
      if (first + i * block_threads < launch.size)
        visitor.template take<1>(source, loaded[i], first + i * block_threads);
    }
  }
}

/// The whole of an `assign` kernel.
struct Assign {
  template <int Width, class Source, class Loaded>
  static __device__ __forceinline__ void take(const Source& source, const Loaded& loaded, i64 index) {
    source.template store<Width>(loaded, index);
  }

  template <class Source>
  static __device__ __forceinline__ void run(const Source& source, const Launch& launch) {
    Assign visitor;
    sweep(source, launch, visitor);
  }
};

}  // namespace vexact::detail::cuda
