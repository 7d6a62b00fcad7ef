#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/program.hpp"
#include "cpu/steps.hpp"

namespace vexact::detail::cpu {

/// Runs a program on one tile at a time, for one thread. Contiguous inputs are read where they lie.
class Evaluator {
 public:
  /// Tiles hold up to `tile` elements. With `detach_results`, no result points into an input, so it stays valid while
  /// the inputs are overwritten.
  Evaluator(const Program& program, int tile, bool detach_results);

  /// Evaluates the elements [first, first + count). If the last step computes, it writes to `destination` when given.
  void run(i64 first, int count, void* destination = nullptr);

  [[nodiscard]] const void* result(std::size_t which) const { return slots_[program_.results[which]].value; }

 private:
  struct Slot {
    /// Where the step's values for the current tile are.
    void* value = nullptr;
    StepLoop loop = nullptr;
    /// The tile that it computes into; none if it is read in place.
    int tile = -1;
    /// The same for every element, and so filled once.
    bool uniform = false;
  };

  int assign_tiles(bool detach_results);

  const Program& program_;
  std::vector<Slot> slots_;
  std::unique_ptr<std::byte[]> memory_;
};

}  // namespace vexact::detail::cpu
