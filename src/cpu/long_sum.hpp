#pragma once

#include <array>

#include "core/exact/dyadic.hpp"

namespace vexact::detail::cpu {

/// A long accumulator that defers its carries: 32-bit digits in 64-bit words, so a term costs three additions.
class LongSum {
 public:
  /// The words cannot overflow within this many terms.
  static constexpr i64 capacity = i64{1} << 30;

  void add(Term term) {
    const Digits digits = digits_of(term);
    const i64 sign = term.negative ? -1 : 0;
    for (int i = 0; i < 3; ++i) digits_[digits.first + i] += (i64{digits.digit[i]} ^ sign) - sign;
    ++terms_;
  }

  [[nodiscard]] i64 terms() const { return terms_; }

  void add_to(Dyadic& total) const { total.add_digits(digits_.data()); }

 private:
  std::array<i64, digit_count> digits_{};
  i64 terms_ = 0;
};

}  // namespace vexact::detail::cpu
