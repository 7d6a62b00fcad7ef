#pragma once

// The tables of element-wise steps and of reductions. Every front end finds its names, operands and types here.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "vexact/detail/type.hpp"

namespace vexact::detail {

enum class Op : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  negate,
  abs,
  square,
  sqrt,
  fma,
  minimum,
  maximum,
  where,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  isnan,
  isfinite,
  logical_and,
  logical_or,
  logical_not,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tanh,
  erf,
  sigmoid,
  rsqrt,
};

/// A step gives its operands' common type; or that, but f64 for integers; or bool.
enum class Gives : std::uint8_t { common, real, condition };

struct OpTraits {
  /// Also the name of its function in the namespace `op`.
  std::string_view name;
  int operands;
  Gives gives;
  /// How many of the operands, from the first, are conditions.
  int conditions = 0;
  /// One of the correctly rounded functions, which take dozens of instructions and are compiled apart.
  bool is_function = false;

  static constexpr OpTraits function(std::string_view name) { return {name, 1, Gives::real, 0, true}; }
};

/// In the order of `Op`.
inline constexpr auto op_table = std::to_array<OpTraits>({
    {"add", 2, Gives::common},
    {"subtract", 2, Gives::common},
    {"multiply", 2, Gives::common},
    {"divide", 2, Gives::real},
    {"negate", 1, Gives::common},
    {"abs", 1, Gives::common},
    {"square", 1, Gives::common},
    {"sqrt", 1, Gives::real},
    {"fma", 3, Gives::common},
    {"minimum", 2, Gives::common},
    {"maximum", 2, Gives::common},
    {"where", 3, Gives::common, 1},
    {"less", 2, Gives::condition},
    {"less_equal", 2, Gives::condition},
    {"greater", 2, Gives::condition},
    {"greater_equal", 2, Gives::condition},
    {"equal", 2, Gives::condition},
    {"not_equal", 2, Gives::condition},
    {"isnan", 1, Gives::condition},
    {"isfinite", 1, Gives::condition},
    {"logical_and", 2, Gives::condition, 2},
    {"logical_or", 2, Gives::condition, 2},
    {"logical_not", 1, Gives::condition, 1},
    OpTraits::function("exp"),
    OpTraits::function("expm1"),
    OpTraits::function("log"),
    OpTraits::function("log1p"),
    OpTraits::function("sin"),
    OpTraits::function("cos"),
    OpTraits::function("tanh"),
    OpTraits::function("erf"),
    OpTraits::function("sigmoid"),
    OpTraits::function("rsqrt"),
});

constexpr const OpTraits& traits_of(Op op) { return op_table[static_cast<std::size_t>(op)]; }
constexpr std::string_view name_of(Op op) { return traits_of(op).name; }
constexpr std::optional<Op> op_named(std::string_view name) { return find_named<Op>(op_table, name); }
constexpr bool is_function(Op op) { return traits_of(op).is_function; }

/// A reduction yields a rounded value, which for a `total` of integers is exact instead; or an element, a difference
/// of two, or an i64.
enum class Yields : std::uint8_t { total, rounded, element, distance, integer };

struct ReductionTraits {
  std::string_view name;
  int operands;
  Yields yields;

  /// Whether its result can be asked for in a float type.
  [[nodiscard]] constexpr bool is_rounded() const { return yields == Yields::total || yields == Yields::rounded; }
};

/// In the order of `Reduction`.
inline constexpr auto reduction_table = std::to_array<ReductionTraits>({
    {"sum", 1, Yields::total},
    {"mean", 1, Yields::rounded},
    {"norm", 1, Yields::rounded},
    {"variance", 1, Yields::rounded},
    {"stdev", 1, Yields::rounded},
    {"min", 1, Yields::element},
    {"max", 1, Yields::element},
    {"argmin", 1, Yields::integer},
    {"argmax", 1, Yields::integer},
    {"dot", 2, Yields::total},
    {"max_abs_diff", 2, Yields::distance},
    {"count", 1, Yields::integer},
    {"skipped", 1, Yields::integer},
    {"mean", 2, Yields::rounded},
    {"covariance", 2, Yields::rounded},
    {"correlation", 2, Yields::rounded},
    {"max_abs_diff", 1, Yields::distance},
});

constexpr const ReductionTraits& traits_of(Reduction reduction) {
  return reduction_table[static_cast<std::size_t>(reduction)];
}

constexpr std::string_view name_of(Reduction reduction) { return traits_of(reduction).name; }

/// The first of that name.
constexpr std::optional<Reduction> reduction_named(std::string_view name) {
  return find_named<Reduction>(reduction_table, name);
}

}  // namespace vexact::detail
