#pragma once

// The warp, block and grid layers of a reduction, in one launch. A fold has:
//
//   diverges                     whether `add` may loop
//   Fold(launch)                 on every thread of the block
//   add(x, y, index)             for each of the thread's elements
//   finish()                     on every thread; gives its partial result, which has a `merge`
//   reply(partial, launch)       on every thread of the last block to finish; thread 0 holds the whole grid's partial

#include "cuda/kernels/sweep.cuh"

namespace vexact::detail::cuda {

/// A value as words, which can be shuffled, kept in shared memory, and read past the L1 cache.
template <class T>
struct Words {
  u64 word[sizeof(T) / sizeof(u64)];
};

/// For what another block wrote.
template <class T>
__device__ __forceinline__ T read_past_l1(const volatile T& word) {
  return word;
}

/// Lane 0 gets the result over the first `Lanes` lanes.
template <int Lanes, class Partial>
__device__ __forceinline__ Partial merge_warp(Partial own) {
#pragma unroll 1
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    auto other = bit_cast<Words<Partial>>(own);
#pragma unroll
    for (u64& word : other.word) word = __shfl_down_sync(~0U, word, distance);
    own.merge(bit_cast<Partial>(other));
  }
  return own;
}

/// Thread 0 gets the result. A barrier must come between two calls.
template <class Partial>
__device__ __forceinline__ Partial merge_block(Partial own) {
  constexpr int warps = block_threads / warp_threads;
  __shared__ Words<Partial> of_warp[warps];
  own = merge_warp<warp_threads>(own);
  if (threadIdx.x % warp_threads == 0) of_warp[threadIdx.x / warp_threads] = bit_cast<Words<Partial>>(own);
  __syncthreads();
  if (threadIdx.x < warp_threads) own = merge_warp<warps>(bit_cast<Partial>(of_warp[threadIdx.x % warps]));
  return own;
}

/// True in the last block to get here, whose thread 0 then has the result. That block sees all that the others wrote
/// to global memory before they called it.
template <class Partial>
__device__ __forceinline__ bool merge_grid(Partial& own, const Launch& launch) {
  static_assert(sizeof(Partial) <= partial_bytes);
  own = merge_block(own);
  if (gridDim.x == 1) return true;

  auto* const partials = static_cast<Words<Partial>*>(launch.partials);
  bool last = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = bit_cast<Words<Partial>>(own);
    __threadfence();
    // Wraps to zero on the last arrival.
    last = atomicInc(&launch.counters->arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (__syncthreads_or(last) == 0) return false;

  own = Partial{};
#pragma unroll 1
  for (u32 block = threadIdx.x; block < gridDim.x; block += block_threads) {
    Words<Partial> other;
#pragma unroll
    for (u32 i = 0; i < sizeof(other) / sizeof(u64); ++i) other.word[i] = read_past_l1(partials[block].word[i]);
    own.merge(bit_cast<Partial>(other));
  }
  own = merge_block(own);
  return true;
}

/// The whole of a reduction's kernel. `SumsBytes` promises a plain sum of integers that each fit a byte. A pack of
/// those is added up in 32 bits and folded as one element, since a 128-bit addition for each byte would outlast its
/// load.
template <class Fold, bool SumsBytes = false>
struct Reduce {
  template <int Width, class Source, class Loaded>
  __device__ __forceinline__ void take(const Source& source, const Loaded& loaded, i64 index) {
    if constexpr (SumsBytes) {
      i32 total = 0;
#pragma unroll
      for (int k = 0; k < Width; ++k) total += static_cast<i32>(source.item(loaded, k, index + k).x);
      fold.add(total, total, index);
    } else {
#pragma unroll
      for (int k = 0; k < Width; ++k) {
        const auto item = source.item(loaded, k, index + k);
        fold.add(item.x, item.y, index + k);
        // Lanes that part at a loop of atomics do not meet again by themselves. Whole warps take the wide packs.
        if constexpr (Width > 1 && Fold::diverges) __syncwarp();
      }
    }
  }

  template <class Source>
  static __device__ __forceinline__ void run(const Source& source, const Launch& launch) {
    if (launch.settled != nullptr && *launch.settled != 0) return;
    Reduce visitor{Fold(launch)};
    sweep(source, launch, visitor);
    auto partial = visitor.fold.finish();
    if (!merge_grid(partial, launch)) return;
    Fold::reply(partial, launch);
    if (threadIdx.x == 0 && launch.flag != nullptr) {
      __threadfence_system();
      *static_cast<volatile u32*>(launch.flag) = 1;
    }
  }

  Fold fold;
};

}  // namespace vexact::detail::cuda
