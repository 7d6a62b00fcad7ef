#include "cpu/tiles.hpp"

#include <algorithm>

#include "cpu/tuning.hpp"

namespace vexact::detail::cpu {
namespace {

bool goes_in_squares(const Plan& plan) { return plan.crossed && plan.sizes.size() >= plan.kept + 2; }

/// Calls `each(place, offset, count, runs, down)` for the runs of the tile's elements along the innermost axis, several
/// at once where they are alike: where they begin in the tile and in the array, how long they are, how many, and how
/// far apart in the array.
template <class Each>
void for_each_run(std::span<const Axis> axes, const Tile& tile, const Each& each) {
  const Axis inner = axes.back();
  const Axis outer = axes.size() > 1 ? axes[axes.size() - 2] : Axis{1, 0};
  const bool joined = tile.pitch == tile.count;
  int place = 0;
  for (int row = 0; row < (joined ? 1 : tile.rows); ++row) {
    i64 first = tile.first + row * tile.pitch;
    for (const int end = place + (joined ? tile.size() : tile.count); place < end;) {
      const auto count = static_cast<int>(std::min<i64>(end - place, inner.size - first % inner.size));
      const i64 whole_runs = std::min<i64>((end - place) / count, outer.size - first / inner.size % outer.size);
      const auto runs = static_cast<int>(count == inner.size ? whole_runs : 1);
      each(place, offset_at(axes, first), count, runs, outer.stride);
      place += runs * count;
      first += i64{runs} * count;
    }
  }
}

}  // namespace

Tiles::Tiles(const Plan& plan, Range range)
    : range_(range), run_(plan.sizes.back()), in_squares_(goes_in_squares(plan)) {}

i64 Tiles::granule_of(const Plan& plan) {
  return goes_in_squares(plan) ? plan.sizes.back() * tuning::square_rows : tuning::enclose_block;
}

bool Tiles::next(Tile& tile, int limit) {
  const i64 left = range_.end - range_.begin;
  if (left == 0) return false;
  if (in_squares_) {
    const auto rows = static_cast<int>(std::min<i64>(tuning::square_rows, left / run_));
    tile = {range_.begin + column_, static_cast<int>(std::min<i64>(std::max(limit / rows, 1), run_ - column_)), rows,
            run_};
    column_ = (column_ + tile.count) % run_;
    if (column_ == 0) range_.begin += rows * run_;
    check_interrupt(tile.first * rows, tile.size());
    return true;
  }
  // A tile that ends with its run can be read in place.
  const i64 in_run = run_ >= tuning::long_run ? run_ - range_.begin % run_ : left;
  tile = {range_.begin, static_cast<int>(std::min({i64{limit}, left, in_run}))};
  range_.begin += tile.count;
  check_interrupt(tile.first, tile.count);
  return true;
}

Strided::Strided(const Layout& layout) : layout_{layout.data, layout.type, {}, layout.is_index} {
  if (layout.axes.size() == 1 && layout.axes[0].size > 1) {
    only_ = layout.axes[0];
  } else if (std::vector<Axis> fewest = merged(layout.axes); fewest.size() == 1) {
    only_ = fewest[0];
  } else {
    layout_.axes = std::move(fewest);
  }
}

std::optional<Grid> Strided::grid(const Tile& tile) const {
  if (layout_.is_index) return std::nullopt;
  const std::span<const Axis> axes = this->axes();
  const Axis inner = axes.back();
  if (axes.size() == 1) {
    return Grid{layout_.address_at(tile.first * inner.stride), (tile.rows > 1 ? tile.pitch : 0) * inner.stride,
                inner.stride};
  }
  if (tile.first % inner.size + tile.count > inner.size) return std::nullopt;
  // The rows must step along one axis, and stay within it.
  std::size_t axis = axes.size() - 1;
  i64 step = tile.rows > 1 ? tile.pitch : 0;
  i64 place = tile.first;
  i64 reach = tile.count - 1;
  for (; axis > 0 && step > 0 && step % axes[axis].size == 0; --axis, reach = 0) {
    step /= axes[axis].size;
    place /= axes[axis].size;
  }
  if (place % axes[axis].size + (tile.rows - 1) * step + reach >= axes[axis].size) return std::nullopt;
  return Grid{layout_.address_at(offset_at(axes, tile.first)), step * axes[axis].stride, inner.stride};
}

std::byte* Strided::in_grid(const Tile& tile) const {
  if (axes().back().stride != 1) return nullptr;
  const std::optional<Grid> found = grid(tile);
  return found && (tile.rows == 1 || found->down == tile.count) ? found->first : nullptr;
}

void Strided::gather(void* elements, const Tile& tile) const {
  if (!layout_.is_index) return move<true>(static_cast<std::byte*>(elements), tile);
  const i64 stride = axes().back().stride;
  for_each_run(axes(), tile, [&](int place, i64 offset, int count, int runs, i64 down) {
    for (int run = 0; run < runs; ++run, place += count, offset += down) {
      for (int i = 0; i < count; ++i) static_cast<i64*>(elements)[place + i] = offset + i * stride;
    }
  });
}

void Strided::scatter(const void* elements, const Tile& tile) const {
  move<false>(static_cast<std::byte*>(const_cast<void*>(elements)), tile);
}

template <bool Gathering>
void Strided::move(std::byte* elements, const Tile& tile) const {
  const int width = size_of(layout_.type);
  const auto move_part = [&](int place, const Grid& own, int rows, int count) {
    const Grid dense{elements + i64{place} * width, count, 1};
    copy_grid(Gathering ? dense : own, Gathering ? own : dense, rows, count, width);
  };
  if (const std::optional<Grid> whole = grid(tile)) return move_part(0, *whole, tile.rows, tile.count);
  for_each_run(axes(), tile, [&](int place, i64 offset, int count, int runs, i64 down) {
    move_part(place, {layout_.address_at(offset), down, axes().back().stride}, runs, count);
  });
}

i64 Strided::least(const Tile& tile) const {
  i64 least = largest_i64;
  for_each_run(axes(), tile, [&](int, i64 offset, int, int, i64) { least = std::min(least, offset); });
  return least;
}

}  // namespace vexact::detail::cpu
