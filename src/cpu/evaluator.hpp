#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "cpu/steps.hpp"
#include "cpu/tiles.hpp"

namespace vexact::detail::cpu {

/// Does a program's reductions, for a tile of whole rows.
class RowFolder {
 public:
  /// Gives where the step's results are. `operands` are those of its fold.
  virtual void* reduce(int step, const std::array<void*, 3>& operands, int rows) = 0;

 protected:
  ~RowFolder() = default;
};

/// Whether no input has more than two bytes to an element, so that tiles can be twice as long.
bool reads_little(const Program& program);

/// Runs a program on one tile at a time, for one thread. Adjacent elements of an input are read where they lie.
class Evaluator {
 public:
  /// Tiles hold up to `longest` elements. With `detach_results`, no result points into an input, so it stays valid
  /// while the inputs are overwritten.
  /// If every tile is whole rows of one `row_length`, an input that is the same for each row is read only once.
  Evaluator(const Program& program, int longest, bool detach_results, i64 row_length = 0);

  [[nodiscard]] int longest() const { return longest_; }
  [[nodiscard]] std::span<const Strided> inputs() const { return inputs_; }

  /// If the last step computes, it writes to `destination` when given.
  /// A program with folds needs a `folder`, and then the tile is so many `rows`.
  void run(const Tile& tile, void* destination = nullptr, RowFolder* folder = nullptr, int rows = 0);

  [[nodiscard]] const void* result(std::size_t which) const { return slots_[program_.results[which]].value; }

 private:
  struct Slot {
    static Slot taken_over() { return {.operands = {-1, -1, -1}, .is_undone = true}; }

    /// Where the step's values for the current tile are.
    void* value = nullptr;
    /// The step's, unless it has taken over the step before it.
    std::array<int, 3> operands{};
    int readers = 0;
    StepLoop loop = nullptr;
    /// If its second operand is a spread that has been left undone, with one value for each row.
    RowsLoop by_rows = nullptr;
    /// Such a spread, or a step that has been taken over.
    bool is_undone = false;
    /// The buffer that it computes or gathers into, by its number and its address.
    int buffer = 0;
    void* own = nullptr;
    int last_reader = 0;
    /// A load that must not point into its input.
    bool detached = false;
    /// The same for every tile, and so filled once.
    bool uniform = false;
  };

  void choose_loops(i64 row_length);
  void find_single_places();
  void leave_spreads_undone();
  void chain_steps();
  int assign_buffers(bool detach_results);
  void fill_uniform(std::size_t step);
  [[nodiscard]] void* operand_of(const Slot& slot, int which) const {
    return slot.operands[which] < 0 ? nullptr : slots_[slot.operands[which]].value;
  }
  void gather(const Step& step, void* result, int count) const;

  const Program& program_;
  int longest_;
  std::vector<Strided> inputs_;
  std::vector<Slot> slots_;
  std::unique_ptr<std::byte[]> memory_;
};

}  // namespace vexact::detail::cpu
