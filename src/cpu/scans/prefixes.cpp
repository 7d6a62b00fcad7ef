// Running sums. A long row goes along itself from an exact carry; columns and short rows go side by side.

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "cpu/passes.hpp"
#include "cpu/scans/along.hpp"
#include "cpu/scans/elements.hpp"
#include "cpu/scans/scans.hpp"

namespace vexact::detail::cpu {
namespace {

/// The carry's bits that weigh from 2^place to below 2^(place + bits).
f64 part_of(const Dyadic& carry, int place, int bits) {
  const auto units = static_cast<i64>(carry.word_at(place) & ((u64{1} << bits) - 1));
  return static_cast<f64>(carry.is_negative() ? -units : units) * power_of_two(place);
}

/// One thread's work.
class Scanner {
 public:
  Scanner(Call& call, const Sheets& sheets)
      : call_(call), sheets_(sheets), output_(output_of(call, sheets, 0)), reader_(sheets), elements_(call.request) {}

  /// Writes some places of one of the plan's results. `carry` is the total of those before them.
  void along(i64 series, Range places, Totals& carry) {
    const i64 top_row = series / sheets_.columns * sheets_.rows;
    for (i64 place = places.begin; place < places.end; place += tuning::tile) {
      const auto count = static_cast<int>(std::min<i64>(tuning::tile, places.end - place));
      const Tile tile = tile_of(sheets_, top_row + place, series % sheets_.columns, count, 1);
      const Dealt dealt = reader_.read(tile);
      void* const in_place = output_.in_place(tile);
      void* const results = in_place != nullptr ? in_place : results_;
      if (call_.wanted[0].type == Type::i64) {
        add_integers<i64>(dealt, count, carry.sum, results);
      } else if (call_.wanted[0].type == Type::u64) {
        add_integers<u64>(dealt, count, carry.sum, results);
      } else {
        add_reals(series, place, dealt, count, carry, results);
      }
      if (in_place == nullptr) output_.scatter(results, tile);
    }
  }

  /// Writes `across` columns of some sheets. A series with a result in doubt is done again, along itself.
  void abreast(Range some, i64 column, int across) {
    std::set<i64> doubtful;
    Descent descent{across, 0, sheets_.rows, 0, 0};
    for (i64 row = some.begin * sheets_.rows; row < some.end * sheets_.rows; row += descent.rows) {
      descent.above = (descent.rows - 1) * across;
      descent.rows = static_cast<int>(std::min<i64>(tuning::tile / across, some.end * sheets_.rows - row));
      descent.phase = row % sheets_.rows;
      const Tile tile = tile_of(sheets_, row, column, descent.rows, across);
      void* const in_place = output_.in_place(tile);
      const bool unsettled = descend(reader_.read(tile), descent, in_place != nullptr ? in_place : results_);
      if (in_place == nullptr) output_.scatter(results_, tile);
      for (int i = 0; unsettled && i < tile.size(); ++i) {
        if (verdicts_[i] == Verdict::settled) continue;
        doubtful.insert((row + i / across) / sheets_.rows * sheets_.columns + column + i % across);
      }
      // The series of earlier sheets are whole.
      const i64 unfinished = (row + descent.rows) / sheets_.rows * sheets_.columns;
      for (; !doubtful.empty() && *doubtful.begin() < unfinished; doubtful.erase(doubtful.begin())) {
        Totals carry;
        along(*doubtful.begin(), {0, sheets_.rows}, carry);
      }
    }
  }

 private:
  void put(void* results, int i, u64 bits) const { put_result(results, size_of(call_.wanted[0].type), i, bits); }

  /// As `finish_lanes`, it says whether there are any `verdicts_`.
  bool descend(const Dealt& dealt, const Descent& descent, void* results) {
    const Wanted wanted = call_.wanted[0];
    if (!is_float(wanted.type)) {
      const Wholes terms{static_cast<const u64*>(dealt.x), dealt.where, wanted.type == Type::i64};
      if (!run_down(terms, descent, wholes_, static_cast<u64*>(results))) call_.note(Verdict::overflow, wanted);
      return false;
    }
    if (!found_) found_ = std::make_unique<Findings>();
    const int count = descent.rows * descent.across;
    elements_.take(dealt, count);
    run_down(elements_.summands(Side::both), descent, found_->sum);
    return finish_lanes(call_.request.finish, needs_, *found_, count, wanted, results, verdicts_);
  }

  /// If the carry does not fit, an earlier result has failed.
  template <class T>
  void add_integers(const Dealt& dealt, int count, Dyadic& carry, void* results) {
    const auto* const x = static_cast<const T*>(dealt.x);
    const u8* const where = dealt.where;
    auto sum = static_cast<T>(carry.is_negative() ? -carry.word_at(0) : carry.word_at(0));
    bool overflows = false;
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      overflows |= __builtin_add_overflow(sum, x[i] * T{where == nullptr || where[i] != 0}, &sum);
      static_cast<T*>(results)[i] = sum;
    }
    if (overflows) call_.note(Verdict::overflow, call_.wanted[0]);
    carry.clear();
    carry.add(term_of(sum));
  }

  void add_reals(i64 series, i64 place, const Dealt& dealt, int count, Totals& carry, void* results) {
    const Request& request = call_.request;
    const auto prepared = [&] {
      elements_.take(dealt, count);
      return Reals{elements_.factors(Side::both), Type::f64, count};
    };
    const bool are_terms = is_float(request.x_wide) && !request.masked && !request.skip_nan;
    Reals terms = are_terms ? Reals{dealt.x, request.x_wide, count} : prepared();
    f64 reach = sum_of_magnitudes(terms);
    // An integer too large for an f64 is among the factors as a NaN.
    if (is_float(request.x_wide) && (carry.specials != 0 || !is_finite(reach))) {
      if (are_terms) prepared();
      count = write_from_first_special(count, carry.specials, results);
      if (count == 0) return;
      terms = prepared();
      reach = sum_of_magnitudes(terms);
    }
    const u32 later = std::exchange(carry.specials, 0);
    if (!by_levels(series, place, terms, reach, carry, results)) one_by_one(dealt, count, carry, results);
    carry.specials = later;
  }

  /// From a NaN or an infinity on, the finite terms count no more. It gives how many places come before that.
  int write_from_first_special(int count, u32& specials, void* results) {
    const f64* const terms = elements_.factors(Side::both);
    const Format format = format_of(call_.wanted[0].type);
    const auto next_special = [&](int from) {
      return static_cast<int>(std::find_if(terms + from, terms + count, [](f64 x) { return !is_finite(x); }) - terms);
    };
    const int first = specials == 0 ? next_special(0) : 0;
    for (int i = first; i < count;) {
      specials |= special::kind_of(terms[i]);
      const u64 bits = special::result(specials, false, format);
      for (const int end = bits == format.nan() ? count : next_special(i + 1); i < end; ++i) put(results, i, bits);
    }
    return first;
  }

  /// False, with the carry as it was, if it leaves any result in doubt. `reach` is the terms' sum of magnitudes.
  bool by_levels(i64 series, i64 place, Reals terms, f64 reach, Totals& carry, void* results) {
    // The carry and the terms are each below half of 2^top, and twice `reach` is below 2^(ilogb + 2).
    int top = std::max({std::clamp(std::ilogb(reach), Cut::lowest_top, Cut::highest_top) + 3,
                        carry.sum.is_zero() ? Cut::lowest_top : carry.sum.top() + 1});
    if (top > Cut::highest_top || !is_finite(reach)) return false;
    const Type type = call_.wanted[0].type;
    prefixes_.count = terms.count;
    prefixes_.type = type;
    prefixes_.levels = 0;
    std::array<Scanned, Cut::most_levels> added;
    int level = 0;
    for (;; ++level, top -= Cut::step) {
      const int unit = top - Cut::bits;
      const Cut cut{top, part_of(carry.sum, unit, level == 0 ? Cut::bits : Cut::step)};
      added[level] = scan_level(terms, cut, prefixes_);

      // Nearly all tiles need one level for a narrow type, and two for f64. The others go on until nothing is left.
      const f64 left = added[level].left + (carry.sum.is_multiple_of(unit) ? 0 : power_of_two(unit));
      const bool is_last = left == 0 || top < Cut::lowest_top;
      if (!is_last && level != 1 && (level > 1 || type == Type::f64)) continue;
      if (certify_along(prefixes_, left, results)) break;
      if (is_last) return false;
    }
    if (place + terms.count == sheets_.rows) return true;
    if (added[level].left == 0) {
      for (; level >= 0; --level) carry.sum.add(term_of(added[level].sum));
    } else {
      Blocks& blocks = blocks_ ? *blocks_ : blocks_.emplace(call_.source);
      blocks.start(series, {place, place + terms.count});
      total(blocks, Work::sum, carry);
    }
    return true;
  }

  void one_by_one(const Dealt& dealt, int count, Totals& carry, void* results) {
    const Request& request = call_.request;
    elements_.take(dealt, count);
    const f64* const terms = elements_.factors(Side::both);
    for (int i = 0; i < count; ++i) {
      if (terms[i] != 0) carry.sum.add(factor_at(dealt.x, request.x_wide, i).term);
      put(results, i, request.finish.from<Work::sum>(carry, call_.wanted[0]).bits);
    }
  }

  Call& call_;
  const Sheets& sheets_;
  const Needs needs_{call_.request, call_.wanted};
  Strided output_;
  Reader reader_;
  Elements elements_;
  std::optional<Blocks> blocks_;
  std::unique_ptr<Findings> found_;
  Prefixes prefixes_{};
  /// The latest row of running sums of integers.
  PerLane<u64> wholes_{};
  PerLane<u64> results_;
  PerLane<Verdict> verdicts_;
};

/// The threads take equal shares of the elements. Each first adds up what it has of a row that goes on into the next
/// share.
void sum_rows(Call& call, const Sheets& sheets, int workers) {
  const i64 length = sheets.rows;
  const auto share_for = [&](int worker) {
    return share_of(sheets.count * length, worker, workers, sheets.count >= i64{workers} * 8 ? length : tuning::tile);
  };
  std::vector<Totals> carries(workers);
  run_workers(workers, [&](int worker) {
    const Range share = share_for(worker);
    if (share.end % length == 0) return;
    Blocks blocks(call.source);
    const i64 series = share.end / length;
    blocks.start(series, {std::max<i64>(share.begin - series * length, 0), share.end % length});
    total(blocks, Work::sum, carries[worker + 1]);
  });
  for (int worker = 1; worker + 1 < workers; ++worker) {
    const Range share = share_for(worker);
    if (share.begin / length == share.end / length) carries[worker + 1].merge(carries[worker]);
  }
  run_workers(workers, [&](int worker) {
    const Range share = share_for(worker);
    if (share.begin == share.end) return;
    const auto scanner = std::make_unique<Scanner>(call, sheets);
    for (i64 series = share.begin / length; series * length < share.end; ++series, carries[worker].clear()) {
      const i64 first = series * length;
      scanner->along(series, {std::max<i64>(share.begin - first, 0), std::min(share.end - first, length)},
                     carries[worker]);
    }
  });
}

/// The threads take whole sheets, or if those are few, strips of their columns.
void sum_columns(Call& call, const Sheets& sheets, int workers) {
  const i64 strips_wanted = sheets.count >= workers ? 1 : divide_up(workers, sheets.count);
  const i64 across = std::min<i64>(
      divide_up(divide_up(sheets.columns, strips_wanted), tuning::window_lanes) * tuning::window_lanes, tuning::tile);
  const i64 strips = divide_up(sheets.columns, across);
  run_workers(workers, [&](int worker) {
    const Range share = share_of(sheets.count * strips, worker, workers, 1);
    if (share.begin == share.end) return;
    const auto scanner = std::make_unique<Scanner>(call, sheets);
    if (strips == 1) return scanner->abreast(share, 0, static_cast<int>(sheets.columns));
    for (i64 unit = share.begin; unit < share.end; ++unit) {
      const i64 column = unit % strips * across;
      scanner->abreast({unit / strips, unit / strips + 1}, column,
                       static_cast<int>(std::min(across, sheets.columns - column)));
    }
  });
}

}  // namespace

void sum_prefixes(Call& call) {
  static_assert(tuning::tile <= tuning::most_lanes);
  const Sheets sheets(call.request);
  const int workers = worker_count(sheets.position(sheets.count, 0), call.request.run.threads);
  const bool is_long = sheets.columns == 1 && sheets.rows >= tuning::least_anchored_row;
  (is_long ? sum_rows : sum_columns)(call, sheets, workers);
}

}  // namespace vexact::detail::cpu
