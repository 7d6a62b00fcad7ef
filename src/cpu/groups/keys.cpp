#include "cpu/groups/keys.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "cpu/groups/buckets.hpp"

namespace vexact::detail::cpu {
namespace {

/// A range of the groups of one sheet.
class KeyDealer final : public Dealer {
 public:
  KeyDealer(const Call& call, const Sheets& sheets, Range groups, int parts)
      : call_(call), sheets_(sheets), first_(groups.begin), groups_(groups.end - groups.begin) {
    for (int part = 0; part < parts; ++part) readers_.emplace_back(sheets);
  }

  [[nodiscard]] i64 slots() const override { return groups_ * sheets_.columns; }

  void deal(int part, int parts, const Take& take) override {
    Reader& reader = readers_[part];
    const i64 columns = sheets_.columns;
    const Range rows = share_of(sheets_.rows, part, parts, 1);
    for (i64 row = rows.begin, count = 0; row < rows.end; row += count) {
      count = std::min(rows.end - row, reader.longest() / columns);
      Dealt dealt = reader.read({sheets_.position(sheet, row), static_cast<int>(count * columns)});
      dealt.slots = slots_of(reader, dealt.size);
      for (i64 i = 0; i < count && needs_extremes(sheets_.request.work); ++i) {
        std::fill_n(&reader.indices[i * columns], columns, row + i);
      }
      take(dealt);
    }
  }

  void find_outputs(Range slots, i64* offsets) const override {
    const i64 columns = sheets_.columns;
    std::array<i64, tuning::sorted_columns> of_column{};
    for (i64 column = 0; column < columns; ++column)
      of_column[column] = call_.offset_of(sheet * columns + column, first_);
    const i64 stride = call_.offset_of(0, 1);
    for (i64 slot = slots.begin, group = slot / columns, column = slot % columns; slot < slots.end; ++slot) {
      *offsets++ = of_column[column] + group * stride;
      if (++column < columns) continue;
      column = 0;
      ++group;
    }
  }

  i64 sheet = 0;

 private:
  [[nodiscard]] const i64* slots_of(Reader& reader, int size) const {
    const i64* const keys = reader.keys();
    const i64 columns = sheets_.columns;
    if (columns == 1 && first_ == 0) return keys;
    const auto group_of = [first = static_cast<u64>(first_)](i64 key) { return static_cast<u64>(key) - first; };
    if (columns == 1) {
      std::transform(keys, keys + size, reader.slots.begin(), group_of);
      return reader.slots.data();
    }
    for (i64 i = 0; i < size; i += columns) {
      const i64 first = static_cast<i64>(lesser<u64>(group_of(keys[i]), groups_)) * columns;
      std::iota(&reader.slots[i], &reader.slots[i] + columns, first);
    }
    return reader.slots.data();
  }

  const Call& call_;
  const Sheets& sheets_;
  i64 first_;
  i64 groups_;
  std::deque<Reader> readers_;
};

void reduce_sheets(Call& call, const Sheets& sheets, Range groups, Range range, int workers) {
  if (range.begin == range.end || groups.begin == groups.end) return;
  const i64 count = groups.end - groups.begin;
  const auto parts = static_cast<int>(std::clamp<i64>(sheets.rows / (count * tuning::elements_for_slot), 1, workers));
  if (sheets.columns == 1 && count >= tuning::least_bucketed_keys && sheets.rows > 0 &&
      sheets.rows < count * tuning::elements_for_slot) {
    for (i64 sheet = range.begin; sheet < range.end; ++sheet) reduce_by_buckets(call, sheets, sheet, workers);
    return;
  }
  // With too few elements for a table each, the threads share out the keys, and so the cache misses.
  if (parts == 1 && workers > 1) {
    return run_workers(workers,
                       [&](int worker) { reduce_sheets(call, sheets, share_of(count, worker, workers, 1), range, 1); });
  }
  KeyDealer dealer(call, sheets, groups, parts);
  Batch batch(call, dealer.slots(), parts, workers);
  for (dealer.sheet = range.begin; dealer.sheet < range.end; ++dealer.sheet) batch.reduce(dealer);
}

}  // namespace

void reduce_by_keys(Call& call, const Sheets& sheets) {
  const i64 groups = call.request.group_count();
  const i64 work_of_sheet = (sheets.rows + groups * tuning::group_weight) * sheets.columns;
  const int workers = worker_count(work_of_sheet * sheets.count, call.request.run.threads);
  if (sheets.count < workers) {
    return reduce_sheets(call, sheets, {0, groups}, {0, sheets.count}, worker_count(work_of_sheet, workers));
  }
  run_workers(workers, [&](int worker) {
    reduce_sheets(call, sheets, {0, groups}, share_of(sheets.count, worker, workers, 1), 1);
  });
}

}  // namespace vexact::detail::cpu
