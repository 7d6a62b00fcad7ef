#pragma once

#include "engine/stages.hpp"

namespace vexact::detail {

/// A step that needs its operands whole and writes a whole array, as a matrix product or a running sum does.
class Routine {
 public:
  virtual ~Routine() = default;

  /// The node's operands have no stages. The output has its shape and type, and any strides. It is not empty, and
  /// overlaps nothing that the operands read.
  virtual void write(const Node& node, const Layout& output, const Stages& stages) const = 0;
};

}  // namespace vexact::detail
