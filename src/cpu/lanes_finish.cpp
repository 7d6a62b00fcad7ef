// `Finish` for a batch: the usual case in loops that the compiler vectorises, and whatever that leaves one by one.

#include <algorithm>
#include <limits>

#include "cpu/lanes.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lanes_finish.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

class Finisher {
 public:
  Finisher(const Finish& finish, const Needs& needs, const Findings& found, int count, Wanted wanted)
      : finish_(finish), needs_(needs), found_(found), count_(count), wanted_(wanted) {}

  /// `Word` is as wide as the wanted type.
  template <class Word>
  bool run(Word* results, Verdict* verdicts) {
    const Work work = work_for(wanted_.reduction);
    if (work == Work::count) return finish_each<Work::count>(results, verdicts);
    if (gives_index(wanted_.reduction) && !needs_.skipped) {
      std::copy_n(found_.extreme[is_least(wanted_.reduction) ? 0 : 1].index, count_, results);
      return false;
    }
    if (work == Work::extremes && !needs_.skipped && sizeof(Word) >= 4 && wanted_.type == finish_.wide &&
        has_format(wanted_.type)) {
      finish_extremes<sizeof(Word) == 4 ? Type::f32 : Type::f64>(results);
      return false;
    }
    if (work == Work::extremes) return finish_each<Work::extremes>(results, verdicts);
    const bool is_total = wanted_.reduction == Reduction::sum || wanted_.reduction == Reduction::dot;
    if constexpr (sizeof(Word) == 4) {
      if (is_total && own_sums().tail[count_ - 1] == 0 && round_heads(results)) return false;
    }
    if (is_total && certify_values<true>(results)) return false;
    enclose_values();
    if (certify_values<false>(results)) return false;
    bool unsettled = false;
    for (int lane = 0; lane < count_; ++lane) {
      const Finished finished = decided_[lane] != 0 ? Finished{results[lane]} : finish_one(lane);
      results[lane] = static_cast<Word>(finished.bits);
      verdicts[lane] = finished.verdict;
      unsettled |= finished.verdict != Verdict::settled;
    }
    return unsettled;
  }

 private:
  [[nodiscard]] HWY_INLINE i64 skipped_at(int lane) const {
    return needs_.skipped ? static_cast<i64>(found_.skipped[lane]) : 0;
  }

  template <Work Covered, class Word>
  HWY_NOINLINE bool finish_each(Word* __restrict results, Verdict* __restrict verdicts) const {
    const Finish finish = finish_;
    const Wanted wanted = wanted_;
    const LaneExtremes& best = found_.extreme[is_least(wanted.reduction) ? 0 : 1];
    bool unsettled = false;
    for (int lane = 0; lane < count_; ++lane) {
      Bounds bounds{.skipped = skipped_at(lane)};
      if (Covered == Work::extremes) {
        const i64 index = needs_.index ? best.index[lane] : (bounds.skipped < finish.length ? 0 : no_index);
        bounds.extremes = {{best.key[lane], index}, {best.key[lane], index}};
      }
      const Finished finished = finish.from<Covered>(bounds, wanted);
      results[lane] = static_cast<Word>(finished.bits);
      verdicts[lane] = finished.verdict;
      unsettled |= finished.verdict != Verdict::settled;
    }
    return unsettled;
  }

  /// With the type known here and every extreme found, the loop vectorises.
  template <Type Own, class Word>
  HWY_NOINLINE void finish_extremes(Word* __restrict results) const {
    const bool least = wanted_.reduction == Reduction::min;
    const i64* const keys = found_.extreme[least ? 0 : 1].key;
    const i64 inversion = least ? -1 : 0;
    for (int lane = 0, count = count_; lane < count; ++lane) {
      results[lane] = static_cast<Word>(Finish{Own, 1, 0}.bits_of_key(keys[lane] ^ inversion, Own));
    }
  }

  /// With too few elements, or NaNs or infinities among them, the enclosure does not hold.
  template <Reduction Wanted>
  static HWY_INLINE Enclosure value_at(const Findings& found, const LaneSums& sums, int lane, f64 n, f64 ddof) {
    constexpr Work work = work_for(Wanted);
    const Enclosure own = sums.at(lane).enclosure();
    const Enclosure sum = work == Work::moments ? found.sum.at(lane).enclosure() : own;
    Enclosure value = Finish::value_of<work>(Wanted, sum, own, n, n - ddof);
    if (work != Work::moments) return value;
    const bool constant = is_constant(found.sum.at(lane), sums.largest[lane], n);
    const f64 head = constant ? 0 : value.head;
    return {n > ddof ? head : std::numeric_limits<f64>::quiet_NaN(), constant ? 0 : value.below,
            constant ? 0 : value.above};
  }

  template <Reduction Wanted>
  HWY_NOINLINE void enclose_values(const LaneSums& sums) {
    const auto length = static_cast<f64>(finish_.length);
    const auto ddof = static_cast<f64>(finish_.ddof);
    const Findings& found = found_;
    const int count = count_;
    for (int lane = 0; lane < count; ++lane) head_[lane] = length - (needs_.skipped ? found.skipped[lane] : 0);
    for (int lane = 0; lane < count; ++lane) {
      Enclosure value = value_at<Wanted>(found, sums, lane, head_[lane], ddof);
      head_[lane] = value.head;
      below_[lane] = value.below;
      above_[lane] = value.above;
    }
  }

  void enclose_values() {
    switch (wanted_.reduction) {
      case Reduction::mean:
        return enclose_values<Reduction::mean>(found_.sum);
      case Reduction::norm:
        return enclose_values<Reduction::norm>(found_.products);
      case Reduction::variance:
        return enclose_values<Reduction::variance>(found_.products);
      case Reduction::stdev:
        return enclose_values<Reduction::stdev>(found_.products);
      default:
        return enclose_values<Reduction::sum>(own_sums());
    }
  }

  [[nodiscard]] const LaneSums& own_sums() const {
    return needs_sum(work_for(wanted_.reduction)) ? found_.sum : found_.products;
  }

  /// True if every sum is just its head, as most short ones of f32 are. Then one conversion rounds it.
  HWY_NOINLINE bool round_heads(u32* __restrict results) const {
    const LaneSums& __restrict sums = own_sums();
    u64 rest = 0;
    for (int lane = 0, count = count_; lane < count; ++lane) {
      const f64 head = sums.head[lane];
      results[lane] = static_cast<u32>(bits_in(Type::f32, head + 0.0));
      rest |= bit_cast<u64>(sums.tail[lane]) | bit_cast<u64>(sums.error[lane]) | (is_finite(head) ? 0 : 1);
    }
    return rest == 0;
  }

  /// If the sums are taken to be `Exact`, they are their own enclosures, and the two ends cost no more than one.
  template <bool Exact, Type Result, class Word>
  HWY_NOINLINE bool certify_values(Word* __restrict results) {
    const LaneSums& __restrict sums = own_sums();
    const int count = count_;
    const u64 nans_count = has_format(finish_.wide) ? 1 : 0;
    u64 all = 1;
    for (int lane = 0; lane < count; ++lane) {
      Enclosure value = Exact ? Enclosure{sums.head[lane], sums.tail[lane], sums.tail[lane]}
                              : Enclosure{head_[lane], below_[lane], above_[lane]};
      Certified certified = has_format(Result) ? certify(Result, value) : certify_whole(value);
      const u64 nan = is_nan(sums.largest[lane]) ? nans_count : 0;
      results[lane] = static_cast<Word>(nan != 0 ? format_of(Result).nan() : certified.bits);
      const u64 decided = ((certified.decided & (!Exact || sums.error[lane] == 0)) ? 1 : 0) | nan;
      if (!Exact) decided_[lane] = decided;
      all &= decided;
    }
    return all != 0;
  }

  /// Whether all are decided.
  template <bool Exact, class Word>
  bool certify_values(Word* results) {
    if constexpr (sizeof(Word) == 8) {
      return wanted_.type == Type::f64 ? certify_values<Exact, Type::f64>(results)
                                       : certify_values<Exact, Type::i64>(results);
    } else if constexpr (sizeof(Word) == 2) {
      return wanted_.type == Type::f16 ? certify_values<Exact, Type::f16>(results)
                                       : certify_values<Exact, Type::bf16>(results);
    } else if constexpr (sizeof(Word) == 4) {
      return certify_values<Exact, Type::f32>(results);
    } else {
      return false;  // only extremes are so narrow
    }
  }

  /// The kinds of terms that are not finite, if the plain sum shows them. When it is infinite, and so is an element,
  /// they all have its sign. When it is NaN, f64 data may just have overflowed against an infinity; f32 data cannot.
  [[nodiscard]] HWY_INLINE u32 specials_at(int lane) const {
    const LaneSums& sums = own_sums();
    if (is_finite(sums.largest[lane]) || !has_format(finish_.wide)) return 0;
    const bool in_doubt = is_nan(sums.head[lane]) && !is_nan(sums.largest[lane]) && finish_.wide == Type::f64 &&
                          (wanted_.reduction == Reduction::dot || work_for(wanted_.reduction) == Work::sum);
    return in_doubt ? 0 : special::kind_of(sums.head[lane]);
  }

  /// For a lane whose enclosure decided nothing.
  [[nodiscard]] HWY_INLINE Finished finish_one(int lane) const {
    Finished finished{0, Verdict::in_doubt};
    if (finish_.without_sums<Work::moments>(Bounds{.skipped = skipped_at(lane), .specials = specials_at(lane)}, wanted_,
                                            finished)) {
      finished.verdict = Verdict::settled;
    }
    return finished;
  }

  const Finish& finish_;
  const Needs& needs_;
  const Findings& found_;
  const int count_;
  const Wanted wanted_;
  alignas(64) PerLane<f64> head_;
  PerLane<f64> below_;
  PerLane<f64> above_;
  PerLane<u64> decided_;
};

}  // namespace

bool finish_batch(const Finish& finish, const Needs& needs, const Findings& found, int count, Wanted wanted,
                  void* results, Verdict* verdicts) {
  Finisher finisher(finish, needs, found, count, wanted);
  switch (size_of(wanted.type)) {
    case 1:
      return finisher.run(static_cast<u8*>(results), verdicts);
    case 2:
      return finisher.run(static_cast<u16*>(results), verdicts);
    case 4:
      return finisher.run(static_cast<u32*>(results), verdicts);
    default:
      return finisher.run(static_cast<u64*>(results), verdicts);
  }
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(finish_batch);

bool finish_lanes(const Finish& finish, const Needs& needs, const Findings& found, int count, Wanted wanted,
                  void* results, Verdict* verdicts) {
  return HWY_DYNAMIC_DISPATCH(finish_batch)(finish, needs, found, count, wanted, results, verdicts);
}

}  // namespace vexact::detail::cpu
#endif
