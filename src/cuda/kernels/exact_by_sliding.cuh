#pragma once

// The exact pass over windows and running sums. A thread slides through a stretch of results. It finds its first window
// from the totals of whole stretches, so a wide one costs no more than a narrow one.

#include "cuda/kernels/exact.cuh"
#include "cuda/kernels/running_series.cuh"

namespace vexact::detail::cuda {

/// Running sums of floats are `Resumed`: see `resume`.
template <Work Kept, class Source, bool Resumed>
class ExactBySliding {
  using Room = ExactRoom<Kept, !same_type<typename Source::X, f64>>;
  using Totals = typename Room::Totals;
  /// The elements that a thread loads together.
  static constexpr int batch = 8;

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
#pragma unroll 1
    for (i64 number = thread_in_grid(); number < launch.parts.count; number += i64{gridDim.x} * blockDim.x) {
      const auto [series, part] = launch.parts.at(number);
      if (launch.makes_results) {
        if constexpr (Resumed) resume(source, launch, series, part, room);
        if constexpr (!Resumed) settle(source, launch, series, part, room);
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
      } else if constexpr (Resumed) {
        const i64 until = lesser(end, ((place >> bits) + 1) << bits);
        add_floats(series, place, until, totals);
        place = until;
      } else {
        const auto item = series.item(place++);
        totals.add(Factor::of(item.x), Factor::of(item.y), item.present, step);
      }
    }
  }

  /// Those that are absent, or not before the `end`, are zeros.
  static VEXACT_DEVICE Pack<f64, batch> floats_at(const Series<Source>& series, i64 place, i64 end) {
    Pack<f64, batch> terms;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const auto item = series.item(lesser(place + k, end - 1));
      terms.at[k] = item.present && place + k < end ? static_cast<f64>(item.x) : 0;
    }
    return terms;
  }

  struct Spill {
    __device__ __noinline__ void add_value(f64 x) const { totals->add(Factor::of(x), Factor::of(x), true, 1); }

    Totals* totals;
  };

  static VEXACT_DEVICE void add_floats(const Series<Source>& series, i64 place, i64 end, Totals& totals) {
    using Sums = ThreadSums<f64, Expansion>;
    const Spill spill{&totals};
    Expansion sum;
#pragma unroll 1
    for (; place < end; place += batch) {
      const Pack<f64, batch> terms = floats_at(series, place, end);
#pragma unroll
      for (const f64 x : terms.at) Sums::takes(x) ? sum.add(x, spill) : spill.add_value(x);
    }
    sum.flush(spill);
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

  static VEXACT_DEVICE HeadedBracket unknown() { return {bit_cast<f64>(format_of<f64>().nan())}; }

  /// Once large terms have cancelled, the first pass's bracket is too wide for every later sum. So this goes on with a
  /// new one, from the exact sum, until that fails in its turn.
  static VEXACT_DEVICE void resume(const Source& source, const ExactLaunch& launch, i64 number, i64 stretch,
                                   Room& room) {
    constexpr Outputs::Each only = Source::only_output();
    const Series<Source> series(source, launch, number);
    const i64 stop = lesser((stretch + 1) << launch.stretch_bits, launch.count);
    room.totals.clear();
    i64 front = 0;
    HeadedBracket sum = unknown();
#pragma unroll 1
    for (i64 place = next_doubt(launch.doubts, number, stretch << launch.stretch_bits, stop);
         next_doubt(launch.doubts, number, place, stop) < stop; place += batch) {
      const Pack<f64, batch> terms = floats_at(series, place, stop);
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (place + k >= stop) break;
        sum.add(terms.at[k]);
        sum.normalise();
        const Certified found = certify(only.wanted.type, sum.enclosure());
        if (found.decided) {
          store(launch.outputs, output_at<Source>(launch.outputs, 0), series.result(place + k).offset, {found.bits});
        } else {
          sum = settle_prefix(source, launch, number, front, place + k, room);
          front = place + k + 1;
        }
      }
    }
  }

  /// Takes the totals on from the `front`, writes the sum up to and with a `place`, and brackets it.
  static __device__ __noinline__ HeadedBracket settle_prefix(const Source& source, const ExactLaunch& launch,
                                                             i64 number, i64 front, i64 place, Room& room) {
    pass(source, launch, number, front, place + 1, 1, room.totals);
    room.totals.copy_to(room.found);
    write_exact<Kept>(source, launch, Series<Source>(source, launch, number).result(place), room.found);
    auto& rest = room.found.sum;
    const auto rounded = [&] { return bit_cast<f64>(round(rest, {}, format_of<f64>())); };
    const auto take_away = [&](f64 part) { rest.add(term_of(-part)); };
    const f64 head = rounded();
    if (room.found.specials != 0 || !is_finite(head)) return unknown();
    take_away(head);
    const f64 tail = rounded();
    take_away(tail);
    // What is left is less than the way to the tail's neighbour on that side, since the tail is the nearest.
    const f64 nudge = rest.is_zero() ? 0 : 0x1p-1074;
    return {head, {__dadd_rd(tail, rest.is_negative() ? -nudge : 0), __dadd_ru(tail, rest.is_negative() ? 0 : nudge)}};
  }
};

}  // namespace vexact::detail::cuda
