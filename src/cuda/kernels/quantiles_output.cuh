#pragma once

#include "core/quantiles/portable_ranks.hpp"
#include "cuda/kernels/outputs.cuh"
#include "cuda/kernels/quantiles_launch.hpp"

namespace vexact::detail::cuda {

/// Writes one quantile of the result at `start`, from the keys of its two ranks among `count`. With none it is NaN.
template <class Source>
VEXACT_DEVICE void write_quantile(const QuantileLaunch& launch, const typename Source::At& start, int which, i64 count,
                                  i64 low, i64 high) {
  using X = typename Source::X;
  const Outputs& outputs = launch.common.outputs;
  const Type type = outputs.each[0].wanted.type;
  const u64 bits = count == 0 ? format_of(type).nan()
                              : interpolate(value_of_key<X>(low), value_of_key<X>(high),
                                            Ranks::of(launch.q[which], count).fraction, type);
  store(outputs, outputs.each[0], start.offset[Source::output_walk] + launch.offsets[which], {bits});
}

}  // namespace vexact::detail::cuda
