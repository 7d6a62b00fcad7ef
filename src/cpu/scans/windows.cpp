// The first pass over windows. The rows are cut into chunks no longer than a window, which is then the end of one
// chunk, a middle that all the windows from that chunk share, and the start of what follows. So a result is a few
// merges whatever the width, and nothing is ever subtracted.
//
// The windows that run from one sheet into the next are worked out too, and dropped.

#include <algorithm>
#include <tuple>

#include "cpu/scans/elements.hpp"
#include "cpu/scans/scans.hpp"
#include "cpu/scans/slider.hpp"

namespace vexact::detail::cpu {
namespace {

constexpr int lanes = tuning::window_lanes;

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
void turn(const Cuts& cuts, int across, std::byte* table, std::byte* batch, int bytes, bool to_lanes) {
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

/// The folds of a batch's windows. Only paired work has sides, and `gaps` counts the elements that are left out.
struct Found {
  Findings both;
  LaneSums sums[2];
  LaneSums squares[2];
  LaneSums gaps;
};

/// One of the folds that the work needs.
template <class Fold>
class Channel {
  static constexpr bool is_sum = same_type<Fold, SumFold>;

 public:
  using Read = std::function<Choose<is_sum, Terms, Keys>(Loader&)>;
  using Place = std::function<Choose<is_sum, LaneSums, LaneExtremes>&(Found&)>;

  Channel(const Sheets& sheets, const Cuts& cuts, Read read, Place place)
      : cuts_(cuts),
        columns_(sheets.columns),
        between_(cuts.width / cuts.chunk - 1),
        chunks_((cuts.rows - cuts.width) / cuts.chunk + 1),
        read_(std::move(read)),
        place_(std::move(place)) {
    if (cuts.width == cuts.chunk) return;
    wholes_.resize((chunks_ + between_) * columns_);
    middles_.resize(chunks_ * columns_);
  }

  /// A middle is `between_` whole chunks, and part of the next. It starts out as that part.
  void fold_chunks(Loader& loader, const Spot& spot) {
    Fold parts[lanes];
    Fold wholes[lanes];
    fold_lanes(read_(loader), static_cast<int>(cuts_.width % cuts_.chunk), cuts_.chunk, parts, wholes);
    for (int lane = 0; lane < cuts_.deep * spot.across; ++lane) {
      const i64 cell = cell_of(spot, lane);
      if (cell < std::ssize(wholes_)) wholes_[cell] = wholes[lane];
      const i64 owner = cell - (between_ + 1) * columns_;
      if (owner >= 0 && owner < std::ssize(middles_)) middles_[owner] = parts[lane];
    }
  }

  /// The whole chunks are windows in their turn, over blocks that are as long as they are.
  void complete_middles(int worker, int workers) {
    if (between_ == 0) return;
    const Range share = share_of(divide_up(chunks_, between_) * columns_, worker, workers, 1);
    for (i64 unit = share.begin; unit < share.end; ++unit) {
      const i64 first = unit / columns_ * between_;
      const auto cell = [&, column = unit % columns_](i64 chunk) { return chunk * columns_ + column; };
      check_interrupt(unit * between_, between_);
      Fold run;
      for (i64 chunk = first + between_; chunk-- > first;) {
        run.merge(wholes_[cell(chunk + 1)]);
        if (chunk < chunks_) middles_[cell(chunk)].merge(run);
      }
      run = {};
      for (i64 chunk = first + 1; chunk < std::min(first + between_, chunks_); ++chunk) {
        run.merge(wholes_[cell(chunk + between_)]);
        middles_[cell(chunk)].merge(run);
      }
    }
  }

  void slide(Loader& leaving, Loader& entering, const Spot& spot, Found& found) const {
    Fold middles[lanes];
    for (int lane = 0; !middles_.empty() && lane < cuts_.deep * spot.across; ++lane) {
      if (const i64 cell = cell_of(spot, lane); cell < std::ssize(middles_)) middles[lane] = middles_[cell];
    }
    slide_lanes(read_(leaving), read_(entering), {cuts_.chunk, cuts_.span / cuts_.chunk}, middles, place_(found));
  }

 private:
  [[nodiscard]] i64 cell_of(const Spot& spot, int lane) const {
    return (spot.row / tuning::window_chunk + lane / spot.across) * columns_ + spot.column + lane % spot.across;
  }

  const Cuts& cuts_;
  i64 columns_;
  i64 between_;
  /// That windows begin in.
  i64 chunks_;
  Read read_;
  Place place_;
  /// For each chunk and column, unless a window is one chunk.
  std::vector<Fold> wholes_;
  std::vector<Fold> middles_;
};

/// What the threads share.
struct Windows {
  explicit Windows(Call& call) : call(call), sheets(call.request), cuts(sheets), needs(call.request, call.wanted) {
    const auto add_sum = [&](auto read, auto place) { sums.emplace_back(sheets, cuts, read, place); };
    for (const Side side : {Side::both, Side::x, Side::y}) {
      const Work work = work_of(call.request.work, side);
      const int own = static_cast<int>(side) - 1;
      if (needs_sum(work) && (own >= 0 || needs.sum)) {
        add_sum([=](Loader& from) { return from.elements.summands(side); },
                [=](Found& found) -> LaneSums& { return own < 0 ? found.both.sum : found.sums[own]; });
      }
      if (needs_products(work) && (own >= 0 || needs.products)) {
        add_sum([=](Loader& from) { return from.elements.products(side); },
                [=](Found& found) -> LaneSums& { return own < 0 ? found.both.products : found.squares[own]; });
      }
    }
    if (needs.skipped) {
      add_sum([](Loader& from) { return from.elements.gaps(); }, [](Found& found) -> LaneSums& { return found.gaps; });
    }
    for (const int which : {0, 1}) {
      if (!needs.extreme[which]) continue;
      extremes.emplace_back(
          sheets, cuts, [=](Loader& from) { return from.elements.keys(which == 0, from.indices); },
          [=](Found& found) -> LaneExtremes& { return found.both.extreme[which]; });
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

/// `finish_lanes` for paired work.
bool finish_pairs(const Request& request, const Found& found, int count, Wanted wanted, void* results,
                  Verdict* verdicts) {
  const bool thins = request.masked || request.skip_nan;
  const bool is_real_valued = has_format(request.finish.wide);
  bool unsettled = false;
  for (int lane = 0; lane < count; ++lane) {
    Sides<Bounds> bounds{{.products = found.both.products.at(lane).enclosure()}, {}, {}};
    bounds.both.skipped = thins ? static_cast<i64>(found.both.skipped[lane]) : 0;
    const i64 n = request.finish.length - bounds.both.skipped;
    for (const Side side : {Side::x, Side::y}) {
      const int own = static_cast<int>(side) - 1;
      const Work work = work_of(request.work, side);
      Bounds& one = side == Side::x ? bounds.x : bounds.y;
      if (needs_products(work)) one.products = found.squares[own].at(lane).enclosure();
      if (!needs_sum(work)) continue;
      one.sum = found.sums[own].at(lane).enclosure();
      one.constant = is_constant(found.sums[own].at(lane), found.sums[own].largest[lane], static_cast<f64>(n));
    }
    // Only a weighted mean depends on which infinities there are.
    const f64 largest = found.both.products.largest[lane];
    const bool spoiled = is_nan(largest) || (!is_finite(largest) && wanted.reduction != Reduction::weighted_mean &&
                                             wanted.reduction != Reduction::dot);
    bounds.both.specials = is_real_valued && spoiled ? special::nan : 0;
    Finished result = finish_of<Work::correlation>(request.finish, bounds, wanted);
    if (result.verdict == Verdict::in_doubt && wanted.reduction == Reduction::covariance && is_real_valued &&
        (bounds.x.constant || bounds.y.constant)) {
      result = {0};
    }
    put_result(results, size_of(wanted.type), lane, result.bits);
    verdicts[lane] = result.verdict;
    unsettled |= result.verdict != Verdict::settled;
  }
  return unsettled;
}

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
    for (int lane = 0; lane < cuts_.deep * spot.across; ++lane) {
      for (int i = 0; i < cuts_.span; ++i) {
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
  Found found_;
  alignas(64) PerLane<u64> results_;
  PerLane<u64> table_;
  PerLane<Verdict> verdicts_;
};

}  // namespace

void reduce_windows(Call& call) {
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

}  // namespace vexact::detail::cpu
