#pragma once

// The steps of an expression that need work of their own before the rest can run: reductions, routines and `take`.

#include <span>
#include <vector>

#include "core/node.hpp"

namespace vexact::detail {

/// Where and how they run.
struct Stages {
  /// Whether it may wait to see if the data is at fault.
  [[nodiscard]] bool checks() const { return waits || !device.is_cuda() || run.stream == nullptr; }

  Device device;
  RunOptions run;
  /// The call waits for a result in any case.
  bool waits = false;
};

/// An array in C order, not initialised, for work on the stream.
Graph temporary(std::span<const i64> shape, Type type, const Stages& stages);

/// An expression with no stages, as an array: itself, if it is one.
Graph in_memory(const std::shared_ptr<const Node>& node, const Stages& stages, bool contiguous = false);

/// Does the stages of a routine's operands, and has it write an output that suits `Routine::write`.
void run_routine(const Node& node, const Layout& output, const Stages& stages);

/// The same expressions with each reduction and routine done and replaced by a temporary array, and each `take` by a
/// gather. They keep the temporaries alive. On a GPU those are ready, and must be let go of, in the order of the
/// stream.
std::vector<Graph> after_stages(std::span<const Graph> expressions, const Stages& stages);

/// The same for a reduction's operands. Its keys or offsets become an array, and are checked.
Node ready_to_reduce(const Node& reduction, const Stages& stages);

}  // namespace vexact::detail
