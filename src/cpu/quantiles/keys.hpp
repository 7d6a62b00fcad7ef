#pragma once

// The loops of selection. They work on the keys of core/extremes.hpp: i32 for f32, and i64 for the other wide types.

#include <span>

#include "core/floats.hpp"

namespace vexact::detail::cpu {

/// The elements whose key became `absent_key`.
struct Absent {
  i64 masked = 0;
  /// Those that are not masked.
  i64 nans = 0;
};

/// Adds to `absent`. `where` may be null.
void make_keys(void* keys, const void* x, const u8* where, Type wide, int count, Absent& absent);

struct Sifted {
  int below;
  int inside;
};

/// Counts the keys below `low`, and copies those from `low` to `high` to `inside`, which has room for all `count` and
/// may be `keys`.
Sifted sift(const i32* keys, int count, i32 low, i32 high, i32* inside);
Sifted sift(const i64* keys, int count, i64 low, i64 high, i64* inside);

/// Pivots this many deep are not bad luck but an enemy's data, and a sort takes over.
inline constexpr int deepest_pivot = 128;

/// Finds the keys of these ranks, which rise. It overwrites the keys, and as many `spare` ones.
void select(std::span<i32> keys, i32* spare, std::span<const i64> ranks, i32* found, int depth = deepest_pivot);
void select(std::span<i64> keys, i64* spare, std::span<const i64> ranks, i64* found, int depth = deepest_pivot);

/// A number that looks random, and is the same in every run.
inline u64 scrambled(u64 seed) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15;
  return (seed ^ seed >> 32) * 0xd6e8feb86659fd93;
}

/// The same, from 0 to `size` - 1.
inline i64 scrambled(u64 seed, i64 size) {
  return static_cast<i64>(u128{scrambled(seed)} * static_cast<u64>(size) >> 64);
}

}  // namespace vexact::detail::cpu
