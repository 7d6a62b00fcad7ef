#pragma once

// The vectorised loops, each over one tile.

#include "core/digits/portable_planes.hpp"
#include "core/finish.hpp"

namespace vexact::detail::cpu {

/// Gives the window that up to `cut_tile` terms need. If the planes have room for it, adds term i to sum i.
digits::Window add_tile(const void* terms, Type wide, int count, const digits::Planes& planes, u64 undoing);

/// Writes the results of up to `rounded_tile` sums. It gives the verdict of one that fails, if one does.
Verdict finish_tile(const digits::Planes& planes, int count, i64 length, Wanted wanted, void* results);

}  // namespace vexact::detail::cpu
