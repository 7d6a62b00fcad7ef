#include "cpu/scans/along.hpp"

#include <algorithm>

#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/scans/along.cpp"
#include <hwy/foreach_target.h>

#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

constexpr int width = lanes<f64>;

template <class T>
f64 magnitudes_of(const T* x, int count) {
  constexpr int chains = 4;
  const Tag<T> tag;
  Vec<T> sums[chains];
  for (Vec<T>& sum : sums) sum = hn::Zero(tag);
  int i = 0;
  for (; i + chains * lanes<T> <= count; i += chains * lanes<T>) {
    for (int j = 0; j < chains; ++j) sums[j] = hn::Add(sums[j], hn::Abs(whole_vector(x + i, j)));
  }
  for (; i + lanes<T> <= count; i += lanes<T>) sums[0] = hn::Add(sums[0], hn::Abs(hn::LoadU(tag, x + i)));
  f64 sum = hn::GetLane(hn::SumOfLanes(tag, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]))));
  for (; i < count; ++i) sum += magnitude(x[i]);
  return sum;
}

/// Lane i gets lane `from(i)`.
HWY_INLINE Vec<f64> shuffled(Vec<f64> v, const auto& from) {
  std::int64_t indices[width];
  for (int i = 0; i < width; ++i) indices[i] = from(i);
  return hn::TableLookupLanes(v, hn::SetTableIndices(Tag<f64>(), indices));
}

/// Each lane gets the sum of itself and those below it. A factor of 0 or 1 leaves out the lanes that have wrapped
/// round.
template <int Distance = 1>
HWY_INLINE Vec<f64> scanned(Vec<f64> v) {
  if constexpr (Distance >= width) {
    return v;
  } else {
    const Tag<f64> tag;
    const Vec<f64> below = shuffled(v, [](int i) { return (i + width - Distance) % width; });
    return scanned<2 * Distance>(hn::MulAdd(below, hn::IfThenZeroElse(hn::FirstN(tag, Distance), hn::Set(tag, 1)), v));
  }
}

/// Adding and taking away 3 2^top rounds a number below 2^top to a multiple of the unit, 2^(top - 51), and what that
/// leaves is exact. So the parts are whole units, and their sums are below 2^53 of those, and exact in any order. What
/// is left of 2^10 terms and the start is below 2^10 units, which is the next level's top.
template <class T>
Scanned scan(const T* x, int count, Cut cut, f64* sums, f64* rest) {
  static_assert(tuning::most_lanes <= 1 << (Cut::bits - Cut::step));
  const Tag<f64> tag;
  const Vec<f64> anchor = hn::Set(tag, 3 * power_of_two(cut.top));
  Vec<f64> carry = hn::Set(tag, cut.start);
  Vec<f64> left = hn::Zero(tag);
  T last[width] = {};
  const int whole = count - count % width;
  std::copy(x + whole, x + count, last);
  for (int i = 0; i < count; i += width) {
    // The next tile follows this one, if these are an array's own terms.
    prefetch<1>(reinterpret_cast<std::uintptr_t>(x + i) + count * sizeof(T));
    const Vec<f64> term = widened(i < whole ? x + i : last, 0);
    const Vec<f64> part = hn::Sub(hn::Add(term, anchor), anchor);
    const Vec<f64> remainder = subtract_on_multiplier(term, part);
    hn::StoreU(remainder, tag, rest + i);
    left = hn::Add(left, hn::Abs(remainder));
    const Vec<f64> parts = scanned(part);
    hn::StoreU(hn::Add(carry, parts), tag, sums + i);
    carry = hn::Add(carry, shuffled(parts, [](int) { return width - 1; }));
  }
  return {hn::GetLane(carry) - cut.start, hn::GetLane(hn::SumOfLanes(tag, left))};
}

template <Type Result, class Word>
HWY_NOINLINE bool certify_each(const Prefixes& __restrict sums, f64 left, Word* __restrict results) {
  const int count = sums.count;
  Word differences = 0;
  if (sums.levels == 1 && left == 0) {
    for (int i = 0; i < count; ++i) results[i] = static_cast<Word>(bits_in(Result, sums.head[i] + 0.0));
  } else if (sums.levels == 1) {
    // Doubling covers the higher orders, and the share of the head the rounding of the two ends.
    for (int i = 0; i < count; ++i) {
      const f64 radius = 2 * left + 4 * unit_roundoff * magnitude(sums.head[i]);
      results[i] = static_cast<Word>(bits_in(Result, sums.head[i] - radius));
      differences |= results[i] ^ static_cast<Word>(bits_in(Result, sums.head[i] + radius));
    }
  } else if (sums.levels == 2 && left == 0) {
    for (int i = 0; i < count; ++i) results[i] = static_cast<Word>(nearest(Result, sums.head[i], sums.tail[i]));
  } else {
    const u64 errors_count = sums.levels > 2 ? largest_u64 : 0;
    u64 all = 1;
    for (int i = 0; i < count; ++i) {
      const f64 error = bit_cast<f64>(bit_cast<u64>(sums.error[i]) & errors_count) + left;
      Certified found = certify(Result, ErrorBudget{sums.head[i], sums.tail[i], error}.enclosure());
      results[i] = static_cast<Word>(found.bits);
      all &= found.decided ? 1 : 0;
    }
    return all != 0;
  }
  return differences == 0;
}

}  // namespace

f64 add_magnitudes(const Reals& terms) {
  return terms.type == Type::f32 ? magnitudes_of(static_cast<const f32*>(terms.data), terms.count)
                                 : magnitudes_of(static_cast<const f64*>(terms.data), terms.count);
}

Scanned scan_parts(const Reals& terms, Cut cut, f64* sums, f64* rest) {
  return terms.type == Type::f32 ? scan(static_cast<const f32*>(terms.data), terms.count, cut, sums, rest)
                                 : scan(static_cast<const f64*>(terms.data), terms.count, cut, sums, rest);
}

void merge_parts(Prefixes& __restrict all, const f64* __restrict sums) {
  // The tail must be small beside the head, or what it rounds away would matter. Later levels keep it so: one can
  // cancel only a head of a few thousand units, which has no tail.
  for (int i = 0, count = all.levels == 2 ? all.count : 0; i < count; ++i) {
    const TwoSum both = two_sum(all.head[i], all.tail[i]);
    all.head[i] = both.rounded;
    all.tail[i] = both.error;
    all.error[i] = 0;
  }
  for (int i = 0, count = all.count; i < count; ++i) {
    const TwoSum heads = two_sum(all.head[i], sums[i]);
    const TwoSum tails = two_sum(all.tail[i], heads.error);
    all.head[i] = heads.rounded;
    all.tail[i] = tails.rounded;
    all.error[i] += magnitude(tails.error);
  }
}

bool certify_parts(const Prefixes& prefixes, f64 left, Type type, void* results) {
  if (type == Type::f32) return certify_each<Type::f32>(prefixes, left, static_cast<u32*>(results));
  if (type == Type::f64) return certify_each<Type::f64>(prefixes, left, static_cast<u64*>(results));
  if (type == Type::f16) return certify_each<Type::f16>(prefixes, left, static_cast<u16*>(results));
  return certify_each<Type::bf16>(prefixes, left, static_cast<u16*>(results));
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(add_magnitudes);
HWY_EXPORT(scan_parts);
HWY_EXPORT(merge_parts);
HWY_EXPORT(certify_parts);

f64 sum_of_magnitudes(const Reals& terms) { return HWY_DYNAMIC_DISPATCH(add_magnitudes)(terms); }

Scanned scan_level(const Reals& terms, Cut cut, PerLane<f64>& sums, PerLane<f64>& rest) {
  return HWY_DYNAMIC_DISPATCH(scan_parts)(terms, cut, sums, rest);
}

void merge_level(Prefixes& prefixes, const PerLane<f64>& sums) { HWY_DYNAMIC_DISPATCH(merge_parts)(prefixes, sums); }

bool certify_along(const Prefixes& prefixes, f64 left, Type type, void* results) {
  return HWY_DYNAMIC_DISPATCH(certify_parts)(prefixes, left, type, results);
}

}  // namespace vexact::detail::cpu
#endif
