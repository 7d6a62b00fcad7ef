#include "cpu/groups/segments.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <numeric>
#include <ranges>

#include "cpu/groups/short_groups.hpp"

namespace vexact::detail::cpu {
namespace {

/// One group, in a strip of one sheet's columns.
struct Unit {
  i64 sheet;
  i64 column;
  i64 width;
  i64 group;
  Range rows;

  [[nodiscard]] i64 length() const { return rows.end - rows.begin; }
};

/// A batch of units.
class UnitDealer final : public Dealer {
 public:
  UnitDealer(const Call& call, const Sheets& sheets, const Segments& segments, int parts)
      : call_(call), sheets_(sheets), segments_(segments) {
    for (int part = 0; part < parts; ++part) readers_.emplace_back(sheets);
  }

  /// False if the batch has no room for it.
  bool add(const Unit& unit) {
    if (slots() + unit.width > tuning::segment_slots) return false;
    for (i64 column = 0; column < unit.width; ++column) {
      outputs_.push_back(call_.offset_of(unit.sheet * sheets_.columns + unit.column + column, unit.group));
    }
    units_.push_back(unit);
    return true;
  }

  void clear() {
    units_.clear();
    outputs_.clear();
  }

  [[nodiscard]] i64 slots() const override { return std::ssize(outputs_); }

  void find_outputs(Range slots, i64* offsets) const override {
    std::copy(outputs_.begin() + slots.begin, outputs_.begin() + slots.end, offsets);
  }

  /// Rows that follow each other in memory go in one tile, whichever units they are of.
  void deal(int part, int parts, const Take& take) override {
    Reader& reader = readers_[part];
    Tile tile;
    const auto pass_on = [&] {
      if (tile.count == 0) return;
      Dealt dealt = reader.read(tile);
      dealt.in_runs = sheets_.columns == 1;
      take(dealt);
    };
    i64 slot = 0;
    for (const Unit& unit : units_) {
      const Range share = parts == 1 ? Range{0, unit.length()} : share_of(unit.length(), part, parts, 1);
      const bool adjoin = !segments_.sorted && unit.width == sheets_.columns;
      for (i64 place = unit.rows.begin + share.begin, end = unit.rows.begin + share.end; place < end;) {
        const i64 row = segments_.sorted ? segments_.order[place] : place;
        const i64 first = sheets_.position(unit.sheet, row, unit.column);
        if (first != tile.first + tile.count || tile.count + unit.width > reader.longest()) {
          pass_on();
          tile = {first, 0};
        }
        const i64 room = reader.longest() - tile.count;
        const i64 rows = adjoin ? std::min(end - place, unit.width == 1 ? room : room / unit.width) : 1;
        number(reader, tile.count, slot, unit.width, {row, row + rows});
        tile.count += static_cast<int>(rows * unit.width);
        place += rows;
      }
      slot += unit.width;
    }
    pass_on();
  }

 private:
  /// Gives the elements of some rows their slots and indices, from a place in the tile on.
  void number(Reader& reader, i64 at, i64 slot, i64 width, Range rows) const {
    const bool indexed = needs_extremes(sheets_.request.work);
    if (width == 1) {
      std::fill_n(&reader.slots[at], rows.end - rows.begin, slot);
      if (indexed) std::iota(&reader.indices[at], &reader.indices[at] + (rows.end - rows.begin), rows.begin);
      return;
    }
    for (i64 row = rows.begin; row < rows.end; ++row, at += width) {
      std::iota(&reader.slots[at], &reader.slots[at] + width, slot);
      if (indexed) std::fill_n(&reader.indices[at], width, row);
    }
  }

  const Call& call_;
  const Sheets& sheets_;
  const Segments& segments_;
  std::deque<Reader> readers_;
  std::vector<Unit> units_;
  std::vector<i64> outputs_;
};

/// Units are numbered by sheet, then strip, then group. Their positions measure the work before them.
class Schedule {
 public:
  Schedule(Call& call, const Sheets& sheets, const Segments& segments)
      : call_(call),
        sheets_(sheets),
        segments_(segments),
        groups_(std::ssize(segments.offsets) - 1),
        strips_(divide_up(sheets.columns, tuning::segment_slots)),
        period_(position_in_strip(groups_)),
        span_(period_ * strips_ * sheets.count),
        workers_(worker_count(period_ * sheets.columns * sheets.count, call.request.run.threads)) {}

  void run() {
    run_workers(workers_, [&](int worker) {
      const Range share = share_of(span_, worker, workers_, 1);
      reduce_alone({first_unit_from(share.begin), first_unit_from(share.end)});
    });
    for (const Unit& unit : too_long_) reduce_together(unit);
  }

 private:
  [[nodiscard]] i64 position_in_strip(i64 group) const {
    return segments_.offsets[group] - segments_.offsets[0] + group * tuning::group_weight;
  }

  [[nodiscard]] i64 first_unit_from(i64 position) const {
    const auto is_before = [&](i64 group) { return position_in_strip(group) < position % period_; };
    const auto found = std::ranges::partition_point(std::views::iota(i64{0}, groups_), is_before);
    return position / period_ * groups_ + *found;
  }

  [[nodiscard]] bool suits_blocks(const Unit& unit) const {
    return sheets_.columns == 1 && !segments_.sorted && unit.length() >= tuning::long_segment;
  }

  void reduce_alone(Range units) {
    if (units.begin == units.end) return;
    UnitDealer dealer(call_, sheets_, segments_, 1);
    Batch batch(call_, tuning::segment_slots, 1, 1);
    std::optional<Blocks> blocks;
    std::optional<ShortGroups> short_groups;
    if (ShortGroups::suit(sheets_)) short_groups.emplace(call_, sheets_, segments_.offsets);
    for (i64 number = units.begin; number < units.end;) {
      const i64 strip = number / groups_;
      const i64 column = strip % strips_ * tuning::segment_slots;
      Unit unit{
          strip / strips_, column, std::min(tuning::segment_slots, sheets_.columns - column), number % groups_, {}};
      const i64 end = std::min(groups_, unit.group + units.end - number);
      for (i64 taken = 0; unit.group < end; unit.group += taken, number += taken) {
        taken = short_groups ? short_groups->reduce(unit.sheet, {unit.group, end}) : 0;
        check_interrupt(number, std::max<i64>(taken, 1));
        if (taken > 0) continue;
        taken = 1;
        unit.rows = {segments_.offsets[unit.group], segments_.offsets[unit.group + 1]};
        if (workers_ > 1 && unit.length() * 4 * workers_ > span_ &&
            unit.length() * unit.width > 2 * tuning::elements_per_worker) {
          const std::scoped_lock lock(mutex_);
          too_long_.push_back(unit);
        } else if (suits_blocks(unit)) {
          call_.settle(unit.sheet, unit.group, unit.rows, blocks ? &*blocks : &blocks.emplace(call_.source));
        } else if (!dealer.add(unit)) {
          batch.reduce(dealer);
          dealer.clear();
          dealer.add(unit);
        }
      }
    }
    batch.reduce(dealer);
  }

  void reduce_together(const Unit& unit) {
    if (suits_blocks(unit)) return call_.settle(unit.sheet, unit.group, unit.rows, nullptr);
    const int workers = worker_count(unit.length() * unit.width, workers_);
    UnitDealer dealer(call_, sheets_, segments_, workers);
    dealer.add(unit);
    Batch(call_, unit.width, workers, workers).reduce(dealer);
  }

  Call& call_;
  const Sheets& sheets_;
  const Segments& segments_;
  i64 groups_;
  i64 strips_;
  /// The positions of one strip, and of all.
  i64 period_;
  i64 span_;
  int workers_;
  std::mutex mutex_;
  std::vector<Unit> too_long_;
};

}  // namespace

void reduce_segments(Call& call, const Sheets& sheets, const Segments& segments) {
  Schedule(call, sheets, segments).run();
}

}  // namespace vexact::detail::cpu
