#pragma once

// What a warp reads in order into shared memory, to take it from there in any order.

#include "cuda/kernels/sweep.cuh"

namespace vexact::detail::cuda {

/// A warp's copy of some adjacent items, without their indices.
template <class Source, bool Pair>
class StagedItems {
  using X = typename Source::X;
  using Y = typename Source::Y;
  static constexpr int bytes = 4096;
  static constexpr int parts = 1 + (Pair ? 1 : 0) + (Source::thins ? 1 : 0);
  static constexpr int registers = 48;
  /// They must fit both. A source that is slow to compile has a small `unroll`.
  static constexpr int for_lane =
      4 * lesser(lesser<int>(bytes / 4 / (warp_threads * parts * sizeof(X)), Source::unroll),
                 greater_of(registers / 4 / greater_of(Source::input_words, 1), 1));

 public:
  static constexpr int most = for_lane * warp_threads;

  VEXACT_DEVICE StagedItems() {
    __shared__ Bits<X> of_warp[team_block_threads / warp_threads][parts * pitch];
    words_ = of_warp[threadIdx.x / warp_threads];
    for (u32 gap = threadIdx.x % warp_threads * (row + 1) + row; gap < pitch; gap += warp_threads * (row + 1))
      put(gap, {0, 0, 0, true});
  }

  /// On every lane of a warp. The source must have `most` elements from `begin` on. A quarter that is beyond `size`
  /// repeats the first, since a load that may be left out keeps its register throughout.
  VEXACT_DEVICE void fill(const Source& source, i64 begin, u32 size) {
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
    const auto own = element_of<2, true>(source, {}, begin + lane);
    decltype(source.template load<1>({})) loaded[for_lane];
#pragma unroll
    for (int k = 0; k < for_lane; ++k) {
      const u32 quarter = k / (for_lane / 4) * (most / 4);
      const auto first = element_of<2, true>(source, own, k < for_lane / 4 || quarter < size ? quarter : 0);
      loaded[k] = source.template load<1>(element_of<2, true>(source, first, k % (for_lane / 4) * warp_threads));
    }
    Item<X, Y> items[for_lane];
#pragma unroll
    for (int k = 0; k < for_lane; ++k) items[k] = source.item(loaded[k], 0);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < for_lane; ++k) put(padded(lane) + padded(k * warp_threads), items[k]);
    __syncwarp();
  }

  /// Adds one of 2^`team_bits` shares of the items at some places, and perhaps some zeros.
  template <class Fold>
  VEXACT_DEVICE void add_to(Fold& fold, u32 from, u32 to, u32 lane, int team_bits) const {
    const u32 all = padded(to) - padded(from);
    const u32 before = all * lane >> team_bits;
    const Bits<X>* word = words_ + padded(from) + before;
    int left = static_cast<int>((all * (lane + 1) >> team_bits) - before);
#pragma unroll 1
    for (; left >= 4; left -= 4, word += 4) {
#pragma unroll
      for (int k = 0; k < 4; ++k) fold.add(at(word + k));
    }
#pragma unroll
    for (int k = 0; k < 3; ++k) {
      if (k < left) fold.add(at(word + k));
    }
  }

 private:
  /// A gap after each row of banks keeps groups of equal lengths from beginning on the same one. It holds a zero.
  static constexpr u32 row = 128 / sizeof(X);
  static constexpr int pitch = most + most / row;
  static VEXACT_DEVICE constexpr u32 padded(u32 place) { return place + place / row; }

  VEXACT_DEVICE void put(u32 place, const Item<X, Y>& item) {
    words_[place] = bit_cast<Bits<X>>(item.x);
    if constexpr (Pair) words_[place + pitch] = bit_cast<Bits<X>>(item.y);
    if constexpr (Source::thins) words_[place + (parts - 1) * pitch] = item.present ? 1 : 0;
  }

  static VEXACT_DEVICE Item<X, Y> at(const Bits<X>* word) {
    return {bit_cast<X>(word[0]), bit_cast<Y>(word[Pair ? pitch : 0]), 0,
            !Source::thins || word[(parts - 1) * pitch] != 0};
  }

  Bits<X>* words_;
};

/// A warp's copy of where some groups end, counted from where the first begins.
template <class Units>
class StagedEnds {
  static constexpr int for_lane = 4;

 public:
  static constexpr int most = for_lane * warp_threads;

  /// Begins to load those of the groups from `first` on, of which there must be `most`.
  VEXACT_DEVICE StagedEnds(const Launch& launch, i64 first) {
#pragma unroll
    for (int k = 0; k < for_lane; ++k) given_[k] = Units::given_offset(launch, first + 1 + lane_ + k * warp_threads);
  }

  /// On every lane of a warp. Element i + 1 is the end of group i. That of a group beyond the first `count`, or one
  /// that is far away, is the largest u32.
  [[nodiscard]] VEXACT_DEVICE const u32* from(const Launch& launch, i64 origin, int count) const {
    __shared__ u32 of_warp[team_block_threads / warp_threads][1 + most + warp_threads];
    u32* const ends = of_warp[threadIdx.x / warp_threads];
    __syncwarp();
    if (lane_ == 0) ends[0] = 0;
#pragma unroll
    for (int k = 0; k <= for_lane; ++k) {
      const bool is_given = k < for_lane && k * warp_threads < count - lane_;
      ends[1 + lane_ + k * warp_threads] =
          is_given ? static_cast<u32>(lesser<u64>(Units::held(launch, given_[k % for_lane]) - origin, ~0U)) : ~0U;
    }
    __syncwarp();
    return ends;
  }

 private:
  const int lane_ = static_cast<int>(threadIdx.x) % warp_threads;
  decltype(Units::given_offset({}, 0)) given_[for_lane];
};

}  // namespace vexact::detail::cuda
