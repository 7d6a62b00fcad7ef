#pragma once

#include "core/digits/portable_results.hpp"
#include "cuda/kernels/digits_launch.hpp"

namespace vexact::detail::cuda {

/// A thread for each result. `Word` is as wide as their type.
template <class Word>
__device__ __forceinline__ void finish_digits(const FinishDigits& launch, Wanted wanted) {
  const i64 result = i64{blockIdx.x} * finish_digits_threads + threadIdx.x;
  if (result >= launch.results) return;
  const Finished finished = digits::finish(launch.planes.from(result), launch.length, wanted);
  static_cast<Word*>(launch.output)[result] = static_cast<Word>(finished.bits);
  if (finished.verdict != Verdict::settled) *launch.failure = finished.verdict;
}

}  // namespace vexact::detail::cuda
