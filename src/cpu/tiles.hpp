#pragma once

// Cuts a plan's elements into tiles, and moves elements between a tile and an array of any layout.

#include <cstring>

#include "core/plan.hpp"
#include "cpu/grid.hpp"
#include "cpu/threads.hpp"

namespace vexact::detail::cpu {

/// Elements, counted in C order through a plan's axes: `rows` stretches of `count`, which begin `pitch` apart.
struct Tile {
  i64 first = 0;
  int count = 0;
  int rows = 1;
  i64 pitch = 0;

  [[nodiscard]] int size() const { return rows * count; }
};

/// The tiles of a range of elements. A crossed plan's are squares, in which both kinds of operand use whole cache
/// lines.
class Tiles {
 public:
  Tiles() = default;
  /// The range's ends must be multiples of `granule_of(plan)`, or ends of a result.
  Tiles(const Plan& plan, Range range);

  static i64 granule_of(const Plan& plan);

  /// Gives up to `limit` more elements. False when none are left.
  bool next(Tile& tile, int limit);
  /// Unless they are squares.
  [[nodiscard]] Range left() const { return range_; }

 private:
  Range range_{};
  /// The size of the innermost axis.
  i64 run_ = 1;
  bool in_squares_ = false;
  /// How far the squares have got along the rows that begin at `range_.begin`.
  i64 column_ = 0;
};

/// Writes the low bytes of a result. With the usual sizes known here, it is a store and no call.
inline void store_bits(std::byte* place, u64 bits, int bytes) {
  if (bytes == 4) {
    std::memcpy(place, &bits, 4);
  } else if (bytes == 8) {
    std::memcpy(place, &bits, 8);
  } else {
    std::memcpy(place, &bits, bytes);
  }
}

/// An input or output, as the loops over its tiles want it.
class Strided {
 public:
  explicit Strided(const Layout& layout);

  [[nodiscard]] bool is_contiguous() const {
    return !layout_.is_index && layout_.axes.empty() && (only_.stride == 1 || only_.size == 1);
  }

  /// Where the tile's elements are, if they lie next to each other in memory; else null.
  [[nodiscard]] std::byte* in_place(const Tile& tile) const {
    return tile.rows == 1 && only_.stride == 1 && !layout_.is_index ? layout_.address_at(tile.first) : in_grid(tile);
  }

  /// Where they are, if they are evenly spaced.
  [[nodiscard]] std::optional<Grid> grid(const Tile& tile) const;

  void gather(void* elements, const Tile& tile) const;
  void scatter(const void* elements, const Tile& tile) const;

  /// For an index: the least that the tile holds.
  [[nodiscard]] i64 least(const Tile& tile) const;

 private:
  [[nodiscard]] std::byte* in_grid(const Tile& tile) const;
  template <bool Gathering>
  void move(std::byte* elements, const Tile& tile) const;

  [[nodiscard]] std::span<const Axis> axes() const {
    return layout_.axes.empty() ? std::span(&only_, 1) : std::span(layout_.axes);
  }

  /// The fewest axes that will do. If that is one, it is kept apart, so that a short call allocates nothing for it.
  Layout layout_;
  Axis only_{};
};

}  // namespace vexact::detail::cpu
