#pragma once

// The steps of an expression. Both back ends compile these same definitions, which is why their bits agree.

#include "core/convert.hpp"

namespace vexact::detail::op {

/// Integers wrap, so they are computed unsigned, and at least as wide as int.
template <class T>
using Wrapping = Choose<is_real<T>, T, Choose<sizeof(T) == 8, u64, u32>>;

template <class T>
VEXACT_PORTABLE T add(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <class T>
VEXACT_PORTABLE T subtract(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
}

template <class T>
VEXACT_PORTABLE T multiply(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
}

template <class T>
VEXACT_PORTABLE T divide(T a, T b) {
  return a / b;
}

template <class T>
VEXACT_PORTABLE T negate(T a) {
  return static_cast<T>(-static_cast<Wrapping<T>>(a));
}

template <class T>
VEXACT_PORTABLE T abs(T a) {
  if constexpr (is_real<T>) {
    return magnitude(a);
  } else if constexpr (is_signed_integer<T>) {
    return a < 0 ? negate(a) : a;
  } else {
    return a;
  }
}

template <class T>
VEXACT_PORTABLE T square(T a) {
  return multiply(a, a);
}

template <class T>
VEXACT_PORTABLE T sqrt(T a) {
#ifdef __CUDA_ARCH__
  return same_type<T, f32> ? __fsqrt_rn(static_cast<f32>(a)) : static_cast<T>(__dsqrt_rn(a));
#else
  return same_type<T, f32> ? __builtin_sqrtf(static_cast<f32>(a)) : static_cast<T>(__builtin_sqrt(a));
#endif
}

template <class T>
VEXACT_PORTABLE T fma(T a, T b, T c) {
  if constexpr (!is_real<T>) {
    return add(multiply(a, b), c);
#ifdef __CUDA_ARCH__
  } else if constexpr (same_type<T, f32>) {
    return __fmaf_rn(a, b, c);
  } else {
    return __fma_rn(a, b, c);
#else
  } else if constexpr (same_type<T, f32>) {
    return __builtin_fmaf(a, b, c);
  } else {
    return __builtin_fma(a, b, c);
#endif
  }
}

// Two floats of which neither is the smaller are equal, or zeros of either sign, or hold a NaN. The OR of their bits
// is then the value itself, -0 if either zero is, or a NaN.
template <class T>
VEXACT_PORTABLE T minimum(T a, T b) {
  if constexpr (is_real<T>) {
    return bit_cast<T>(bit_cast<Bits<T>>(a < b ? a : b) | bit_cast<Bits<T>>(b < a ? b : a));
  } else {
    return lesser(a, b);
  }
}

template <class T>
VEXACT_PORTABLE T maximum(T a, T b) {
  if constexpr (is_real<T>) {
    return -minimum(-a, -b);
  } else {
    return greater_of(a, b);
  }
}

template <class T>
VEXACT_PORTABLE T where(u8 condition, T a, T b) {
  return condition != 0 ? a : b;
}

template <class T>
VEXACT_PORTABLE u8 less(T a, T b) {
  return a < b;
}

template <class T>
VEXACT_PORTABLE u8 less_equal(T a, T b) {
  return a <= b;
}

template <class T>
VEXACT_PORTABLE u8 greater(T a, T b) {
  return a > b;
}

template <class T>
VEXACT_PORTABLE u8 greater_equal(T a, T b) {
  return a >= b;
}

template <class T>
VEXACT_PORTABLE u8 equal(T a, T b) {
  return a == b;
}

template <class T>
VEXACT_PORTABLE u8 not_equal(T a, T b) {
  return a != b;
}

template <class T>
VEXACT_PORTABLE u8 isnan(T a) {
  return is_nan(a);
}

template <class T>
VEXACT_PORTABLE u8 isfinite(T a) {
  return is_finite(a);
}

VEXACT_PORTABLE u8 logical_and(u8 a, u8 b) { return lesser(a, b) != 0; }
VEXACT_PORTABLE u8 logical_or(u8 a, u8 b) { return (a | b) != 0; }
VEXACT_PORTABLE u8 logical_not(u8 a) { return a == 0; }

}  // namespace vexact::detail::op
