#pragma once

// Short groups that lie one after another. If each lane read its own, every load would touch many cache lines, and wait
// for the offsets. So a warp reads a window of elements in order into shared memory, and deals its groups from there.

#include "cuda/kernels/enclose.cuh"
#include "cuda/kernels/outputs.cuh"
#include "cuda/kernels/staged.cuh"
#include "cuda/kernels/units.cuh"

namespace vexact::detail::cuda {

/// For the offsets of one strip whose elements are adjacent, and work that needs no index.
template <Work Kept, class Units, class Source>
class ShortGroups {
  using Items = StagedItems<Source, Kept == Work::products>;
  static constexpr int warp_bits = 5;
  static constexpr int most_team_bits = 3;

 public:
  /// On every lane of a warp. Of `count` groups from `first` on, it writes the results of those from `next` up to one
  /// that is long, or whose round leaves a doubt, and gives the place of that.
  static VEXACT_DEVICE int take(const Source& source, const Launch& launch, i64 first, int next, int count) {
    const auto tile_length = static_cast<u32>(launch.groups.tile.size);
    const f32 mean = fmaxf(__fdividef(static_cast<f32>(tile_length), static_cast<f32>(count)) - group_weight, 1);
    const auto in_window = static_cast<int>(__fdividef(Items::most * 0.9F, mean));
    if (in_window < warp_threads >> most_team_bits) return next;
    int team_bits = 0;
    while (in_window <= warp_threads >> (team_bits + 1)) ++team_bits;
    const int teams = warp_threads >> team_bits;
    const int team = static_cast<int>(threadIdx.x) % warp_threads >> team_bits;
    // No group that fits is then longer than a tile.
    const u32 most_items =
        lesser(lesser<u32>(Items::most, tile_length), static_cast<u32>(mean * StagedEnds<Units>::most) + 8);
    const u32 longest = static_cast<u32>(2 * mean) + (24 << team_bits);
    const typename Units::Elements last = Units::at(launch, first + count - 1);
    const i64 end = last.begin + last.size;

    Items items;
#pragma unroll 1
    for (i64 origin = Units::at(launch, first + next).begin; next < count;) {
      if (origin + Items::most > launch.sweep.length || first + next + StagedEnds<Units>::most > launch.groups.units)
        break;
      const StagedEnds<Units> loading(launch, first + next);
      const auto size = static_cast<u32>(lesser<i64>(greater_of<i64>(end - origin, 0), most_items));
      items.fill(source, origin, size);
      const u32* const ends = loading.from(launch, origin, count - next);
      int done = 0;
      int taken = teams;
#pragma unroll 1
      for (; taken == teams; done += taken) {
        const Places own{first + next + done + team, ends[done + team], ends[done + team + 1]};
        taken = __clz(static_cast<int>(__brev(__ballot_sync(~0U, own.to < own.from || own.to > size)))) >> team_bits;
        // The next window can fill a round that this one would leave mostly idle.
        if (taken == 0 || (done > 0 && 2 * taken < teams)) break;
        if (!write_round(source, launch, items, own, team < taken, team_bits, longest)) return next + done;
      }
      if (done == 0) break;
      origin += ends[done];
      next += done;
    }
    return next;
  }

 private:
  /// A group's places in the window.
  struct Places {
    i64 group;
    u32 from;
    u32 to;
  };

  /// On every lane of a warp, all of which takes any group that is longer than `longest`. False if a result is in
  /// doubt.
  static VEXACT_DEVICE bool write_round(const Source& source, const Launch& launch, const Items& items,
                                        const Places& own, bool active, int team_bits, u32 longest) {
    const bool waits = active && own.to - own.from > longest;
    bool settled = write(source, launch, items, own, active && !waits, team_bits);
#pragma unroll 1
    for (u32 waiting = __ballot_sync(~0U, waits && threadIdx.x % (1U << team_bits) == 0); waiting != 0;
         waiting &= waiting - 1) {
      settled &= write(source, launch, items, from_lane(own, __ffs(static_cast<int>(waiting)) - 1), true, warp_bits);
    }
    return __all_sync(~0U, settled) != 0;
  }

  static VEXACT_DEVICE bool write(const Source& source, const Launch& launch, const Items& items, const Places& own,
                                  bool active, int team_bits) {
    const u32 lanes = 1U << team_bits;
    const u32 lane = threadIdx.x & (lanes - 1);
    EncloseOf<Source, Kept> fold;
    items.add_to(fold, own.from, active ? own.to : own.from, lane, team_bits);
    const auto partial = merge_lanes(fold.partial(), static_cast<int>(lanes));
    const typename Units::Elements group{0, own.group, 0, own.to - own.from};
    return !active || lane != 0 || write_bounded<Kept>(source, launch, group, partial.reply());
  }
};

}  // namespace vexact::detail::cuda
