#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "vexact/detail/graph.hpp"

namespace vexact::detail {

/// Which quantiles a call asks for. It borrows them.
struct WhichQuantiles {
  /// The call's, for errors.
  std::string_view name;
  std::span<const double> q;
  /// They make the first axis of the results. Otherwise there is one.
  bool listed = false;
};

inline constexpr double median_q = 0.5;
inline constexpr WhichQuantiles the_median{"median", std::span(&median_q, 1)};

/// An array of results. The selection has no groups, and `as` is a float type.
VEXACT_API Graph quantiles(const Graph& x, const WhichQuantiles& which, const Selection& selection,
                           std::optional<Type> as, bool skip_nan);

/// One result for each q, from all the elements or those where a condition is true. It waits.
VEXACT_API std::vector<Scalar> quantiles_of_all(const Graph& x, const WhichQuantiles& which, std::optional<Type> as,
                                                const Options& options, const Graph* where = nullptr);

}  // namespace vexact::detail
