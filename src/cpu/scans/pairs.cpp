// The finish of paired windows: the usual case in loops that the compiler vectorises, and what that leaves one by one.

#include "core/pairs.hpp"

#include <algorithm>
#include <limits>

#include "cpu/scans/folds.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/scans/pairs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

/// Only the sums that the work has are read.
HWY_INLINE void set_sums(Sides<Bounds>& bounds, const WindowFolds& found, Work work, int lane) {
  bounds.both.products = found.both.products.at(lane).enclosure();
  bounds.y.sum = found.sums[1].at(lane).enclosure();
  if (work == Work::weighted) return;
  bounds.x.sum = found.sums[0].at(lane).enclosure();
  if (work == Work::covariance) return;
  bounds.x.products = found.squares[0].at(lane).enclosure();
  bounds.y.products = found.squares[1].at(lane).enclosure();
}

class PairFinisher {
 public:
  PairFinisher(const Request& request, const WindowFolds& found, int count, Wanted wanted)
      : request_(request), found_(found), count_(count), wanted_(wanted) {
    const bool thins = request.masked || request.skip_nan;
    const auto length = static_cast<f64>(request.finish.length);
    for (int lane = 0; lane < count; ++lane) kept_[lane] = length - (thins ? found.gaps.head[lane] : 0);
  }

  bool run(void* results, Verdict* verdicts) {
    const Reduction reduction = wanted_.reduction;
    if (reduction == Reduction::dot || size_of(wanted_.type) < 4) {
      std::fill_n(decided_, count_, 0);
    } else {
      if (reduction == Reduction::weighted_mean) enclose_values<Reduction::weighted_mean>(0);
      if (reduction == Reduction::covariance) enclose_values<Reduction::covariance>(request_.finish.ddof);
      if (reduction == Reduction::correlation) enclose_values<Reduction::correlation>(1);
      wanted_.type == Type::f32 ? certify_values<Type::f32>(static_cast<u32*>(results))
                                : certify_values<Type::f64>(static_cast<u64*>(results));
    }
    bool unsettled = false;
    for (int lane = 0; lane < count_; ++lane) {
      verdicts[lane] = Verdict::settled;
      if (decided_[lane] != 0) continue;
      const Finished finished = finish_one(lane);
      put_result(results, size_of(wanted_.type), lane, finished.bits);
      verdicts[lane] = finished.verdict;
      unsettled |= finished.verdict != Verdict::settled;
    }
    return unsettled;
  }

 private:
  /// With no more elements than `too_few`, or NaNs or infinities among them, the enclosure does not hold.
  template <Reduction Wanted>
  HWY_NOINLINE void enclose_values(i64 too_few) {
    const WindowFolds& __restrict found = found_;
    const auto least = static_cast<f64>(too_few);
    for (int lane = 0, count = count_; lane < count; ++lane) {
      Sides<Bounds> bounds;
      set_sums(bounds, found, work_for(Wanted), lane);
      const f64 n = kept_[lane];
      Enclosure value = pairs::value_of<work_for(Wanted)>(bounds, Wanted, n, n - least).enclosure();
      head_[lane] = n > least ? value.head : std::numeric_limits<f64>::quiet_NaN();
      below_[lane] = value.below;
      above_[lane] = value.above;
    }
  }

  template <Type Result, class Word>
  HWY_NOINLINE void certify_values(Word* __restrict results) {
    for (int lane = 0, count = count_; lane < count; ++lane) {
      Certified certified = certify(Result, {head_[lane], below_[lane], above_[lane]});
      results[lane] = static_cast<Word>(certified.bits);
      decided_[lane] = certified.decided ? 1 : 0;
    }
  }

  [[nodiscard]] HWY_NOINLINE Finished finish_one(int lane) const {
    const Reduction reduction = wanted_.reduction;
    const bool has_spread = reduction == Reduction::covariance || reduction == Reduction::correlation;
    // Which infinities there are matters only to the others, and is left to the exact pass.
    const f64 largest = found_.both.products.largest[lane];
    if (has_format(request_.finish.wide) && (has_spread ? !is_finite(largest) : is_nan(largest))) {
      return {format_of(wanted_.type).nan()};
    }
    Sides<Bounds> bounds;
    set_sums(bounds, found_, request_.work, lane);
    bounds.both.skipped = request_.finish.length - static_cast<i64>(kept_[lane]);
    const auto is_flat = [&](const LaneSums& side) {
      return has_spread && has_format(request_.finish.wide) &&
             is_constant(side.at(lane), side.largest[lane], kept_[lane]);
    };
    bounds.x.constant = is_flat(found_.sums[0]);
    bounds.y.constant = is_flat(found_.sums[1]);
    const Finished finished = finish_of<Work::correlation>(request_.finish, bounds, wanted_);
    // Only a covariance can be in doubt then, and it is 0.
    return finished.verdict == Verdict::in_doubt && (bounds.x.constant || bounds.y.constant) ? Finished{0} : finished;
  }

  const Request& request_;
  const WindowFolds& found_;
  const int count_;
  const Wanted wanted_;
  alignas(64) PerLane<f64> kept_;
  PerLane<f64> head_;
  PerLane<f64> below_;
  PerLane<f64> above_;
  PerLane<u64> decided_;
};

}  // namespace

bool finish_batch_of_pairs(const Request& request, const WindowFolds& found, int count, Wanted wanted, void* results,
                           Verdict* verdicts) {
  return PairFinisher(request, found, count, wanted).run(results, verdicts);
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(finish_batch_of_pairs);

bool finish_pairs(const Request& request, const WindowFolds& found, int count, Wanted wanted, void* results,
                  Verdict* verdicts) {
  return HWY_DYNAMIC_DISPATCH(finish_batch_of_pairs)(request, found, count, wanted, results, verdicts);
}

}  // namespace vexact::detail::cpu
#endif
