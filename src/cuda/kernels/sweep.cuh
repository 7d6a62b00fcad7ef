#pragma once

// The thread layer: which elements a thread visits.

#include "cuda/kernels/source.cuh"

namespace vexact::detail::cuda {

/// Calls `visitor.take<W>(source, loaded, index)` on this thread's packs, in the order of their indices.
template <class Source, class Visitor>
__device__ __forceinline__ void sweep(const Source& source, const Launch& launch, Visitor& visitor) {
  constexpr int threads = Source::threads;
  constexpr int width = Source::width;
  constexpr int unroll = Source::unroll;
  constexpr i64 turn = i64{threads} * unroll;
  const i64 thread = threadIdx.x;

  if constexpr (width > 1) {
    if (blockIdx.x == 0 && thread < launch.head) {
      visitor.template take<1>(source, source.template load<1>(thread), thread);
    }
    for (i64 tile = blockIdx.x; tile < launch.tiles; tile += gridDim.x) {
      const i64 first = launch.head + (tile * turn + thread) * width;
      decltype(source.template load<width>(0)) loaded[unroll];
#pragma unroll
      for (i64 i = 0; i < unroll; ++i) loaded[i] = source.template load<width>(first + i * threads * width);
#pragma unroll
      for (i64 i = 0; i < unroll; ++i) visitor.template take<width>(source, loaded[i], first + i * threads * width);
    }
  }

  // The last blocks have had the fewest tiles, so the remainder starts with them.
  const i64 rest = launch.head + launch.tiles * turn * width + (gridDim.x - 1 - blockIdx.x) * turn;
  for (i64 start = rest; start < launch.size; start += gridDim.x * turn) {
    const i64 first = start + thread;
    decltype(source.template load<1>(0)) loaded[unroll] = {};
#pragma unroll
    for (i64 i = 0; i < unroll; ++i) {
      if (first + i * threads < launch.size) loaded[i] = source.template load<1>(first + i * threads);
    }
#pragma unroll
    for (i64 i = 0; i < unroll; ++i) {
      if (first + i * threads < launch.size) visitor.template take<1>(source, loaded[i], first + i * threads);
      __syncwarp();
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
