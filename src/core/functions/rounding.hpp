#pragma once

// From estimates to correctly rounded results. A function is a struct of:
//
//   known(x)        the results that take no work, for an x of either type. The rest may give anything for such an x.
//   estimate(f32)   an f64 or a NarrowEstimate, within `narrow_error`, relatively
//   estimate(f64)   an Estimate, which carries its own bound
//   precise(f64)    the last resort: a Precise within 2^-180, relatively
//
// The estimates do not branch, and are NaN for a NaN. If they hold only where `reaches(x)`, `estimate_far` does the
// rest.

#include "core/functions/constants.hpp"

namespace vexact::detail::functions {

inline constexpr f64 narrow_error = 0x1p-40;

/// value (1 + excess), where the excess is below 2^-21.
struct NarrowEstimate {
  f32 value;
  f32 excess;
};

/// (value ± error) 2^exponent. The bound has room to spare for the roundings of `attempt`.
struct Estimate {
  Pair value;
  f64 error;
  int exponent;
};

/// `value` is the correctly rounded result if `sure`.
template <class T>
struct Attempt {
  T value;
  bool sure;
};

template <class T>
VEXACT_PORTABLE T infinity() {
  return bit_cast<T>(static_cast<Bits<T>>(format_of<T>().infinity));
}

template <class T>
VEXACT_PORTABLE T not_a_number() {
  return bit_cast<T>(static_cast<Bits<T>>(format_of<T>().nan()));
}

/// `known` for a function that is x (1 + d) with abs(d) <= abs(x).
template <class T>
VEXACT_PORTABLE Attempt<T> itself_if_tiny(T x) {
  return {x, magnitude(x) < T{0x1p-54}};
}

/// Rounding is monotonic, so if both ends of the interval round alike, so does all of it.
VEXACT_PORTABLE Attempt<f32> attempt(f64 estimate) {
  const auto inner = static_cast<f32>(fused(estimate, -narrow_error, estimate));
  const auto outer = static_cast<f32>(fused(estimate, narrow_error, estimate));
  return {inner, bit_cast<u32>(inner) == bit_cast<u32>(outer)};
}

VEXACT_PORTABLE Attempt<f32> attempt(NarrowEstimate estimate) {
  const f32 inner = op::fma(estimate.value, estimate.excess - f32{narrow_error}, estimate.value);
  const f32 outer = op::fma(estimate.value, estimate.excess + f32{narrow_error}, estimate.value);
  return {inner, bit_cast<u32>(inner) == bit_cast<u32>(outer)};
}

/// The same, but scaling would round a subnormal result a second time.
VEXACT_PORTABLE Attempt<f64> attempt(Estimate estimate) {
  const f64 lower = estimate.value.high + (estimate.value.low - estimate.error);
  const f64 upper = estimate.value.high + (estimate.value.low + estimate.error);
  const f64 result = scaled(lower, estimate.exponent);
  return {result, !((lower < upper) | (magnitude(result) <= 0x1p-1022))};
}

/// For a result below 2^-1022 in magnitude. Adding that much puts the last place where a subnormal has it.
VEXACT_PORTABLE Attempt<f64> attempt_subnormal(Estimate estimate) {
  const bool negative = estimate.value.high < 0;
  const f64 offset = power_of_two(-1022 - estimate.exponent);
  const Attempt<f64> sum =
      attempt({negated_if(negative, estimate.value) + offset, fused(offset, 0x1p-100, estimate.error), 0});
  return {negated_if(negative, scaled(sum.value - offset, estimate.exponent)), sum.sure};
}

/// The f32 nearest to the middle of the estimate. The f64 on the way is rounded to odd, so that it is no false tie.
VEXACT_PORTABLE f32 narrowed(Estimate estimate) {
  const Pair value = ordered_sum(estimate.value.high, estimate.value.low);
  u64 bits = bit_cast<u64>(value.high);
  if (value.low != 0) bits = (bits - ((value.low < 0) != (value.high < 0) ? 1 : 0)) | 1;
  return static_cast<f32>(scaled(bit_cast<f64>(bits), estimate.exponent));
}

template <class Function>
inline constexpr bool has_reach = requires { Function::reaches(0.0); };

template <class Function, class T>
VEXACT_PORTABLE bool reaches(T x) {
  if constexpr (has_reach<Function>) {
    return Function::reaches(x);
  } else {
    return true;
  }
}

template <class Function>
VEXACT_PORTABLE Estimate estimate_anywhere(f64 x) {
  if constexpr (has_reach<Function>) {
    return Function::estimate_far(x);
  } else {
    return Function::estimate(x);
  }
}

/// What every element goes through. GCC 12 keeps a const Attempt in memory, and then does not vectorise.
template <class Function, class T>
VEXACT_PORTABLE Attempt<T> quickly(T x) {
  Attempt<T> known = Function::known(x);
  Attempt<T> found = attempt(Function::estimate(x));
  return {either(known.sure, known.value, found.value),
          static_cast<bool>(known.sure | (found.sure & reaches<Function>(x)))};
}

template <class Function>
VEXACT_PORTABLE_CALL f64 last_resort(f64 x) {
  return nearest(Function::precise(x));
}

/// For an x that `quickly` is not sure of. The estimate for f64 settles every f32, as trying them all shows.
template <class Function>
VEXACT_PORTABLE f32 carefully(f32 x) {
  return narrowed(estimate_anywhere<Function>(x));
}

template <class Function>
VEXACT_PORTABLE f64 carefully(f64 x) {
  const Estimate estimate = estimate_anywhere<Function>(x);
  Attempt<f64> found = attempt(estimate);
  if (magnitude(found.value) < 0x1p-1022) found = attempt_subnormal(estimate);
  return found.sure ? found.value : last_resort<Function>(x);
}

template <class Function, class T>
VEXACT_PORTABLE_CALL T out_of_line(T x) {
  return carefully<Function>(x);
}

template <class Function, class T>
VEXACT_PORTABLE T correctly_rounded(T x) {
  const Attempt<T> found = quickly<Function>(x);
  return found.sure ? found.value : out_of_line<Function>(x);
}

template <class Function, class T>
VEXACT_PORTABLE_CALL T once_more(T x) {
  return correctly_rounded<Function>(x);
}

/// For an array in a GPU's registers. With one branch for several elements, they share their constants and overlap.
template <class Function, class T, int Size>
VEXACT_PORTABLE void round_each(const T (&x)[Size], T (&results)[Size]) {
  constexpr int together = 32 / sizeof(T);
  VEXACT_UNROLLED
  for (int first = 0; first < Size; first += together) {
    bool sure = true;
    VEXACT_UNROLLED
    for (int k = first; k < lesser(first + together, Size); ++k) {
      const Attempt<T> found = quickly<Function>(x[k]);
      results[k] = found.value;
      sure &= found.sure;
    }
    if (__builtin_expect(sure, 1)) continue;
    VEXACT_UNROLLED
    for (int k = first; k < lesser(first + together, Size); ++k) results[k] = once_more<Function>(x[k]);
  }
}

}  // namespace vexact::detail::functions
