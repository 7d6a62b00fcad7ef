#pragma once

// Many exact sums, each as signed digits in 64-bit words. There is room above a digit for the carries of millions of
// terms, so sums are added digit by digit as ordinary integers: by a kernel, or by MPI, NCCL or gloo.

#include "core/exact/specials.hpp"

namespace vexact::detail::digits {

/// The digit at `place` weighs 2^exponent_of(place). The two from 2^-72 to 2^8 hold ordinary f32 data.
inline constexpr int digit_bits = 40;
inline constexpr u64 digit_mask = (u64{1} << digit_bits) - 1;

VEXACT_PORTABLE constexpr int exponent_of(int place) { return digit_bits * place - 1112; }
VEXACT_PORTABLE constexpr int place_of(int exponent) { return (exponent - exponent_of(0)) / digit_bits; }

/// A term adds at most 2^40 to a digit, so this many leave it within 2^62.
inline constexpr i64 most_load = i64{1} << 22;

/// Which planes there are, or are needed: those of the digits from `first` to below `end`, and two that count.
struct Window {
  int first = 0;
  int end = 0;
  /// The lower half of a word counts terms that are +inf, and the upper those that are -inf. A NaN counts as both.
  bool specials = false;
  /// The terms that a mask or `skip_nan` left out.
  bool skipped = false;

  [[nodiscard]] VEXACT_PORTABLE constexpr int digits() const { return end - first; }
  [[nodiscard]] VEXACT_PORTABLE constexpr int planes() const {
    return digits() + (specials ? 1 : 0) + (skipped ? 1 : 0);
  }
  [[nodiscard]] VEXACT_PORTABLE constexpr bool has(int place) const { return place >= first && place < end; }

  [[nodiscard]] VEXACT_PORTABLE constexpr bool covers(const Window& other) const {
    return (other.digits() == 0 || (first <= other.first && other.end <= end)) && (specials || !other.specials) &&
           (skipped || !other.skipped);
  }

  VEXACT_PORTABLE constexpr void merge(const Window& other) {
    if (other.digits() > 0) {
      first = digits() > 0 ? lesser(first, other.first) : other.first;
      end = greater_of(end, other.end);
    }
    specials = specials || other.specials;
    skipped = skipped || other.skipped;
  }
};

inline constexpr u64 positive_special = 1;
inline constexpr u64 negative_special = u64{1} << 32;

VEXACT_PORTABLE u32 special_kinds(u64 counts) {
  return (static_cast<u32>(counts) != 0 ? special::positive_infinity : 0) |
         (counts >= negative_special ? special::negative_infinity : 0);
}

VEXACT_PORTABLE u64 counts_of(u32 kinds) {
  return ((kinds & ~special::negative_infinity) != 0 ? positive_special : 0) |
         ((kinds & ~special::positive_infinity) != 0 ? negative_special : 0);
}

/// A plane has one word of every sum, in C order. Words are two's complement, and unsigned here so that they may wrap.
struct Planes {
  [[nodiscard]] VEXACT_PORTABLE u64* digit(int place) const { return data + (place - window.first) * pitch; }
  [[nodiscard]] VEXACT_PORTABLE u64* specials() const { return digit(window.end); }
  [[nodiscard]] VEXACT_PORTABLE u64* skipped() const { return digit(window.end + (window.specials ? 1 : 0)); }

  /// The same, from another sum on.
  [[nodiscard]] VEXACT_PORTABLE Planes from(i64 index) const { return {data + index, pitch, window, spills}; }

  /// What terms may reach.
  [[nodiscard]] VEXACT_PORTABLE Window room() const {
    return {window.first, window.end - (spills ? 1 : 0), window.specials, window.skipped};
  }

  // These three are for sums that other threads add to as well.

  VEXACT_PORTABLE void add_to_digit(int place, i64 index, u64 value) const {
    if (!spills) {
      add_atomically(digit(place) + index, value);
      return;
    }
    for (; value != 0 && place < window.end; ++place) {
      const u64 before = add_atomically(digit(place) + index, value);
      const bool wrapped = static_cast<i64>(~(before ^ value) & (before ^ (before + value))) < 0;
      constexpr u64 lost = u64{1} << (64 - digit_bits);
      value = !wrapped ? 0 : (static_cast<i64>(value) < 0 ? -lost : lost);
    }
  }

  VEXACT_PORTABLE void add_to_specials(i64 index, u64 counts) const {
    if (!spills) {
      add_atomically(specials() + index, counts);
      return;
    }
    // The counts could wrap round to zero.
#ifdef __CUDA_ARCH__
    atomicOr(reinterpret_cast<unsigned long long*>(specials() + index), counts);
#else
    __atomic_fetch_or(specials() + index, counts, __ATOMIC_RELAXED);
#endif
  }

  VEXACT_PORTABLE void add_to_skipped(i64 index, u64 count) const { add_atomically(skipped() + index, count); }

  u64* data = nullptr;
  i64 pitch = 0;
  Window window = {};
  /// For more than `most_load` terms at once: a digit that wraps round adds to the next, and the top one is kept for
  /// that.
  bool spills = false;

 private:
  static VEXACT_PORTABLE u64 add_atomically(u64* word, u64 value) {  // NOLINT(readability-non-const-parameter)
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long*>(word), value);
#else
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
#endif
  }
};

}  // namespace vexact::detail::digits
