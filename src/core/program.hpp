#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/finish.hpp"
#include "core/node.hpp"

namespace vexact::detail {

/// What a step's value varies with. Only a program with folds tells them apart.
enum class Level : u8 { nothing, row, element };

/// An iota has become the load of an index, and there is no `take`.
struct Step {
  Kind kind;
  Op op;
  Type type;
  /// Earlier steps; -1 where there is none.
  std::array<int, 3> operands;
  /// For a load, its place in `inputs`; for a gather, in `tables`; for a reduction, in `folds`.
  int input;
  /// For a gather, what it gives where its index is out of range.
  u64 constant;
  Level level = Level::element;
};

/// An array that a gather picks from. Its axes are its own, not the program's.
struct Table {
  Layout array;
  Axis picked;
};

/// Reductions of the same elements of each row, which share a pass. They are all sums of some kind, or all of one
/// extreme.
struct RowFold {
  /// The steps that give x and y in their wide type, and the condition.
  std::array<int, 3> operands;
  i64 ddof;
  bool skip_nan;
  Work work;
  /// In the order of finishing, and the step that each is.
  std::vector<Wanted> wanted = {};
  std::vector<int> steps = {};
};

/// Expressions flattened to a list in which each step follows its operands. A shared step appears once, and so does
/// an array that is named twice. Equal scalars stay apart, so that the list's shape never depends on their values.
struct Program {
  /// The expressions broadcast to `shape`, and each input has its axes. Throws if there are more than `max_steps`
  /// steps. Any reductions are those that core/rows.hpp accepts.
  Program(std::span<const Graph> expressions, std::span<const i64> shape);

  /// The input that an expression is, if it is nothing more.
  [[nodiscard]] const Layout* array_of(int result) const {
    const Step& step = steps[result];
    return step.kind == Kind::load && !inputs[step.input].is_index ? &inputs[step.input] : nullptr;
  }

  /// Converts the first result.
  void cast_result(Type to);
  /// For a program with no folds: each result is then what its last cast converts, and with `raw_bools` a stored bool
  /// is any byte. False, changing nothing, unless all are casts.
  bool drop_last_casts(bool raw_bools);

  std::vector<Step> steps;
  std::vector<Layout> inputs;
  std::vector<Table> tables;
  std::vector<RowFold> folds;
  /// The step that gives each expression.
  std::vector<int> results;
};

}  // namespace vexact::detail
