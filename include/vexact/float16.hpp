#pragma once

#include <cstdint>

#include "vexact/detail/api.hpp"

namespace vexact {

/// IEEE 754 binary16, for storage. CUDA's `__half` and the compiler's `_Float16` are accepted in its place.
struct VEXACT_API Float16 {
  Float16() = default;
  /// Rounds once, to nearest.
  explicit Float16(double value);
  explicit operator float() const;

  std::uint16_t bits;
};

/// bfloat16, for storage. CUDA's `__nv_bfloat16` is accepted in its place.
struct VEXACT_API BFloat16 {
  BFloat16() = default;
  /// Rounds once, to nearest.
  explicit BFloat16(double value);
  explicit operator float() const;

  std::uint16_t bits;
};

}  // namespace vexact
