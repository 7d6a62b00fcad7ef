#include "cpu/quantiles/keys.hpp"

#include <algorithm>
#include <array>

#include "core/quantiles/portable_ranks.hpp"
#include "core/visit.hpp"
#include "cpu/quantiles/tuning.hpp"
#include "cpu/targets.hpp"
#include "cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/quantiles/keys.cpp"
#include <hwy/foreach_target.h>

#include "cpu/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T, bool Masked>
void keys_of(void* to, const void* x, const u8* where, int count, Absent& absent) {
  using Key = SignedBits<T>;
  Key masked = 0;
  Key nans = 0;
#pragma omp simd reduction(+ : masked, nans)
  for (int i = 0; i < count; ++i) {
    const T value = static_cast<const T*>(x)[i];
    const Key left_out = Masked ? -static_cast<Key>(where[i] == 0) : 0;
    const Key nan = is_nan(value) ? ~left_out : 0;
    static_cast<Key*>(to)[i] = (key_of(value) & ~(left_out | nan)) | (absent_key<Key> & (left_out | nan));
    masked -= left_out;
    nans -= nan;
  }
  absent.masked += masked;
  absent.nans += nans;
}

template <class Key>
Sifted sift_keys(const Key* keys, int count, Key low, Key high, Key* inside) {
  const hn::ScalableTag<Key> d;
  constexpr int lanes = hn::MaxLanes(d);
  i64 below = 0;
  i64 size = 0;
  int i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto each = hn::LoadU(d, keys + i);
    const auto is_below = hn::Lt(each, hn::Set(d, low));
    below += static_cast<i64>(hn::CountTrue(d, is_below));
    size += store_chosen(d, each, hn::Not(hn::Or(is_below, hn::Gt(each, hn::Set(d, high)))), inside + size);
  }
  for (; i < count; ++i) {
    const Key key = inside[size] = keys[i];
    below += key < low;
    size += (key >= low) & (key <= high);
  }
  return {static_cast<int>(below), static_cast<int>(size)};
}

/// The keys below the pivot stay, those above it go to `spare`, and its equals are dropped. No store passes the end of
/// what has been read. Gives how many are below and above.
template <class Key>
std::pair<i64, i64> split(Key* keys, i64 count, Key pivot, Key* spare) {
  const hn::ScalableTag<Key> d;
  constexpr int lanes = hn::MaxLanes(d);
  i64 below = 0;
  i64 above = 0;
  i64 i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto each = hn::LoadU(d, keys + i);
    below += store_chosen(d, each, hn::Lt(each, hn::Set(d, pivot)), keys + below);
    above += store_chosen(d, each, hn::Gt(each, hn::Set(d, pivot)), spare + above);
  }
  for (; i < count; ++i) {
    const Key key = spare[above] = keys[below] = keys[i];
    below += key < pivot;
    above += key > pivot;
  }
  return {below, above};
}

/// No branch depends on the keys.
template <class Key>
void sort_by_insertion(Key* keys, i64 count) {
  for (i64 i = 1; i < count; ++i) {
    const Key key = keys[i];
    keys[i] = greater_of(keys[i - 1], key);
    for (i64 j = i - 1; j > 0; --j) keys[j] = greater_of(keys[j - 1], lesser(keys[j], key));
    keys[0] = lesser(keys[0], key);
  }
}

/// Of a few keys, that of rank r is the greatest with no more than r below it. Counting has no branch to mispredict.
template <class Key>
void select_by_counting(const Key* keys, i64 count, std::span<const i64> ranks, i64 first, Key* found) {
  const hn::ScalableTag<Key> d;
  constexpr int lanes = hn::MaxLanes(d);
  constexpr int most = tuning::counted_vectors;
  // Spare lanes hold the lowest key, which is never the greatest alone.
  hn::Vec<decltype(d)> own[most];
  hn::Vec<decltype(d)> below[most];
  std::array<Key, std::size_t{most} * lanes> padded;
  padded.fill(lowest<Key>);
  std::copy_n(keys, count, padded.begin());
  for (int v = 0; v < most; ++v) {
    own[v] = hn::LoadU(d, padded.data() + v * lanes);
    below[v] = hn::Zero(d);
  }
  for (i64 i = 0; i < count; ++i) {
    for (int v = 0; v < most; ++v)
      below[v] = hn::Sub(below[v], hn::VecFromMask(d, hn::Lt(hn::Set(d, keys[i]), own[v])));
  }
  for (const i64 rank : ranks) {
    auto best = hn::Set(d, lowest<Key>);
    for (int v = 0; v < most; ++v) {
      best = hn::IfThenElse(hn::Gt(below[v], hn::Set(d, static_cast<Key>(rank - first))), best, hn::Max(best, own[v]));
    }
    *found++ = hn::GetLane(hn::MaxOfLanes(d, best));
  }
}

/// Quickselect, for all the ranks at once. The least of the keys has rank `first`.
template <class Key>
void select_keys(Key* keys, i64 count, Key* spare, std::span<const i64> ranks, i64 first, Key* found, int depth) {
  constexpr i64 few = tuning::counted_vectors * hn::MaxLanes(hn::ScalableTag<Key>());
  while (!ranks.empty()) {
    if (count <= tuning::most_inserted) {
      sort_by_insertion(keys, count);
      break;
    }
    if (count <= few) return select_by_counting(keys, count, ranks, first, found);
    if (depth-- == 0) {
      std::ranges::make_heap(keys, keys + count);
      std::ranges::sort_heap(keys, keys + count);
      break;
    }
    check_interrupt(0, count);
    const auto pick = [&](i64 which) { return keys[scrambled(3 * count + which, count)]; };
    const Key a = pick(0);
    const Key b = pick(1);
    const Key pivot = greater_of(lesser(a, b), lesser(greater_of(a, b), pick(2)));
    const auto [below, above] = split(keys, count, pivot, spare);

    const auto lower = static_cast<std::size_t>(std::ranges::lower_bound(ranks, first + below) - ranks.begin());
    std::size_t upper = lower;
    while (upper < ranks.size() && ranks[upper] < first + count - above) found[upper++] = pivot;
    // Each side works in the room that the other has left unused.
    if (lower > 0) select_keys(keys, below, spare + above, ranks.first(lower), first, found, depth);
    first += count - above;
    count = above;
    std::swap(keys, spare);
    ranks = ranks.subspan(upper);
    found += upper;
  }
  for (const i64 rank : ranks) *found++ = keys[rank - first];
}

}  // namespace

void keys_of_any(void* keys, const void* x, const u8* where, Type wide, int count, Absent& absent) {
  visit_wide(wide, wide, [&]<class T>(T, auto) {
    (where != nullptr ? keys_of<T, true> : keys_of<T, false>)(keys, x, where, count, absent);
  });
}

Sifted sift_32(const i32* keys, int count, i32 low, i32 high, i32* inside) {
  return sift_keys(keys, count, low, high, inside);
}

Sifted sift_64(const i64* keys, int count, i64 low, i64 high, i64* inside) {
  return sift_keys(keys, count, low, high, inside);
}

void select_32(std::span<i32> keys, i32* spare, std::span<const i64> ranks, i32* found, int depth) {
  select_keys(keys.data(), std::ssize(keys), spare, ranks, 0, found, depth);
}

void select_64(std::span<i64> keys, i64* spare, std::span<const i64> ranks, i64* found, int depth) {
  select_keys(keys.data(), std::ssize(keys), spare, ranks, 0, found, depth);
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(keys_of_any);
HWY_EXPORT(sift_32);
HWY_EXPORT(sift_64);
HWY_EXPORT(select_32);
HWY_EXPORT(select_64);

void make_keys(void* keys, const void* x, const u8* where, Type wide, int count, Absent& absent) {
  HWY_DYNAMIC_DISPATCH(keys_of_any)(keys, x, where, wide, count, absent);
}

Sifted sift(const i32* keys, int count, i32 low, i32 high, i32* inside) {
  return HWY_DYNAMIC_DISPATCH(sift_32)(keys, count, low, high, inside);
}

Sifted sift(const i64* keys, int count, i64 low, i64 high, i64* inside) {
  return HWY_DYNAMIC_DISPATCH(sift_64)(keys, count, low, high, inside);
}

void select(std::span<i32> keys, i32* spare, std::span<const i64> ranks, i32* found, int depth) {
  HWY_DYNAMIC_DISPATCH(select_32)(keys, spare, ranks, found, depth);
}

void select(std::span<i64> keys, i64* spare, std::span<const i64> ranks, i64* found, int depth) {
  HWY_DYNAMIC_DISPATCH(select_64)(keys, spare, ranks, found, depth);
}

}  // namespace vexact::detail::cpu
#endif
