#include "cuda/groups.hpp"

#include <algorithm>

#include "cuda/runtime.hpp"
#include "cuda/sort.hpp"
#include "cuda/tuning.hpp"

namespace vexact::detail::cuda {
namespace {

constexpr i64 warps_in_block = team_block_threads / warp_threads;

i64 cell_count(const Request& request) {
  return (KeyedRows::of(request.work, is_float(request.x_wide), size_of(request.x_wide)).count + 1) *
         request.group_count();
}

bool goes_through_cells(const Request& request) {
  const i64 most_bytes = std::max(request.finish.length * sort_bytes_for_key, tuning::spare_cell_bytes);
  return request.has_keys() && request.results() == 1 && (request.work == Work::sum || request.work == Work::count) &&
         !request.counts_skipped && request.group_count() < highest<i32> &&
         cell_count(request) <= std::min<i64>(most_bytes / i64{sizeof(i64)}, highest<u32>);
}

void enqueue_through_cells(const Request& request, Launch launch) {
  const Stream stream = request.run.stream;
  const i64 groups = request.group_count();
  const Source source(request, Source::Ragged::keyed);
  const StreamBuffer cells(cell_count(request) * sizeof(i64), request.device, stream);
  clear(cells.data(), cell_count(request) * sizeof(i64), stream);

  // Four rows of every key fit the cache if any copies do. The odd pitch keeps all of one key's rows apart.
  constexpr i64 slots_for_row = cached_cells / 4;
  Keyed& keyed = launch.keyed;
  keyed.cells = static_cast<i64*>(cells.data());
  keyed.copy_bits = std::bit_width(static_cast<u64>(std::clamp<i64>(slots_for_row / groups, 1, warp_threads))) - 1;
  keyed.row_pitch = static_cast<u32>(std::min(groups << keyed.copy_bits, slots_for_row)) + warp_threads;
  launch.sweep = source.sweep(block_threads);
  if (const i64 length = request.finish.length; length > 0) {
    const Kernel kernel(source, by_keys(request.work, request.counts_kept), request.device);
    const i64 blocks = divide_up(length, kernel.wave() * most_keyed_elements) * kernel.wave();
    keyed.elements_for_block = divide_up(divide_up(length, blocks), cached_cells) * cached_cells;
    kernel.enqueue(divide_up(length, keyed.elements_for_block), 1, launch, stream);
  }
  Kernel(source, finish_keys(request.work), request.device)
      .enqueue(divide_up(groups, team_block_threads), 1, launch, stream);
}

/// The kernels of by_groups.cuh and exact_by_pieces.cuh, on offsets that `launch` has.
class Tiling {
 public:
  Tiling(const Request& request, UnitKind units, const Launch& launch)
      : request_(request), units_(units), source_(source_for(request, units)), launch_(launch) {
    const Plan& plan = request.planned();
    const int folds = units.across ? source_.width : 1;
    launch_.team_bits = units.across ? bits_of_team(divide_up(plan.sizes[plan.kept - 1], folds)) : 0;
    launch_.sweep = source_.sweep(warp_threads);
    columns_ = i64{folds} << launch_.team_bits;

    Grouped& groups = launch_.groups;
    const i64 strips = divide_up(plan.results, columns_);
    const i64 period = plan.length + request.group_count() * group_weight;
    const i64 waves = units.across ? tuning::column_tile_waves : tuning::tile_waves;
    const i64 warps = i64{properties(request.device).multiprocessors} * first_pass().resident / warp_threads;
    const i64 tile = std::max(std::min(divide_up(strips * period, waves * warps), i64{1} << 30),
                              tuning::least_tile_turns * (warp_threads >> launch_.team_bits));
    groups.units = strips * request.group_count();
    groups.period = Divisor::of(period);
    groups.tile = Divisor::of(tile);
    groups.tiles = divide_up(strips * period, tile);
  }

  void enqueue() {
    Grouped& groups = launch_.groups;
    if (request_.finish.length <= static_cast<i64>(groups.tile.size)) return enqueue_tiles(first_pass(), 1);

    const i64 partial = band_bytes(request_.work, size_of(request_.x_wide), request_.masked || request_.skip_nan);
    const StreamBuffer parts(groups.tiles * (sizeof(i64) + 2 * columns_ * partial), request_.device,
                             request_.run.stream);
    groups.long_units = static_cast<i64*>(parts.data());
    launch_.partials = groups.long_units + groups.tiles;
    enqueue_tiles(first_pass(), 1);
    doubtful_part(request_.work) == Work::count ? enqueue_join() : enqueue_join_and_exact();
  }

 private:
  static Source source_for(const Request& request, const UnitKind& units) {
    if (units.across)
      return {request, Source::Across{is_paired(request.work) ? 1 : pack_bytes / size_of(request.x_wide)}};
    const Plan& plan = request.planned();
    const bool in_packs = !units.sorted && plan.sizes.size() == plan.kept + 1 &&
                          plan.length >= request.group_count() * tuning::packed_group;
    return {request, in_packs ? Source::Ragged::packs : Source::Ragged::singles};
  }

  [[nodiscard]] Algorithm first_pass() const { return by_groups(request_.work, request_.x_wide, units_); }

  void enqueue_tiles(const Algorithm& algorithm, i64 blocks_along_y) const {
    Kernel(source_, algorithm, request_.device)
        .enqueue(divide_up(launch_.groups.tiles, warps_in_block), blocks_along_y, launch_, request_.run.stream);
  }

  void enqueue_join() const { enqueue_tiles(join_groups(request_.work, units_), std::min<i64>(columns_, 8)); }

  /// A result of several pieces is longer than one, and at most one long unit begins in a tile. That bounds the
  /// scratch.
  void enqueue_join_and_exact() {
    const Stream stream = request_.run.stream;
    Grouped& groups = launch_.groups;
    const i64 elements = request_.results() * request_.finish.length;
    groups.piece_length = std::max(divide_up(elements, tuning::exact_pieces), tuning::least_piece);
    groups.most_counters = elements / groups.piece_length;
    groups.most_pieces = groups.tiles * columns_ + groups.most_counters;
    const i64 blocks =
        std::min<i64>(i64{properties(request_.device).multiprocessors} * Algorithm().resident / block_threads,
                      static_cast<i64>(groups.most_pieces));
    const std::size_t counters = (blocks + groups.most_counters) * (is_paired(request_.work) ? 3 : 1);
    const std::size_t zeroed = counters * sizeof(Counters) + 2 * sizeof(u64);
    const StreamBuffer doubts(zeroed + groups.most_pieces * sizeof(Piece), request_.device, stream);
    clear(doubts.data(), zeroed, stream);
    launch_.counters = static_cast<Counters*>(doubts.data());
    groups.listed = reinterpret_cast<u64*>(launch_.counters + counters);
    groups.pieces = reinterpret_cast<Piece*>(groups.listed + 2);
    enqueue_join();

    std::optional<Source> along;
    const Source& source = units_.across ? along.emplace(request_, Source::Ragged::singles) : source_;
    Kernel(source, exact_by_pieces(doubtful_part(request_.work), units_), request_.device)
        .enqueue(blocks, 1, launch_, stream);
  }

  const Request& request_;
  UnitKind units_;
  Source source_;
  Launch launch_;
  /// Of a strip.
  i64 columns_ = 1;
};

}  // namespace

void enqueue_groups(const Request& request, const Launch& given) {
  Launch launch = given;
  Grouped& groups = launch.groups;
  groups.count = Divisor::of(request.group_count());
  UnitKind units{std::nullopt, request.has_keys(), request.planned().by_columns, request.planned().kept == 0};
  std::optional<SortedKeys> sorted;
  if (request.groups) {
    groups.output_stride = request.groups->stride;
    if (goes_through_cells(request)) return enqueue_through_cells(request, launch);
    Array offsets = request.groups->integers;
    if (units.sorted) {
      offsets = sorted.emplace(offsets, request.group_count(), request.device, request.run.stream).offsets();
      groups.order = sorted->order();
    }
    units.offset = offsets.type;
    units.are_tiny = request.work == Work::sum && request.finish.length <= request.group_count() * tuning::tiny_group;
    groups.offsets = offsets.data;
  }
  Tiling(request, units, launch).enqueue();
}

}  // namespace vexact::detail::cuda
