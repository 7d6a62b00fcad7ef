// The exact pass. A block whose terms span few bits, as nearly all do, is summed in vectors; any other term by term.

#include <algorithm>
#include <optional>

#include "cpu/blocks.hpp"
#include "cpu/integers.hpp"
#include "cpu/long_sum.hpp"
#include "cpu/passes.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/exact.cpp"
#include <hwy/foreach_target.h>

#include "cpu/deposit-inl.hpp"
#include "cpu/extremes-inl.hpp"
#include "cpu/levels-inl.hpp"
#include "cpu/specials-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T>
class ExactPass {
 public:
  ExactPass(Work work, Totals& totals) : work_(work), totals_(totals) {}

  void run(Blocks& blocks) {
    const int product_sweeps = needs_products(work_) ? sizeof(T) / 4 : 0;
    const int sweeps = 1 + (needs_sum(work_) ? 1 : 0) + product_sweeps;
    for (Block block; blocks.next(block, exact_block, sweeps);) {
      while (!measure(block)) set_specials_aside(block);
      if (needs_sum(work_)) add_elements(block);
      if (needs_products(work_)) add_products(block);
    }
    if (long_sum_) long_sum_->flush();
    if (long_products_) long_products_->flush();
  }

 private:
  /// Finds the operands' places, and the extremes. False if an element is not finite.
  bool measure(Block& block) {
    Exponents<T, &Group<T>::x> x;
    Exponents<T, &Group<T>::y> y;
    if (work_ == Work::products) {
      compact_sweep<T>(block, x, y);
    } else if (needs_extremes(work_) && block.x != finite_x_) {
      Limits<T> limits;
      compact_sweep<T>(block, x, limits);
      if (x.places()) limits.update(totals_.extremes, block);
    } else {
      compact_sweep<T>(block, x);
    }
    const std::optional<Places> x_places = x.places();
    const std::optional<Places> y_places = work_ == Work::products ? y.places() : x_places;
    if (!x_places || !y_places) return false;
    x_ = *x_places;
    y_ = *y_places;
    return true;
  }

  /// Points the block at a copy in which NaNs and infinities have been noted and replaced by zeros.
  void set_specials_aside(Block& block) {
    totals_.specials |= look_for_specials<T>(block, work_, totals_.extremes);
    const T* const x = static_cast<const T*>(block.x);
    const T* const y = static_cast<const T*>(block.y);
    const int count = block.size;
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      const T own_x = x[i];
      const T own_y = y[i];
      const bool finite = is_finite(own_x) & is_finite(own_y);
      finite_x_[i] = finite ? own_x : 0;
      finite_y_[i] = finite ? own_y : 0;
    }
    block.x = finite_x_;
    block.y = work_ == Work::products ? finite_y_ : finite_x_;
  }

  void add_elements(Block& block) {
    if (same_type<T, f32> || fits_levels(x_)) return add_levels<T, Terms::elements>(block, x_, totals_.sum);
    deposit<false>(block, long_sum_ ? *long_sum_ : long_sum_.emplace(totals_.sum));
  }

  void add_products(Block& block) {
    const Places exact{x_.low + y_.low, x_.high + y_.high};
    if constexpr (same_type<T, f32>) {
      static_assert(2 * (149 + 128) / level_bits < tuning::max_levels);
      add_levels<T, Terms::rounded_products>(block, exact, totals_.products);
    } else {
      // Normal factors have 53 bits, so their product has at least 105: rounding it leaves none of the lowest 52, and
      // an error of at most half a unit in the 53rd. These limits keep the factors normal and the error exact.
      const bool moderate = std::min(x_.low, y_.low) > -1074 && exact.low >= -1020 && std::max(x_.high, y_.high) <= 960;
      const Places rounded{exact.low + 52, std::max(exact.high, exact.low + 52)};
      if (moderate && fits_levels(rounded)) {
        add_levels<T, Terms::rounded_products>(block, rounded, totals_.products);
        add_levels<T, Terms::product_errors>(block, {exact.low, rounded.high - 52}, totals_.products);
        return;
      }
      deposit<true>(block, long_products_ ? *long_products_ : long_products_.emplace(totals_.products));
    }
  }

  Work work_;
  Totals& totals_;
  Places x_{};
  Places y_{};
  // Made on first use, since few calls need them.
  std::optional<LongSum> long_sum_;
  std::optional<LongSum> long_products_;
  T finite_x_[exact_block];
  T finite_y_[exact_block];
};

}  // namespace

void total_share(Blocks& blocks, Work work, Totals& totals) {
  blocks.x_wide() == Type::f32 ? ExactPass<f32>(work, totals).run(blocks) : ExactPass<f64>(work, totals).run(blocks);
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(total_share);

void total(Blocks& blocks, Work work, Totals& totals) {
  blocks.allow_zeros(!needs_extremes(work));
  is_float(blocks.x_read()) ? HWY_DYNAMIC_DISPATCH(total_share)(blocks, work, totals)
                            : total_integers(blocks, work, totals);
  totals.skipped += blocks.skipped();
}

}  // namespace vexact::detail::cpu
#endif
