#include "cpu/lanes.hpp"

#include <algorithm>
#include <limits>

#include "cpu/attempts.hpp"
#include "cpu/select.hpp"
#include "cpu/steps.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lanes.cpp"
#include <hwy/foreach_target.h>

#include "cpu/lane_extremes-inl.hpp"
#include "cpu/lane_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

constexpr u64 sign_bit = u64{1} << 63;

/// Sums of 64-bit integers, in halves, which a block cannot overflow. Signed ones are first moved up by 2^63.
struct alignas(64) WholeSums {
  HWY_NOINLINE void add_columns(Panel panel, bool fresh) {
    const u64 own_offset = offset;
    if (fresh) {
      std::fill_n(high, panel.count, 0);
      std::fill_n(low, panel.count, 0);
    }
    for (int row = 0; row < panel.rows; ++row) {
      const u64* const x = static_cast<const u64*>(panel.x) + row * panel.x_pitch;
#pragma omp simd
      for (int lane = 0; lane < panel.count; ++lane) {
        high[lane] += ((x[lane] ^ own_offset) >> 32) - (own_offset >> 32);
        low[lane] += x[lane] & 0xffffffff;
      }
    }
  }

  HWY_NOINLINE void add_rows(Panel panel) {
    for (int row = 0; row < panel.rows; ++row) {
      const u64* const x = static_cast<const u64*>(panel.x) + row * panel.x_pitch;
      u64 row_high = 0;
      u64 row_low = 0;
      for (int i = 0; i < panel.count; ++i) {
        row_high += (x[i] ^ offset) >> 32;
        row_low += x[i] & 0xffffffff;
      }
      high[row] = row_high - panel.count * (offset >> 32);
      low[row] = row_low;
    }
  }

  /// `whole`, as an i64, must be within 2^51 of zero. The sum's last bit then weighs 1.
  static HWY_INLINE f64 exactly(u64 whole) { return bit_cast<f64>(whole + bit_cast<u64>(0x1.8p52)) - 0x1.8p52; }

  template <bool First>
  HWY_NOINLINE void bound(Load load, LaneSums& __restrict sums) const {
    for (int lane = 0; lane < load.lanes; ++lane) {
      const TwoSum sum = two_sum(exactly(high[lane]) * 0x1p32, exactly(low[lane]));
      sums.add<First>(load.first + lane, {sum.rounded, sum.error, 0}, 0);
    }
  }

  PerLane<u64> high;
  PerLane<u64> low;
  u64 offset;
};

/// `T` is f32, f64, or i64 for both kinds of integer.
template <class T>
class LanesOf final : public Lanes {
 public:
  LanesOf(const Request& request, const Needs& needs, Type given) : request_(request), needs_(needs), given_(given) {
    if constexpr (!is_real<T>) sum_.offset = request.x_wide == Type::i64 ? sign_bit : 0;
    load_.least_unit = is_float(request.x_type) || is_float(request.y_type) ? 0 : 1;
  }

  void add_columns(const Panel& given, i64 first_index, int index_step) override {
    if (lanes_ == 0) start_columns(given.count);
    Panel panel = given;
    const bool thinned = leave_out(panel) && request_.counts_kept;
    if (thinned) count_skipped(panel.rows, panel.count);
    if (!add_unrounded_columns(panel)) add_bounded_columns(panel);
    if (load_.terms == 0) load_.lanes = panel.count;
    load_.depth = load_.terms += panel.rows;
    for (int side = 0; side < 2; ++side) {
      if (!needs_.extreme[side]) continue;
      (this->*(thinned ? &LanesOf::search_columns<true> : &LanesOf::search_columns<false>))(panel, side, first_index,
                                                                                            index_step);
    }
    if (load_.terms >= tuning::column_block) bound();
  }

  void add_rows(const Panel& given) override {
    Panel panel = given;
    const bool thinned = leave_out(panel) && request_.counts_kept;
    for (int row = 0; needs_.skipped && row < panel.rows; ++row) {
      const Bits<T>* const kept = kept_ + i64{row} * panel.count;
      Bits<T> count = 0;
      for (int i = 0, size = thinned ? panel.count : 0; i < size; ++i) count -= kept[i];
      found.skipped[lanes_ + row] = thinned ? panel.count - static_cast<int>(count) : 0;
    }
    load_ = {panel.rows, lanes_, panel.count, 0, load_.least_unit};
    is_unrounded_ = attempt(panel, unrounded_[latest_], [&]<class Given, Work Terms>() {
      sum_rows<Given, Terms, PlainSum>(panel, unrounded_[latest_]);
    });
    if (!is_unrounded_ || needs_both()) add_bounded_rows(panel);
    bound<true>();
    for (int side = 0; side < 2; ++side) {
      if (!needs_.extreme[side]) continue;
      if (thinned) {
        greatest_in_rows(panel, keys<true>(panel, side), needs_.index, found.extreme[side], lanes_);
      } else {
        greatest_in_rows(panel, keys<false>(panel, side), needs_.index, found.extreme[side], lanes_);
      }
    }
    lanes_ += panel.rows;
  }

  void close() override {
    if (by_columns_ && load_.terms > 0) bound();
    for (int side = 0; side < 2 && by_columns_ && !needs_.index; ++side) {
      if (needs_.extreme[side]) std::copy_n(best_[side], lanes_, found.extreme[side].key);
    }
    lanes_ = 0;
    bounded_ = by_columns_ = false;
  }

  void merge(const Findings& other, int first, int count, i64 shift) override {
    if (needs_.sum) merge_sums(found.sum, other.sum, first, count);
    if (needs_.products) merge_sums(found.products, other.products, first, count);
    for (int lane = 0; needs_.skipped && lane < count; ++lane) found.skipped[lane] += other.skipped[first + lane];
    for (int side = 0; side < 2; ++side) {
      LaneExtremes& own = found.extreme[side];
      const LaneExtremes& theirs = other.extreme[side];
      for (int lane = 0; needs_.extreme[side] && lane < count; ++lane) {
        Greatest<i64> best{own.key[lane], needs_.index ? own.index[lane] : 0};
        const i64 index = needs_.index ? theirs.index[first + lane] : 0;
        if (index != no_index) best.merge({theirs.key[first + lane], index + shift});
        own.key[lane] = best.value;
        own.index[lane] = best.index;
      }
    }
  }

 private:
  using Real = Choose<is_real<T>, T, f64>;
  using Key = SignedBits<T>;

  /// Calls `body` with the kind of products, if any are needed.
  void with_products(const auto& body) const {
    if (!needs_.products) return;
    if (request_.is_pair()) return body.template operator()<Work::products>();
    needs_.sum ? body.template operator()<Work::moments>() : body.template operator()<Work::squares>();
  }

  /// Calls `body` with the type in which a plain sum reads the panels.
  template <Work Terms>
  void with_given(const auto& body) const {
    if constexpr (Terms == Work::sum) {
      if (request_.zeroes_nans()) return body.template operator()<UnlessNan<Real>, Terms>();
    }
    with_stored<T, Real>(given_, [&]<class Given>() { body.template operator()<Given, Terms>(); });
  }

  [[nodiscard]] bool needs_both() const { return needs_.sum && needs_.products; }

  /// The same, with the kind of terms, for the sum or else the products, if it has a chance. True if nothing was
  /// rounded.
  bool attempt(const Panel& panel, const PlainSums& result, const auto& body) {
    if (!is_real<T> || (!needs_.sum && !needs_.products)) return false;
    if (!is_unrounded_ && panel.rows * panel.count < tuning::least_unrounded_panel) return false;
    if (needs_.sum) return attempts_.succeed(&result, [&] { with_given<Work::sum>(body); });
    if constexpr (same_type<T, f32>) {
      const bool are_narrow = request_.is_pair() && size_of(request_.x_type) <= 2 && size_of(request_.y_type) <= 2;
      return are_narrow && attempts_.succeed(&result, [&] { with_given<Work::products>(body); });
    }
    return false;
  }

  /// A failure must leave the sums as they were, so they go back and forth between two places.
  bool add_unrounded_columns(const Panel& panel) {
    if (needs_both() || (load_.terms > 0 && !is_unrounded_)) return false;
    if (load_.terms > 0 && panel.count != load_.lanes) bound();
    const PlainSums* const before = load_.terms > 0 ? &unrounded_[latest_] : nullptr;
    PlainSums& after = unrounded_[1 - latest_];
    if (attempt(panel, after,
                [&]<class Given, Work Terms>() { sum_columns<Given, Terms, PlainSum>(panel, before, after); })) {
      latest_ = 1 - latest_;
      return is_unrounded_ = true;
    }
    if (before != nullptr) bound();
    return is_unrounded_ = false;
  }

  /// Calls `body(panel, sums)` for each of the running sums of reals, with the types and the terms that it takes.
  void with_bounded(const Panel& given, const auto& body) {
    if constexpr (is_real<T>) {
      if (needs_.sum && !is_unrounded_) body.template operator()<T, Work::sum, Strip>(as_real(given), sum_);
    }
    with_products([&]<Work Terms>() {
      if constexpr (finds_largest<Real>(Terms)) {
        body.template operator()<Real, Terms, Strip>(as_real(given), products_);
      } else {
        with_given<Terms>(
            [&]<class Given, Work>() { body.template operator()<Given, Terms, PlainSum>(given, products_); });
      }
    });
  }

  void add_bounded_columns(const Panel& given) {
    const bool fresh = load_.terms == 0;
    if constexpr (!is_real<T>) {
      if (needs_.sum) sum_.add_columns(given, fresh);
    }
    with_bounded(given, [&]<class Given, Work Terms, template <class, Work> class Kind>(Panel panel, auto& sums) {
      sum_columns<Given, Terms, Kind>(panel, fresh ? nullptr : &sums, sums);
    });
  }

  void add_bounded_rows(const Panel& given) {
    if constexpr (!is_real<T>) {
      if (needs_.sum) sum_.add_rows(given);
    }
    with_bounded(given, [&]<class Given, Work Terms, template <class, Work> class Kind>(Panel panel, auto& sums) {
      load_.depth = sum_rows<Given, Terms, Kind>(panel, sums);
    });
  }

  void start_columns(int count) {
    lanes_ = count;
    by_columns_ = true;
    load_.first = load_.terms = 0;
    if (needs_.skipped) std::fill_n(found.skipped, count, 0);
    for (int side = 0; side < 2; ++side) {
      if (needs_.extreme[side] && needs_.index) {
        std::fill_n(found.extreme[side].key, count, lowest<Key>);
        std::fill_n(found.extreme[side].index, count, no_index);
      } else if (needs_.extreme[side]) {
        std::fill_n(best_[side], count, lowest<Key>);
      }
    }
  }

  /// If any elements are left out: points the panel at a copy with zeros in their places, and sets `kept_`.
  /// Sums alone have no need of that, and take the zeros for elements.
  bool leave_out(Panel& panel) {
    const Blanked to{copy_[0], request_.is_pair() ? copy_[1] : nullptr, kept_, request_.counts_kept};
    if (!needs_.skipped || blank_skipped(to, panel.where, request_.skip_nan, request_.x_wide, panel.x, panel.y,
                                         panel.rows * panel.count) == 0) {
      return false;
    }
    panel.x = copy_[0];
    panel.y = copy_[request_.is_pair() ? 1 : 0];
    return true;
  }

  void count_skipped(int rows, int count) {
    PerLane<int> skipped;
    std::fill_n(skipped, count, rows);
    for (const Bits<T>* kept = kept_; rows-- > 0; kept += count) {
      for (int lane = 0; lane < count; ++lane) skipped[lane] += static_cast<int>(kept[lane]);
    }
    for (int lane = 0; lane < count; ++lane) found.skipped[lane] += skipped[lane];
  }

  /// The panel, or a copy, that the bounded sums can read.
  Panel as_real(const Panel& panel) {
    if (is_real<T> && given_ == request_.x_wide && !request_.zeroes_nans()) return panel;
    const int operands = request_.is_pair() ? 2 : 1;
    for (int which = 0; which < operands; ++which) {
      const auto* const first = static_cast<const std::byte*>(which == 0 ? panel.x : panel.y);
      const i64 pitch = (which == 0 ? panel.x_pitch : panel.y_pitch) * size_of(given_);
      for (int row = 0; row < panel.rows; ++row) {
        make_real(reals_[which] + i64{row} * panel.count, first + row * pitch, panel.count,
                  which == 0 ? request_.x_wide : request_.y_wide);
      }
    }
    return {reals_[0], reals_[operands - 1], panel.count, panel.count, nullptr, panel.rows, panel.count};
  }

  /// Integers are multiplied as f64. One that is too large for that becomes a NaN, which leaves its result in doubt.
  void make_real(Real* to, const void* from, int count, Type wide) {
    if constexpr (!is_real<T>) {
      const u64 below_zero = wide == Type::i64 ? u64{1} << 50 : 0;
      for (int i = 0; i < count; ++i) {
        const u64 whole = static_cast<const u64*>(from)[i];
        to[i] = (whole + below_zero) >> 51 == 0 ? WholeSums::exactly(whole) : std::numeric_limits<f64>::quiet_NaN();
      }
    } else if (request_.zeroes_nans()) {
      blank_skipped({to, nullptr, kept_, false}, nullptr, true, wide, from, from, count);
    } else {
      widen_(to, from, nullptr, nullptr, count);
    }
  }

  template <bool Thinned>
  [[nodiscard]] Keys<T, Thinned> keys(const Panel& panel, int side) const {
    const Key unsigned_order = request_.x_wide == Type::u64 ? lowest<Key> : 0;
    return {static_cast<const T*>(panel.x), kept_, side == 0 ? ~unsigned_order : unsigned_order};
  }

  template <bool Thinned>
  void search_columns(const Panel& panel, int side, i64 first_index, int index_step) {
    if (!needs_.index) return greatest_in_columns(panel, keys<Thinned>(panel, side), best_[side]);
    first_greatest_in_columns(panel, keys<Thinned>(panel, side), first_index, index_step, found.extreme[side]);
  }

  /// Moves the running sums to the findings.
  void bound() {
    bounded_ ? bound<false>() : bound<true>();
    bounded_ = true;
    load_.terms = 0;
  }

  template <bool First>
  void bound() {
    if (is_unrounded_) pass_on<Real, First>(unrounded_[latest_], load_, needs_.sum ? found.sum : found.products);
    if (is_unrounded_ && !needs_both()) return;
    if constexpr (is_real<T>) {
      if (needs_.sum && !is_unrounded_) bound_sums<T, Work::sum, First>(sum_, load_, found.sum);
    } else {
      if (needs_.sum) sum_.template bound<First>(load_, found.sum);
    }
    with_products([&]<Work Terms>() { bound_sums<Real, Terms, First>(products_, load_, found.products); });
  }

  static HWY_NOINLINE void merge_sums(LaneSums& __restrict own, const LaneSums& __restrict other, int first,
                                      int count) {
    for (int lane = 0; lane < count; ++lane) own.add<false>(lane, other.at(first + lane), other.largest[first + lane]);
  }

  const Request& request_;
  const Needs needs_;
  const Type given_;
  const StepLoop widen_ = given_ != request_.x_wide ? cast_loop(request_.x_wide, given_) : nullptr;
  /// The lanes in use, and whether their findings hold any sums yet.
  int lanes_ = 0;
  bool bounded_ = false;
  bool by_columns_ = false;
  Load load_{};
  Attempts attempts_;
  /// Whether the running sums are in `unrounded_[latest_]`. If it `needs_both()`, only those of rows' elements can be.
  bool is_unrounded_ = false;
  int latest_ = 0;

  PlainSums unrounded_[2];
  Choose<is_real<T>, RunningSums<Real>, WholeSums> sum_;
  RunningSums<Real> products_;
  alignas(64) PerLane<Key> best_[2];

  alignas(64) Bits<T> kept_[tuning::panel + 64];
  T copy_[2][tuning::panel + 64];
  Real reals_[2][tuning::panel];
};

}  // namespace

Lanes* new_lanes(const Request& request, const Needs& needs, Type given) {
  if (request.x_wide == Type::f32) return new LanesOf<f32>(request, needs, given);
  if (request.x_wide == Type::f64) return new LanesOf<f64>(request, needs, given);
  return new LanesOf<i64>(request, needs, given);
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(new_lanes);

bool Lanes::take_halves(const Request& request) {
  return is_one_sum(request.work) && (request.x_type == Type::f16 || request.x_type == Type::bf16) &&
         request.x_type == request.y_type && request.x_wide == Type::f32 && !request.masked && !request.skip_nan;
}

std::unique_ptr<Lanes> Lanes::make(const Request& request, const Needs& needs, Type given) {
  return std::unique_ptr<Lanes>(HWY_DYNAMIC_DISPATCH(new_lanes)(request, needs, given));
}

Needs::Needs(const Request& request, std::span<const Wanted> wanted)
    : skipped((request.masked || request.skip_nan) && !request.zeroes_nans()) {
  for (const auto [reduction, type] : wanted) {
    sum = sum || needs_sum(work_for(reduction));
    products = products || needs_products(work_for(reduction));
    extreme[0] = extreme[0] || is_least(reduction);
    extreme[1] = extreme[1] || (work_for(reduction) == Work::extremes && !is_least(reduction));
    index = index || gives_index(reduction);
  }
}

}  // namespace vexact::detail::cpu
#endif
