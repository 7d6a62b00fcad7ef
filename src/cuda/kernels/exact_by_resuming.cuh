#pragma once

// The exact pass over running sums of floats. Once large terms have cancelled, the first pass's bracket is too wide for
// every later sum. So this goes on with a new one, from the exact sum, until that fails in its turn.

#include "cuda/kernels/exact.cuh"
#include "cuda/kernels/stretches.cuh"

namespace vexact::detail::cuda {

template <class Source>
class ExactByResuming : public ByStretches<Work::sum, Source, ExactByResuming<Source>> {
  using Base = ByStretches<Work::sum, Source, ExactByResuming>;
  using Room = typename Base::Room;
  using Totals = typename Base::Totals;
  /// The elements that a thread loads together.
  static constexpr int batch = 8;
  static_assert(batch % Source::width == 0);
  using Word = OutputWord<Source>;

 public:
  /// None ever leaves.
  static VEXACT_DEVICE void add_elements(const Series<Source>& series, i64 place, i64 end, int, Totals& totals) {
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

  static VEXACT_DEVICE void settle(const Source& source, const ExactLaunch& launch, i64 number, i64 stretch,
                                   Room& room) {
    constexpr Outputs::Each only = Source::only_output();
    const Series<Source> series(source, launch, number);
    const i64 stop = lesser((stretch + 1) << launch.stretch_bits, launch.count);
    room.totals.clear();
    i64 front = 0;
    HeadedBracket sum = unknown();
#pragma unroll 1
    for (i64 place = Base::next_doubt(launch.doubts, number, stretch << launch.stretch_bits, stop);
         Base::next_doubt(launch.doubts, number, place, stop) < stop; place += batch) {
      const Pack<f64, batch> terms = floats_at(series, place, stop);
      Pack<Word, batch> results;
      u32 decided = 0;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (place + k >= stop) break;
        sum.add(terms.at[k]);
        sum.normalise();
        const Certified found = certify(only.wanted.type, sum.enclosure());
        results.at[k] = static_cast<Word>(found.bits);
        if (found.decided) {
          decided |= 1U << k;
        } else {
          sum = settle_prefix(source, launch, number, front, place + k, room);
          front = place + k + 1;
        }
      }
      write(series, place, results, decided);
    }
  }

 private:
  /// A thread's stretch is far from its neighbours', so each of its loads and stores costs the same however short.
  static VEXACT_DEVICE void write(const Series<Source>& series, i64 place, const Pack<Word, batch>& results,
                                  u32 decided) {
    const i64 stride = series.launch.output_stride;
    Word* const output =
        global_pointer<Word>(reinterpret_cast<u64>(series.launch.outputs.each[0].data)) + series.result(place).offset;
    if (decided == (1U << batch) - 1 && stride == 1 && reinterpret_cast<u64>(output) % pack_bytes == 0) {
      *reinterpret_cast<Pack<Word, batch>*>(output) = results;
      return;
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if ((decided >> k & 1) != 0) output[k * stride] = results.at[k];
    }
  }

  /// Those that are absent, or not before the `end`, are zeros.
  static VEXACT_DEVICE Pack<f64, batch> floats_at(const Series<Source>& series, i64 place, i64 end) {
    constexpr int width = Source::width;
    Pack<f64, batch> terms;
    if (width > 1 && place + batch <= end &&
        ((series.launch.sweep.phase + series.start.offset[0] + place) & (width - 1)) == 0) {
#pragma unroll
      for (int first = 0; first < batch; first += width) {
        const auto loaded = series.template load<width>(place + first);
#pragma unroll
        for (int k = 0; k < width; ++k) {
          const auto item = series.source.item(loaded, k);
          terms.at[first + k] = item.present ? static_cast<f64>(item.x) : 0;
        }
      }
      return terms;
    }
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

  static VEXACT_DEVICE HeadedBracket unknown() { return {bit_cast<f64>(format_of<f64>().nan())}; }

  /// Takes the totals on from the `front`, writes the sum up to and with a `place`, and brackets it.
  static __device__ __noinline__ HeadedBracket settle_prefix(const Source& source, const ExactLaunch& launch,
                                                             i64 number, i64 front, i64 place, Room& room) {
    Base::pass(source, launch, number, front, place + 1, 1, room.totals);
    room.totals.copy_to(room.found);
    write_exact<Work::sum>(source, launch, Series<Source>(source, launch, number).result(place), room.found);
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
