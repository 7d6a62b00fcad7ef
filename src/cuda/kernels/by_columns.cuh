#pragma once

// The schedule for columns, whose neighbours in memory belong to different results. A thread folds a few results side
// by side, over some of the rows.

#include "cuda/kernels/by_teams.cuh"

namespace vexact::detail::cuda {

/// A warp takes a strip of results. Its lanes lie 2^`team_bits` abreast, and the rest take other rows. Each has `Packs`
/// packs of results. If the rows are `Banded`, a whole block takes a strip in one band, and leaves partial results for
/// `JoinBands`.
template <Work Kept, int Packs, bool Banded>
struct ByColumns {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const Launch& launch) {
    constexpr int width = Source::width;
    constexpr int unroll = Source::unroll;
    constexpr int threads = Banded ? team_block_threads : warp_threads;
    using Fold = EncloseOf<Source, Kept>;
    static_assert(sizeof(typename Fold::Partial) <= band_bytes(Kept, sizeof(typename Source::X), Source::thins));

    const int lane = static_cast<int>(threadIdx.x) % threads;
    const int abreast = 1 << launch.team_bits;
    const i64 team = (i64{blockIdx.x} * team_block_threads + threadIdx.x) / threads;
    const auto band = static_cast<i64>(launch.strips.quotient(team));
    if (band >= launch.bands) return;
    const i64 strip = team - band * static_cast<i64>(launch.strips.size);
    const i64 first_result = (strip * Packs * abreast + (lane & (abreast - 1))) * width;
    const auto result_of = [&](int fold) { return first_result + fold / width * abreast * width + fold % width; };

    // A pack past the end reads the first one again, which costs less than a test in the loop.
    typename Source::At start[Packs];
#pragma unroll
    for (int p = 0; p < Packs; ++p) {
      start[p] = source.start_of(result_of(p * width) < launch.results ? result_of(p * width) : 0);
    }
    Fold folds[Packs * width];
    const int deep = threads >> launch.team_bits;
    const i64 step = launch.bands * deep;
#pragma unroll 1
    for (i64 row = band * deep + (lane >> launch.team_bits); row < launch.sweep.length; row += unroll * step) {
      decltype(source.template load<width>(start[0])) loaded[unroll][Packs];
#pragma unroll
      for (int i = 0; i < unroll; ++i) {
        if (i > 0 && row + i * step >= launch.sweep.length) continue;
#pragma unroll
        for (int p = 0; p < Packs; ++p)
          loaded[i][p] = source.template load<width>(source.element(start[p], row + i * step));
      }
#pragma unroll
      for (int i = 0; i < unroll; ++i) {
        if (i > 0 && row + i * step >= launch.sweep.length) continue;
#pragma unroll
        for (int c = 0; c < Packs * width; ++c) folds[c].add(source.item(loaded[i][c / width], c % width));
      }
    }

    // The folds move up in turn, so that one copy of this code serves them all and they stay in registers.
#pragma unroll 1
    for (int c = 0; c < Packs * width; ++c) {
      auto partial = merge_lanes(folds[0].partial(), warp_threads, abreast);
      if constexpr (Banded) partial = merge_warps<threads>(partial);
      const i64 result = result_of(c);
      const bool holds = lane < abreast && result < launch.results;
      if constexpr (!Banded) {
        settle_in_warp<Kept>(source, launch, holds, Whole{result}, partial);
      } else if (holds) {
        static_cast<typename Fold::Partial*>(launch.partials)[band * launch.results + result] = partial;
      }
#pragma unroll
      for (int later = 1; later < Packs * width; ++later) folds[later - 1] = folds[later];
    }
  }
};

/// Merges the bands of each result and finishes it: by a team, or else by a block, which leaves its doubts to
/// `ExactByBlocks`.
template <Work Kept, bool ByBlock>
struct JoinBands {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const Launch& launch) {
    using Partial = typename EncloseOf<Source, Kept>::Partial;
    const int lanes = ByBlock ? block_threads : 1 << launch.team_bits;
    const int lane = static_cast<int>(threadIdx.x) & (lanes - 1);
    const i64 result = ByBlock ? blockIdx.x : (i64{blockIdx.x} * team_block_threads + threadIdx.x) >> launch.team_bits;
    const bool holds = result < launch.results;
    Partial partial{};
#pragma unroll 4
    for (i64 band = lane; band < (holds ? launch.bands : 0); band += lanes) {
      partial.merge(static_cast<const Partial*>(launch.partials)[band * launch.results + result]);
    }
    if constexpr (ByBlock) {
      partial = merge_block(partial);
      if (lane == 0 && !write_bounded<Kept>(source, launch, Whole{result}, partial.reply()))
        launch.counters[result].in_doubt = 1;
    } else {
      settle_in_warp<Kept>(source, launch, holds && lane == 0, Whole{result}, merge_lanes(partial, lanes));
    }
  }
};

}  // namespace vexact::detail::cuda
