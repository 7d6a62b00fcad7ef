// Extremes with a lane for each result, in loops that the compiler vectorises for each Highway target; hence the
// toggling guard.

#if defined(VEXACT_CPU_LANE_EXTREMES) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_LANE_EXTREMES
#undef VEXACT_CPU_LANE_EXTREMES
#else
#define VEXACT_CPU_LANE_EXTREMES
#endif

#include <hwy/highway.h>

#include "cpu/extremes-inl.hpp"
#include "cpu/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

/// A panel's elements as the keys of `Extremes`. What is left out has the lowest.
template <class T, bool Thinned>
struct Keys {
  using Key = SignedBits<T>;

  [[nodiscard]] HWY_INLINE bool counts(i64 place) const { return !Thinned || kept[place] != 0; }

  /// In masks, since GCC finds no maximum to vectorise behind a choice.
  [[nodiscard]] HWY_INLINE Key at(i64 place) const {
    const Key nan = -static_cast<Key>(is_nan(x[place]));
    const Key key = ((key_of(x[place]) ^ inversion) | nan) ^ (nan & lowest<Key>);
    return Thinned ? ((key ^ lowest<Key>)&static_cast<Key>(kept[place])) ^ lowest<Key> : key;
  }

  const T* x;
  const Bits<T>* kept;
  /// All ones for a minimum. It also turns the keys of i64 into those of u64.
  Key inversion;
};

template <class T, bool Thinned>
HWY_NOINLINE void greatest_in_columns(Panel panel, Keys<T, Thinned> keys, SignedBits<T>* best) {
  // Two rows at a time halve the traffic with `best`. An odd one out is taken twice.
  for (int row = 0; row < panel.rows; row += 2) {
    const i64 upper = row * panel.x_pitch;
    const i64 lower = lesser(row + 1, panel.rows - 1) * panel.x_pitch;
#pragma omp simd
    for (int lane = 0; lane < panel.count; ++lane) {
      best[lane] = greater_of(best[lane], greater_of(keys.at(upper + lane), keys.at(lower + lane)));
    }
  }
}

template <class T, bool Thinned>
HWY_NOINLINE void first_greatest_in_columns(Panel panel, Keys<T, Thinned> keys, i64 index, int index_step,
                                            LaneExtremes& best) {
  for (int row = 0; row < panel.rows; ++row, index += index_step) {
    const i64 first = row * panel.x_pitch;
#pragma omp simd
    for (int lane = 0; lane < panel.count; ++lane) {
      const i64 key = keys.at(first + lane);
      const i64 held = best.key[lane];
      const i64 held_index = best.index[lane];
      const bool beaten = (key > held) | (keys.counts(first + lane) & (held_index == no_index));
      best.key[lane] = beaten ? key : held;
      best.index[lane] = beaten ? index : held_index;
    }
  }
}

template <class T, bool Thinned>
HWY_NOINLINE void greatest_in_rows(Panel panel, Keys<T, Thinned> keys, bool indexed, LaneExtremes& best, int lane) {
  using Key = SignedBits<T>;
  for (int row = 0; row < panel.rows; ++row, ++lane) {
    const i64 first = row * panel.x_pitch;
    const auto ends_at_nan = [&] {
      if constexpr (is_real<T> && !Thinned) {
        best.key[lane] = highest<Key>;
        best.index[lane] = place_of_nan(keys.x + first, panel.count);
        return best.index[lane] < panel.count;
      }
      return false;
    };
    // The row after one with a NaN is likely to have one too, and then need not be read to its end.
    if (lane > 0 && best.key[lane - 1] == highest<Key> && ends_at_nan()) continue;
    Key greatest = lowest<Key>;
    for (int i = 0; i < panel.count; ++i) greatest = greater_of(greatest, keys.at(first + i));
    best.key[lane] = greatest;
    if (!indexed || (greatest == highest<Key> && ends_at_nan())) continue;
    if (!Thinned) {
      best.index[lane] = place_of_bits(keys.x + first, panel.count, value_of_key<T>(greatest ^ keys.inversion));
      continue;
    }
    int index = panel.count;
    for (int i = 0; i < panel.count; ++i) {
      index = lesser(index, (keys.counts(first + i) & (keys.at(first + i) == greatest)) ? i : panel.count);
    }
    best.index[lane] = index < panel.count ? index : no_index;
  }
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
