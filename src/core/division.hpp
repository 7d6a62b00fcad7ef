#pragma once

#include "core/elementwise.hpp"

namespace vexact::detail {

/// Divides many f32 by one, with the bits of `op::divide` in a third of a GPU's instructions.
///
/// With r = 1 / b and q = a r, both rounded, q is within two last places of a / b. The remainder a - b q may be rounded
/// too, so q + (a - b q) r misses by under 2^-22 of a last place. So it rounds as a / b does unless that is as near to
/// a midpoint, and tests/core/division.cpp tries every pair of significands that is. Within the limits of `holds`
/// nothing overflows or loses bits to underflow, and a zero keeps its sign.
class SharedDivisor {
 public:
  VEXACT_PORTABLE explicit SharedDivisor(f32 divisor) : divisor_(divisor), reciprocal_(1 / divisor) {}

  VEXACT_PORTABLE f32 divide(f32 x) {
    // Doubling drops the sign, and taking one away then wraps a zero round to the top.
    least_ = lesser(least_, bit_cast<u32>(x) * 2 - 1);
    greatest_ = greater_of(greatest_, bit_cast<u32>(x) * 2);
    const f32 rough = x * reciprocal_;
    return op::fma(-op::fma(divisor_, rough, -x), reciprocal_, rough);
  }

  /// Whether the quotients so far are right.
  [[nodiscard]] VEXACT_PORTABLE bool holds() const {
    return divisor_ >= 0x1p-24F && divisor_ <= 0x1p24F && least_ >= bit_cast<u32>(0x1p-100F) * 2 &&
           greatest_ <= bit_cast<u32>(0x1p100F) * 2;
  }

 private:
  f32 divisor_;
  f32 reciprocal_;
  u32 least_ = ~0U;
  u32 greatest_ = 0;
};

}  // namespace vexact::detail
