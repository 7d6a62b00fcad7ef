#pragma once

// What the exact passes over windows and running sums share. A thread takes a stretch of results. It finds its first
// window from a tree of the totals of whole stretches, so a wide one costs no more than a narrow one.

#include "cuda/kernels/running_series.cuh"

namespace vexact::detail::cuda {

/// `Own` has `add_elements(series, place, end, step, totals)`, and `settle(source, launch, series, stretch, room)`.
template <Work Kept, class Source, class Own>
struct ByStretches {
  using Room = ExactRoom<Kept, !same_type<typename Source::X, f64>>;
  using Totals = typename Room::Totals;

  static VEXACT_DEVICE void run(const Source& source, const ExactLaunch& launch) {
    if (*launch.doubts.any == 0) return;
    if constexpr (sizeof(Room) <= most_stacked_bytes) {
      Room room;
      run(source, launch, room);
    } else {
      run(source, launch, static_cast<Room*>(launch.rooms)[thread_in_grid()]);
    }
  }

  static VEXACT_DEVICE void run(const Source& source, const ExactLaunch& launch, Room& room) {
#pragma unroll 1
    for (i64 number = thread_in_grid(); number < launch.parts.count; number += i64{gridDim.x} * blockDim.x) {
      const auto [series, part] = launch.parts.at(number);
      if (launch.makes_results) {
        Own::settle(source, launch, series, part, room);
        continue;
      }
      const int bits = launch.stretch_bits + launch.made * branch_bits;
      room.totals.clear();
      pass(source, launch, series, part << bits, (part + 1) << bits, 1, room.totals);
      Totals& entry = entry_of<Totals>(launch.levels[launch.made], series, part);
      entry.clear();
      entry.merge(room.totals);
    }
  }

  /// Lets the elements from `place` to `end` enter, by as few totals as the tree allows; or leave.
  static __device__ __noinline__ void pass(const Source& source, const ExactLaunch& launch, i64 number, i64 place,
                                           i64 end, int step, Totals& totals) {
    const Series<Source> series(source, launch, number);
    const int bits = launch.stretch_bits;
    const auto spans = [&](int of_bits) {
      return place >> of_bits << of_bits == place && (end - place) >> of_bits > 0;
    };
#pragma unroll 1
    while (place < end) {
      int level = step > 0 ? launch.made - 1 : -1;
      while (level >= 0 && !spans(bits + level * branch_bits)) --level;
      if (level >= 0) {
        const int taken = bits + level * branch_bits;
        totals.merge(entry_of<Totals>(launch.levels[level], number, place >> taken));
        place += i64{1} << taken;
      } else {
        const i64 until = lesser(end, ((place >> bits) + 1) << bits);
        Own::add_elements(series, place, until, step, totals);
        place = until;
      }
    }
  }

  /// The first result from `place` on that is in doubt, or one that is not before `end`.
  static VEXACT_DEVICE i64 next_doubt(const Doubts& doubts, i64 series, i64 place, i64 end) {
#pragma unroll 1
    while (place < end) {
      const i64 grain = place >> doubts.grain_bits;
      const u32 ahead = entry_of<u32>(doubts.words, series, grain >> 5) >> (grain & 31);
      if (ahead != 0) return greater_of(place, (grain + __ffs(static_cast<int>(ahead)) - 1) << doubts.grain_bits);
      place = ((grain | 31) + 1) << doubts.grain_bits;
    }
    return place;
  }
};

}  // namespace vexact::detail::cuda
