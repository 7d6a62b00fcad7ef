#pragma once

// What the calls that give one result of each kind share.

#include <array>

#include "core/backend.hpp"
#include "vexact/detail/engine.hpp"

namespace vexact::detail {

Request request_after_stages(std::span<const Graph> operands, const Graph* where, Work work, bool indexed,
                             const Options& options, const Device* home);

/// As `Request`'s constructor, after doing any stages among the operands. Only work with a `home` just enqueues.
[[gnu::always_inline]] inline Request request_for(std::span<const Graph> operands, const Graph* where, Work work,
                                                  bool indexed, const Options& options, const Device* home = nullptr) {
  if (!operands.empty() &&
      (operands.front().has_stages() || operands.back().has_stages() || (where != nullptr && where->has_stages()))) {
    return request_after_stages(operands, where, work, indexed, options, home);
  }
  return {operands, where, work, indexed, options, home};
}

/// The value, in its type. Throws if the verdict is a failure.
Scalar scalar_of(Finished finished, Type type);

/// All that `stats` wants, in the order of finishing.
constexpr std::array<Wanted, most_wanted> wanted_by_stats(Type rounded, Type element) {
  using enum Reduction;
  return {{{sum, rounded},
           {mean, rounded},
           {norm, rounded},
           {variance, rounded},
           {stdev, rounded},
           {min, element},
           {max, element},
           {argmin, Type::i64},
           {argmax, Type::i64},
           {count, Type::i64},
           {skipped, Type::i64}}};
}

/// Of the results of those.
Summary summary_of(const std::array<Finished, most_wanted>& results, Type rounded, Type element);

/// `max` and `argmax`, from one pass.
std::array<Scalar, 2> find_largest(const Graph& x, const Options& options);

/// `min` and `max`, from one pass.
std::array<Scalar, 2> find_range(const Graph& x, const Options& options);

/// `max_abs_diff`.
Scalar largest_difference(const Request& request);

}  // namespace vexact::detail
