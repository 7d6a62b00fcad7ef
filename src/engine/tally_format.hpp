#pragma once

// An accumulator's bytes. docs/accumulator.md describes the format.

#include <cstddef>
#include <span>
#include <vector>

#include "engine/tally.hpp"

namespace vexact::detail {

/// The size of every encoding in the current version.
inline constexpr std::size_t encoded_tally_bytes = 1488;

std::vector<std::byte> encode(const Tally& tally);
/// Throws a `ValueError` for bytes that are truncated, damaged or of a newer version.
Tally decode(std::span<const std::byte> bytes);

}  // namespace vexact::detail
