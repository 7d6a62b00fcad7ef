#pragma once

// The problem that both conjugate-gradient examples solve: A x = b for the temperature along a heated rod that leaks.

#include <cstdint>
#include <vexact/vexact.hpp>

namespace heated_rod {

namespace vx = vexact;

inline constexpr std::int64_t points = 100'000;
inline constexpr int iterations = 60;

/// b, from point `first` on.
inline vx::Expression<double> heat(std::int64_t first, std::int64_t count) {
  const auto place = (vx::iota(count) + first) / points;
  return vx::where(place < 0.3, 1 + place, vx::sqrt(place) - 2);
}

/// A p. `padded` is p with a neighbour at each end; at the ends of the rod those are zero.
inline vx::Expression<double> apply_matrix(vx::View<const double> padded) {
  const std::int64_t count = padded.size() - 2;
  return 2.1 * padded.slice(1, count) - padded.slice(0, count) - padded.slice(2, count);
}

}  // namespace heated_rod
