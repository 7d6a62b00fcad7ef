#pragma once

#include "cuda/kernels/outputs.cuh"
#include "cuda/kernels/running_launch.hpp"
#include "cuda/kernels/sweep.cuh"

namespace vexact::detail::cuda {

VEXACT_DEVICE i64 thread_in_grid() { return i64{blockIdx.x} * blockDim.x + threadIdx.x; }

template <class T>
VEXACT_DEVICE T& entry_of(const PartTable& table, i64 series, i64 part) {
  return global_pointer<T>(reinterpret_cast<u64>(table.data))[table.parts.number(series, part)];
}

/// For the bits of a running sum.
template <class Source>
using OutputWord = Choose<Source::only_output().bytes == 2, u16, Choose<Source::only_output().bytes == 4, u32, u64>>;

/// One result, as `write_bounded` and `write_exact` take it.
struct Written {
  i64 offset;

  static VEXACT_DEVICE const Finish& finish(const Launch& launch) { return launch.outputs.finish; }

  template <class Source>
  [[nodiscard]] VEXACT_DEVICE i64 output(const Source&, const Launch&) const {
    return offset;
  }
};

template <class Source>
struct Series {
  VEXACT_DEVICE Series(const Source& source, const RunningLaunch& launch, i64 number)
      : source(source), launch(launch), number(number), start(source.start_of(number)) {}

  template <int Width>
  [[nodiscard]] VEXACT_DEVICE auto load(i64 place) const {
    return source.template load<Width>(element_of<Width, true>(source, start, place));
  }

  [[nodiscard]] VEXACT_DEVICE auto item(i64 place) const { return source.item(load<1>(place), 0); }

  [[nodiscard]] VEXACT_DEVICE Written result(i64 place) const {
    return {start.offset[Source::output_walk] + place * launch.output_stride};
  }

  const Source& source;
  const RunningLaunch& launch;
  i64 number;
  typename Source::At start;
};

/// Leaves a result to the exact pass. It looks first, since neighbours in doubt would queue for one word.
__device__ __noinline__ inline void note_doubt(const Doubts& doubts, i64 series, i64 place) {
  const i64 grain = place >> doubts.grain_bits;
  u32* const word = &entry_of<u32>(doubts.words, series, grain >> 5);
  const u32 bit = 1U << (grain & 31);
  if ((*static_cast<volatile u32*>(word) & bit) == 0 && atomicOr(word, bit) == 0) *doubts.any = 1;
}

/// On every lane of a warp. The same for all the results from `first` to below `end`, and a few around them.
__device__ __noinline__ inline void note_doubts(const Doubts& doubts, i64 series, i64 first, i64 end) {
  const int bits = doubts.grain_bits + 5;
#pragma unroll 1
  for (i64 word = (first >> bits) + threadIdx.x % warp_threads; word << bits < end; word += warp_threads) {
    atomicOr(&entry_of<u32>(doubts.words, series, word), ~0U);
  }
}

}  // namespace vexact::detail::cuda
