#pragma once

// Quantiles of short results. A team of lanes sorts a result's keys in its registers, with a bitonic network, and then
// its lanes share the q.

#include "cuda/kernels/quantiles_output.cuh"

namespace vexact::detail::cuda {

/// Each lane holds `Held` keys. Both that and the lanes of a team are powers of two, and the spare places are absent.
template <int Held>
struct BySorting {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const QuantileLaunch& launch) {
    using Key = SignedBits<typename Source::X>;
    const int lanes = 1 << launch.common.team_bits;
    const int lane = static_cast<int>(threadIdx.x) & (lanes - 1);
    const i64 result = (i64{blockIdx.x} * team_block_threads + threadIdx.x) >> launch.common.team_bits;
    const int length = result < launch.common.results ? static_cast<int>(launch.common.sweep.length) : 0;
    const auto start = source.start_of(lesser(result, launch.common.results - 1));

    // A place past the end reads the last element, so that no load waits on a branch. NaNs are counted in the high
    // half.
    Key keys[Held];
    int counts = 0;
#pragma unroll
    for (int i = 0; i < Held; ++i) {
      const int place = lane + i * lanes;
      const auto at = source.element(start, lesser(place, static_cast<int>(launch.common.sweep.length) - 1));
      const auto item = source.item(source.template load<1>(at), 0);
      const bool present = item.present & (place < length);
      keys[i] = present ? key_of(item.x) : absent_key<Key>;
      counts += present ? (is_nan(item.x) ? 1 << 16 : 1) : 0;
    }
    for (int distance = 1; distance < lanes; distance *= 2) counts += __shfl_xor_sync(~0U, counts, distance);

    sort_team(keys, lane, lanes);
    // Registers cannot be picked by a number.
    __shared__ Key sorted[Held][team_block_threads];
#pragma unroll
    for (int i = 0; i < Held; ++i) sorted[i][threadIdx.x] = keys[i];
    __syncwarp();
    if (length == 0) return;
    const auto of_rank = [&](u32 rank) { return sorted[rank % Held][threadIdx.x - lane + rank / Held]; };
    const int count = counts >> 16 != 0 ? 0 : counts;
#pragma unroll 1
    for (int which = lane; which < launch.count; which += lanes) {
      const Ranks ranks = Ranks::of(launch.q[which], greater_of(count, 1));
      write_quantile<Source>(launch, start, which, count, of_rank(ranks.low), of_rank(ranks.high));
    }
  }

 private:
  /// Orders each pair of a lane's keys whose places differ in just these bits.
  template <class Key>
  static VEXACT_DEVICE void order_pairs(Key (&keys)[Held], int bits) {
#pragma unroll
    for (int i = 0; i < Held; ++i) {
      if ((i ^ bits) < i) continue;
      const Key low = lesser(keys[i], keys[i ^ bits]);
      keys[i ^ bits] = greater_of(keys[i], keys[i ^ bits]);
      keys[i] = low;
    }
  }

  /// Sorts each bitonic stretch of `size` of a lane's keys.
  template <class Key>
  static VEXACT_DEVICE void merge_own(Key (&keys)[Held], int size) {
#pragma unroll
    for (int distance = Held / 2; distance > 0; distance /= 2) {
      if (distance < size) order_pairs(keys, distance);
    }
  }

  /// Orders each key with one of the lane that differs in these bits: the same place, or if `Mirrored` the opposite.
  template <bool Mirrored, class Key>
  static VEXACT_DEVICE void order_lanes(Key (&keys)[Held], int lane, int bits) {
    Key others[Held];
#pragma unroll
    for (int i = 0; i < Held; ++i) others[i] = __shfl_xor_sync(~0U, keys[Mirrored ? Held - 1 - i : i], bits);
#pragma unroll
    for (int i = 0; i < Held; ++i) keys[i] = (others[i] < keys[i]) == (lane < (lane ^ bits)) ? others[i] : keys[i];
  }

  /// Two sorted stretches, one of them mirrored, are ordered pair by pair. That leaves two bitonic halves, with all of
  /// one below all of the other.
  template <class Key>
  static VEXACT_DEVICE void sort_team(Key (&keys)[Held], int lane, int lanes) {
#pragma unroll
    for (int size = 2; size <= Held; size *= 2) {
      order_pairs(keys, size - 1);
      merge_own(keys, size / 2);
    }
#pragma unroll 1
    for (int size = 2; size <= lanes; size *= 2) {
      order_lanes<true>(keys, lane, size - 1);
#pragma unroll 1
      for (int distance = size / 4; distance > 0; distance /= 2) order_lanes<false>(keys, lane, distance);
      merge_own(keys, Held);
    }
  }
};

}  // namespace vexact::detail::cuda
