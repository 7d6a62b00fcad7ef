#pragma once

#include "support/values.hpp"

namespace vexact::test {

/// An expression, and its elements from a plain scalar evaluation of the contract.
struct Evaluated {
  Graph graph;
  Type type;
  Values values;
};

/// A tree over every operation and element type, at most `depth` operations deep.
Evaluated random_expression(Random& random, int depth, std::int64_t size, Device device);

}  // namespace vexact::test
