#include "cuda/scans/scans.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/scans/windows.hpp"
#include "cuda/kernels/running_launch.hpp"
#include "cuda/runtime.hpp"
#include "cuda/scans/tuning.hpp"

namespace vexact::detail::cuda {
namespace {

i64 blocks_for(i64 threads) { return divide_up(threads, team_block_threads); }

/// Scratch for a table.
class OwnedTable {
 public:
  OwnedTable(const Request& request, i64 series, i64 each, i64 bytes)
      : parts_(Parts::of(series, each, request.planned().by_columns)),
        memory_(std::max<i64>(parts_.count * bytes, 1), request.device, request.run.stream) {}

  [[nodiscard]] PartTable table() const { return {memory_.data(), parts_}; }

 private:
  Parts parts_;
  StreamBuffer memory_;
};

Team team_for(const Request& request, const Source& source) {
  const Plan& plan = request.planned();
  const auto packs = static_cast<i64>(std::bit_ceil<u64>(divide_up(plan.length, source.width)));
  const i64 fitting =
      source.is_long || source.functions > 0 ? 1 : tuning::prefix_bytes / (source.width * size_of(request.x_wide));
  const auto each = static_cast<int>(std::min(packs, fitting));
  return {plan.by_columns ? 1 : 1 << bits_of_team(packs / each), each};
}

void enqueue_prefixes(const Request& request, const Source& source, const RunningLaunch& running) {
  const Plan& plan = request.planned();
  const Stream stream = request.run.stream;
  const Team team = team_for(request, source);
  const int lanes = team.lanes;

  // A series may begin anywhere in a pack.
  const i64 reach = plan.length + source.width - 1;
  const i64 turn = i64{lanes} * team.packs * source.width;
  const i64 wanted = plan.results * lanes >= tuning::enough_prefix_threads
                         ? 1
                         : std::min(tuning::most_bands, tuning::most_bands_in_all / plan.results);
  PrefixesLaunch launch{running, {}, 0, 0, {}, {}};
  launch.band_length = std::max(divide_up(plan.length, wanted * turn), tuning::least_band_turns) * turn;
  const i64 bands = wanted == 1 ? 1 : divide_up(reach, launch.band_length);
  if (bands == 1) launch.band_length = reach;
  launch.bands = Parts::of(plan.results, bands, plan.by_columns);
  const i64 blocks = blocks_for(launch.bands.count * lanes);

  std::optional<OwnedTable> of_bands;
  std::optional<OwnedTable> of_runs;
  if (bands > 1) {
    launch.of_runs = launch.of_bands = of_bands.emplace(request, plan.results, bands, carry_bytes).table();
    Kernel(source, band_totals(team), request.device).enqueue(blocks, 1, launch, stream);
  }
  if (bands > tuning::most_unscanned_bands) {
    launch.run_bits = std::countr_zero(u32{block_threads});
    launch.of_runs = of_runs.emplace(request, plan.results, divide_up(bands, block_threads), carry_bytes).table();
    Kernel(source, scan_bands(), request.device).enqueue(launch.of_runs.parts.count, 1, launch, stream);
  }
  Kernel(source, by_prefixes(team), request.device).enqueue(blocks, 1, launch, stream);
}

/// The first pass over windows of `length` places of so many series, from elements or else from `launch.input`.
void enqueue_level(const Request& request, const Source& source, WindowsLaunch launch, i64 series, i64 length) {
  const Kernel kernel(source, by_windows(request.work, launch.input.data == nullptr), request.device);
  const auto enqueue = [&](const WindowsLaunch& one) {
    kernel.enqueue(blocks_for(one.chunks.count), 1, one, request.run.stream);
  };
  launch.windows = length - launch.width + 1;
  launch.chunks = Parts::of(series, divide_up(launch.windows, std::min<i64>(launch.width, window_chunk)),
                            request.planned().by_columns);
  const i64 between = launch.width / window_chunk - 1;
  if (between < tuning::least_middle) return enqueue(launch);

  const i64 chunks = length / window_chunk;
  const i64 bytes = band_bytes(request.work, sizeof(f64), true);
  const OwnedTable wholes(request, series, chunks, bytes);
  const OwnedTable middles(request, series, chunks - between + 1, bytes);
  WindowsLaunch folding = launch;
  folding.folds_chunks = true;
  folding.output = wholes.table();
  folding.chunks = folding.output.parts;
  enqueue(folding);

  WindowsLaunch next = launch;
  next.width = between;
  next.input = wholes.table();
  launch.middles = next.output = middles.table();
  enqueue_level(request, source, next, series, chunks);
  enqueue(launch);
}

void enqueue_slabs(const Request& request, const Source& source, const RunningLaunch& running) {
  const Plan& plan = request.planned();
  const i64 width = request.finish.length;
  WindowsLaunch launch{running, false, width, 0, {}, 0, 0, {}, {}, {}};
  if (request.x_wide == Type::f32 && doubtful_part(request.work) != Work::count) launch.outputs.finish.wide = Type::f64;

  const i64 abreast = plan.by_columns ? plan.sizes[plan.kept - 1] : 1;
  const i64 widths = std::min(width, plan.length / tuning::slab_widths + 1) * tuning::slab_widths;
  const i64 places = std::min(std::max(tuning::slab_elements / abreast, widths), launch.count);
  const i64 series = divide_up(tuning::slab_elements, places + width - 1);
  for (; launch.first_series < plan.results; launch.first_series += series) {
    for (launch.first_place = 0; launch.first_place < launch.count; launch.first_place += places) {
      enqueue_level(request, source, launch, std::min(series, plan.results - launch.first_series),
                    std::min(places, launch.count - launch.first_place) + width - 1);
    }
  }
}

/// The exact pass, and the doubts that the first leaves it.
class ExactPass {
 public:
  ExactPass(const Request& request, RunningLaunch& launch)
      : request_(request),
        sizes_(request.x_wide == Type::f64 ? sizes_of<false>(request.work) : sizes_of<true>(request.work)),
        threads_(std::min(tuning::exact_threads, tuning::exact_bytes / sizes_.room)),
        bits_(bits_of_stretch()),
        stretches_(Parts::of(launch.results, divide_up(launch.count, i64{1} << bits_), request.planned().by_columns)),
        grain_bits_(has_prefixes(request) ? prefix_grain_bits : 0),
        words_(Parts::of(launch.results, divide_up(launch.count, 32 << grain_bits_), request.planned().by_columns)),
        doubts_((words_.count + 1) * sizeof(u32), request.device, request.run.stream) {
    auto* const any = static_cast<u32*>(doubts_.data());
    clear(any, (words_.count + 1) * sizeof(u32), request.run.stream);
    launch.doubts = {any, {any + 1, words_}, grain_bits_};
  }

  /// Its blocks exit at once if nothing is in doubt.
  void enqueue(const Source& source, const RunningLaunch& running) const {
    const bool resumes = has_prefixes(request_) && is_float(request_.x_wide);
    const Kernel kernel(source, resumes ? exact_by_resuming() : exact_by_sliding(doubtful_part(request_.work)),
                        request_.device);
    const bool is_wide = request_.finish.length >> bits_ >= 2;
    const i64 leaves = is_wide ? running.sweep.length >> bits_ : 0;
    const i64 threads = std::min(threads_, std::max(stretches_.count, running.results * leaves));
    ExactLaunch launch{running, bits_, 0, false, {}, {}, nullptr};
    std::optional<StreamBuffer> rooms;
    if (sizes_.room > most_stacked_bytes) {
      launch.rooms =
          rooms.emplace(blocks_for(threads) * team_block_threads * sizes_.room, request_.device, request_.run.stream)
              .data();
    }
    const auto enqueue_over = [&](const Parts& parts) {
      launch.parts = parts;
      kernel.enqueue(blocks_for(std::min(threads, parts.count)), 1, launch, request_.run.stream);
    };
    std::array<std::optional<OwnedTable>, most_tree_levels> tree;
    for (; is_wide && launch.made < most_tree_levels; ++launch.made) {
      const int bits = launch.made * branch_bits;
      if (bits > 0 && request_.finish.length >> bits_ >> bits < tuning::least_branches) break;
      launch.levels[launch.made] =
          tree[launch.made].emplace(request_, running.results, leaves >> bits, sizes_.totals).table();
      enqueue_over(launch.levels[launch.made].parts);
    }
    launch.makes_results = true;
    enqueue_over(stretches_);
  }

 private:
  struct Sizes {
    i64 room;
    i64 totals;
  };

  template <bool Narrow>
  static Sizes sizes_of(Work work) {
    const auto of = []<Work Kept>() {
      return Sizes{sizeof(ExactRoom<Kept, Narrow>), sizeof(typename ExactRoom<Kept, Narrow>::Totals)};
    };
    if (is_paired(work)) return of.template operator()<Work::correlation>();
    return needs_products(work) ? of.template operator()<Work::moments>() : of.template operator()<Work::sum>();
  }

  /// There are no more whole stretches than threads.
  [[nodiscard]] int bits_of_stretch() const {
    const Plan& plan = request_.planned();
    const i64 even = std::min(divide_up(plan.results * plan.length, threads_), plan.length);
    return std::countr_zero(std::bit_ceil<u64>(std::max(even, tuning::least_stretch)));
  }

  const Request& request_;
  Sizes sizes_;
  i64 threads_;
  int bits_;
  Parts stretches_;
  int grain_bits_;
  Parts words_;
  StreamBuffer doubts_;
};

}  // namespace

Algorithm band_totals(Team team) {
  return {Text().add("BandTotals<", team.lanes, ", ", team.packs, ", Source>").text, "bands", team_block_threads, 1024,
          "PrefixesLaunch"};
}

Algorithm scan_bands() { return {"ScanBands", "bands", block_threads, block_threads, "PrefixesLaunch"}; }

/// With more threads it spills registers, which costs more than they gain.
Algorithm by_prefixes(Team team) {
  return {Text().add("ByPrefixes<", team.lanes, ", ", team.packs, ", Source>").text, "by_prefixes", team_block_threads,
          512, "PrefixesLaunch"};
}

Algorithm by_windows(Work work, bool of_elements) {
  return {Text().add("ByWindows<", work, ", ", of_elements, ">").text, "by_windows", team_block_threads,
          is_paired(work) || work == Work::stats ? 256 : 512, "WindowsLaunch"};
}

Algorithm exact_by_sliding(Work work) {
  return {Text().add("ExactBySliding<", work, ", Source>").text, "exact_by_sliding", team_block_threads, 512,
          "ExactLaunch"};
}

Algorithm exact_by_resuming() {
  return {"ExactByResuming<Source>", "exact_by_resuming", team_block_threads, 512, "ExactLaunch"};
}

void enqueue_windows(const Request& request, const Launch& launch) {
  const bool in_packs = has_prefixes(request) && !request.planned().by_columns;
  const Source source(request, in_packs ? Source::Ragged::packs : Source::Ragged::singles);
  RunningLaunch running{launch, request.group_count(), request.groups.value_or(Groups()).stride, {}};
  running.sweep = source.sweep(1);
  running.sweep.length = request.planned().length;
  std::optional<ExactPass> exact;
  if (doubtful_part(request.work) != Work::count) exact.emplace(request, running);
  has_prefixes(request) ? enqueue_prefixes(request, source, running) : enqueue_slabs(request, source, running);
  if (exact) exact->enqueue(source, running);
}

}  // namespace vexact::detail::cuda
