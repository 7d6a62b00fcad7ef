#pragma once

#include <cstddef>
#include <span>

#include "core/portable.hpp"

namespace vexact::detail {

/// 64-bit FNV-1a. It catches accidental damage, and is no defence against deliberate change.
inline u64 checksum(std::span<const std::byte> bytes) {
  u64 hash = 0xcbf29ce484222325;
  for (const std::byte byte : bytes) hash = (hash ^ std::to_integer<u64>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace vexact::detail
