#pragma once

// Adds terms to sums in digits. A thread cuts its terms into digits of its own, which then go to the planes. What it
// makes of a term that does not fit is nonsense, but the same each time, so it can be taken back.

#include "core/digits/portable_cuts.hpp"
#include "cuda/kernels/digits_launch.hpp"
#include "cuda/kernels/merge.cuh"
#include "cuda/kernels/sweep.cuh"

namespace vexact::detail::cuda {

/// One sum's words, in the order of the planes: `Digits` digits, and the counts that there are.
template <Cut How, int Digits, bool Specials, bool Skipped>
struct DigitFold {
  static constexpr int words = Digits + (Specials ? 1 : 0) + (Skipped ? 1 : 0);
  /// `placed` digits are in local memory in any case.
  static constexpr int unrolled = How == Cut::placed ? 1 : greater_of(words, 1);

  template <class X, class Survey>
  VEXACT_DEVICE void add(const Item<X, X>& item, Survey& survey, int first) {
    const X x = item.present ? item.x : 0;
    if constexpr (Skipped) word[words - 1] += item.present ? 0 : 1;
    if constexpr (How == Cut::whole) {
#pragma unroll
      for (int k = 0; k < Digits; ++k) word[k] += digits::whole_digit(x, k);
    } else {
      f64 rest = survey.note(x);
      if constexpr (How == Cut::anchored) {
#pragma unroll
        for (int k = Digits - 1; k >= 0; --k) word[k] += digits::take_digit(rest, digits::anchor_of(first + k));
      } else {
        digits::cut(term_of(rest), [&](int place, u64 digit) {
          if (static_cast<u32>(place - first) < Digits) word[place - first] += digit;
        });
      }
    }
  }

  /// Adds a pack's k-th element to `fold_of(k)`.
  template <int Width, class Source, class Loaded, class Survey, class FoldOf>
  static VEXACT_DEVICE void add_pack(const Source& source, const Loaded& loaded, Survey& survey, int first,
                                     const FoldOf& fold_of) {
    Item<typename Source::X, typename Source::X> items[Width];
#pragma unroll
    for (int k = 0; k < Width; ++k) fold_of(k).add(items[k] = source.item(loaded, k), survey, first);
    // Counting them costs as much as a digit, and most threads never meet one.
    if constexpr (Specials) {
      if (survey.specials == 0) return;
#pragma unroll
      for (int k = 0; k < Width; ++k)
        fold_of(k).word[Digits] += items[k].present ? digits::special_counts(items[k].x) : 0;
    }
  }

  static VEXACT_DEVICE u64* plane(const AddDigits& launch, int k) {
    if (k < Digits) return launch.planes.digit(launch.first + k);
    return Specials && k == Digits ? launch.planes.specials() : launch.planes.skipped();
  }

  /// On every lane of a warp. It joins lanes as `merge_lanes` does, and one that `holds` adds that to a sum.
  VEXACT_DEVICE void pass_on(const AddDigits& launch, i64 index, bool holds, int end, int nearest) const {
#pragma unroll unrolled
    for (int k = 0; k < words; ++k) {
      u64 total = word[k];
#pragma unroll 1
      for (int distance = end / 2; distance >= nearest; distance /= 2) total += __shfl_down_sync(~0U, total, distance);
      total = digits::signed_by(total, launch.undoing);
      if (!holds || total == 0) continue;
      if (k < Digits) {
        launch.planes.add_to_digit(launch.first + k, index, total);
      } else if (Specials && k == Digits) {
        launch.planes.add_to_specials(index, total);
      } else {
        launch.planes.add_to_skipped(index, total);
      }
    }
  }

  u64 word[greater_of(words, 1)] = {};
};

/// On every lane of a warp.
template <class X>
VEXACT_DEVICE void report(digits::Survey<X> survey, SeenWindow* all) {
  if constexpr (is_real<X>) {
    for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
      survey.largest = greater_of(survey.largest, __shfl_down_sync(~0U, survey.largest, distance));
      survey.below_least = lesser(survey.below_least, __shfl_down_sync(~0U, survey.below_least, distance));
      survey.specials |= __shfl_down_sync(~0U, survey.specials, distance);
    }
    if (threadIdx.x % warp_threads != 0) return;
    const SeenWindow own = SeenWindow::of(survey.window());
    // Few warps have news, and a stale value costs only an atomic.
    if (own.below > all->below) atomicMax(&all->below, own.below);
    if (own.end > all->end) atomicMax(&all->end, own.end);
    if (own.specials > all->specials) atomicMax(&all->specials, own.specials);
  }
}

/// A team takes one tile of a row at a time.
template <class Fold>
struct AddRows {
  template <class X>
  struct Visitor {
    static constexpr bool is_slow = Fold::unrolled < Fold::words;

    template <int Width, class Source, class Loaded>
    VEXACT_DEVICE void take(const Source& source, const Loaded& loaded, const typename Source::At&, bool) {
      Fold::template add_pack<Width>(source, loaded, survey, first, [&](int) -> Fold& { return fold; });
    }

    Fold& fold;
    digits::Survey<X>& survey;
    int first;
  };

  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const AddDigits& launch) {
    const int lanes = 1 << launch.team_bits;
    const int lane = static_cast<int>(threadIdx.x) & (lanes - 1);
    digits::Survey<typename Source::X> survey;
    const i64 teams = team_block_threads >> launch.team_bits;
#pragma unroll 1
    for (i64 begin = blockIdx.x * teams; begin < launch.units; begin += gridDim.x * teams) {
      const i64 unit = begin + (threadIdx.x >> launch.team_bits);
      const bool holds = unit < launch.units;
      const auto result = static_cast<i64>(launch.inner.quotient(unit));
      const typename Source::At start = source.start_of(holds ? result : 0);
      Fold fold;
      Visitor<typename Source::X> visitor{fold, survey, launch.first};
      if (holds)
        sweep(source, launch.sweep, start, {lane, lanes, unit - result * launch.shares, launch.shares}, visitor);
      fold.pass_on(launch, start.offset[Source::output_walk], holds && lane == 0, lanes, 1);
    }
    report(survey, launch.seen);
  }
};

/// A warp takes a strip of results in a band of rows, as in `ByColumns`, with a pack of them for each lane. If a lane
/// is the `Owner` of its results, it goes on from their words, and needs no atomics. Those may be `Packed` too. An
/// `Unroll` of 0 says that there is just one row.
template <class Fold, int Unroll, bool Owner, bool Packed>
struct AddColumns {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const AddDigits& launch) {
    constexpr int width = Source::width;
    constexpr int warps = team_block_threads / warp_threads;
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
    const int abreast = Owner ? warp_threads : 1 << launch.team_bits;
    const int deep = warp_threads / abreast;
    const i64 apart = Packed ? 1 : source.axis[Source::pack_axis].stride[Source::output_walk];
    digits::Survey<typename Source::X> survey;
#pragma unroll 1
    for (i64 unit = i64{blockIdx.x} * warps + threadIdx.x / warp_threads; unit < launch.units;
         unit += i64{gridDim.x} * warps) {
      const i64 band = Owner ? 0 : static_cast<i64>(launch.inner.quotient(unit));
      const i64 result =
          ((unit - band * static_cast<i64>(launch.inner.size)) * abreast + (lane & (abreast - 1))) * width;
      const bool holds = result < launch.results;
      if (Owner && !holds) continue;
      const typename Source::At start = source.start_of(holds ? result : 0);
      const i64 index = start.offset[Source::output_walk];
      Fold folds[width];
      if constexpr (Owner) move<false>(folds, launch, index, apart);

      const i64 step = Owner ? 1 : launch.shares * deep;
      const i64 length = Owner && Unroll == 0 ? 1 : (holds ? launch.sweep.length : 0);
      constexpr int unroll = greater_of(Unroll, 1);
#pragma unroll 1
      for (i64 row = band * deep + lane / abreast; row < length; row += unroll * step) {
        decltype(source.template load<width>(start)) loaded[unroll];
#pragma unroll
        for (int i = 0; i < unroll; ++i) {
          if (i == 0 || row + i * step < length)
            loaded[i] = source.template load<width>(source.element(start, row + i * step));
        }
#pragma unroll
        for (int i = 0; i < unroll; ++i) {
          if (i > 0 && row + i * step >= length) continue;
          Fold::template add_pack<width>(source, loaded[i], survey, launch.first,
                                         [&](int k) -> Fold& { return folds[k]; });
        }
      }

      if constexpr (Owner) {
        move<true>(folds, launch, index, apart);
      } else {
#pragma unroll
        for (int c = 0; c < width; ++c)
          folds[c].pass_on(launch, index + c * apart, holds && lane < abreast, warp_threads, abreast);
      }
    }
    report(survey, launch.seen);
  }

 private:
  /// Between the folds and the planes. To take terms back, it adds them to the negated sums.
  template <bool Storing, int Width>
  static VEXACT_DEVICE void move(Fold (&folds)[Width], const AddDigits& launch, i64 index, i64 apart) {
    constexpr int together = Packed ? Width : 1;
    constexpr int unrolled = Fold::unrolled;
#pragma unroll unrolled
    for (int k = 0; k < Fold::words; ++k) {
#pragma unroll
      for (int first = 0; first < Width; first += together) {
        auto* const words =
            global_pointer<Pack<u64, together>>(reinterpret_cast<u64>(Fold::plane(launch, k) + index + first * apart));
        Pack<u64, together> pack;
        if constexpr (Storing) {
#pragma unroll
          for (int c = 0; c < together; ++c) pack.at[c] = digits::signed_by(folds[first + c].word[k], launch.undoing);
          *words = pack;
        } else {
          pack = *words;
#pragma unroll
          for (int c = 0; c < together; ++c) folds[first + c].word[k] = digits::signed_by(pack.at[c], launch.undoing);
        }
      }
    }
  }
};

}  // namespace vexact::detail::cuda
