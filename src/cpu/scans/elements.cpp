#include "cpu/scans/elements.hpp"

#include <algorithm>

#include "core/visit.hpp"

namespace vexact::detail::cpu {
namespace {

/// Calls `body` with an operand's elements, in their wide type.
void typed(const void* elements, Type wide, const auto& body) {
  visit_wide(wide, wide, [&]<class T>(T, auto) { body(static_cast<const T*>(elements)); });
}

/// Without a branch, which gaps in no order would defeat.
template <class T>
T kept(T value, u8 present) {
  return bit_cast<T>(bit_cast<Bits<T>>(value) & -static_cast<Bits<T>>(present));
}

}  // namespace

Strided output_of(const Call& call, const Sheets& sheets, std::size_t which) {
  const Layout& output = call.outputs[which];
  const std::span<const Axis> kept = call.request.planned().kept_axes(output);
  Layout table{output.data, output.type, {kept.begin(), kept.end()}};
  const Groups windows = call.request.groups.value_or(Groups());
  table.axes.insert(table.axes.end() - (sheets.columns > 1 ? 1 : 0), {windows.count, windows.stride});
  return Strided(table);
}

void Elements::take(const Dealt& dealt, int count) {
  dealt_ = dealt;
  dealt_.size = count;
  u8* const __restrict marks = marks_;
  present_ = request_.masked || request_.skip_nan ? marks : nullptr;
  if (request_.masked) std::transform(dealt.where, dealt.where + count, marks, [](u8 each) { return each != 0; });
  if (request_.skip_nan && !request_.masked) std::fill_n(marks, count, 1);

  const int operands = request_.is_pair() ? 2 : 1;
  const bool has_sums = needs_sum(request_.work) || needs_products(request_.work);
  const auto operand = [&](int which, const auto& body) {
    typed(which == 0 ? dealt.x : dealt.y, which == 0 ? request_.x_wide : request_.y_wide, body);
  };
  for (int which = 0; which < operands && request_.skip_nan; ++which) {
    operand(which, [=](const auto* x) {
      for (int i = 0; i < count; ++i) marks[i] &= is_nan(x[i]) ? 0 : 1;
    });
  }
  for (int which = 0; which < operands && has_sums; ++which) {
    f64* const __restrict wide = widened_[which];
    factors_[which] = wide;
    operand(which, [&]<class T>(const T* x) {
      if (present_ != nullptr) {
        for (int i = 0; i < count; ++i) wide[i] = kept(as_factor(x[i]), marks[i]);
      } else if (same_type<T, f64> && count % tuning::window_lanes == 0) {
        factors_[which] = reinterpret_cast<const f64*>(x);
      } else {
        for (int i = 0; i < count; ++i) wide[i] = as_factor(x[i]);
      }
    });
    std::fill_n(wide + count, tuning::window_lanes, 0);
  }
}

Terms Elements::products(Side side) const {
  return {Terms::Form::product, factors(side), factors(side == Side::both ? Side::y : side)};
}

Terms Elements::summands(Side side) {
  if (is_float(request_.x_wide)) return {Terms::Form::plain, factors(side), nullptr};
  const bool second = side == Side::y;
  typed(second ? dealt_.y : dealt_.x, second ? request_.y_wide : request_.x_wide, [&]<class T>(const T* x) {
    if constexpr (!is_real<T>) {
      // An f64 holds the upper 53 bits exactly.
      constexpr T low_bits = 0x7ff;
      for (int i = 0, count = dealt_.size; i < count; ++i) {
        const T value = present_ != nullptr ? kept(x[i], present_[i]) : x[i];
        parts_[0][i] = static_cast<f64>(value & ~low_bits);
        parts_[1][i] = static_cast<i32>(value & low_bits);
      }
    }
  });
  return {Terms::Form::split, parts_[0], parts_[1]};
}

Terms Elements::gaps() {
  for (int i = 0, count = dealt_.size; i < count; ++i) parts_[0][i] = 1 - marks_[i];
  return {Terms::Form::plain, parts_[0], nullptr};
}

Keys Elements::keys(bool inverted, const i64* indices) {
  const int count = dealt_.size;
  typed(dealt_.x, request_.x_wide, [&]<class T>(const T* x) {
    const SignedBits<T> inversion = inverted ? -1 : 0;
    for (int i = 0; i < count; ++i) keys_[0][i] = is_nan(x[i]) ? highest<SignedBits<T>> : key_of(x[i]) ^ inversion;
  });
  if (present_ == nullptr) return {keys_[0], indices};
  for (int i = 0; i < count; ++i) {
    keys_[0][i] = kept(keys_[0][i] ^ lowest<i64>, marks_[i]) ^ lowest<i64>;
    keys_[1][i] = kept(indices[i] ^ no_index, marks_[i]) ^ no_index;
  }
  return {keys_[0], keys_[1]};
}

}  // namespace vexact::detail::cpu
