#pragma once

// How windows are dealt to lanes.

#include <algorithm>
#include <cstring>

#include "cpu/scans/elements.hpp"

namespace vexact::detail::cpu::windows {

inline constexpr int lanes = tuning::window_lanes;

/// How the table is cut into batches, whose lanes are `across` columns of `deep` stretches of `span` rows.
struct Cuts {
  explicit Cuts(const Sheets& sheets)
      : width(sheets.request.finish.length),
        rows(sheets.count * sheets.rows),
        chunk(static_cast<int>(std::min<i64>(width, tuning::window_chunk))),
        span(tuning::window_chunk / chunk * chunk),
        across(static_cast<int>(std::min<i64>(sheets.columns, lanes))),
        deep(lanes / across),
        strips(divide_up(sheets.columns, across)) {}

  [[nodiscard]] i64 batches(i64 of_rows) const { return divide_up(of_rows, i64{deep} * span) * strips; }

  i64 width;
  i64 rows;
  int chunk;
  int span;
  int across;
  int deep;
  i64 strips;
};

/// A batch's place in the table.
struct Spot {
  Spot(const Sheets& sheets, const Cuts& cuts, i64 batch)
      : row(batch / cuts.strips * cuts.deep * cuts.span),
        column(batch % cuts.strips * cuts.across),
        across(static_cast<int>(std::min<i64>(cuts.across, sheets.columns - column))) {}

  i64 row;
  i64 column;
  int across;
};

/// Moves a batch between the table's order and that of lanes.
inline void turn(const Cuts& cuts, int across, std::byte* table, std::byte* batch, int bytes, bool to_lanes) {
  const auto move = [&](const Grid& in_table, const Grid& in_lanes, int count) {
    copy_grid(to_lanes ? in_lanes : in_table, to_lanes ? in_table : in_lanes, cuts.span, count, bytes);
  };
  if (cuts.across == 1) return move({table, 1, cuts.span}, {batch, lanes, 1}, lanes);
  for (i64 level = 0; level < cuts.deep; ++level) {
    move({table + level * cuts.span * across * bytes, across, 1}, {batch + level * across * bytes, lanes, 1}, across);
  }
}

/// Reads batches into lanes. What lies beyond the table is left over from earlier ones, and reaches no result.
class Loader {
 public:
  Loader(const Sheets& sheets, const Cuts& cuts, bool indexed)
      : elements(sheets.request), sheets_(sheets), cuts_(cuts), indexed_(indexed), reader_(sheets) {}

  void load(const Spot& spot, i64 shift) {
    const Request& request = sheets_.request;
    const i64 row = spot.row + shift;
    const auto rows = static_cast<int>(std::clamp<i64>(cuts_.rows - row, 0, i64{cuts_.deep} * cuts_.span));
    const Dealt dealt = rows > 0 ? reader_.read(tile_of(sheets_, row, spot.column, rows, spot.across)) : Dealt{};
    const auto to_lanes = [&](const void* elements, int bytes, PerLane<u64>& batch) {
      if (elements == nullptr) return;
      if (rows < cuts_.deep * cuts_.span) elements = std::memcpy(room_, elements, i64{rows} * spot.across * bytes);
      turn(cuts_, spot.across, static_cast<std::byte*>(const_cast<void*>(elements)),
           reinterpret_cast<std::byte*>(batch), bytes, true);
    };
    to_lanes(dealt.x, size_of(request.x_wide), x_);
    if (request.is_pair()) to_lanes(dealt.y, size_of(request.y_wide), y_);
    to_lanes(dealt.where, 1, where_);
    elements.take({x_, y_, reinterpret_cast<const u8*>(where_), nullptr, nullptr, 0}, cuts_.span * lanes);

    for (int lane = 0; indexed_ && lane < lanes; ++lane) {
      i64 place = (row + i64{lane / spot.across} * cuts_.span) % sheets_.rows;
      for (int i = 0; i < cuts_.span; ++i, place = place + 1 == sheets_.rows ? 0 : place + 1) {
        indices[i * lanes + lane] = place;
      }
    }
  }

  Elements elements;
  /// Zeros, unless they are wanted.
  PerLane<i64> indices = {};

 private:
  const Sheets& sheets_;
  const Cuts& cuts_;
  bool indexed_;
  Reader reader_;
  alignas(64) PerLane<u64> x_ = {};
  PerLane<u64> y_ = {};
  PerLane<u64> where_ = {};
  PerLane<u64> room_ = {};
};

}  // namespace vexact::detail::cpu::windows
