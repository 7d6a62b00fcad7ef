#pragma once

// The bands that a series is cut into for its running sums, their totals, and the scan of those.

#include "cuda/kernels/enclose.cuh"
#include "cuda/kernels/running_series.cuh"

namespace vexact::detail::cuda {

/// The kinds of terms that are not finite.
struct Specials {
  u64 kinds = 0;

  VEXACT_DEVICE void merge(const Specials& other) { kinds |= other.kinds; }
};

/// A sum of many terms. Its head keeps that of ordinary f32s exact, so that no result of theirs is left in doubt.
struct Carry {
  HeadedBracket sum;
  Specials specials;

  template <class T>
  VEXACT_DEVICE void add(T x) {
    sum.add(x);
    specials.kinds |= special::kind_of(x);
  }

  VEXACT_DEVICE void merge(const HeadedBracket& other) { sum.merge(other); }

  VEXACT_DEVICE void merge(const PlainBracket& other) {
    sum.add(other.below);
    sum.tail.above = __dadd_ru(sum.tail.above, __dadd_ru(other.above, -other.below));
  }

  VEXACT_DEVICE void merge(const Carry& other) {
    sum.merge(other.sum);
    specials.merge(other.specials);
  }
};

static_assert(sizeof(Carry) == carry_bytes);

template <int Lanes>
VEXACT_DEVICE u32 team_mask() {
  return ~0U >> (warp_threads - Lanes) << (threadIdx.x & (warp_threads - Lanes));
}

/// Each lane gets the merge of the values of those below it, and of all.
template <class T>
struct Scanned {
  T before;
  T all;
};

/// On every lane of a team. Other teams of the warp may be elsewhere.
template <int Lanes, class T>
VEXACT_DEVICE Scanned<T> scan_lanes(T own) {
  if constexpr (Lanes == 1) return {T{}, own};
  const u32 lane = threadIdx.x % Lanes;
  const u32 team = team_mask<Lanes>();
  const auto from_below = [&](int distance) {
    auto words = bit_cast<Words<T>>(own);
#pragma unroll
    for (u64& word : words.word) word = __shfl_up_sync(team, word, distance, Lanes);
    return bit_cast<T>(words);
  };
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    const T other = from_below(distance);
    if (lane >= distance) own.merge(other);
  }
  const T before = from_below(1);
  auto all = bit_cast<Words<T>>(own);
#pragma unroll
  for (u64& word : all.word) word = __shfl_sync(team, word, Lanes - 1, Lanes);
  return {lane > 0 ? before : T{}, bit_cast<T>(all)};
}

/// A team's band, which it takes in turns of `Packs` packs for each lane. Packs are aligned, so the first and the last
/// of a series may reach beyond it.
template <int Lanes, int Packs, class Source>
struct Band : Series<Source> {
  static constexpr int width = Source::width;
  static constexpr int turn_length = Lanes * Packs * width;
  using X = typename Source::X;

  /// A lane's part of a turn.
  template <class T>
  struct Part {
    [[nodiscard]] VEXACT_DEVICE T& operator[](int k) { return packs[k / width].at[k % width]; }

    Pack<T, width> packs[Packs];
  };

  VEXACT_DEVICE Band(const Source& source, const PrefixesLaunch& launch, Parts::One band)
      : Series<Source>(source, launch, band.series),
        first(band.part * launch.band_length - ((launch.sweep.phase + this->start.offset[0]) & (width - 1))),
        end(lesser(first + launch.band_length, launch.sweep.length)) {}

  /// The lanes' packs take turns in memory.
  static VEXACT_DEVICE i64 place_of(i64 turn, int pack) {
    return turn + threadIdx.x % Lanes * width + pack * Lanes * width;
  }

  [[nodiscard]] VEXACT_DEVICE bool holds(i64 place, int length) const { return place >= 0 && place + length <= end; }

  /// Elements that are absent or beyond the ends are zeros.
  [[nodiscard]] VEXACT_DEVICE Part<X> read(i64 turn) const {
    Part<X> terms;
    if (!holds(turn, turn_length)) return read_ragged(turn);
    decltype(this->template load<width>(0)) loaded[Packs];
#pragma unroll
    for (int i = 0; i < Packs; ++i) loaded[i] = this->template load<width>(place_of(turn, i));
#pragma unroll
    for (int k = 0; k < Packs * width; ++k) terms[k] = term_of_item(this->source.item(loaded[k / width], k % width));
    return terms;
  }

  /// Gives each lane adjacent packs, so that one scan serves them all; or deals those out again.
  template <bool Gathering, class T>
  static VEXACT_DEVICE void exchange(Part<T>& part) {
    if constexpr (Lanes > 1 && Packs > 1) {
      // A gap after each row of banks keeps the lanes apart.
      constexpr u32 row = 128 / sizeof(Pack<T, width>);
      __shared__ Pack<T, width> room[team_block_threads * Packs * (row + 1) / row];
      const u32 lane = threadIdx.x % Lanes;
      const auto cell = [&](bool adjacent, int i) {
        const u32 number = (threadIdx.x - lane) * Packs + (adjacent ? lane * Packs + i : i * Lanes + lane);
        return number + number / row;
      };
#pragma unroll
      for (int i = 0; i < Packs; ++i) room[cell(!Gathering, i)] = part.packs[i];
      __syncwarp(team_mask<Lanes>());
#pragma unroll
      for (int i = 0; i < Packs; ++i) part.packs[i] = room[cell(Gathering, i)];
      __syncwarp(team_mask<Lanes>());
    }
  }

  i64 first;
  i64 end;

 private:
  static VEXACT_DEVICE X term_of_item(const Item<X, X>& item) { return item.present ? item.x : X{0}; }

  [[nodiscard]] VEXACT_DEVICE Part<X> read_ragged(i64 turn) const {
    Part<X> terms;
#pragma unroll
    for (int k = 0; k < Packs * width; ++k) {
      const i64 place = place_of(turn, k / width) + k % width;
      terms[k] = holds(place, 1) ? term_of_item(this->item(place)) : X{0};
    }
    return terms;
  }
};

template <int Lanes, int Packs, class Source>
struct BandTotals {
  static VEXACT_DEVICE void run(const Source& source, const PrefixesLaunch& launch) {
    if (thread_in_grid() / Lanes >= launch.bands.count) return;
    const Parts::One own = launch.bands.at(thread_in_grid() / Lanes);
    const Band<Lanes, Packs, Source> band(source, launch, own);
    Carry total;
#pragma unroll 1
    for (i64 turn = band.first; turn < band.end; turn += band.turn_length) {
      auto terms = band.read(turn);
#pragma unroll
      for (int k = 0; k < Packs * Source::width; ++k) total.sum.add(terms[k]);
      if (is_finite(total.sum.head)) continue;
#pragma unroll
      for (int k = 0; k < Packs * Source::width; ++k) total.specials.kinds |= special::kind_of(terms[k]);
    }
    total = scan_lanes<Lanes>(total).all;
    if (threadIdx.x % Lanes == 0) entry_of<Carry>(launch.of_bands, own.series, own.part) = total;
  }
};

/// A block takes a run of bands.
struct ScanBands {
  template <class Source>
  static VEXACT_DEVICE void run(const Source&, const PrefixesLaunch& launch) {
    constexpr int warps = block_threads / warp_threads;
    __shared__ Words<Carry> of_warp[warps];
    const auto [series, run] = launch.of_runs.parts.at(blockIdx.x);
    const i64 band = run * block_threads + threadIdx.x;
    const bool exists = band < launch.bands.each;
    Scanned<Carry> lanes = scan_lanes<warp_threads>(exists ? entry_of<Carry>(launch.of_bands, series, band) : Carry{});
    if (threadIdx.x % warp_threads == 0) of_warp[threadIdx.x / warp_threads] = bit_cast<Words<Carry>>(lanes.all);
    __syncthreads();
    const Scanned<Carry> all = scan_lanes<warps>(bit_cast<Carry>(of_warp[threadIdx.x % warps]));
    lanes.before.merge(from_lane(all.before, threadIdx.x / warp_threads));
    if (exists) entry_of<Carry>(launch.of_bands, series, band) = lanes.before;
    if (threadIdx.x == 0) entry_of<Carry>(launch.of_runs, series, run) = all.all;
  }
};

}  // namespace vexact::detail::cuda
