#pragma once

// The thread layer: which of a result's elements a thread visits. A visitor has `take<W>(source, loaded, place,
// whole_warp)`, and says if that `is_slow`, so that more loads in flight would only make more code.

#include "cuda/kernels/fp8_sums.cuh"
#include "cuda/kernels/source.cuh"

namespace vexact::detail::cuda {

/// A thread's part of a stretch of elements. `lanes` threads take a tile together, and their tiles are number `tile`
/// and every `tiles`-th from there.
struct Share {
  int lane;
  int lanes;
  i64 tile = 0;
  i64 tiles = 1;
};

/// Visits the thread's share of `count` packs, which begin at element `first`. `place(i)` finds an element.
template <int Width, int Unroll, class Source, class Locate, class Visitor>
VEXACT_DEVICE void sweep_packs(const Source& source, const Locate& place, i64 first, i64 count, Share share,
                               Visitor& visitor) {
  const int tile_packs = share.lanes * Unroll;
  i64 pack = share.tile * tile_packs + share.lane;
  // With no test between them, the work on one pack overlaps the next's. NVRTC's time is worth more than that.
  if constexpr (Width > 1 && !Visitor::is_slow && requires { Source::is_precompiled; }) {
#pragma unroll 1
    for (; pack + (tile_packs - share.lanes) < count; pack += share.tiles * tile_packs) {
      const auto at = [&](int i) { return place(first + (pack + i * share.lanes) * Width); };
      decltype(source.template load<Width>(at(0))) loaded[Unroll];
#pragma unroll
      for (int i = 0; i < Unroll; ++i) loaded[i] = source.template load<Width>(at(i));
#pragma unroll
      for (int i = 0; i < Unroll; ++i) visitor.template take<Width>(source, loaded[i], at(i), false);
    }
  }
#pragma unroll 1
  for (; pack < count; pack += share.tiles * tile_packs) {
    const auto left = static_cast<int>(lesser<i64>(count - pack, tile_packs));
    i64 index = first + pack * Width;
    // Otherwise the compiler keeps a running pointer for each stride and each load, and spills them.
    if constexpr (Width == 1 && Unroll > 1) asm volatile("" : "+l"(index));
    const auto at = [&](int i) { return place(index + i * share.lanes * Width); };
    decltype(source.template load<Width>(at(0))) loaded[Unroll];
#pragma unroll
    for (int i = 0; i < Unroll; ++i) {
      if (i == 0 || i * share.lanes < left) loaded[i] = source.template load<Width>(at(i));
    }
#pragma unroll
    for (int i = 0; i < Unroll; ++i) {
      const bool whole_warp =
          share.lanes >= warp_threads && i * share.lanes + (~share.lane & (warp_threads - 1)) < left;
      if (i == 0 || i * share.lanes < left) visitor.template take<Width>(source, loaded[i], at(i), whole_warp);
    }
  }
}

/// The element that is `index` on from `at`: `InRun` along the last axis, or else across all the reduced ones.
template <int Width, bool InRun, class Source>
VEXACT_DEVICE typename Source::At element_of(const Source& source, typename Source::At at, i64 index) {
  if constexpr (InRun) {
#pragma unroll
    for (int walk = 0; walk < static_cast<int>(sizeof(at) / sizeof(i64)); ++walk) {
      at.offset[walk] += index * stride_of<Width>(source, walk);
    }
    return at;
  } else {
    return source.element(at, index);
  }
}

/// Visits the thread's share of `length` elements from `start`, in their order: those before the first aligned pack,
/// the packs, and the rest.
template <bool InRun, class Source, class Visitor>
VEXACT_DEVICE void sweep_stretch(const Source& source, const Sweep& sweep, typename Source::At start, i64 length,
                                 Share share, Visitor& visitor) {
  constexpr int width = Source::width;
  const auto single = [&](i64 index) { return element_of<1, InRun>(source, start, index); };
  const auto packed = [&](i64 index) { return element_of<width, InRun>(source, start, index); };
  if constexpr (Source::all_packed) {
    return sweep_packs<width, Source::unroll>(source, packed, 0, static_cast<u64>(length) / width, share, visitor);
  }

  i64 done = 0;
  if constexpr (width > 1) {
    if (sweep.packed) {
      const i64 head = lesser<i64>(length, -(sweep.phase + start.offset[0]) & (width - 1));
      if (share.tile == 0) sweep_packs<1, 1>(source, single, 0, head, {share.lane, share.lanes}, visitor);
      const auto packs = static_cast<i64>(static_cast<u64>(length - head) / width);
      sweep_packs<width, Source::unroll>(source, packed, head, packs, share, visitor);
      done = head + packs * width;
    }
  }
  sweep_packs<1, Visitor::is_slow ? Source::unroll : singles_in_flight(width, Source::unroll)>(
      source, single, done, length - done, share, visitor);
}

/// Visits a thread's share of the result at `start`.
template <class Source, class Visitor>
VEXACT_DEVICE void sweep(const Source& source, const Sweep& sweep, typename Source::At start, Share share,
                         Visitor& visitor) {
  if constexpr (!Source::by_runs) {
    sweep_stretch<Source::has_one_run>(source, sweep, start, sweep.length, share, visitor);
  } else {
    const int lanes = 1 << sweep.lane_bits;
    const int groups = share.lanes >> sweep.lane_bits;
    const auto run_length = static_cast<i64>(source.axis[Source::last_axis].size.size);
#pragma unroll 1
    for (i64 segment = share.tile * groups + (share.lane >> sweep.lane_bits); segment < sweep.segments;
         segment += share.tiles * groups) {
      const i64 column = segment >> sweep.band_bits;
      const auto band = static_cast<i64>(sweep.chunks.quotient(column));
      const auto chunks = static_cast<i64>(sweep.chunks.size);
      const i64 run = segment + ((band - column) << sweep.band_bits);
      if (run >= sweep.runs) continue;
      sweep_stretch<true>(source, sweep, source.run(start, run), run_length,
                          {share.lane & (lanes - 1), lanes, column - band * chunks, chunks}, visitor);
    }
  }
}

template <int Width, class Source, class Loaded>
VEXACT_DEVICE i32 sum_of_bytes(const Source& source, const Loaded& loaded) {
  i32 total = 0;
  if constexpr (Width >= 4 && requires { loaded.words; }) {
    // Four at a time, unless the cast is of signed bytes to an unsigned type, or of floats.
    constexpr bool is_unsigned = same_type<decltype(loaded.in0), Pack<u8, Width>>;
    if constexpr (is_unsigned ||
                  (same_type<decltype(loaded.in0), Pack<i8, Width>> && same_type<typename Source::X, i64>)) {
      using Word = Choose<is_unsigned, u32, i32>;
#pragma unroll
      for (const u32 word : loaded.words.at) {
        total = static_cast<i32>(__dp4a(static_cast<Word>(word), Word{0x01010101}, static_cast<Word>(total)));
      }
      return total;
    }
  }
#pragma unroll
  for (int k = 0; k < Width; ++k) total += static_cast<i32>(source.item(loaded, k).x);
  return total;
}

/// Hands one side of each element to a fold, which has `add(item)`.
template <class Fold, Side Taken = Side::both>
struct Feed {
  static constexpr bool is_slow = Fold::diverges;

  template <int Width, class Source, class Loaded>
  VEXACT_DEVICE void take(const Source& source, const Loaded& loaded, const typename Source::At&, bool whole_warp) {
    if constexpr (Source::sums_bytes) {
      // A wide addition for each byte would outlast its load.
      const i32 total = sum_of_bytes<Width>(source, loaded);
      fold.add(Item<typename Source::X, typename Source::X>{static_cast<typename Source::X>(total), 0, 0, true});
    } else if constexpr (Source::sums_fp8 && Width >= 4) {
      const auto sums = subtotals_of(loaded.in0, loaded.words);
      const u32 together = Fold::diverges ? __activemask() : 0;
      for (const f32 subtotal : sums.at) {
        fold.add(Item<typename Source::X, typename Source::X>{subtotal, 0, 0, true});
        if constexpr (Fold::diverges) __syncwarp(together);
      }
    } else {
#pragma unroll
      for (int k = 0; k < Width; ++k) {
        fold.add(side_of<Taken>(source.item(loaded, k)));
        // Lanes that part at a loop of atomics do not meet again by themselves. Waiting for `__activemask()` can hang.
        if (Fold::diverges && whole_warp) __syncwarp();
      }
    }
  }

  Fold& fold;
};

/// The whole of an `assign` kernel.
struct Assign {
  static constexpr bool is_slow = false;

  template <int Width, class Source, class Loaded>
  static VEXACT_DEVICE void take(const Source& source, const Loaded& loaded, const typename Source::At& at, bool) {
    source.template store<Width>(loaded, at);
  }

  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const Launch& launch) {
    Assign visitor;
    sweep(source, launch.sweep, {}, {static_cast<int>(threadIdx.x), Source::threads, blockIdx.x, gridDim.x}, visitor);
  }
};

}  // namespace vexact::detail::cuda
