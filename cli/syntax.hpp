#pragma once

// The language of `vexact eval`. Nothing here is recursive, so only an expression's length is limited.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "vexact/detail/engine.hpp"
#include "vexact/error.hpp"

namespace vexact::cli {

/// A fault at one place in an expression. Columns count from 1.
class ExpressionError : public ValueError {
 public:
  ExpressionError(std::size_t column, const std::string& cause)
      : ValueError("eval: column " + std::to_string(column) + ": " + cause) {}
};

struct Iota {};

struct Term {
  /// A number, an array's name, a step, a cast, a reduction, or iota.
  std::variant<detail::Scalar, std::string, detail::Op, detail::Type, detail::Reduction, Iota> meaning;
  std::size_t column = 0;
  std::size_t operands = 0;
};

/// The terms in postfix order. Throws an `ExpressionError` for bad syntax, an unknown function, a wrong number of
/// arguments, or more than `detail::max_steps` terms or open brackets.
std::vector<Term> parse_expression(std::string_view text);

/// Whether an expression can refer to an array by this name.
bool is_array_name(std::string_view text);

}  // namespace vexact::cli
