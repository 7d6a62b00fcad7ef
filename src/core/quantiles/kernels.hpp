#pragma once

#include <span>

#include "core/request.hpp"

namespace vexact::detail {

/// The quantiles that are wanted of each result.
struct Quantiles {
  /// They rise.
  std::span<const f64> q;
  /// For each, how many elements on from the result's place in the plan's output it goes.
  std::span<const i64> offsets;
  /// The output's.
  Type type;
};

class QuantileKernels {
 public:
  /// The request is for extremes, whose keys these are found among. It has at least one result, one element in each,
  /// and no groups. A GPU only enqueues.
  virtual void select(const Request& request, const Quantiles& wanted) const = 0;

 protected:
  ~QuantileKernels() = default;
};

}  // namespace vexact::detail
