#pragma once

// Takes out of a block what a condition or `skip_nan` leaves out, so that the kernels never meet it.

#include "core/floats.hpp"

namespace vexact::detail::cpu {

/// Sets `kept` to 1 for each element, or pair, that counts, and to 0 for the others, and says how many those are.
/// `where` may be null.
int mark_kept(u8* kept, const u8* where, bool skip_nan, Type wide, const void* x, const void* y, int count);

/// Copies of x and, for a pair, of y, with zeros for what is left out; and words as wide as the elements, which are all
/// ones where they count and otherwise 0.
struct Blanked {
  void* x;
  void* y;
  void* kept;
  /// If not, they may go unwritten.
  bool needs_kept = true;
};

/// Quicker than packing, for work that zeros do no harm to. Says how many are left out.
int blank_skipped(const Blanked& to, const u8* where, bool skip_nan, Type wide, const void* x, const void* y,
                  int count);

/// Of f32 or f64. It stops at the first.
bool has_nan(const void* x, Type wide, int count);

/// Copies the kept elements, of 4 or 8 bytes, and says how many they are. `to` has room for all `count`, and may be
/// `from`. If `kept` is null they are floats, and all but the NaNs are kept.
int pack_kept(void* to, const void* from, const u8* kept, int width, int count);

}  // namespace vexact::detail::cpu
