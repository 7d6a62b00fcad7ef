#pragma once

// The folds of `max_abs_diff` and `compare`.

#include "core/differences.hpp"
#include "cuda/kernels/reduce.cuh"

namespace vexact::detail::cuda {

/// A fold whose partial result is also its reply.
template <class Result>
class DirectFold {
 public:
  static constexpr bool diverges = false;

  __device__ __forceinline__ explicit DirectFold(const Launch& launch) : launch_(launch) {}

  [[nodiscard]] __device__ __forceinline__ Result finish() const { return result_; }

  static __device__ __forceinline__ void reply(const Result& all, const Launch& launch) {
    if (threadIdx.x == 0) *static_cast<Result*>(launch.reply) = all;
  }

 protected:
  const Launch& launch_;
  Result result_;
};

struct LargestGap : DirectFold<Distance> {
  using DirectFold::DirectFold;

  template <class X, class Y>
  __device__ __forceinline__ void add(X x, Y y, i64) {
    result_.add(x, y, launch_.skip_nan);
  }
};

template <class Actual>
struct Compare : DirectFold<Differences> {
  using DirectFold::DirectFold;

  template <class X, class Y>
  __device__ __forceinline__ void add(X x, Y y, i64 index) {
    result_.add(Pair<Actual>(x, y, launch_.tolerance), index);
  }
};

}  // namespace vexact::detail::cuda
