#pragma once

// The warp, block and grid layers: how the partial results of threads come together. A partial result has a `merge`,
// and starts out empty.

#include "cuda/kernels/source.cuh"

namespace vexact::detail::cuda {

/// A value as words, which can be shuffled, kept in shared memory, and read past the L1 cache.
template <class T>
struct Words {
  u64 word[sizeof(T) / sizeof(u64)];
};

/// A base of a partial result, which takes no room unless the work needs it. Not a member with `no_unique_address`:
/// CUDA 13.0 miscompiles copies of those.
template <class T, bool Needed, int Which = 0>
struct Part {
  VEXACT_DEVICE void merge(const Part& other) { value.merge(other.value); }

  T value{};
};

template <class T, int Which>
struct Part<T, false, Which> {
  VEXACT_DEVICE void merge(const Part&) {}
};

/// Reads what another block wrote, and leaves zeros there.
template <class T>
VEXACT_DEVICE T take_past_l1(volatile T& word) {
  const T value = word;
  word = 0;
  return value;
}

/// On every lane of a warp.
template <class T>
VEXACT_DEVICE T from_lane(const T& own, int lane) {
  auto words = bit_cast<Words<T>>(own);
#pragma unroll
  for (u64& word : words.word) word = __shfl_sync(~0U, word, lane);
  return bit_cast<T>(words);
}

/// On every lane of a warp. Each gets the `join` of the values of its team of `Lanes`.
template <int Lanes, class T, class Join>
VEXACT_DEVICE T share_among(T own, const Join& join) {
#pragma unroll
  for (int bit = 1; bit < Lanes; bit *= 2) own = join(own, __shfl_xor_sync(~0U, own, bit));
  return own;
}

/// The same, in one instruction where there is one.
template <int Lanes = warp_threads, class T>
VEXACT_DEVICE T greatest_among(T own) {
#if __CUDA_ARCH__ >= 800
  if constexpr (Lanes == warp_threads && sizeof(T) == 4) return __reduce_max_sync(~0U, own);
#endif
  return share_among<Lanes>(own, [](T a, T b) { return greater_of(a, b); });
}

VEXACT_DEVICE u32 sum_of_warp(u32 own) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, own);
#else
  return share_among<warp_threads>(own, [](u32 a, u32 b) { return a + b; });
#endif
}

/// On every lane of a warp. It merges lanes whose numbers differ only in the bits from `nearest` to below `end`, which
/// are powers of two, and the lowest of them gets the result.
template <int Unroll = 1, class Partial>
VEXACT_DEVICE Partial merge_lanes(Partial own, int end, int nearest = 1) {
#pragma unroll Unroll
  for (int distance = end / 2; distance >= nearest; distance /= 2) {
    auto other = bit_cast<Words<Partial>>(own);
#pragma unroll
    for (u64& word : other.word) word = __shfl_down_sync(~0U, word, distance);
    own.merge(bit_cast<Partial>(other));
  }
  return own;
}

/// On every thread of a block of `Threads`. Each lane of its first warp gets the merge of that lane in all.
template <int Threads, class Partial>
VEXACT_DEVICE Partial merge_warps(Partial own) {
  __shared__ Words<Partial> of_thread[Threads];
  of_thread[threadIdx.x] = bit_cast<Words<Partial>>(own);
  __syncthreads();
#pragma unroll 1
  for (u32 other = threadIdx.x + warp_threads; threadIdx.x < warp_threads && other < Threads; other += warp_threads) {
    own.merge(bit_cast<Partial>(of_thread[other]));
  }
  __syncthreads();
  return own;
}

/// Thread 0 gets the result, to which only the first `holders` threads add. A barrier must come between two calls.
template <class Partial>
VEXACT_DEVICE Partial merge_block(Partial own, u32 holders = block_threads) {
  constexpr int warps = block_threads / warp_threads;
  __shared__ Words<Partial> of_warp[warps];
  own = merge_lanes(own, warp_threads);
  if (holders <= warp_threads) return own;
  if (threadIdx.x % warp_threads == 0) of_warp[threadIdx.x / warp_threads] = bit_cast<Words<Partial>>(own);
  __syncthreads();
  if (threadIdx.x < warp_threads) own = merge_lanes(bit_cast<Partial>(of_warp[threadIdx.x % warps]), warps);
  return own;
}

/// Counts one of `all` arrivals, the last of which leaves the count zero, and sees what the others had written.
/// `__threadfence` on either side would do, but also orders itself among all such fences, which is slower.
VEXACT_DEVICE bool arrives_last(u32& arrivals, u32 all) {
  u32 before = 0;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;" : "=r"(before) : "l"(&arrivals), "r"(all - 1) : "memory");
  return before == all - 1;
}

/// Merges the blocks that share a result, which differ in `blockIdx.y`. True in the last to get here, whose thread 0
/// then has the whole. That block sees all that the others wrote to global memory before they called it.
template <class Partial>
VEXACT_DEVICE bool merge_blocks(Partial& own, const Launch& launch, i64 result) {
  static_assert(sizeof(Partial) <= partial_bytes);
  own = merge_block(own);
  if (gridDim.y == 1) return true;

  auto* const partials = static_cast<Words<Partial>*>(launch.partials) + result * gridDim.y;
  bool last = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.y] = bit_cast<Words<Partial>>(own);
    last = arrives_last(launch.counters[result].arrivals, gridDim.y);
  }
  if (__syncthreads_or(last) == 0) return false;

  own = Partial{};
#pragma unroll 1
  for (u32 block = threadIdx.x; block < gridDim.y; block += block_threads) {
    Words<Partial> other;
#pragma unroll
    for (u32 i = 0; i < sizeof(other) / sizeof(u64); ++i) {
      other.word[i] = *static_cast<const volatile u64*>(&partials[block].word[i]);
    }
    // Once the host has a reply, this memory may be another kernel's.
    if (launch.reply == nullptr) partials[block] = {};
    own.merge(bit_cast<Partial>(other));
  }
  // After volatile loads a warp stays apart, and then each of its shuffles is a slow call.
  __syncwarp();
  own = merge_block(own, gridDim.y);
  return true;
}

}  // namespace vexact::detail::cuda
