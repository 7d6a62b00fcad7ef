#pragma once

// Cuts a result's elements into blocks of contiguous ones, so that one set of kernels serves arrays of any layout,
// expressions and conditions.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/request.hpp"
#include "cpu/attempts.hpp"
#include "cpu/evaluator.hpp"
#include "cpu/threads.hpp"
#include "cpu/tuning.hpp"

namespace vexact::detail::cpu {

class Blocks;

/// Elements that count, or zeros where those are allowed, of which there is at least one.
struct Block {
  /// With one operand, y is x.
  const void* x;
  const void* y;
  int size;
  /// Where prefetching has got to, as an integer because it runs past the array's end; and how far from there a second
  /// array is, or 0.
  std::uintptr_t ahead;
  std::uintptr_t second_stream;
  /// How many sweeps over this block share the prefetching of one block's worth, to keep the memory busy throughout.
  int sweeps;
  /// It knows the indices of its latest block.
  Blocks* from;
};

/// What all the threads of a request share.
class Source {
 public:
  explicit Source(const Request& request) : Source(request, request.work == Work::extremes) {}

  /// If it `may_be_narrow`, the kernels must be ready for that.
  Source(const Request& request, bool may_be_narrow) : request(request), plan(request.plan ? &*request.plan : nullptr) {
    if (plan != nullptr || is_long_and_skips() || !is_contiguous(request.arrays[0]) ||
        !is_contiguous(request.arrays[1]))
      look_at_plan(may_be_narrow);
  }

  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  [[nodiscard]] Range whole() const { return {0, request.finish.length}; }

  const Request& request;
  /// Null if the operands are contiguous arrays.
  const Plan* plan;
  /// The operands are arrays whose runs are worth reading where they lie.
  bool in_place = true;
  /// They are integers that come as they are, and not in their wide type.
  bool is_narrow = false;
  /// The one operand of a sum or a norm, if it is long runs that need only be widened from 16 bits, or have their NaNs
  /// read as zeros.
  const Layout* stored = nullptr;
  /// Threads' shares of a result begin at multiples of this.
  i64 granule = tuning::enclose_block;
  /// Absent if the elements come in the order of their indices.
  std::optional<Strided> index;

 private:
  [[nodiscard]] bool is_long_and_skips() const {
    return request.zeroes_nans() && request.finish.length >= tuning::elements_per_worker;
  }
  void look_at_plan(bool may_be_narrow);

  std::unique_ptr<Plan> own_plan_;
};

/// One thread's way through the elements.
class Blocks {
 public:
  explicit Blocks(const Source& source) : source_(source) {
    if (!source.in_place || source.request.masked || source.request.skip_nan) make_room();
  }

  [[nodiscard]] const Request& request() const { return source_.request; }

  /// The work and the wide types of the side that it gives.
  [[nodiscard]] Work work() const { return work_of(request().work, side_); }
  [[nodiscard]] Type x_wide() const { return side_ == Side::y ? request().y_wide : request().x_wide; }
  [[nodiscard]] Type y_wide() const { return side_ == Side::x ? request().x_wide : request().y_wide; }
  [[nodiscard]] bool is_narrow() const { return source_.is_narrow; }
  /// The type that x comes in.
  [[nodiscard]] Type x_read() const { return is_narrow() ? request().x_type : x_wide(); }

  /// Goes to a range of one result's elements. With one side of a pair, both of a block's operands are that one.
  void start(i64 result, Range range, Side side = Side::both) {
    side_ = side;
    skipped_ = 0;
    origin_ = result * request().finish.length;
    range_ = {origin_ + range.begin, origin_ + range.end};
    run_end_ = range_.begin;
    if (!source_.in_place) tiles_ = Tiles(*source_.plan, range_);
  }

  /// Gives up to `limit` more elements, which will be swept `sweeps` times. False when none are left.
  bool next(Block& block, int limit, int sweeps = 1) {
    block.sweeps = sweeps;
    block.from = this;
    if (!(room_ || evaluator_ ? next_through_room(block, limit) : next_in_place(block, limit))) return false;
    if (side_ == Side::both) return true;
    block.x = block.y = side_ == Side::x ? block.x : block.y;
    block.ahead += side_ == Side::x ? 0 : block.second_stream;
    block.second_stream = 0;
    return true;
  }

  /// Offers the next blocks of the source's `stored` array to `take(block, type)`, until it declines one.
  void offer_stored(const auto& take) {
    const Layout* const array = source_.stored;
    if (array == nullptr) return;
    if (!source_.in_place) range_ = tiles_.left();
    for (const i64 run = array->axes.back().size; range_.begin < range_.end;) {
      const auto size = static_cast<int>(std::min({i64{tuning::unrounded_block}, length(), run - range_.begin % run}));
      check_interrupt(range_.begin, size);
      const void* const x = array->address_at(offset_at(array->axes, range_.begin));
      Block block{x, x, size, reinterpret_cast<std::uintptr_t>(x) + lead_, 0, 1, this};
      if (!take(block, array->type)) break;
      range_.begin += size;
    }
    run_end_ = range_.begin;
    tiles_ = Tiles(*source_.plan, range_);
  }

  /// Whether zeros may stand in for the elements that are left out, as they may in sums.
  void allow_zeros(bool allowed) { zeros_allowed_ = allowed; }

  /// Of the range. It falls only as blocks are read where they lie.
  [[nodiscard]] i64 length() const { return range_.end - range_.begin; }

  /// How many elements have been left out since the start.
  [[nodiscard]] i64 skipped() const { return skipped_; }

  /// Whether the elements come in the order of their indices.
  [[nodiscard]] bool is_ordered() const { return ordered_; }
  /// No element of the latest block has a lower index.
  [[nodiscard]] i64 least_index() const;
  /// The index of each element of the latest block. It takes a sweep to work them out.
  [[nodiscard]] const i64* indices();

  /// The lowest index in the latest block, which has `size` elements, at which `holds(i)`; `first` is the first such i.
  template <class Holds>
  [[nodiscard]] i64 lowest_index(int first, int size, const Holds& holds) {
    if (ordered_ && !thinned_) return tile_.first - origin_ + first;
    const i64* const index = indices();
    i64 lowest = index[first];
    for (int i = first + 1; i < size && !ordered_; ++i) lowest = holds(i) ? std::min(lowest, index[i]) : lowest;
    return lowest;
  }

  /// The anchors that the first pass over the last result ended with, of the sum and the products; or 0.
  std::array<f64, 2> anchors{};
  Attempts attempts;

 private:
  /// For blocks from which elements are left out.
  struct alignas(64) Room {
    u64 x[tuning::enclose_block];
    u64 y[tuning::enclose_block];
    u64 words_kept[tuning::enclose_block];
    u8 kept[tuning::enclose_block];
  };

  bool next_in_place(Block& block, int limit) {
    if (range_.begin == range_.end) return false;
    if (range_.begin == run_end_) begin_run();
    tile_ = {range_.begin, static_cast<int>(std::min<i64>(limit, run_end_ - range_.begin))};
    check_interrupt(tile_.first, tile_.count);
    range_.begin += tile_.count;
    const i64 bytes = i64{tile_.count} * width_;
    block.size = tile_.count;
    block.x = std::exchange(x_, x_ + bytes);
    block.y = std::exchange(y_, y_ + bytes);
    block.ahead = reinterpret_cast<std::uintptr_t>(block.x) + (block.sweeps == 1 ? lead_ : bytes);
    block.second_stream = reinterpret_cast<std::uintptr_t>(block.y) - reinterpret_cast<std::uintptr_t>(block.x);
    return true;
  }

  void begin_run() {
    if (source_.plan != nullptr) return begin_planned_run();
    const i64 skipped = range_.begin * width_;
    x_ = static_cast<const std::byte*>(request().arrays[0].data) + skipped;
    y_ = static_cast<const std::byte*>(request().arrays[1].data) + skipped;
    run_end_ = range_.end;
  }

  void begin_planned_run();
  void make_room();
  bool next_through_room(Block& block, int limit);
  bool evaluate(Block& block, int limit);
  void leave_out(Block& block);

  const Source& source_;
  const bool ordered_ = !source_.index;
  const int width_ = size_of(is_narrow() ? request().x_type : request().x_wide);
  const int lead_ = tuning::prefetch_bytes();
  std::unique_ptr<Room> room_;
  std::unique_ptr<Evaluator> evaluator_;
  std::vector<i64> indices_;

  Side side_ = Side::both;
  /// These count through all the results' elements.
  i64 origin_ = 0;
  Range range_{};
  i64 run_end_ = 0;
  Tiles tiles_;
  Tile tile_;
  /// The latest block lacks some of its tile's elements.
  bool thinned_ = false;
  bool zeros_allowed_ = false;
  const std::byte* x_ = nullptr;
  const std::byte* y_ = nullptr;
  i64 skipped_ = 0;
};

/// Whether an element of the block that has this key could take the place of the best so far.
inline bool may_beat(const Greatest<i64>& best, const Block& block, i64 key) {
  return !best.found() || key > best.value ||
         (key == best.value && !block.from->is_ordered() && block.from->least_index() < best.index);
}

/// Some or all of one result's elements.
struct Stretch {
  i64 result;
  Range range;
  Side side = Side::both;
};

/// Runs `fold(blocks, partial)` on each thread's share of a stretch, and merges the partials in order into `all`, which
/// starts empty.
template <class Partial, class Fold>
void fold_on_threads(const Source& source, const Stretch& stretch, Partial& all, const Fold& fold) {
  const i64 begin = stretch.range.begin;
  const i64 length = stretch.range.end - begin;
  const int workers = worker_count(length, source.request.run.threads);
  if (workers == 1) {
    Blocks blocks(source);
    blocks.start(stretch.result, stretch.range, stretch.side);
    fold(blocks, all);
    return;
  }
  std::vector<Partial> partials(workers);
  run_workers(workers, [&](int worker) {
    Blocks blocks(source);
    const Range share = share_of(length, worker, workers, source.granule);
    blocks.start(stretch.result, {begin + share.begin, begin + share.end}, stretch.side);
    Partial partial;  // on the worker's own stack, away from its neighbours' cache lines
    fold(blocks, partial);
    partials[worker] = partial;
  });
  for (const Partial& partial : partials) all.merge(partial);
}

}  // namespace vexact::detail::cpu
