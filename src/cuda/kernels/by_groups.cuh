#pragma once

// The schedule for groups of any lengths: a warp takes a tile of `Grouped`. If the strips are columns, they lie
// `Across` its lanes, 2^`team_bits` abreast and a pack to each.

#include "cuda/kernels/by_teams.cuh"
#include "cuda/kernels/short_groups.cuh"
#include "cuda/kernels/tiny_groups.cuh"
#include "cuda/kernels/units.cuh"

namespace vexact::detail::cuda {

/// Hands each element of a pack to a fold of its own.
template <class Fold>
struct FeedAcross {
  static constexpr bool is_slow = false;

  template <int Width, class Source, class Loaded>
  VEXACT_DEVICE void take(const Source& source, const Loaded& loaded, const typename Source::At&, bool) {
#pragma unroll
    for (int k = 0; k < Width; ++k) folds[k].add(source.item(loaded, k));
  }

  Fold* folds;
};

/// What the kernels here know of a thread and its tile.
template <class Source, Work Kept, bool Across>
struct InTile {
  using Fold = EncloseOf<Source, Kept>;
  using Partial = typename Fold::Partial;
  static constexpr int folds = Across ? Source::width : 1;
  static_assert(sizeof(Partial) <= band_bytes(Kept, sizeof(typename Source::X), Source::thins));

  InTile() = default;
  VEXACT_DEVICE explicit InTile(const Launch& launch)
      : tile((i64{blockIdx.x} * team_block_threads + threadIdx.x) / warp_threads),
        lane(static_cast<int>(threadIdx.x) % warp_threads),
        abreast_bits(Across ? static_cast<int>(launch.team_bits) : 0),
        column((lane & ((1 << abreast_bits) - 1)) * folds) {}

  /// The thread's first result in a strip.
  [[nodiscard]] VEXACT_DEVICE i64 result_in(i64 strip) const { return (strip * folds << abreast_bits) + column; }

  /// A tile has two rows of partial results: for a long unit that began before it, and for one that begins in it.
  [[nodiscard]] VEXACT_DEVICE Partial* partials(const Launch& launch, i64 of_tile, bool begins) const {
    return static_cast<Partial*>(launch.partials) + result_in(2 * of_tile + (begins ? 1 : 0));
  }

  i64 tile;
  int lane;
  int abreast_bits;
  int column;
};

/// The units of a tile go to teams of lanes, as many as suit their mean length. One that is far longer goes to the
/// whole warp afterwards. Of those that are longer than a tile, it leaves partial results for `JoinGroups`.
template <Work Kept, class Units, bool Across, bool AreTiny>
struct ByGroups {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const Launch& launch) {
    constexpr int turn = Across ? Source::unroll : Source::unroll * Source::width;
    const auto tile_length = static_cast<i64>(launch.groups.tile.size);
    Progress<Source> at{InTile<Source, Kept, Across>(launch)};
    if (at.in.tile >= launch.groups.tiles) return;
    const i64 found = Units::first_from(launch, at.in.tile);
    at.first = __shfl_sync(~0U, found, 0);
    // A unit is at least `group_weight` long, so only offsets that are at fault can give a tile more.
    const i64 end = greater_of(__shfl_sync(~0U, found, warp_threads / 2), at.first);
    at.count = static_cast<int>(lesser(end - at.first, tile_length));
    at.team_bits = at.in.abreast_bits;
    while (at.team_bits < warp_bits &&
           i64{at.count} * ((turn << (at.team_bits - at.in.abreast_bits)) + group_weight) * 5 < tile_length * 4) {
      ++at.team_bits;
    }
    at.round = -1;
    at.waiting = at.first > 0 && Units::at(launch, at.first - 1).size > tile_length ? 1 : 0;
    if (at.in.lane == 0 && launch.groups.long_units != nullptr) launch.groups.long_units[at.in.tile] = -1;

#pragma unroll 1
    while (at.waiting != 0 || at.next < at.count) {
      const bool together = at.waiting != 0;
      if constexpr (may_be_short<Source>) {
        using Short = Choose<AreTiny, TinyGroups<Kept, Units, Source>, ShortGroups<Kept, Units, Source>>;
        if (!together) at.next = Short::take(source, launch, at.first, at.next, at.count);
        if (!together && at.next == at.count) break;
      }
      if (!together) {
        at.round = at.next;
        at.next += warp_threads >> at.team_bits;
      }
      const int unit = at.round + ((together ? __ffs(static_cast<int>(at.waiting)) - 1 : at.in.lane) >> at.team_bits);
      bool active = together || unit < at.count;
      const typename Units::Elements elements =
          active ? Units::at(launch, at.first + unit) : typename Units::Elements{};
      if (together) {
        at.waiting &= at.waiting - 1;
      } else {
        const bool waits =
            elements.size > tile_length ||
            (at.team_bits < warp_bits && elements.size > 8 * turn << (at.team_bits - at.in.abreast_bits));
        at.waiting = __ballot_sync(~0U, waits && (at.in.lane & ((1 << at.team_bits) - 1)) == 0);
        active = active && !waits;
      }
      const bool is_long = together && elements.size > tile_length;
      if (is_long && unit >= 0 && at.in.lane == 0) launch.groups.long_units[at.in.tile] = at.first + unit;
      fold_units(source, launch, at, elements, {together ? warp_bits : at.team_bits, active, is_long, unit >= 0});
    }
  }

 private:
  static constexpr int warp_bits = 5;
  /// A round here spends most of a short group's time on being ready for a long one. Other work is heavy enough to hide
  /// that.
  template <class Source>
  static constexpr bool may_be_short = Units::are_stretches && !Across && Source::width == 1 && Source::has_one_run &&
                                       Source::has_adjacent && (Kept == Work::sum || Kept == Work::products);

  /// A warp's way through its `count` units, which are counted from `first`.
  template <class Source>
  struct Progress {
    InTile<Source, Kept, Across> in;
    i64 first = 0;
    int count = 0;
    int team_bits = 0;
    /// The first team's unit in this round, and in the next.
    int round = 0;
    int next = 0;
    /// Each bit is the first lane of a team whose unit waits for the whole warp.
    u32 waiting = 0;
  };

  struct Round {
    int team_bits;
    bool active;
    /// The same on every lane: whether it has a long unit, and whether that begins in this tile.
    bool is_long;
    bool begins;
  };

  /// On every lane of a warp, each team of which has a unit.
  template <class Source>
  static VEXACT_DEVICE void fold_units(const Source& source, const Launch& launch, Progress<Source>& at,
                                       typename Units::Elements elements, Round round) {
    const InTile<Source, Kept, Across>& in = at.in;
    using Fold = EncloseOf<Source, Kept>;
    constexpr int width = InTile<Source, Kept, Across>::folds;
    i64 from = 0;
    i64 to = elements.size;
    if (round.is_long) {
      const auto tile_length = static_cast<i64>(launch.groups.tile.size);
      const i64 tile_begins = in.tile * tile_length - Units::position(launch, elements);
      // Cuts move on to where a warp's packs fill whole cache lines.
      const auto cut = [&](i64 place) { return place + (-(elements.begin + place) & (Across ? 0 : 127)); };
      from = tile_begins > 0 ? cut(tile_begins) : 0;
      to = lesser(cut(tile_begins + tile_length), to);
    }
    elements.result = in.result_in(elements.result);
    const bool active = round.active && (!Across || elements.result < launch.results);
    const int team_lane = in.lane & ((1 << round.team_bits) - 1);
    const Share share{team_lane >> in.abreast_bits, 1 << (round.team_bits - in.abreast_bits)};

    Fold folds[width];
    if constexpr (Across) {
      FeedAcross<Fold> feed{folds};
      if (active && from < to) elements.template sweep<width>(source, launch, from, to, share, feed);
    } else {
      Feed<Fold> feed{folds[0]};
      if (active && from < to) elements.sweep(source, launch, from, to, share, feed);
    }

    // The folds move up in turn, so that one copy of this code serves them all and they stay in registers.
#pragma unroll 1
    for (int k = 0; k < width; ++k, ++elements.result) {
      const auto partial = merge_lanes(folds[0].partial(), 1 << round.team_bits, 1 << in.abreast_bits);
      const bool holds = active && share.lane == 0;
      if (!round.is_long) {
        settle_in_warp<Kept>(source, launch, holds, elements, partial, at);
      } else if (holds) {
        in.partials(launch, in.tile, round.begins)[k] = partial;
      }
#pragma unroll
      for (int later = 1; later < width; ++later) folds[later - 1] = folds[later];
    }
  }
};

/// Merges the parts of each long unit and finishes its results, or lists them for `ExactByPieces`. Each of a tile's
/// columns has a warp, which `blockIdx.y` counts.
template <Work Kept, class Units, bool Across>
struct JoinGroups {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const Launch& launch) {
    const Grouped& groups = launch.groups;
    InTile<Source, Kept, Across> in(launch);
    if (in.tile >= groups.tiles) return;
    const i64 unit = groups.long_units[in.tile];
    if (unit < 0) return;
    typename Units::Elements elements = Units::at(launch, unit);
    const i64 last =
        lesser<i64>(groups.tile.quotient(Units::position(launch, elements) + elements.size - 1), groups.tiles - 1);
    const i64 strip = elements.result;
#pragma unroll 1
    for (in.column = static_cast<int>(blockIdx.y); in.column < in.folds << in.abreast_bits;
         in.column += static_cast<int>(gridDim.y)) {
      elements.result = in.result_in(strip);
      if (elements.result >= launch.results) return;
      typename InTile<Source, Kept, Across>::Partial partial{};
#pragma unroll 8
      for (i64 tile = in.tile + in.lane; tile <= last; tile += warp_threads) {
        partial.merge(*in.partials(launch, tile, tile == in.tile));
      }
      partial = merge_lanes(partial, warp_threads);
      if (in.lane == 0 && !write_bounded<Kept>(source, launch, elements, partial.reply())) list(groups, unit, elements);
    }
  }

 private:
  /// Only offsets that are at fault can leave it without room.
  static VEXACT_DEVICE void list(const Grouped& groups, i64 unit, const typename Units::Elements& elements) {
    auto* const listed = reinterpret_cast<unsigned long long*>(groups.listed);
    const u64 pieces = divide_up(elements.size, groups.piece_length);
    const u64 counters = pieces > 1 ? atomicAdd(listed + 1, 1ULL) : 0;
    if (pieces > 1 && counters >= groups.most_counters) return;
    const u64 first = atomicAdd(listed, static_cast<unsigned long long>(pieces));
#pragma unroll 1
    for (u64 piece = 0; piece < pieces && first + piece < groups.most_pieces; ++piece) {
      groups.pieces[first + piece] = {unit, elements.result, static_cast<u32>(piece), static_cast<u32>(counters)};
    }
  }
};

}  // namespace vexact::detail::cuda
