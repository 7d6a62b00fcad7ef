#include "cpu/groups/short_groups.hpp"

#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/groups/short_groups.cpp"
#include <hwy/foreach_target.h>

#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

/// An `ErrorBudget` in each lane. As in folds.cpp, every rounding error is known exactly, so the bound of an exact sum
/// is 0. But f32 has no use for a tail.
template <class T, Work Terms>
struct Budgets {
  template <bool First>
  HWY_INLINE void add(Vec<f64> x, Vec<f64> y) {
    const Vec<f64> term = Terms == Work::sum ? x : hn::Mul(x, y);
    First ? void(head = term) : add_lost(add_exactly(head, term));
    if constexpr (Terms != Work::sum && same_type<T, f64>) {
      First ? void(tail = product_error(x, y, term)) : add_lost(product_error(x, y, term));
      // From 2^-900 up a product's rounding error is exact.
      const auto is_tiny = hn::Lt(hn::Abs(term), hn::Set(Tag<f64>(), 0x1p-900));
      const auto is_zero = hn::Or(hn::Eq(x, hn::Zero(Tag<f64>())), hn::Eq(y, hn::Zero(Tag<f64>())));
      error = hn::Add(error, hn::IfThenElseZero(hn::AndNot(is_zero, is_tiny), hn::Set(Tag<f64>(), 0x1p-1005)));
    }
  }

  HWY_INLINE void add_lost(Vec<f64> lost) {
    error = hn::Add(error, hn::Abs(same_type<T, f64> ? add_exactly(tail, lost) : lost));
  }

  Vec<f64> head;
  Vec<f64> tail;
  Vec<f64> error;
};

/// The panel is one row, which begins with the first group and goes on for a vector after the last.
template <class T, Work Terms>
void fold_groups(const Panel& panel, std::span<const i64> offsets, LaneSums& __restrict sums) {
  const Tag<f64> tag;
  const auto count = static_cast<int>(offsets.size()) - 1;
  HWY_ALIGN f64 heads[tuning::few_lanes][lanes<f64>];
  HWY_ALIGN f64 tails[tuning::few_lanes][lanes<f64>];
  HWY_ALIGN f64 errors[tuning::few_lanes][lanes<f64>];
  for (int group = 0; group < count; ++group) {
    const T* const x = static_cast<const T*>(panel.x) + (offsets[group] - offsets[0]);
    const T* const y = static_cast<const T*>(panel.y) + (offsets[group] - offsets[0]);
    const i64 size = offsets[group + 1] - offsets[group];
    // The elements that do not fill a vector come first, so that the loop needs no mask.
    const i64 odd = size == 0 ? 0 : (size - 1) % lanes<f64> + 1;
    const auto own = hn::FirstN(tag, odd);
    Budgets<T, Terms> sum{hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
    sum.template add<true>(hn::IfThenElseZero(own, widened(x, 0)), hn::IfThenElseZero(own, widened(y, 0)));
    for (i64 i = odd; i < size; i += lanes<f64>) sum.template add<false>(widened(x + i, 0), widened(y + i, 0));
    hn::Store(sum.head, tag, heads[group]);
    hn::Store(sum.tail, tag, tails[group]);
    hn::Store(sum.error, tag, errors[group]);
  }
  // Here the compiler joins the lanes of several groups at once.
  for (int group = 0; group < count; ++group) {
    ErrorBudget sum{heads[group][0], same_type<T, f64> ? tails[group][0] : 0, errors[group][0]};
#pragma GCC unroll 8
    for (int lane = 1; lane < lanes<f64>; ++lane) {
      if constexpr (same_type<T, f64>) {
        sum.merge({heads[group][lane], tails[group][lane], errors[group][lane]});
      } else {
        const TwoSum head = two_sum(sum.head, heads[group][lane]);
        sum = {head.rounded, 0, sum.error + (errors[group][lane] + magnitude(head.error))};
      }
    }
    // Sums of f64 may overflow, so one that is not finite says nothing of its terms, and stays in doubt.
    sums.add<true>(group, sum, same_type<T, f32> ? unless_finite(sum.head) : 0);
  }
}

}  // namespace

void fold_short_groups(const Request& request, const Panel& panel, std::span<const i64> offsets, Findings& found) {
  const bool narrow = request.x_wide == Type::f32;
  if (request.work == Work::sum) {
    (narrow ? fold_groups<f32, Work::sum> : fold_groups<f64, Work::sum>)(panel, offsets, found.sum);
  } else {
    (narrow ? fold_groups<f32, Work::products> : fold_groups<f64, Work::products>)(panel, offsets, found.products);
  }
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(fold_short_groups);

namespace {

/// The most that a group's first vector reads beyond it.
constexpr int overrun = 8;

}  // namespace

bool ShortGroups::suit(const Sheets& sheets) {
  const Request& request = sheets.request;
  return is_one_sum(request.work) && request.only_wanted && is_float(request.x_wide) && !request.masked &&
         !request.skip_nan && sheets.columns == 1 && request.groups && !request.has_keys();
}

ShortGroups::ShortGroups(Call& call, const Sheets& sheets, std::span<const i64> offsets)
    : call_(call),
      sheets_(sheets),
      offsets_(offsets),
      needs_(call.request, call.wanted),
      reader_(sheets),
      found_(std::make_unique_for_overwrite<Findings>()),
      blocks_(call.source) {
  // Each group passes for one of the longest, with some elements skipped.
  needs_.skipped = true;
}

i64 ShortGroups::reduce(i64 sheet, Range groups) {
  const i64* const offsets = &offsets_[groups.begin];
  const i64 last = std::min(offsets[0] + reader_.longest(), sheets_.rows) - overrun;
  const i64 most = std::min<i64>(groups.end - groups.begin, tuning::few_lanes);
  int count = 0;
  for (; count < most && offsets[count + 1] <= last; ++count) {
    const i64 missing = tuning::long_segment - (offsets[count + 1] - offsets[count]);
    if (missing <= 0) break;
    found_->skipped[count] = static_cast<f64>(missing);
  }
  if (count == 0) return 0;

  const Request& request = call_.request;
  const Dealt read =
      reader_.read({sheets_.position(sheet, offsets[0]), static_cast<int>(offsets[count] - offsets[0]) + overrun});
  HWY_DYNAMIC_DISPATCH(fold_short_groups)(request, {read.x, read.y, 0, 0, nullptr, 1, read.size},
                                          std::span(offsets, count + 1), *found_);

  const Wanted wanted = call_.wanted[0];
  alignas(64) u64 results[tuning::few_lanes];
  Verdict verdicts[tuning::few_lanes];
  const bool unsettled =
      finish_lanes({request.finish.wide, tuning::long_segment, 0}, needs_, *found_, count, wanted, results, verdicts);
  const Grid output{call_.outputs[0].address_at(call_.offset_of(sheet, groups.begin)), 0, call_.offset_of(0, 1)};
  copy_grid(output, {reinterpret_cast<std::byte*>(results), 0, 1}, 1, count, size_of(wanted.type));
  for (int i = 0; unsettled && i < count; ++i) {
    if (verdicts[i] != Verdict::settled) call_.settle(sheet, groups.begin + i, {offsets[i], offsets[i + 1]}, &blocks_);
  }
  return count;
}

}  // namespace vexact::detail::cpu
#endif
