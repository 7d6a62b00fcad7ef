#pragma once

// The rows are cut into chunks no longer than a window, which is then the end of one chunk, a middle that all the
// windows from that chunk share, and the start of what follows. So a result is a few merges whatever the width, and
// nothing is ever subtracted.

#include <functional>
#include <vector>

#include "cpu/scans/batches.hpp"

namespace vexact::detail::cpu::windows {

/// One of the folds that the work needs.
template <class Fold>
class Channel {
  static constexpr bool is_sum = same_type<Fold, SumFold>;

 public:
  using Read = std::function<Choose<is_sum, Terms, Keys>(Loader&)>;
  using Place = std::function<Choose<is_sum, LaneSums, LaneExtremes>&(WindowFolds&)>;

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

  void slide(Loader& leaving, Loader& entering, const Spot& spot, WindowFolds& found) const {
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

}  // namespace vexact::detail::cpu::windows
