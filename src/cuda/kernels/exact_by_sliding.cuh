#pragma once

// The exact pass over windows, and over running sums of integers: long sums slide from one result in doubt to the next.

#include "cuda/kernels/stretches.cuh"

namespace vexact::detail::cuda {

template <Work Kept, class Source>
struct ExactBySliding : ByStretches<Kept, Source, ExactBySliding<Kept, Source>> {
  using Base = ByStretches<Kept, Source, ExactBySliding>;
  using typename Base::Room;
  using typename Base::Totals;

  static VEXACT_DEVICE void add_elements(const Series<Source>& series, i64 place, i64 end, int step, Totals& totals) {
#pragma unroll 1
    for (; place < end; ++place) {
      const auto item = series.item(place);
      totals.add(Factor::of(item.x), Factor::of(item.y), item.present, step);
    }
  }

  static VEXACT_DEVICE void settle(const Source& source, const ExactLaunch& launch, i64 number, i64 stretch,
                                   Room& room) {
    const Series<Source> series(source, launch, number);
    const i64 stop = lesser((stretch + 1) << launch.stretch_bits, launch.count);
    i64 back = 0;
    i64 front = 0;
#pragma unroll 1
    for (i64 place = stretch << launch.stretch_bits;
         (place = Base::next_doubt(launch.doubts, number, place, stop)) < stop; ++place) {
      const i64 end = place + launch.sweep.length - launch.count + 1;
      const i64 begin = greater_of<i64>(end - launch.outputs.finish.length, 0);
      if (begin >= front) {
        room.totals.clear();
        back = front = begin;
      }
      Base::pass(source, launch, number, front, end, 1, room.totals);
      if (back < begin) Base::pass(source, launch, number, back, begin, -1, room.totals);
      back = begin;
      front = end;
      room.totals.copy_to(room.found);
      write_exact<Kept>(source, launch, series.result(place), room.found);
    }
  }
};

}  // namespace vexact::detail::cuda
