#pragma once

// Finds the units of `Grouped`. Offsets may be anything, since work that only enqueues cannot check them: they are held
// to the axis here, and nothing else trusts them.

#include "cuda/kernels/sweep.cuh"

namespace vexact::detail::cuda {

/// One group's elements of one of the plan's results. See `Whole`.
template <bool Sorted>
struct Segment {
  i64 result;
  i64 group;
  i64 begin;
  i64 size;

  [[nodiscard]] VEXACT_DEVICE i64 length(const Launch&) const { return size; }

  [[nodiscard]] VEXACT_DEVICE i64 place(const Launch& launch, i64 i) const {
    return Sorted ? i64{global_pointer<u32>(reinterpret_cast<u64>(launch.groups.order))[begin + i]} : begin + i;
  }

  [[nodiscard]] VEXACT_DEVICE Finish finish(const Launch& launch) const {
    return {launch.outputs.finish.wide, size, launch.outputs.finish.ddof};
  }

  template <class Source>
  [[nodiscard]] VEXACT_DEVICE i64 output(const Source& source, const Launch& launch) const {
    return source.start_of(result).offset[Source::output_walk] + group * launch.groups.output_stride;
  }

  /// Visits a thread's share of the elements from `first` to below `end`, in packs of `Width` that lie across results;
  /// or, with no width given, in any packs that lie along this one.
  template <int Width = 0, class Source, class Visitor>
  VEXACT_DEVICE void sweep(const Source& source, const Launch& launch, i64 first, i64 end, Share share,
                           Visitor& visitor) const {
    const auto start = source.start_of(result);
    if constexpr (Width == 0 && Source::width > 1) {
      // As `sweep_stretch`, but the source is known to be packed, so what follows the packs is short.
      constexpr int width = Source::width;
      const auto own = element_of<width, true>(source, start, begin + first);
      const auto locate = [&](i64 i) { return element_of<width, true>(source, own, i); };
      const i64 head = lesser<i64>(end - first, -(launch.sweep.phase + own.offset[0]) & (width - 1));
      const auto packs = static_cast<i64>(static_cast<u64>(end - first - head) / width);
      sweep_packs<1, 1>(source, locate, 0, head, share, visitor);
      sweep_packs<width, Visitor::is_slow ? lesser(Source::unroll, 4) : Source::unroll>(source, locate, head, packs,
                                                                                        share, visitor);
      sweep_packs<1, 1>(source, locate, head + packs * width, (end - first - head) & (width - 1), share, visitor);
    } else if constexpr (Width == 0 && !Sorted && Source::has_one_run && Source::has_adjacent) {
      // The strides are then those that packs would have, which the compiler knows.
      const auto own = element_of<2, true>(source, start, begin + first);
      sweep_packs<1, Visitor::is_slow ? lesser(Source::unroll, 2) : Source::unroll>(
          source, [&](i64 i) { return element_of<2, true>(source, own, i); }, 0, end - first, share, visitor);
    } else {
      constexpr int width = greater_of(Width, 1);
      const auto locate = [&](u64 i) {
        return source.element(start, place(launch, first + static_cast<i64>(i / width)));
      };
      sweep_packs<width, Visitor::is_slow ? lesser(Source::unroll, 2) : Source::unroll>(source, locate, 0, end - first,
                                                                                        share, visitor);
    }
  }
};

/// `Offset` is void if there is just one group, with every element.
template <class Offset, bool Sorted, bool OneStrip>
struct Units {
  using Elements = Segment<Sorted>;

  /// Whether a unit is a stretch of the one strip.
  static constexpr bool are_stretches = OneStrip && !Sorted && !same_type<Offset, void>;

  /// A group's two offsets, unchecked.
  using Given = Pack<Choose<same_type<Offset, void>, i64, Offset>, 2>;

  static VEXACT_DEVICE Given given(const Launch& launch, i64 group) {
    return {given_offset(launch, group), given_offset(launch, group + 1)};
  }

  static VEXACT_DEVICE Elements of(const Launch& launch, i64 strip, i64 group, Given ends) {
    const i64 begin = held(launch, ends.at[0]);
    return {strip, group, begin, greater_of(held(launch, ends.at[1]), begin) - begin};
  }

  /// Its `result` is its strip.
  static VEXACT_DEVICE Elements at(const Launch& launch, i64 unit) {
    const Divisor& count = launch.groups.count;
    const i64 strip = same_type<Offset, void> ? unit : (OneStrip ? 0 : static_cast<i64>(count.quotient(unit)));
    const i64 group = same_type<Offset, void> ? 0 : unit - strip * static_cast<i64>(count.size);
    return of(launch, strip, group, given(launch, group));
  }

  /// Where what `at` gave begins on the line of all units.
  static VEXACT_DEVICE i64 position(const Launch& launch, const Elements& unit) {
    return unit.result * static_cast<i64>(launch.groups.period.size) + unit.begin + unit.group * group_weight;
  }

  /// On every lane of a warp. Its lower half gets the first unit that begins in a tile or later, and its upper half
  /// that of the next tile.
  static VEXACT_DEVICE i64 first_from(const Launch& launch, i64 tile) {
    constexpr int half = warp_threads / 2;
    const Grouped& groups = launch.groups;
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
    const u64 wanted = (tile + lane / half) * groups.tile.size;
    const u64 strip = groups.period.quotient(wanted);
    const auto in_strip = static_cast<i64>(wanted - strip * groups.period.size);
    i64 low = 0;
    auto high = static_cast<i64>(groups.count.size);
#pragma unroll 1
    for (u64 most = groups.count.size; most > 0; most /= half) {
      const i64 step = static_cast<i64>(static_cast<u64>(high - low) / half) + 1;
      const i64 probe = low + (lane % half + 1) * step - 1;
      const bool is_before =
          probe < high && held(launch, given_offset(launch, probe)) + probe * group_weight < in_strip;
      low += __popc(__ballot_sync(~0U, is_before) >> (lane & half) & ((1U << half) - 1)) * step;
      high = lesser(high, low + step - 1);
    }
    return lesser(static_cast<i64>(strip * groups.count.size) + low, groups.units);
  }

  /// Unchecked.
  static VEXACT_DEVICE auto given_offset(const Launch& launch, i64 group) {
    if constexpr (same_type<Offset, void>) {
      return group == 0 ? 0 : launch.sweep.length;
    } else {
      return global_pointer<Offset>(reinterpret_cast<u64>(launch.groups.offsets))[group];
    }
  }

  /// A negative offset counts as a large one. Narrow ones are compared as they are, in half the instructions.
  template <class T>
  static VEXACT_DEVICE i64 held(const Launch& launch, T offset) {
    using Word = Choose<sizeof(T) == 8, u64, u32>;
    return static_cast<i64>(
        lesser(static_cast<Word>(offset), static_cast<Word>(lesser<u64>(launch.sweep.length, ~Word{0}))));
  }
};

}  // namespace vexact::detail::cuda
