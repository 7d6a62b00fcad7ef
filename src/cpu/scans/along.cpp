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
template <bool First, class T>
HWY_INLINE Scanned scan(const T* x, int count, Cut cut, f64* rest, const auto& take) {
  static_assert(tuning::most_lanes <= 1 << (Cut::bits - Cut::step));
  const Tag<f64> tag;
  const Vec<f64> anchor = hn::Set(tag, 3 * power_of_two(cut.top));
  Vec<f64> carry = hn::Set(tag, cut.start);
  Vec<f64> left = hn::Zero(tag);
  T last[width] = {};
  // The rest has been padded with zeros already.
  const int whole = count - count % width;
  if (First) std::copy(x + whole, x + count, last);
  for (int i = 0; i < count; i += width) {
    // The next tile follows this one, if these are an array's own terms.
    if (First) prefetch<1>(reinterpret_cast<std::uintptr_t>(x + i) + count * sizeof(T));
    const Vec<f64> term = widened(!First || i < whole ? x + i : last, 0);
    const Vec<f64> part = hn::Sub(hn::Add(term, anchor), anchor);
    const Vec<f64> remainder = subtract_on_multiplier(term, part);
    hn::StoreU(remainder, tag, rest + i);
    left = hn::Add(left, hn::Abs(remainder));
    const Vec<f64> parts = scanned(part);
    take(i, hn::Add(carry, parts));
    carry = hn::Add(carry, shuffled(parts, [](int) { return width - 1; }));
  }
  return {hn::GetLane(carry) - cut.start, hn::GetLane(hn::SumOfLanes(tag, left))};
}

inline constexpr f64 tail_error = Cut::most_levels * unit_roundoff;

/// Adds x to `sum`, and gives what that rounds away. It is exact if the sum is a multiple of x's last place, as one of
/// higher levels is, and as is whatever such sums have lost.
HWY_INLINE Vec<f64> add_finer(Vec<f64>& sum, Vec<f64> x) {
  const Vec<f64> before = sum;
  sum = hn::Add(before, x);
  return subtract_on_multiplier(x, subtract_on_multiplier(sum, before));
}

/// The tail must be small beside the head, or what it rounds away would matter. The `Third` level makes it so, and
/// later ones keep it so: one can cancel only a head of a few thousand units, which has no tail.
///
/// Unless it `Watches` what the tail loses, that is at most `tail_error` of the last tail. For a tail that rounds has
/// 2^53 units, to which all later levels add only 2^11.
template <bool Third, bool Watches>
HWY_NOINLINE Scanned scan_and_merge(Prefixes& all, Cut cut) {
  const Tag<f64> tag;
  return scan<false>(all.rest, all.count, cut, all.rest, [&](int i, Vec<f64> sums) HWY_ATTR {
    Vec<f64> head = hn::LoadU(tag, all.head + i);
    Vec<f64> tail = hn::LoadU(tag, all.tail + i);
    if (Third) tail = add_finer(head, tail);
    const Vec<f64> lost = hn::Abs(add_finer(tail, add_finer(head, sums)));
    hn::StoreU(head, tag, all.head + i);
    hn::StoreU(tail, tag, all.tail + i);
    if (Watches) hn::StoreU(Third ? lost : hn::Add(hn::LoadU(tag, all.error + i), lost), tag, all.error + i);
  });
}

/// Some of the prefixes, and their results.
template <Type Result, class Word>
struct Certifier {
  /// For those that are one f64 or two, and nothing else.
  HWY_INLINE void round() const {
    if (sums.levels == 1) {
      for (int i = begin; i < end; ++i) results[i] = static_cast<Word>(bits_in(Result, sums.head[i] + 0.0));
    } else {
      for (int i = begin; i < end; ++i) results[i] = static_cast<Word>(nearest(Result, sums.head[i], sums.tail[i]));
    }
  }

  /// By ends of one f64 each, which suffice for a narrower type unless they are very near a midpoint. Doubling covers
  /// the higher orders, and the share of the value its own rounding and that of the two ends.
  template <bool Merged>
  [[nodiscard]] HWY_INLINE bool roughly() const {
    Word differences = 0;
    for (int i = begin; i < end; ++i) {
      const f64 value = Merged ? sums.head[i] + sums.tail[i] : sums.head[i];
      // An exact value has no radius. Given a choice, GCC would round twice over.
      const u64 unless_exact = Merged ? -u64{left + magnitude(sums.tail[i]) > 0} : largest_u64;
      const f64 radius = 2 * left + bit_cast<f64>(bit_cast<u64>(4 * unit_roundoff * magnitude(value)) & unless_exact);
      results[i] = static_cast<Word>(bits_in(Result, (value + 0.0) - radius));
      differences |= results[i] ^ static_cast<Word>(bits_in(Result, value + radius));
    }
    return differences == 0;
  }

  [[nodiscard]] HWY_INLINE bool finely() const {
    const u64 errors_count = sums.levels > 2 ? largest_u64 : 0;
    u64 all = 1;
    for (int i = begin; i < end; ++i) {
      const f64 lost = Result == Type::f64 ? sums.error[i] : tail_error * magnitude(sums.tail[i]);
      const f64 error = bit_cast<f64>(bit_cast<u64>(lost) & errors_count) + left;
      Certified found = certify(Result, ErrorBudget{sums.head[i], sums.tail[i], error}.enclosure());
      results[i] = static_cast<Word>(found.bits);
      all &= found.decided ? 1 : 0;
    }
    return all != 0;
  }

  const Prefixes& __restrict sums;
  const f64 left;
  Word* __restrict const results;
  const int begin;
  const int end;
};

template <Type Result, class Word>
HWY_NOINLINE bool certify_some(const Prefixes& __restrict sums, f64 left, Word* __restrict results, int begin,
                               int end) {
  const Certifier<Result, Word> some{sums, left, results, begin, end};
  if (sums.levels <= 2 && left == 0) {
    some.round();
    return true;
  }
  if (sums.levels == 1) return some.template roughly<false>();
  return (Result != Type::f64 && sums.levels > 2 && some.template roughly<true>()) || some.finely();
}

/// Where a tile fails, as a rule its first few do.
template <Type Result, class Word>
bool certify_each(const Prefixes& sums, f64 left, Word* results) {
  const int first = left == 0 ? 0 : lesser(64, sums.count);
  return certify_some<Result>(sums, left, results, 0, first) &&
         certify_some<Result>(sums, left, results, first, sums.count);
}

}  // namespace

f64 add_magnitudes(const Reals& terms) {
  return terms.type == Type::f32 ? magnitudes_of(static_cast<const f32*>(terms.data), terms.count)
                                 : magnitudes_of(static_cast<const f64*>(terms.data), terms.count);
}

Scanned scan_parts(const Reals& terms, Cut cut, Prefixes& all) {
  const int level = all.levels++;
  if (level > 1 && all.type == Type::f64)
    return (level == 2 ? scan_and_merge<true, true> : scan_and_merge<false, true>)(all, cut);
  if (level > 1) return (level == 2 ? scan_and_merge<true, false> : scan_and_merge<false, false>)(all, cut);
  const auto store = [sums = level == 0 ? all.head : all.tail](int i, Vec<f64> own)
                         HWY_ATTR { hn::StoreU(own, Tag<f64>(), sums + i); };
  if (level == 1) return scan<false>(all.rest, all.count, cut, all.rest, store);
  return terms.type == Type::f32 ? scan<true>(static_cast<const f32*>(terms.data), all.count, cut, all.rest, store)
                                 : scan<true>(static_cast<const f64*>(terms.data), all.count, cut, all.rest, store);
}

bool certify_parts(const Prefixes& prefixes, f64 left, void* results) {
  const Type type = prefixes.type;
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
HWY_EXPORT(certify_parts);

f64 sum_of_magnitudes(const Reals& terms) { return HWY_DYNAMIC_DISPATCH(add_magnitudes)(terms); }

Scanned scan_level(const Reals& terms, Cut cut, Prefixes& prefixes) {
  return HWY_DYNAMIC_DISPATCH(scan_parts)(terms, cut, prefixes);
}

bool certify_along(const Prefixes& prefixes, f64 left, void* results) {
  return HWY_DYNAMIC_DISPATCH(certify_parts)(prefixes, left, results);
}

}  // namespace vexact::detail::cpu
#endif
