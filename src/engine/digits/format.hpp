#pragma once

// An array accumulator's bytes. docs/accumulator.md describes the format.

#include <cstddef>
#include <span>
#include <vector>

#include "engine/digits/sums.hpp"

namespace vexact::detail::digits {

std::vector<std::byte> encode(const ArraySums& sums);
/// On the CPU. Throws a `ValueError` for bytes that are truncated, damaged or of a newer version.
ArraySums decode(std::span<const std::byte> bytes);

}  // namespace vexact::detail::digits
