#pragma once

#include "core/exact/term.hpp"

namespace vexact::detail {

/// An exact number in fixed point, wide enough for n * sum(x^2) and sum(x)^2 over 2^63 elements of any type.
/// Only the limbs in use are ever touched, so ordinary values cost a few operations.
class Dyadic {
 public:
  /// Limb i weighs 2^(64 i + lowest_place).
  static constexpr int limb_count = 70;

  VEXACT_PORTABLE Dyadic() {}  // NOLINT(modernize-use-equals-default): `Dyadic{}` must not clear the limbs
  VEXACT_PORTABLE explicit Dyadic(Term term) { add(term); }

  [[nodiscard]] VEXACT_PORTABLE bool is_zero() const { return begin_ == end_; }
  [[nodiscard]] VEXACT_PORTABLE bool is_negative() const { return negative_; }

  /// The magnitude is below 2^top(), and at least half that. It must not be zero.
  [[nodiscard]] VEXACT_PORTABLE int top() const { return 64 * end_ - leading_zeros(limb_[end_ - 1]) + lowest_place; }

  /// The 64 bits of the magnitude from the one that weighs 2^exponent up.
  [[nodiscard]] VEXACT_PORTABLE u64 word_at(int exponent) const {
    const int place = exponent - lowest_place;
    return static_cast<u64>((u128{limb((place >> 6) + 1)} << 64 | limb(place >> 6)) >> (place & 63));
  }

  /// Whether the magnitude is a whole multiple of 2^exponent.
  [[nodiscard]] VEXACT_PORTABLE bool is_multiple_of(int exponent) const {
    const int place = exponent - lowest_place;
    return is_zero() || (begin_ >= place >> 6 && (limb(place >> 6) & ((u64{1} << (place & 63)) - 1)) == 0);
  }

  VEXACT_PORTABLE void clear() {
    begin_ = end_ = 0;
    negative_ = false;
  }

  VEXACT_PORTABLE void add(Term term) {
    if (term.magnitude == 0) return;
    const int place = term.exponent - lowest_place;
    const u128 shifted = u128{term.magnitude} << (place & 63);
    const u64 limbs[2] = {static_cast<u64>(shifted), static_cast<u64>(shifted >> 64)};
    if (!is_zero()) return add(limbs, place >> 6, 2, term.negative);
    limb_[place >> 6] = limbs[0];
    limb_[(place >> 6) + 1] = limbs[1];
    begin_ = (place >> 6) + (limbs[0] == 0 ? 1 : 0);
    end_ = (place >> 6) + (limbs[1] == 0 ? 1 : 2);
    negative_ = term.negative;
  }

  /// `other` must not be this object, here and below.
  VEXACT_PORTABLE void add(const Dyadic& other) { add(other, other.negative_); }
  VEXACT_PORTABLE void subtract(const Dyadic& other) { add(other, !other.negative_); }

  /// Adds the `digit_count` signed digits of a long accumulator.
  VEXACT_PORTABLE_CALL void add_digits(const i64* digits) {
    for (int i = 0; i < digit_count; ++i) {
      const Term digit = term_of(digits[i]);
      add(Term{digit.magnitude, 32 * i + lowest_place, digit.negative});
    }
  }

  /// The product must lie within the limbs, as those named above do.
  VEXACT_PORTABLE_CALL void set_product(const Dyadic& a, const Dyadic& b) {
    clear();
    if (a.is_zero() || b.is_zero()) return;
    constexpr int shift = lowest_place / 64;
    begin_ = a.begin_ + b.begin_ + shift;
    end_ = a.end_ + b.end_ + shift;
    negative_ = a.negative_ != b.negative_;
    for (int i = a.begin_; i < a.end_; ++i) {
      u128 carry = 0;
      for (int j = b.begin_; j < b.end_; ++j) {
        carry += u128{a.limb_[i]} * b.limb_[j] + (i == a.begin_ ? 0 : limb_[i + j + shift]);
        limb_[i + j + shift] = static_cast<u64>(carry);
        carry >>= 64;
      }
      limb_[i + b.end_ + shift] = static_cast<u64>(carry);
    }
    trim();
  }

 private:
  [[nodiscard]] VEXACT_PORTABLE u64 limb(int i) const {
    return static_cast<u32>(i - begin_) < static_cast<u32>(end_ - begin_) ? limb_[i] : 0;
  }

  VEXACT_PORTABLE void add(const Dyadic& other, bool negative) {
    if (!other.is_zero()) add(other.limb_ + other.begin_, other.begin_, other.end_ - other.begin_, negative);
  }

  VEXACT_PORTABLE_CALL void add(const u64* limbs, int first, int count, bool negative) {
    if (is_zero()) {
      begin_ = end_ = first;
      negative_ = negative;
    }
    const bool subtracting = negative != negative_;
    const int begin = lesser(begin_, first);
    const int end = greater_of(end_, first + count);
    // Subtraction adds the complement and one; it carries out unless the difference is negative.
    const u64 complement = subtracting ? largest_u64 : 0;
    u128 carry = subtracting ? 1 : 0;
    for (int i = begin; i < end; ++i) {
      carry +=
          u128{limb(i)} + ((static_cast<u32>(i - first) < static_cast<u32>(count) ? limbs[i - first] : 0) ^ complement);
      limb_[i] = static_cast<u64>(carry);
      carry >>= 64;
    }
    begin_ = begin;
    end_ = end;
    if (!subtracting && carry != 0) limb_[end_++] = 1;
    if (subtracting && carry == 0) negate_limbs();
    trim();
  }

  VEXACT_PORTABLE void negate_limbs() {
    negative_ = !negative_;
    bool borrowed = false;
    for (int i = begin_; i < end_; ++i) {
      limb_[i] = borrowed ? ~limb_[i] : -limb_[i];
      borrowed = borrowed || limb_[i] != 0;
    }
  }

  VEXACT_PORTABLE void trim() {
    while (end_ > begin_ && limb_[end_ - 1] == 0) --end_;
    while (begin_ < end_ && limb_[begin_] == 0) ++begin_;
    if (is_zero()) clear();
  }

  // Limbs outside [begin_, end_) count as zero, whatever they hold. The first and last inside are not zero.
  int begin_ = 0;
  int end_ = 0;
  bool negative_ = false;
  u64 limb_[limb_count];
};

}  // namespace vexact::detail
