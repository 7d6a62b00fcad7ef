#include "cpu/scans/folds.hpp"

#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/scans/folds.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int lanes = tuning::window_lanes;

/// Folds with an array for each field, so that loops over them vectorise.
struct SumLanes {
  f64 head[lanes], tail[lanes], error[lanes], largest[lanes];
};

struct ExtremeLanes {
  i64 key[lanes], index[lanes];
};

template <class Arrays>
HWY_INLINE auto fold_at(const Arrays& arrays, int i) {
  if constexpr (requires { arrays.head; }) {
    return SumFold{{arrays.head[i], arrays.tail[i], arrays.error[i]}, arrays.largest[i]};
  } else {
    return ExtremeFold{arrays.key[i], arrays.index[i]};
  }
}

HWY_INLINE void put(auto& arrays, int i, const SumFold& fold) {
  arrays.head[i] = fold.sum.head;
  arrays.tail[i] = fold.sum.tail;
  arrays.error[i] = fold.sum.error;
  arrays.largest[i] = fold.largest;
}

HWY_INLINE void put(auto& arrays, int i, const ExtremeFold& fold) {
  arrays.key[i] = fold.key;
  arrays.index[i] = fold.index;
}

template <Terms::Form Form>
struct SumsOf {
  using Lanes = SumLanes;

  [[nodiscard]] HWY_INLINE SumFold added(SumFold fold, int i) const {
    if constexpr (Form == Terms::Form::plain) {
      const TwoSum heads = two_sum(fold.sum.head, a[i]);
      const TwoSum tails = two_sum(fold.sum.tail, heads.error);
      return {{heads.rounded, tails.rounded, fold.sum.error + magnitude(tails.error)},
              larger(fold.largest, magnitude(a[i]))};
    } else if constexpr (Form == Terms::Form::product) {
      // What a product rounds away is an f64 unless it underflows, and it is then wrong by less than 2^-1074.
      const f64 product = a[i] * b[i];
      const bool tiny = (magnitude(product) < 0x1p-900) & (a[i] != 0) & (b[i] != 0);
      fold.merge(
          {{product, op::fma(a[i], b[i], -product), tiny ? 0x1p-1000 : 0}, larger(magnitude(a[i]), magnitude(b[i]))});
    } else {
      fold.sum.merge({a[i], b[i], 0});
    }
    return fold;
  }

  const f64* a;
  const f64* b;
};

struct ExtremesOf {
  using Lanes = ExtremeLanes;

  [[nodiscard]] HWY_INLINE ExtremeFold added(ExtremeFold fold, int i) const {
    fold.merge(fold_at(keys, i));
    return fold;
  }

  Keys keys;
};

/// Calls `body` with what adds each of the batches' terms, which have one form.
HWY_INLINE void with_form(const auto& body, const Terms& terms, const auto&... more) {
  using enum Terms::Form;
  if (terms.form == plain) return body(SumsOf<plain>{terms.a, terms.b}, SumsOf<plain>{more.a, more.b}...);
  if (terms.form == split) return body(SumsOf<split>{terms.a, terms.b}, SumsOf<split>{more.a, more.b}...);
  body(SumsOf<product>{terms.a, terms.b}, SumsOf<product>{more.a, more.b}...);
}

/// The lanes do not depend on each other. Left to itself, the compiler unrolls their loop before it can see that.
HWY_INLINE void each_lane(int count, const auto& body) {
#pragma omp simd
  for (int lane = 0; lane < count; ++lane) body(lane);
}

template <class Source, class Fold>
HWY_NOINLINE void fold_rows(Source source, int part, int rows, Fold* parts, Fold* wholes) {
  typename Source::Lanes run;
  for (int lane = 0; lane < lanes; ++lane) put(run, lane, Fold{});
  for (int row = 0; row < rows; ++row) {
    for (int lane = 0; row == part && lane < lanes; ++lane) parts[lane] = fold_at(run, lane);
    each_lane(lanes, [&](int lane) { put(run, lane, source.added(fold_at(run, lane), row * lanes + lane)); });
  }
  for (int lane = 0; lane < lanes; ++lane) wholes[lane] = fold_at(run, lane);
}

template <class Source, class Fold, class Windows>
HWY_NOINLINE void slide(Source leaving, Source entering, Chunks chunks, const Fold* middles, Windows& windows) {
  typename Source::Lanes middle;
  typename Source::Lanes empty;
  for (int lane = 0; lane < lanes; ++lane) {
    put(middle, lane, middles[lane]);
    put(empty, lane, Fold{});
  }
  const int cells = chunks.chunk * lanes;
  for (int first = 0; first < chunks.chunks * cells; first += cells) {
    typename Source::Lanes run = middle;
    for (int row = first + cells - lanes; row >= first; row -= lanes) {
      each_lane(lanes, [&](int lane) {
        put(run, lane, leaving.added(fold_at(run, lane), row + lane));
        put(windows, row + lane, fold_at(run, lane));
      });
    }
    run = empty;
    for (int row = first + lanes; row < first + cells; row += lanes) {
      each_lane(lanes, [&](int lane) {
        put(run, lane, entering.added(fold_at(run, lane), row - lanes + lane));
        Fold window = fold_at(windows, row + lane);
        window.merge(fold_at(run, lane));
        put(windows, row + lane, window);
      });
    }
  }
}

template <class Source>
HWY_NOINLINE void descend(Source source, Descent descent, LaneSums& sums) {
  SumFold alone;
  for (int first = 0; first < descent.rows * descent.across; descent.above = first, first += descent.across) {
    if (descent.across == 1) {
      // One column's sum stays in registers.
      alone = source.added(descent.phase == 0 ? SumFold{} : (first == 0 ? fold_at(sums, descent.above) : alone), first);
      put(sums, first, alone);
    } else if (descent.phase == 0) {
      each_lane(descent.across, [&](int lane) { put(sums, first + lane, source.added({}, first + lane)); });
    } else {
      each_lane(descent.across, [&](int lane) {
        put(sums, first + lane, source.added(fold_at(sums, descent.above + lane), first + lane));
      });
    }
    if (++descent.phase == descent.period) descent.phase = 0;
  }
}

using Tag = hn::ScalableTag<f64>;
constexpr int width = hn::MaxLanes(Tag());

/// Lane i gets lane `from(i)`.
HWY_INLINE hn::Vec<Tag> shuffled(hn::Vec<Tag> v, const auto& from) {
  std::int64_t indices[width];
  for (int i = 0; i < width; ++i) indices[i] = from(i);
  return hn::TableLookupLanes(v, hn::SetTableIndices(Tag(), indices));
}

/// Each lane gets the sum of itself and those below it.
template <int Distance = 1>
HWY_INLINE hn::Vec<Tag> scanned(hn::Vec<Tag> v) {
  if constexpr (Distance >= width) {
    return v;
  } else {
    const auto below = shuffled(v, [](int i) { return (i + width - Distance) % width; });
    return scanned<2 * Distance>(hn::Add(v, hn::IfThenZeroElse(hn::FirstN(Tag(), Distance), below)));
  }
}

template <Type Result, class Word>
HWY_NOINLINE bool certify_each(const f64* high, const f64* low, f64 error, int count, Word* __restrict results,
                               bool* __restrict decided) {
  u64 all = 1;
  if (error == 0) {
    for (int i = 0; i < count; ++i) results[i] = static_cast<Word>(nearest(Result, high[i], low[i]));
    return true;
  }
  for (int i = 0; i < count; ++i) {
    Certified found = certify(Result, ErrorBudget{high[i], low[i], error}.enclosure());
    results[i] = static_cast<Word>(found.bits);
    all &= found.decided ? 1 : 0;
  }
#pragma omp simd simdlen(1)
  for (int i = 0; i < (all == 0 ? count : 0); ++i) {
    decided[i] = certify(Result, ErrorBudget{high[i], low[i], error}.enclosure()).decided;
  }
  return all != 0;
}

}  // namespace

void fold_sums(const Terms& terms, int part, int rows, SumFold* parts, SumFold* wholes) {
  with_form([&](auto source) { fold_rows(source, part, rows, parts, wholes); }, terms);
}

void fold_extremes(const Keys& keys, int part, int rows, ExtremeFold* parts, ExtremeFold* wholes) {
  fold_rows(ExtremesOf{keys}, part, rows, parts, wholes);
}

void slide_sums(const Terms& leaving, const Terms& entering, Chunks chunks, const SumFold* middles, LaneSums& windows) {
  with_form([&](auto out, auto in) { slide(out, in, chunks, middles, windows); }, leaving, entering);
}

void slide_extremes(const Keys& leaving, const Keys& entering, Chunks chunks, const ExtremeFold* middles,
                    LaneExtremes& windows) {
  slide(ExtremesOf{leaving}, ExtremesOf{entering}, chunks, middles, windows);
}

void descend_sums(const Terms& terms, const Descent& descent, LaneSums& sums) {
  if (terms.form == Terms::Form::plain) return descend(SumsOf<Terms::Form::plain>{terms.a, terms.b}, descent, sums);
  descend(SumsOf<Terms::Form::split>{terms.a, terms.b}, descent, sums);
}

f64 add_magnitudes(const f64* x, int count) {
  f64 sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < count; ++i) sum += magnitude(x[i]);
  return sum;
}

/// Adding and taking away 3 2^k rounds a number below 2^k to a multiple of 2^(k - 51), and what that leaves is exact.
/// So the high parts are whole units, and their sums are below 2^53 of those. What is left of 2^10 terms and the start
/// is below 2^10 units, or 2^(top - 41), and the same goes for it. Sums of either part are thus exact in any order.
Anchored scan_parts(const f64* x, int count, const Anchored& start, f64* high, f64* low) {
  static_assert(tuning::most_lanes <= 1 << (2 * Anchored::high_bits - Anchored::low_bits));
  const Tag d;
  const auto last = [](int) { return width - 1; };
  const auto high_anchor = hn::Set(d, 3 * power_of_two(start.top));
  const auto low_anchor = hn::Set(d, 3 * power_of_two(start.top + Anchored::high_bits - Anchored::low_bits));
  auto high_carry = hn::Set(d, start.high);
  auto low_carry = hn::Set(d, start.low);
  auto lost = hn::Zero(d);
  for (int i = 0; i < count; i += width) {
    const auto term = hn::LoadU(d, x + i);
    const auto high_part = hn::Sub(hn::Add(term, high_anchor), high_anchor);
    const auto rest = hn::Sub(term, high_part);
    const auto low_part = hn::Sub(hn::Add(rest, low_anchor), low_anchor);
    lost = hn::Add(lost, hn::Abs(hn::Sub(rest, low_part)));
    const auto highs = scanned(high_part);
    const auto lows = scanned(low_part);
    hn::StoreU(hn::Add(high_carry, highs), d, high + i);
    hn::StoreU(hn::Add(low_carry, lows), d, low + i);
    high_carry = hn::Add(high_carry, shuffled(highs, last));
    low_carry = hn::Add(low_carry, shuffled(lows, last));
  }
  return {start.top, hn::GetLane(high_carry) - start.high, hn::GetLane(low_carry) - start.low,
          hn::GetLane(hn::SumOfLanes(d, lost))};
}

bool certify_parts(const f64* high, const f64* low, f64 error, int count, Type type, void* results, bool* decided) {
  const auto with = [&]<Type Result, class Word>() {
    return certify_each<Result>(high, low, error, count, static_cast<Word*>(results), decided);
  };
  if (type == Type::f32) return with.template operator()<Type::f32, u32>();
  if (type == Type::f64) return with.template operator()<Type::f64, u64>();
  if (type == Type::f16) return with.template operator()<Type::f16, u16>();
  return with.template operator()<Type::bf16, u16>();
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(fold_sums);
HWY_EXPORT(fold_extremes);
HWY_EXPORT(slide_sums);
HWY_EXPORT(slide_extremes);
HWY_EXPORT(descend_sums);
HWY_EXPORT(add_magnitudes);
HWY_EXPORT(scan_parts);
HWY_EXPORT(certify_parts);

void fold_lanes(const Terms& terms, int part, int rows, SumFold* parts, SumFold* wholes) {
  HWY_DYNAMIC_DISPATCH(fold_sums)(terms, part, rows, parts, wholes);
}

void fold_lanes(const Keys& keys, int part, int rows, ExtremeFold* parts, ExtremeFold* wholes) {
  HWY_DYNAMIC_DISPATCH(fold_extremes)(keys, part, rows, parts, wholes);
}

void slide_lanes(const Terms& leaving, const Terms& entering, Chunks chunks, const SumFold* middles,
                 LaneSums& windows) {
  HWY_DYNAMIC_DISPATCH(slide_sums)(leaving, entering, chunks, middles, windows);
}

void slide_lanes(const Keys& leaving, const Keys& entering, Chunks chunks, const ExtremeFold* middles,
                 LaneExtremes& windows) {
  HWY_DYNAMIC_DISPATCH(slide_extremes)(leaving, entering, chunks, middles, windows);
}

void run_down(const Terms& terms, const Descent& descent, LaneSums& sums) {
  HWY_DYNAMIC_DISPATCH(descend_sums)(terms, descent, sums);
}

f64 sum_of_magnitudes(const f64* x, int count) { return HWY_DYNAMIC_DISPATCH(add_magnitudes)(x, count); }

Anchored run_along(const f64* x, int count, const Anchored& start, f64* high, f64* low) {
  return HWY_DYNAMIC_DISPATCH(scan_parts)(x, count, start, high, low);
}

bool certify_along(const f64* high, const f64* low, f64 error, int count, Type type, void* results, bool* decided) {
  return HWY_DYNAMIC_DISPATCH(certify_parts)(high, low, error, count, type, results, decided);
}

}  // namespace vexact::detail::cpu
#endif
