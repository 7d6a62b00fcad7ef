#include "cuda/schedules.hpp"

#include <algorithm>

#include "core/scans/windows.hpp"
#include "cuda/groups.hpp"
#include "cuda/plain_kernels.hpp"
#include "cuda/runtime.hpp"
#include "cuda/scans/scans.hpp"
#include "cuda/tuning.hpp"

namespace vexact::detail::cuda {
namespace {

using Fold = Pass::Fold;

i64 blocks_for_teams(const Launch& launch) { return divide_up(launch.results, team_block_threads >> launch.team_bits); }

Kernel kernel_for(const Request& request, const Source& source, Pass pass) {
  if (source.code.empty()) return {source, plain_kernel(pass, request.x_wide), request.device};
  return {source, by_blocks(pass), request.device};
}

/// How many blocks should share each result. One wave of them is best, since each then pays for its merge only once.
i64 blocks_wanted(i64 results, i64 wave) {
  return results * 8 <= wave ? wave / results : divide_up(tuning::waves * wave, results);
}

/// As many of those as a result has work for.
i64 blocks_for_each(const Source& source, i64 results, i64 wave) {
  const i64 turns = source.turns(block_threads);
  if (turns <= tuning::turns_for_one_block) return 1;
  return std::min({blocks_wanted(results, wave), results == 1 ? turns : turns / tuning::turns_for_one_block,
                   i64{tuning::most_blocks_for_result}});
}

/// The scratch of blocks that share results, and the exact pass that they leave their doubts to.
class SharedResults {
 public:
  /// The first pass has `first_blocks` for each result.
  SharedResults(const Request& request, i64 first_blocks, Launch& launch)
      : request_(request),
        wave_(i64{properties(request.device).multiprocessors} * Algorithm().resident / block_threads),
        most_blocks_(std::max(first_blocks, blocks_wanted(launch.results, wave_))),
        scratch_(launch.results * (sizeof(Counters) + most_blocks_ * partial_bytes), request.device, request.run.stream,
                 StreamBuffer::Content::zeros) {
    launch.counters = static_cast<Counters*>(scratch_.data());
    partials_ = launch.counters + launch.results;
  }

  [[nodiscard]] void* partials() const { return partials_; }

  /// Its blocks exit at once if nothing is in doubt, so there is only one wave of them.
  void enqueue_exact(const Source& source, Launch launch) const {
    const Work work = doubtful_part(request_.work);
    if (work == Work::count) return;
    const i64 blocks = blocks_for_each(source, launch.results, wave_);
    launch.sweep = source.sweep(block_threads);
    launch.partials = partials_;
    kernel_for(request_, source, {Fold::exact, work, true})
        .enqueue(std::clamp<i64>(wave_ / blocks, 1, launch.results), blocks, launch, request_.run.stream);
  }

 private:
  const Request& request_;
  i64 wave_;
  i64 most_blocks_;
  StreamBuffer scratch_;
  void* partials_ = nullptr;
};

void enqueue_by_blocks(const Request& request, const Source& source, Launch launch) {
  std::optional<Kernel> first;
  if (!launch.all_in_doubt) first.emplace(kernel_for(request, source, {Fold::enclose, request.work, true}));
  const i64 blocks = first ? blocks_for_each(source, launch.results, first->wave()) : 0;
  const SharedResults shared(request, blocks, launch);
  launch.sweep = source.sweep(block_threads);
  launch.partials = shared.partials();
  if (first) first->enqueue(launch.results, blocks, launch, request.run.stream);
  shared.enqueue_exact(source, launch);
}

void enqueue_by_teams(const Request& request, const Source& source, Launch launch) {
  const i64 most = request.planned().crossed ? tuning::crossed_lanes : warp_threads;
  launch.team_bits = bits_of_team(std::min(most, divide_up(request.finish.length, source.turn())));
  launch.sweep = source.sweep(1 << launch.team_bits);
  Kernel(source, by_teams(request.work, request.x_wide), request.device)
      .enqueue(blocks_for_teams(launch), 1, launch, request.run.stream);
}

void enqueue_join(const Request& request, const Source& source, Launch launch) {
  if (launch.bands <= tuning::most_bands_for_team && request.finish.length < tuning::long_row) {
    launch.team_bits = bits_of_team(launch.bands);
    Kernel(source, join_bands(request.work, false), request.device)
        .enqueue(blocks_for_teams(launch), 1, launch, request.run.stream);
    return;
  }
  const SharedResults shared(request, 0, launch);
  Kernel(source, join_bands(request.work, true), request.device).enqueue(launch.results, 1, launch, request.run.stream);
  shared.enqueue_exact(Source(request, false), launch);
}

void enqueue_by_columns(const Request& request, Launch launch) {
  const Plan& plan = request.planned();
  const int folds = pack_bytes / size_of(request.x_wide);
  const Source source(request, Source::Across{folds});

  // Lanes lie abreast as far as memory runs on, and further if there are too few rows for the rest.
  const i64 most_deep = std::max<i64>(plan.length / source.unroll, 1);
  launch.team_bits =
      bits_of_team(std::max(divide_up(plan.sizes[plan.kept - 1], folds), divide_up(warp_threads, most_deep)));
  launch.sweep.length = plan.length;
  const i64 strips = divide_up(plan.results, folds << launch.team_bits);
  launch.strips = Divisor::of(strips);
  const auto algorithm = [&](bool banded) {
    return by_columns(request.work, request.x_wide, folds / source.width, banded);
  };
  const i64 wave = i64{properties(request.device).multiprocessors} * algorithm(true).resident / team_block_threads;
  const i64 most_bands = most_deep / (team_block_threads >> launch.team_bits) / tuning::turns_for_band;
  launch.bands = std::max<i64>(std::min(wave / strips, most_bands), 1);
  // Even one band has four times the threads, and so is worth a join if warps would not fill half a wave.
  const bool banded = most_bands > 0 && strips * 2 <= wave * (team_block_threads / warp_threads);

  const Kernel kernel(source, algorithm(banded), request.device);
  const i64 blocks = banded ? strips * launch.bands : divide_up(strips, team_block_threads / warp_threads);
  if (!banded) return kernel.enqueue(blocks, 1, launch, request.run.stream);
  const StreamBuffer partials(launch.bands * plan.results *
                                  band_bytes(request.work, size_of(request.x_wide), request.masked || request.skip_nan),
                              request.device, request.run.stream);
  launch.partials = partials.data();
  kernel.enqueue(blocks, 1, launch, request.run.stream);
  enqueue_join(request, source, launch);
}

}  // namespace

bool is_plain(const Request& request) { return !request.plan && is_float(request.x_wide); }

void enqueue_pass(const Request& request, Pass pass, Launch launch) {
  const Source source(request, is_plain(request) && plain_kernel(pass, request.x_wide) != nullptr);
  const Kernel kernel = kernel_for(request, source, pass);
  launch.results = 1;
  launch.all_in_doubt = true;
  launch.skip_nan = request.skip_nan;
  launch.sweep = source.sweep(block_threads);
  kernel.enqueue(1, blocks_for_each(source, 1, kernel.wave()), launch, request.run.stream);
}

void enqueue_results(const Request& request, const Outputs& outputs) {
  Launch launch{};
  launch.results = request.results();
  launch.skip_nan = request.skip_nan;
  launch.outputs = outputs;
  if (!request.plan || request.plan->outputs.empty()) {
    // The one result of an `_into` form, which need not be wide enough for a first pass.
    const bool plain = is_plain(request);
    launch.all_in_doubt = !request.worth_enclosing(outputs.each[0].wanted.type) || (plain && request.skip_nan);
    return enqueue_by_blocks(request, Source(request, plain), launch);
  }
  const Plan& plan = *request.plan;
  if (has_windows(request)) return enqueue_windows(request, launch);
  if (request.groups || is_paired(request.work)) return enqueue_groups(request, launch);
  if (plan.by_columns) return enqueue_by_columns(request, launch);
  const Source source(request, false);
  const bool is_long = plan.length >= (plan.results <= tuning::few_rows ? tuning::middling_row : tuning::long_row);
  is_long ? enqueue_by_blocks(request, source, launch) : enqueue_by_teams(request, source, launch);
}

void enqueue_assignment(const Plan& plan, Device device, Stream stream) {
  const Source source(plan);
  Launch launch{};
  launch.sweep = source.sweep(source.threads);
  launch.results = plan.results;
  const i64 blocks = source.row_lanes > 0 ? divide_up(plan.results * source.row_lanes, source.threads)
                                          : std::min<i64>(source.turns(source.threads), highest<i32>);
  Kernel(source, assignment(source), device).enqueue(blocks, 1, launch, stream);
}

}  // namespace vexact::detail::cuda
