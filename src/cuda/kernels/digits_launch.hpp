#pragma once

// What the host tells the kernels of digits.cuh.

#include "core/digits/portable_planes.hpp"
#include "cuda/kernels/launch.hpp"

namespace vexact::detail::cuda {

/// How terms are cut: by anchors in f64, as 64-bit integers, or each at its own place.
enum class Cut : u8 { anchored, whole, placed };

/// A window that atomic maxima can widen from zeros.
struct SeenWindow {
  static constexpr int beyond = 64;

  VEXACT_PORTABLE static SeenWindow of(const digits::Window& window) {
    return {window.digits() > 0 ? beyond - window.first : 0, window.end, window.specials ? 1 : 0};
  }

  [[nodiscard]] VEXACT_PORTABLE digits::Window window() const {
    return {end > 0 ? beyond - below : 0, end, specials != 0};
  }

  int below;
  int end;
  int specials;
};

struct AddDigits {
  /// From the plan's first result on.
  digits::Planes planes;
  /// The place of the lowest digit that the kernel cuts.
  int first;
  u64 undoing;
  SeenWindow* seen;

  Sweep sweep;
  i64 results;
  /// A row's team has 2^`team_bits` lanes. For columns, that many lanes of a warp lie side by side.
  u32 team_bits;
  /// A row has that many tiles, and columns that many bands.
  i64 shares;
  /// The tiles again, or the warps that go side by side.
  Divisor inner;
  /// Those of teams, or of warps.
  i64 units;
};

struct FinishDigits {
  digits::Planes planes;
  i64 length;
  i64 results;
  void* output;
  /// Gets the verdict of a result that fails.
  Verdict* failure;
};

inline constexpr int finish_digits_threads = 256;

}  // namespace vexact::detail::cuda
