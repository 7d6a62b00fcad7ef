// Many results: which thread folds which, and what becomes of those in doubt.

#include <limits>
#include <ranges>

#include "core/scans/windows.hpp"
#include "core/settle.hpp"
#include "cpu/first_look.hpp"
#include "cpu/groups/groups.hpp"
#include "cpu/panels.hpp"
#include "cpu/passes.hpp"
#include "cpu/scans/scans.hpp"

namespace vexact::detail::cpu {
namespace {

/// All threads share each result.
void reduce_in_turn(Call& call) {
  for (i64 result = 0; result < call.request.results(); ++result) call.settle(result, 0, call.source.whole(), nullptr);
}

/// A thread has these results to itself, and takes one at a time.
void reduce_alone(Call& call, Range results) {
  Blocks blocks(call.source);
  for (i64 result = results.begin; result < results.end; ++result) {
    check_interrupt(result, 1);
    call.settle(result, 0, call.source.whole(), &blocks);
  }
}

/// Turns what the lanes found into results.
class Batches {
 public:
  /// The exact pass may use as many `workers`.
  Batches(Call& call, const Needs& needs, int workers) : call_(call), needs_(needs), workers_(workers) {
    for (const Layout& output : call.outputs) {
      const std::span<const Axis> kept = call.request.planned().kept_axes(output);
      outputs_.emplace_back(Layout{output.data, output.type, {kept.begin(), kept.end()}});
    }
  }

  void finish(const Findings& found, i64 first, int count) {
    const Tile tile{first, count};
    bool any = false;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      void* const in_place = outputs_[i].in_place(tile);
      unsettled_[i] = finish_lanes(call_.request.finish, needs_, found, count, call_.wanted[i],
                                   in_place != nullptr ? in_place : results_, verdicts_[i]);
      if (in_place == nullptr) outputs_[i].scatter(results_, tile);
      any = any || unsettled_[i];
    }
    if (any) settle_rest(first, count);
  }

 private:
  [[nodiscard]] Verdict verdict_at(std::size_t which, int lane) const {
    return unsettled_[which] ? verdicts_[which][lane] : Verdict::settled;
  }

  /// Columns that are nearly constant leave their variances in doubt, and are slow to take one by one.
  [[nodiscard]] bool may_widen() const {
    const Request& request = call_.request;
    return request.work == Work::moments && request.x_wide == Type::f32 && request.planned().by_columns;
  }

  void settle_rest(i64 first, int count) {
    doubtful_.clear();
    Work work = Work::count;
    for (int lane = 0; lane < count; ++lane) {
      for (std::size_t i = 0; i < outputs_.size(); ++i) {
        const Verdict verdict = verdict_at(i, lane);
        if (verdict == Verdict::settled) continue;
        call_.note(verdict, call_.wanted[i]);
        if (verdict != Verdict::in_doubt) continue;
        work = joined(work, work_for(call_.wanted[i].reduction));
        if (doubtful_.empty() || doubtful_.back() != first + lane) doubtful_.push_back(first + lane);
      }
    }
    if (may_widen() && std::ssize(doubtful_) * tuning::doubts_to_widen > count) {
      call_.is_too_narrow = true;
      return;
    }
    for (std::span<const i64> left = doubtful_; !left.empty();) {
      const std::span<const i64> some = left.first(std::min<std::size_t>(left.size(), tuning::exact_together));
      total_together(some, work);
      for (std::size_t i = 0; i < some.size(); ++i) settle(some[i], static_cast<int>(some[i] - first), totals_[i]);
      left = left.subspan(some.size());
    }
  }

  /// The exact pass. Columns share their cache lines, so the results take turns, a band at a time.
  void total_together(std::span<const i64> results, Work work) {
    totals_.clear();
    totals_.resize(results.size() * workers_);
    const auto total_share = [&](Blocks& blocks, int worker) {
      const Range share = share_of(call_.request.finish.length, worker, workers_, call_.source.granule);
      for (i64 begin = share.begin; begin < share.end; begin += call_.source.granule) {
        for (std::size_t i = 0; i < results.size(); ++i) {
          blocks.start(results[i], {begin, std::min(begin + call_.source.granule, share.end)});
          total(blocks, work, totals_[worker * results.size() + i]);
        }
      }
    };
    if (workers_ == 1) return total_share(blocks_ ? *blocks_ : blocks_.emplace(call_.source), 0);
    run_workers(workers_, [&](int worker) {
      Blocks blocks(call_.source);
      total_share(blocks, worker);
    });
    for (std::size_t i = results.size(); i < totals_.size(); ++i) totals_[i % results.size()].merge(totals_[i]);
  }

  void settle(i64 result, int lane, Totals& totals) {
    ++pass_counts().exact;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (verdict_at(i, lane) == Verdict::in_doubt)
        call_.write(call_.offset_of(result), i, call_.request.finish.from(totals, call_.wanted[i]));
    }
  }

  Call& call_;
  const Needs& needs_;
  int workers_;
  std::vector<Strided> outputs_;
  alignas(64) PerLane<u64> results_;
  /// Whether there are any verdicts, for each of the wanted kinds.
  bool unsettled_[most_wanted] = {};
  PerLane<Verdict> verdicts_[most_wanted];

  std::vector<i64> doubtful_;
  std::vector<Totals> totals_;
  std::optional<Blocks> blocks_;
};

/// A thread has these results to itself, and takes them in batches.
void reduce_batches(Call& call, const Arrangement& arrangement, Range results) {
  if (results.begin == results.end) return;
  const Needs needs(call.request, call.wanted);
  Panels panels(call.request, needs, arrangement);
  Batches batches(call, needs, 1);
  while (results.begin < results.end && !call.is_too_narrow) {
    const int count = arrangement.batch_at(results);
    panels.fold(results.begin, count, {0, arrangement.length});
    batches.finish(panels.lanes().found, results.begin, count);
    results.begin += count;
  }
}

/// Whether rows that are too long for lanes are still so short that finishing them one by one would show.
bool finishes_in_lanes(const Request& request) {
  return (request.work == Work::squares || request.work == Work::products) && request.x_wide == Type::f64 &&
         !request.masked && !request.skip_nan && request.finish.length <= tuning::panel && request.finish.length > 0;
}

/// A thread has these results to itself, and folds one at a time, but finishes them in batches.
void reduce_long_rows(Call& call, Range results) {
  const Needs needs(call.request, call.wanted);
  Batches batches(call, needs, 1);
  Blocks blocks(call.source);
  const auto found = std::make_unique_for_overwrite<Findings>();
  for (i64 first = results.begin; first < results.end; first += tuning::few_lanes) {
    const auto count = static_cast<int>(std::min<i64>(tuning::few_lanes, results.end - first));
    for (int lane = 0; lane < count; ++lane) {
      Estimate estimate;
      blocks.start(first + lane, call.source.whole());
      enclose(blocks, estimate);
      // Infinities are left to the exact pass.
      constexpr f64 nan = std::numeric_limits<f64>::quiet_NaN();
      const bool holds = estimate.specials == 0 && estimate.is_finite();
      found->products.add<true>(lane, holds ? estimate.products : ErrorBudget{nan, 0, nan},
                                (estimate.specials & special::nan) != 0 ? nan : 0);
    }
    batches.finish(*found, first, count);
  }
}

/// All threads share each batch of columns, with a band of rows each.
void reduce_bands(Call& call, const Arrangement& arrangement, int workers) {
  const Needs needs(call.request, call.wanted);
  std::vector<std::optional<Panels>> panels(workers);
  Batches batches(call, needs, workers);
  const auto band_of = [&](int worker) {
    return share_of(arrangement.length, worker, workers, tuning::wide_panel_rows);
  };
  for (Range results{0, call.request.results()}; results.begin < results.end && !call.is_too_narrow;) {
    const int count = arrangement.batch_at(results);
    run_workers(workers, [&](int worker) {
      const Range band = band_of(worker);
      if (band.begin == band.end) return;
      std::optional<Panels>& own = panels[worker];
      (own ? *own : own.emplace(call.request, needs, arrangement)).fold(results.begin, count, band);
    });
    Lanes* all = nullptr;
    for (const std::optional<Panels>& each : panels) {
      if (each && all != nullptr) all->merge(each->lanes().found, 0, count, 0);
      if (each && all == nullptr) all = &each->lanes();
    }
    batches.finish(all->found, results.begin, count);
    results.begin += count;
  }
}

/// Whether some rows from all over have their extremes among their first few elements.
bool rows_end_early(const Request& request, const Arrangement& arrangement) {
  if (request.work != Work::extremes || arrangement.width > 0) return false;
  const FirstLook look(request, arrangement.program);
  return std::ranges::all_of(std::views::iota(0, tuning::rows_looked_at), [&](int sample) {
    return look.finds_extremes(request.results() / tuning::rows_looked_at * sample);
  });
}

void reduce_in_lanes(Call& call, const Arrangement& arrangement, int workers) {
  const i64 results = call.request.results();
  if (workers > 1 && rows_end_early(call.request, arrangement))
    workers = worker_count(results * tuning::early_row_weight, workers);
  const i64 width = arrangement.width;
  const bool few_batches = width > 0 && results / width * divide_up(width, tuning::most_lanes) < i64{workers} * 4;
  if (workers > 1 && few_batches && arrangement.length >= workers * tuning::least_band) {
    return reduce_bands(call, arrangement, workers);
  }
  const i64 granule = width == 0 ? 1 : (width < tuning::few_lanes && results >= width * workers ? width : 16);
  run_workers(workers,
              [&](int worker) { reduce_batches(call, arrangement, share_of(results, worker, workers, granule)); });
}

/// Folds one operand of f32 as f64, whose bounds have twice the bits.
Verdict reduce_in_f64(const Call& call) {
  Request request(call.request);
  request.plan.emplace(call.request.planned()).program.cast_result(Type::f64);
  request.x_wide = request.y_wide = request.finish.wide = Type::f64;
  return reduce(request, call.wanted, call.outputs);
}

}  // namespace

Verdict reduce(const Request& request, std::span<const Wanted> wanted, std::span<const Layout> outputs) {
  Call call{request, wanted, outputs};
  const i64 results = request.results();
  const int workers = worker_count(results * std::max<i64>(request.finish.length, 1), request.run.threads);
  if (has_windows(request)) {
    has_prefixes(request) ? sum_prefixes(call) : reduce_windows(call);
  } else if (request.groups || is_paired(request.work)) {
    reduce_groups(call);
  } else if (const std::optional<Arrangement> arrangement = Arrangement::of(request)) {
    reduce_in_lanes(call, *arrangement, workers);
    if (call.is_too_narrow) return reduce_in_f64(call);
  } else if (results < i64{workers} * 4) {
    reduce_in_turn(call);
  } else {
    const auto each = finishes_in_lanes(request) ? reduce_long_rows : reduce_alone;
    run_workers(workers, [&](int worker) { each(call, share_of(results, worker, workers, 1)); });
  }
  return call.failure;
}

}  // namespace vexact::detail::cpu
