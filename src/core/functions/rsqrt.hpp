#pragma once

#include "core/functions/rounding.hpp"

namespace vexact::detail::functions {

/// A midpoint m has 54 bits and x has 53, so x m^2, which is never 1, differs from 1 by 2^-161 at least. The last
/// resort therefore always suffices.
struct Rsqrt {
  template <class T>
  static VEXACT_PORTABLE Attempt<T> known(T x) {
    const T pole = bit_cast<T>(bit_cast<Bits<T>>(x) | bit_cast<Bits<T>>(infinity<T>()));
    return {x == 0 ? pole : x > 0 ? 0 : not_a_number<T>(), !((x > 0) & is_finite(x))};
  }

  /// One of Newton's steps. `miss` is below 2^-20.6, and is rounded twice; what the step leaves out is 3/8 of its
  /// square. That comes to 2^-42.
  static VEXACT_PORTABLE NarrowEstimate estimate(f32 x) {
    const f32 seed = rough_inverse_root(x);
    const f32 root = x * seed;
    const f32 miss = op::fma(-op::fma(x, seed, -root), seed, op::fma(-root, seed, 1.0F));
    return {seed, miss / 2};
  }

  /// x = m 4^k. One of Newton's steps, with the residual in pairs, squares the error of 2^-52.
  static VEXACT_PORTABLE Estimate estimate(f64 x) {
    const Split parts = split(x);
    const f64 m = parts.mantissa * power_of_two(parts.exponent & 1);
    const f64 root = inverse_root(m);
    const Pair square = exact_product(root, root);
    const f64 miss = fused(-m, square.low, fused(-m, square.high, 1));
    return {{root, 0.5 * root * miss}, 0x1p-100, -(parts.exponent >> 1)};
  }

  static VEXACT_PORTABLE Precise precise(f64 x) {
    const int k = split(x).exponent >> 1;
    return {inverse_root(fixed(x, -2 * k)), -k};
  }
};

}  // namespace vexact::detail::functions
