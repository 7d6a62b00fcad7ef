#pragma once

// Moves elements between a contiguous tile and an array of any layout.

#include "core/node.hpp"

namespace vexact::detail::cpu {

/// The address of element `index` of a layout that has one axis.
inline std::byte* address_of(const Layout& layout, i64 index) {
  return static_cast<std::byte*>(layout.data) + index * layout.axes[0].stride * size_of(layout.type);
}

void gather(void* tile, const Layout& layout, i64 first, int count);
void scatter(const void* tile, const Layout& layout, i64 first, int count);

}  // namespace vexact::detail::cpu
