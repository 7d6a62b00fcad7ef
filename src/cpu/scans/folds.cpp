#include "cpu/scans/folds.hpp"

#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/scans/folds.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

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

/// The top bit of what it gives says whether an addition overflowed.
template <bool Masked>
HWY_NOINLINE u64 descend_exactly(Wholes terms, Descent descent, u64* __restrict latest, u64* __restrict results) {
  u64 signed_overflows = 0;
  u64 carries = 0;
  for (int first = 0; first < descent.rows * descent.across; first += descent.across) {
    const u64 goes_on = descent.phase == 0 ? 0 : largest_u64;
    for (int lane = 0; lane < descent.across; ++lane) {
      const u64 term = terms.x[first + lane] & (Masked ? -u64{terms.where[first + lane] != 0} : largest_u64);
      const u64 before = latest[lane] & goes_on;
      const u64 sum = results[first + lane] = latest[lane] = before + term;
      signed_overflows |= (before ^ sum) & (term ^ sum);
      carries |= (before & term) | ((before | term) & ~sum);
    }
    if (++descent.phase == descent.period) descent.phase = 0;
  }
  return terms.is_signed ? signed_overflows : carries;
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

bool descend_wholes(const Wholes& terms, const Descent& descent, u64* latest, u64* results) {
  return (terms.where != nullptr ? descend_exactly<true> : descend_exactly<false>)(terms, descent, latest, results) >>
             63 ==
         0;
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
HWY_EXPORT(descend_wholes);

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

bool run_down(const Wholes& terms, const Descent& descent, u64* latest, u64* results) {
  return HWY_DYNAMIC_DISPATCH(descend_wholes)(terms, descent, latest, results);
}

}  // namespace vexact::detail::cpu
#endif
