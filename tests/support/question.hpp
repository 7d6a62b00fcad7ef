#pragma once

// A call with many results, its data, and its answers from the oracle.

#include <optional>

#include "support/shaped.hpp"

namespace vexact::test {

using Reductions = std::vector<detail::Reduction>;

/// The eleven of `stats`.
Reductions all_of_stats();

/// Keys or offsets; or windows, which have no `integers`, and whose `count` is their width.
struct Dealing {
  detail::Grouping::Form form;
  Shaped integers;
  std::int64_t count;
};

/// Reductions of the same elements, which are assigned together.
struct Question {
  Reductions reductions;
  std::vector<Shaped> operands;
  std::optional<Places> axes = std::nullopt;
  bool keep = false;
  std::optional<Shaped> where = std::nullopt;
  std::optional<Type> as = std::nullopt;
  Options options = {};
  /// For the outputs.
  Style style = {};
  /// Along the one axis in `axes`.
  std::optional<Dealing> groups = std::nullopt;

  /// That of the operands, broadcast.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] std::vector<bool> reduced() const;
  [[nodiscard]] Shape result_shape() const;
  /// The elements of each result, in C order of both, counted in C order with the reduced axes innermost.
  [[nodiscard]] std::vector<Places> members() const;
  [[nodiscard]] std::vector<Graph> operands_on(Device device) const;
  [[nodiscard]] Type rounded() const;
  [[nodiscard]] Type type_of(detail::Reduction reduction) const;
};

/// One line.
std::ostream& operator<<(std::ostream& out, const Question& question);

/// The elements of one result that `where` leaves in, and their indices. With one operand, y is x.
struct Row {
  Column x;
  Column y;
  Places indices;
  /// With those that it leaves out.
  std::int64_t length = 0;
};

std::vector<Row> rows_of(const Question& question);

/// For each reduction, its results in C order; or nothing, if one of them is an error.
using Answers = std::vector<std::optional<std::vector<Scalar>>>;

Answers expected_answers(const Question& question);

/// Whether the engine gives those, with each instruction set if on the CPU. If some are errors, it must throw, and
/// then give the rest when they are asked for alone. A failure states the question.
testing::AssertionResult answers(const Question& question, Device device, const Answers& expected);
testing::AssertionResult answers(const Question& question, Device device);

}  // namespace vexact::test
