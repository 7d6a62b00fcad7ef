// The schedule for windows. Those that run from one sheet into the next are worked out too, and dropped.

#include <algorithm>
#include <bit>
#include <tuple>

#include "cpu/scans/channel.hpp"
#include "cpu/scans/scans.hpp"
#include "cpu/scans/slider.hpp"

namespace vexact::detail::cpu {
namespace windows {
namespace {

/// What the threads share.
struct Windows {
  explicit Windows(Call& call) : call(call), sheets(call.request), cuts(sheets), needs(call.request, call.wanted) {
    const auto add_sum = [&](auto read, auto place) { sums.emplace_back(sheets, cuts, read, place); };
    for (const Side side : {Side::both, Side::x, Side::y}) {
      const Work work = work_of(call.request.work, side);
      const int own = static_cast<int>(side) - 1;
      if (needs_sum(work) && (own >= 0 || needs.sum)) {
        add_sum([=](Loader& from) { return from.elements.summands(side); },
                [=](WindowFolds& found) -> LaneSums& { return own < 0 ? found.both.sum : found.sums[own]; });
      }
      if (needs_products(work) && (own >= 0 || needs.products)) {
        add_sum([=](Loader& from) { return from.elements.products(side); },
                [=](WindowFolds& found) -> LaneSums& { return own < 0 ? found.both.products : found.squares[own]; });
      }
    }
    if (needs.skipped) {
      add_sum([](Loader& from) { return from.elements.gaps(); },
              [](WindowFolds& found) -> LaneSums& { return found.gaps; });
    }
    for (const int which : {0, 1}) {
      if (!needs.extreme[which]) continue;
      extremes.emplace_back(
          sheets, cuts, [=](Loader& from) { return from.elements.keys(which == 0, from.indices); },
          [=](WindowFolds& found) -> LaneExtremes& { return found.both.extreme[which]; });
    }
  }

  void for_each_channel(const auto& body) {
    std::ranges::for_each(sums, body);
    std::ranges::for_each(extremes, body);
  }

  Call& call;
  Sheets sheets;
  Cuts cuts;
  Needs needs;
  std::vector<Channel<SumFold>> sums;
  std::vector<Channel<ExtremeFold>> extremes;
};

/// One thread's batches of results.
class Writer {
 public:
  explicit Writer(Windows& windows)
      : windows_(windows),
        call_(windows.call),
        sheets_(windows.sheets),
        cuts_(windows.cuts),
        leaving_(sheets_, cuts_, windows.needs.index),
        entering_(sheets_, cuts_, windows.needs.index) {
    for (std::size_t i = 0; i < call_.wanted.size(); ++i) outputs_.push_back(output_of(call_, sheets_, i));
  }

  void write(const Spot& spot) {
    const i64 end = std::min(spot.row + i64{cuts_.deep} * cuts_.span, cuts_.rows);
    if (windows_before(spot.row) == windows_before(end)) return;
    leaving_.load(spot, 0);
    entering_.load(spot, cuts_.width);
    windows_.for_each_channel([&](const auto& channel) { channel.slide(leaving_, entering_, spot, found_); });
    const int cells = cuts_.span * lanes;
    if (windows_.needs.skipped) std::copy_n(found_.gaps.head, cells, found_.both.skipped);

    const Request& request = call_.request;
    u64 doubtful[lanes] = {};
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const Wanted wanted = call_.wanted[i];
      if (is_paired(request.work)
              ? finish_pairs(request, found_, cells, wanted, results_, verdicts_)
              : finish_lanes(request.finish, windows_.needs, found_.both, cells, wanted, results_, verdicts_)) {
        note_verdicts(spot, wanted, doubtful);
      }
      store(spot, end, outputs_[i], size_of(wanted.type));
    }
    for (int lane = 0; lane < lanes; ++lane) {
      if (doubtful[lane] != 0)
        doubts_.push_back({spot.column + lane % spot.across, row_of(spot, lane), doubtful[lane]});
    }
  }

  /// A column at a time, so that the exact pass only ever slides forwards.
  void settle_doubts() {
    if (doubts_.empty()) return;
    std::ranges::sort(doubts_);
    const std::unique_ptr<Slider> slider = Slider::make(call_, sheets_);
    for (auto [column, row, bits] : doubts_) {
      while (bits != 0) {
        const int first = std::countr_zero(bits);
        const i64 left = call_.request.group_count() - (row + first) % sheets_.rows;
        const auto count = static_cast<int>(std::min<i64>(std::countr_one(bits >> first), left));
        slider->settle(row + first, column, count);
        bits &= ~u64{1} << (first + count - 1);
      }
    }
  }

 private:
  /// A column, a row, and a bit for each window from there on.
  using Doubt = std::tuple<i64, i64, u64>;
  static_assert(tuning::window_chunk <= 64);

  [[nodiscard]] i64 row_of(const Spot& spot, int lane) const { return spot.row + i64{lane / spot.across} * cuts_.span; }

  /// In one column.
  [[nodiscard]] i64 windows_before(i64 row) const {
    const i64 count = call_.request.group_count();
    return row / sheets_.rows * count + std::min(row % sheets_.rows, count);
  }

  void note_verdicts(const Spot& spot, Wanted wanted, u64* doubtful) {
    constexpr Verdict all_settled[lanes] = {};
    for (int i = 0; i < cuts_.span; ++i) {
      if (std::memcmp(&verdicts_[i64{i} * lanes], all_settled, sizeof all_settled) == 0) continue;
      for (int lane = 0; lane < cuts_.deep * spot.across; ++lane) {
        const Verdict verdict = verdicts_[i * lanes + lane];
        if (verdict == Verdict::settled) continue;
        const i64 row = row_of(spot, lane) + i;
        if (row >= cuts_.rows || row % sheets_.rows >= call_.request.group_count()) continue;
        call_.note(verdict, wanted);
        doubtful[lane] |= verdict == Verdict::in_doubt ? u64{1} << i : 0;
      }
    }
  }

  void store(const Spot& spot, i64 end, const Strided& output, int bytes) {
    const i64 first = windows_before(spot.row);
    const auto rows = static_cast<int>(windows_before(end) - first);
    const Tile tile = tile_of(sheets_, first, spot.column, rows, spot.across);
    std::byte* const in_place = rows == cuts_.deep * cuts_.span ? output.in_place(tile) : nullptr;
    auto* const table = reinterpret_cast<std::byte*>(table_);
    turn(cuts_, spot.across, in_place != nullptr ? in_place : table, reinterpret_cast<std::byte*>(results_), bytes,
         false);
    if (in_place != nullptr) return;

    const i64 pitch = i64{spot.across} * bytes;
    i64 kept = 0;
    for (i64 top = spot.row - spot.row % sheets_.rows; top < end; top += sheets_.rows) {
      const i64 from = std::max(top, spot.row);
      const i64 count = std::max<i64>(std::min(top + call_.request.group_count(), end) - from, 0);
      std::memmove(table + kept * pitch, table + (from - spot.row) * pitch, count * pitch);
      kept += count;
    }
    output.scatter(table, tile);
  }

  Windows& windows_;
  Call& call_;
  const Sheets& sheets_;
  const Cuts& cuts_;
  Loader leaving_;
  Loader entering_;
  std::vector<Strided> outputs_;
  std::vector<Doubt> doubts_;
  WindowFolds found_;
  alignas(64) PerLane<u64> results_;
  PerLane<u64> table_;
  PerLane<Verdict> verdicts_;
};

void reduce(Call& call) {
  Windows windows(call);
  const Sheets& sheets = windows.sheets;
  const Cuts& cuts = windows.cuts;
  const i64 elements = std::min(sheets.position(sheets.count, 0), largest_i64 / tuning::window_weight);
  const int workers = worker_count(elements * tuning::window_weight, call.request.run.threads);
  if (cuts.width > cuts.chunk) {
    run_workers(workers, [&](int worker) {
      const auto loader = std::make_unique<Loader>(sheets, cuts, windows.needs.index);
      const Range share = share_of(cuts.batches(cuts.rows), worker, workers, 1);
      for (i64 batch = share.begin; batch < share.end; ++batch) {
        const Spot spot(sheets, cuts, batch);
        loader->load(spot, 0);
        windows.for_each_channel([&](auto& channel) { channel.fold_chunks(*loader, spot); });
      }
    });
    run_workers(workers, [&](int worker) {
      windows.for_each_channel([&](auto& channel) { channel.complete_middles(worker, workers); });
    });
  }
  run_workers(workers, [&](int worker) {
    const Range share = share_of(cuts.batches(cuts.rows - cuts.width + 1), worker, workers, 1);
    if (share.begin == share.end) return;
    const auto writer = std::make_unique<Writer>(windows);
    for (i64 batch = share.begin; batch < share.end; ++batch) writer->write(Spot(sheets, cuts, batch));
    writer->settle_doubts();
  });
}

}  // namespace
}  // namespace windows

void reduce_windows(Call& call) { windows::reduce(call); }

}  // namespace vexact::detail::cpu
