#pragma once

// Sums of only a few elements, which lanes read for themselves: staging them would cost more instructions than it
// saves.

#include "cuda/kernels/enclose.cuh"
#include "cuda/kernels/outputs.cuh"
#include "cuda/kernels/units.cuh"

namespace vexact::detail::cuda {

/// For the offsets of one strip whose elements are adjacent.
template <Work Kept, class Units, class Source>
class TinyGroups {
  /// The elements of a group that a lane loads at once, and the groups that a team has in flight.
  static constexpr int turn = 4;
  static constexpr int together = 3;
  static constexpr int most_turns = 8;
  /// Then no group that it takes is longer than a tile.
  static constexpr int most_team_bits = 3;

 public:
  /// On every lane of a warp. Writes the results of the groups from `first + next` on, and gives the `next` of a round
  /// that passes `count`, has a long group, or leaves a doubt.
  static VEXACT_DEVICE int take(const Source& source, const Launch& launch, i64 first, int next, int count) {
    const i64 elements = static_cast<i64>(launch.groups.tile.size) - i64{count} * group_weight;
    int team_bits = 0;
    while (team_bits <= most_team_bits && i64{count} * (turn << team_bits) * 5 < elements * 4) ++team_bits;
    if (team_bits > most_team_bits) return next;
    const int teams = warp_threads >> team_bits;
    const int lanes = 1 << team_bits;
    const int lane = static_cast<int>(threadIdx.x) & (lanes - 1);
    const int team = static_cast<int>(threadIdx.x) % warp_threads >> team_bits;
    const auto given_at = [&](int round, int i) {
      return Units::given(launch, first + lesser(round + i * teams + team, count - 1));
    };
    if (next + together * teams > count) return next;
    typename Units::Given ahead[together];
#pragma unroll
    for (int i = 0; i < together; ++i) ahead[i] = given_at(next, i);

#pragma unroll 1
    for (; next + together * teams <= count; next += together * teams) {
      typename Units::Elements groups[together];
      int longest = 0;
#pragma unroll
      for (int i = 0; i < together; ++i) {
        groups[i] = Units::of(launch, 0, first + next + i * teams + team, ahead[i]);
        ahead[i] = given_at(next + together * teams, i);
        longest = greater_of(longest, static_cast<int>(lesser<i64>(groups[i].size, highest<i32>)));
      }
      longest = greatest_among(longest);
      if (longest > most_turns * turn << team_bits) break;

      EncloseOf<Source, Kept> folds[together];
#pragma unroll 1
      for (int place = lane; place - lane < longest; place += turn * lanes) {
        decltype(source.template load<1>({})) loaded[together][turn];
        const auto has = [&](int i, int k) { return k * lanes < static_cast<int>(groups[i].size) - place; };
#pragma unroll
        for (int i = 0; i < together; ++i) {
          const auto own = element_of<2, true>(source, {}, groups[i].begin + place);
#pragma unroll
          for (int k = 0; k < turn; ++k) {
            if (has(i, k)) loaded[i][k] = source.template load<1>(element_of<2, true>(source, own, k * lanes));
          }
        }
#pragma unroll
        for (int i = 0; i < together * turn; ++i) {
          if (has(i / turn, i % turn)) folds[i / turn].add(source.item(loaded[i / turn][i % turn], 0));
        }
      }
      bool settled = true;
#pragma unroll
      for (int i = 0; i < together; ++i) {
        const auto partial = merge_lanes(folds[i].partial(), lanes);
        if (lane == 0) settled &= write_bounded<Kept>(source, launch, groups[i], partial.reply());
      }
      if (__all_sync(~0U, settled) == 0) break;
    }
    return next;
  }
};

}  // namespace vexact::detail::cuda
