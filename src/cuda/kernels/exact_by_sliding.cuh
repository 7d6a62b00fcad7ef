#pragma once

// The exact pass over windows and running sums. A thread slides through a stretch of results. It finds its first window
// from the totals of whole stretches, so a wide one costs no more than a narrow one.

#include "cuda/kernels/running_series.cuh"

namespace vexact::detail::cuda {

template <Work Kept, class Source>
class ExactBySliding {
  using Room = ExactRoom<Kept, !same_type<typename Source::X, f64>>;
  using Totals = typename Room::Totals;
  using Phase = ExactLaunch::Phase;

 public:
  static VEXACT_DEVICE void run(const Source& source, const ExactLaunch& launch) {
    if (*launch.doubts.any == 0) return;
    if constexpr (sizeof(Room) <= most_stacked_bytes) {
      Room room;
      run(source, launch, room);
    } else {
      run(source, launch, static_cast<Room*>(launch.rooms)[thread_in_grid()]);
    }
  }

 private:
  static VEXACT_DEVICE void run(const Source& source, const ExactLaunch& launch, Room& room) {
    const PartTable& table = launch.phase == Phase::leaves ? launch.leaves : launch.branches;
    const Parts& parts = launch.phase == Phase::results ? launch.stretches : table.parts;
#pragma unroll 1
    for (i64 number = thread_in_grid(); number < parts.count; number += i64{gridDim.x} * blockDim.x) {
      const auto [series, part] = parts.at(number);
      if (launch.phase == Phase::results) {
        settle(source, launch, series, part, room);
        continue;
      }
      const int bits = launch.stretch_bits + (launch.phase == Phase::leaves ? 0 : branch_bits);
      room.totals.clear();
      pass(source, launch, series, part << bits, (part + 1) << bits, 1, room.totals);
      Totals& entry = entry_of<Totals>(table, series, part);
      entry.clear();
      entry.merge(room.totals);
    }
  }

  /// Lets the elements from `place` to `end` enter, by as few totals as the earlier phases allow; or leave.
  static __device__ __noinline__ void pass(const Source& source, const ExactLaunch& launch, i64 number, i64 place,
                                           i64 end, int step, Totals& totals) {
    const Series<Source> series(source, launch, number);
    const int bits = launch.stretch_bits;
    const bool has_leaves = step > 0 && launch.phase != Phase::leaves && launch.leaves.data != nullptr;
    const auto spans = [&](int of_bits) {
      return place >> of_bits << of_bits == place && (end - place) >> of_bits > 0;
    };
#pragma unroll 1
    while (place < end) {
      if (has_leaves && spans(bits)) {
        const bool by_branch = launch.phase == Phase::results && spans(bits + branch_bits);
        const int taken = by_branch ? bits + branch_bits : bits;
        totals.merge(entry_of<Totals>(by_branch ? launch.branches : launch.leaves, number, place >> taken));
        place += i64{1} << taken;
      } else {
        const auto item = series.item(place++);
        totals.add(Factor::of(item.x), Factor::of(item.y), item.present, step);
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

  static VEXACT_DEVICE void settle(const Source& source, const ExactLaunch& launch, i64 number, i64 stretch,
                                   Room& room) {
    const Series<Source> series(source, launch, number);
    const i64 stop = lesser((stretch + 1) << launch.stretch_bits, launch.count);
    i64 back = 0;
    i64 front = 0;
#pragma unroll 1
    for (i64 place = stretch << launch.stretch_bits; (place = next_doubt(launch.doubts, number, place, stop)) < stop;
         ++place) {
      const i64 end = place + launch.sweep.length - launch.count + 1;
      const i64 begin = greater_of<i64>(end - launch.outputs.finish.length, 0);
      if (begin >= front) {
        room.totals.clear();
        back = front = begin;
      }
      pass(source, launch, number, front, end, 1, room.totals);
      if (back < begin) pass(source, launch, number, back, begin, -1, room.totals);
      back = begin;
      front = end;
      room.totals.copy_to(room.found);
      write_exact<Kept>(source, launch, series.result(place), room.found);
    }
  }
};

}  // namespace vexact::detail::cuda
