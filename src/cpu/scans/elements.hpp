#pragma once

// What windows and prefixes read and write. They see the sheets one below another, as one long table.

#include "core/scans/portable_totals.hpp"
#include "cpu/groups/reader.hpp"
#include "cpu/scans/folds.hpp"

namespace vexact::detail::cpu {

/// Some rows of adjacent columns of that table.
inline Tile tile_of(const Sheets& sheets, i64 row, i64 column, int rows, int across) {
  const i64 first = sheets.position(0, row, column);
  return across == sheets.columns ? Tile{first, rows * across} : Tile{first, across, rows, sheets.columns};
}

/// An output as such a table, whose sheets have a row for each window.
Strided output_of(const Call& call, const Sheets& sheets, std::size_t which);

inline Factor factor_at(const void* elements, Type wide, int i) {
  if (wide == Type::f32) return Factor::of(static_cast<const f32*>(elements)[i]);
  if (wide == Type::f64) return Factor::of(static_cast<const f64*>(elements)[i]);
  if (wide == Type::i64) return Factor::of(static_cast<const i64*>(elements)[i]);
  return Factor::of(static_cast<const u64*>(elements)[i]);
}

/// A tile of elements, made into what the first pass takes.
class Elements {
 public:
  explicit Elements(const Request& request) : request_(request) {}

  /// It borrows them. Whatever it gives holds until the next call.
  void take(const Dealt& dealt, int count);

  /// Of one operand, in which an integer that an f64 may not hold is a NaN. They go on with zeros to a whole vector.
  [[nodiscard]] const f64* factors(Side side) const { return factors_[side == Side::y && request_.is_pair() ? 1 : 0]; }
  [[nodiscard]] Terms products(Side side) const;

  // These share their room.
  [[nodiscard]] Terms summands(Side side);
  /// A one for each element that is left out.
  [[nodiscard]] Terms gaps();
  /// `indices` are those of all the elements.
  [[nodiscard]] Keys keys(bool inverted, const i64* indices);

 private:
  const Request& request_;
  Dealt dealt_{};
  const f64* factors_[2] = {};
  /// Null if all are.
  const u8* present_ = nullptr;
  PerLane<u8> marks_;
  alignas(64) PerLane<f64> widened_[2];
  PerLane<f64> parts_[2];
  PerLane<i64> keys_[2];
};

}  // namespace vexact::detail::cpu
