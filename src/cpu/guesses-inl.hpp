// With AVX-512, a stage before the first for the commonest functions of f32: estimates in pairs of f32. They take half
// the operations of those in f64, and leave one or two elements in a thousand to them. Narrower vectors cannot hold the
// tables, and gain nothing. Included once for each Highway target, hence the toggling guard.
//
// Errors are given in units of u = 2^-38. Trying every f32 confirms the bounds.

#if defined(VEXACT_CPU_GUESSES) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_GUESSES
#undef VEXACT_CPU_GUESSES
#else
#define VEXACT_CPU_GUESSES
#endif

#include <hwy/highway.h>

#include "core/functions/functions.hpp"
#include "cpu/guess_constants.hpp"

#if HWY_TARGET == HWY_AVX3

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<f32> reals;
inline constexpr hn::ScalableTag<i32> words;
using Reals = hn::Vec<decltype(reals)>;
using Choice = hn::Mask<decltype(reals)>;
using Words = hn::Vec<decltype(words)>;

/// `functions::Attempt`, for a vector.
struct Guess {
  Reals value;
  Choice sure;
};

HWY_INLINE Reals all(f32 x) { return hn::Set(reals, x); }
HWY_INLINE Words bits_of(Reals x) { return hn::BitCast(words, x); }

/// Takes the last five bits of each index.
HWY_INLINE Reals entries(const f32 (&table)[32], Words index) {
  return {_mm512_permutex2var_ps(_mm512_loadu_ps(table), index.raw, _mm512_loadu_ps(table + 16))};
}

template <int Terms>
HWY_INLINE Reals polynomial(const f32 (&coefficients)[Terms], Reals x) {
  Reals sum = all(coefficients[Terms - 1]);
  for (int i = Terms - 2; i >= 0; --i) sum = hn::MulAdd(sum, x, all(coefficients[i]));
  return sum;
}

/// Rounding is monotonic, so if both ends of an interval round alike, so does all of it.
HWY_INLINE Guess between(Reals one_end, Reals other_end) { return {one_end, one_end == other_end}; }

/// x = k ln 2 + rough + rest, where 32 k is whole. `rough` is exact: it is x, or a multiple of 2^-30 below 2^-6.5.
class Exponential {
 public:
  /// For abs(x) < 128.
  HWY_INLINE explicit Exponential(Reals x) {
    constexpr f32 shifter = 0x1.8p18F;
    const Reals shifted = hn::MulAdd(x, all(functions::log2_e), all(shifter));
    k_ = shifted - all(shifter);
    power_ = entries(guesses::powers_of_two, bits_of(shifted));
    rough_ = hn::NegMulAdd(k_, all(guesses::ln2[0]), x);
    const Reals rest = hn::NegMulAdd(k_, all(guesses::ln2[1]), entries(guesses::power_shortfalls, bits_of(shifted)));
    const Reals r = rough_ + rest;
    tail_ = hn::MulAdd(r * r, polynomial(guesses::exp_tail, r), rest);
  }

  struct Pair {
    Reals high;
    Reals low;
  };

  /// e^x / 2^floor(k), times what `power()` has been multiplied by. The low part is below 2^-14 of the high one.
  /// The tail errs by 3.6 u, of which r makes 1.4, and the last rounding adds 1 u, all relatively.
  [[nodiscard]] HWY_INLINE Pair times(Reals power) const {
    const Reals high = hn::MulAdd(power, rough_, power);
    return {high, hn::MulAdd(power, tail_, hn::MulAdd(power, rough_, power - high))};
  }

  [[nodiscard]] HWY_INLINE Reals power() const { return power_; }

  /// x 2^floor(k), and 0 where not chosen. A subnormal result would be rounded a second time.
  [[nodiscard]] HWY_INLINE Reals scaled(Reals x, Choice chosen = {0xffff}) const {
    return {_mm512_maskz_scalef_ps(chosen.raw, x.raw, k_.raw)};
  }

 private:
  Reals k_;
  Reals power_;
  Reals rough_;
  Reals tail_;
};

/// The mantissa is below 2, so it errs by 9 u in all, with the rounding of the ends.
HWY_INLINE Guess guess(functions::Exp, Reals x) {
  const Exponential e(x);
  const auto [high, low] = e.times(e.power());
  const Reals error = all(0x1.4p-35F);
  const Guess found = between(high + (low - error), high + (low + error));
  // Scaling what underflows would be slow, and masked logits are common.
  const auto is_normal = hn::Abs(x) < all(87);
  return {e.scaled(found.value, is_normal), hn::Or(hn::And(found.sure, is_normal), x < all(-104))};
}

/// 1 / (larger + smaller + low) = value (1 + excess), within 2 u if `low` is below 2^-14 of the sum.
struct Inverse {
  HWY_INLINE Inverse(Reals larger, Reals smaller, Reals low) {
    const Reals sum = larger + smaller;
    const Reals rest = (smaller - (sum - larger)) + low;
    value = all(1) / (sum + rest);
    excess = hn::NegMulAdd(value, rest, hn::NegMulAdd(value, sum, all(1)));
  }

  Reals value;
  Reals excess;
};

/// 1 / (1 + e^-x), which rounds to 1 beyond 20.
HWY_INLINE Guess guess(functions::Sigmoid, Reals x) {
  const Exponential e(hn::Neg(hn::Min(x, all(20))));
  const auto [high, low] = e.times(e.scaled(e.power()));
  const auto [value, excess] = Inverse(hn::Max(high, all(1)), hn::Min(high, all(1)), low);
  const Reals error = all(0x1p-35F);
  const Guess found = between(hn::MulAdd(value, excess - error, value), hn::MulAdd(value, excess + error, value));
  return {found.value, hn::And(found.sure, x > all(-60))};
}

/// With t = e^-2a, tanh a = 1 / (1/2 + t/2) - 1, which rounds to 1 beyond 10 and to a below 2^-12. It has half of t's
/// relative error at most, and the inverse's, as an absolute one. While k = 0, these all shrink with a^2.
HWY_INLINE Guess guess(functions::Tanh, Reals x) {
  const Reals a = hn::Min(all(10), hn::Abs(x));  // x86 gives the second for a NaN
  const Exponential e(a * all(-2));
  const auto [high, low] = e.times(e.scaled(e.power() * all(0.5F)));
  const auto [value, excess] = Inverse(all(0.5F), high, low);
  const Reals error = hn::Min(all(0x1.4p-36F), hn::MulAdd(a * all(0x1p-21F), a, all(0x1p-44F)));
  const Reals most = value - all(1);
  const Guess found = between(most + hn::MulSub(value, excess, error), most + hn::MulAdd(value, excess, error));
  const auto is_tiny = a < all(0x1p-12F);
  return {hn::CopySignToAbs(hn::IfThenElse(is_tiny, a, found.value), x), hn::Or(found.sure, is_tiny)};
}

/// x = 2^k m, and r = m inverses[j] - 1 is exact. So is the sum of the coarse parts, and r - r^2 / 2 as a pair. The
/// cubic term is below 2^-12.4 of the result, and its six roundings come to 18 u. Where a fine part counts, its own
/// come to 10 u, and the cubic term is half as large.
HWY_INLINE Guess guess(functions::Log, Reals x) {
  const Words above = bits_of(x) - hn::Set(words, bit_cast<i32>(0.75F) - (1 << 17));
  const Words j = hn::ShiftRight<18>(above);
  const Reals k = hn::ConvertTo(reals, hn::ShiftRight<23>(above));
  const Reals m = hn::BitCast(reals, bits_of(x) - (above & hn::Set(words, -(1 << 23))));
  const Reals r = hn::MulSub(m, entries(guesses::inverses, j), all(1));
  const Reals coarse = hn::MulAdd(k, all(guesses::coarse_ln2[0]), entries(guesses::coarse_logs, j));
  const Reals fine = hn::MulAdd(k, all(guesses::coarse_ln2[1]), entries(guesses::fine_logs, j));
  const Reals half = r * all(-0.5F);
  const Reals head = hn::MulAdd(half, r, r);
  const Reals high = coarse + head;
  const Reals lost = hn::MulAdd(half, r, r - head) + (head - (high - coarse));
  const Reals low = hn::MulAdd(r * r, r * polynomial(guesses::log_tail, r), lost + fine);
  const Reals error = all(0x1.6p-34F);
  const Guess found = between(high + hn::NegMulAdd(high, error, low), high + hn::MulAdd(high, error, low));
  return {found.value, hn::And(hn::And(found.sure, x >= all(0x1p-126F)), x < all(functions::infinity<f32>()))};
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
