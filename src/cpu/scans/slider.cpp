#include "cpu/scans/slider.hpp"

#include <algorithm>

#include "core/settle.hpp"
#include "cpu/scans/elements.hpp"

namespace vexact::detail::cpu {
namespace {

/// One end of the window, with the elements that come next.
class End {
 public:
  explicit End(const Sheets& sheets) : sheets_(sheets), reader_(sheets) {}

  void move_to(i64 to_row, i64 to_column) {
    row = to_row;
    column = to_column;
    next_ = count_ = 0;
  }

  /// Passes the elements up to `end`. It is sure to come to those before `horizon` too.
  void pass(i64 end, i64 horizon, int step, auto& totals) {
    const Request& request = sheets_.request;
    for (; row < end; ++row, ++next_) {
      if (next_ == count_) {
        next_ = 0;
        count_ = static_cast<int>(std::min<i64>(horizon - row, tuning::tile));
        dealt_ = reader_.read(tile_of(sheets_, row, column, count_, 1));
      }
      const Factor x = factor_at(dealt_.x, request.x_wide, next_);
      const Factor y = factor_at(dealt_.y, request.y_wide, next_);
      const bool skipped = request.skip_nan && (is_nan(x.near) || is_nan(y.near));
      totals.add(x, y, !skipped && (!request.masked || dealt_.where[next_] != 0), step);
    }
  }

  i64 row = 0;
  i64 column = -1;

 private:
  const Sheets& sheets_;
  Reader reader_;
  Dealt dealt_{};
  int next_ = 0;
  int count_ = 0;
};

/// `Kept` covers the request's work.
template <Work Kept>
class SliderOf final : public Slider {
 public:
  SliderOf(Call& call, const Sheets& sheets) : call_(call), sheets_(sheets), front_(sheets), back_(sheets) {}

  void settle(i64 row, i64 column, int count) override {
    const Finish& finish = call_.request.finish;
    if (column != back_.column || row < back_.row || 2 * (row - back_.row) > finish.length) {
      totals_.clear();
      front_.move_to(row, column);
      back_.move_to(row, column);
    }
    const i64 last = row + count - 1;
    const i64 series = row / sheets_.rows * sheets_.columns + column;
    i64 offset = call_.offset_of(series, row % sheets_.rows);
    const i64 stride = call_.offset_of(series, row % sheets_.rows + 1) - offset;
    pass_counts().exact += count;
    for (; row <= last; ++row, offset += stride) {
      front_.pass(row + finish.length, last + finish.length, 1, totals_);
      back_.pass(row, last, -1, totals_);
      totals_.copy_to(found_);
      for (std::size_t i = 0; i < call_.wanted.size(); ++i) {
        if (work_for(call_.wanted[i].reduction) == Work::extremes) continue;
        call_.write(offset, i, finish_of<Kept>(finish, found_, call_.wanted[i]));
      }
    }
  }

 private:
  using Totals = SlidingTotals<Kept, Dyadic, Dyadic>;

  Call& call_;
  const Sheets& sheets_;
  End front_;
  End back_;
  Totals totals_;
  typename Totals::Found found_;
};

}  // namespace

std::unique_ptr<Slider> Slider::make(Call& call, const Sheets& sheets) {
  const Work work = call.request.work;
  if (work == Work::sum) return std::make_unique<SliderOf<Work::sum>>(call, sheets);
  if (work == Work::products) return std::make_unique<SliderOf<Work::products>>(call, sheets);
  if (is_paired(work)) return std::make_unique<SliderOf<Work::correlation>>(call, sheets);
  return std::make_unique<SliderOf<Work::moments>>(call, sheets);
}

}  // namespace vexact::detail::cpu
