#include "syntax.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>
#include <tao/pegtl/rules.hpp>
#include <utility>

#include "io/utf8.hpp"

namespace vexact::cli {

using detail::Op;
using detail::Scalar;

namespace {

namespace peg = tao::pegtl;

/// The grammar says which token may follow which. Brackets and precedence are left to `Postfix`.
namespace grammar {

using Spaces = peg::star<peg::space>;
template <class... Rules>
using Token = peg::seq<peg::sor<Rules...>, Spaces>;

using Digits = peg::plus<peg::digit>;
using Mantissa =
    peg::sor<peg::seq<Digits, peg::opt<peg::one<'.'>, peg::star<peg::digit>>>, peg::seq<peg::one<'.'>, Digits>>;
using Exponent = peg::seq<peg::one<'e', 'E'>, peg::opt<peg::one<'+', '-'>>, Digits>;
using Special = peg::sor<TAO_PEGTL_KEYWORD("inf"), TAO_PEGTL_KEYWORD("nan")>;
/// The sign belongs to the number, so that the lowest i64 can be written.
struct Number : peg::seq<peg::opt<peg::one<'-'>>, peg::sor<peg::seq<Mantissa, peg::opt<Exponent>>, Special>> {};
struct Name : peg::identifier {};
struct Open : peg::seq<peg::opt<peg::identifier, Spaces>, peg::one<'('>> {};
struct EmptyCall : peg::seq<peg::identifier, Spaces, peg::one<'('>, Spaces, peg::one<')'>> {};
struct Prefix : peg::one<'-', '!'> {};
struct Close : peg::one<')'> {};
struct Comma : peg::one<','> {};
struct Binary : peg::sor<peg::seq<peg::one<'<', '>', '=', '!'>, peg::one<'='>>,
                         peg::one<'+', '-', '*', '/', '<', '>', '&', '|'>> {};
/// Of the keywords, only those of `Keyed` are followed by an expression. So `true` can still be the name of an array.
using Equals = peg::seq<Spaces, peg::one<'='>, peg::not_at<peg::one<'='>>, Spaces>;
struct KeyedStart
    : peg::seq<peg::sor<TAO_PEGTL_KEYWORD("where"), TAO_PEGTL_KEYWORD("weights"), TAO_PEGTL_KEYWORD("by"),
                        TAO_PEGTL_KEYWORD("offsets"), TAO_PEGTL_KEYWORD("weight"), TAO_PEGTL_KEYWORD("bias")>,
               Equals> {};
struct Keyword : peg::seq<peg::identifier, Equals, peg::opt<peg::one<'('>, peg::until<peg::one<')'>>>,
                          peg::star<peg::not_one<',', ')'>>> {};
struct NoOperand : peg::star<peg::any> {};
struct NoOperator : peg::plus<peg::any> {};

using Lead = peg::seq<peg::not_at<peg::sor<Number, EmptyCall>>, Token<KeyedStart, Open, Prefix, peg::one<'+'>>>;
using Operand = peg::seq<peg::star<Lead>, Token<Number, EmptyCall, Keyword, Name, NoOperand>, peg::star<Token<Close>>>;
struct Expression : peg::seq<Spaces, peg::list<Operand, Token<Binary, Comma>>, peg::opt<NoOperator>> {};

}  // namespace grammar

struct Operator {
  std::string_view spelling;
  Op op;
  int precedence;
};

constexpr int comparison = 3;
constexpr int prefix = 6;
constexpr std::array<Operator, 12> binary_operators{{{"|", Op::logical_or, 1},
                                                     {"&", Op::logical_and, 2},
                                                     {"<", Op::less, comparison},
                                                     {"<=", Op::less_equal, comparison},
                                                     {">", Op::greater, comparison},
                                                     {">=", Op::greater_equal, comparison},
                                                     {"==", Op::equal, comparison},
                                                     {"!=", Op::not_equal, comparison},
                                                     {"+", Op::add, 4},
                                                     {"-", Op::subtract, 4},
                                                     {"*", Op::multiply, 5},
                                                     {"/", Op::divide, 5}}};

bool has_operator(Op op) {
  return op == Op::negate || op == Op::logical_not ||
         std::ranges::find(binary_operators, op, &Operator::op) != binary_operators.end();
}

std::string names_in(const auto& table, const auto& is_listed) {
  std::string names;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (is_listed(row)) names.append(names.empty() ? "" : " ").append(table[row].name);
  }
  return names;
}

/// `operands` are those with no keyword.
void check_keywords(const Call& call, std::size_t operands, std::size_t column) {
  if (call.has(Keyed::weight) && operands > 1) throw ExpressionError(column, "weight is given twice");
  if (call.has(Keyed::bias) && operands > 2) throw ExpressionError(column, "bias is given twice");
  if (!call.q.empty() && operands > 1) throw ExpressionError(column, "q is given twice");
  if (call.form == Call::Form::quantile && call.q.empty() && operands == 1)
    throw ExpressionError(column, "quantile needs q, as in quantile(x, 0.9) or quantile(x, q=(0.1, 0.9))");
  if (call.window && (call.has(Keyed::by) || call.has(Keyed::offsets)))
    throw ExpressionError(column, "window does not go with by or offsets");
  if (call.has(Keyed::by) && call.has(Keyed::offsets)) throw ExpressionError(column, "by does not go with offsets");
  if (call.groups && !call.has(Keyed::by))
    throw ExpressionError(column, "groups counts the groups of by, which is not given");
}

/// `operands` counts those that have a keyword too.
Symbol call_of(std::string_view name, std::size_t column, std::size_t operands, const std::optional<Call>& call) {
  if (name == "iota" && operands <= 1) return {Iota{}, column, operands};
  Symbol symbol{Iota{}, column, operands};
  int wanted = 1;
  if (call) {
    symbol.meaning = *call;
    wanted = call->operands();
    operands -= call->keyed.size();
    check_keywords(*call, operands, column);
  } else if (const auto type = detail::type_named(name)) {
    symbol.meaning = *type;
  } else if (const auto op = detail::op_named(name); op && !has_operator(*op)) {
    symbol.meaning = *op;
    wanted = detail::traits_of(*op).operands;
  } else if (name != "iota") {
    throw ExpressionError(column, fmt::format("there is no function {}; see vexact eval --help", io::cited(name)));
  }
  const int most = wanted + (call ? call->optional_operands() : 0);
  if (std::cmp_greater_equal(operands, wanted) && std::cmp_less_equal(operands, most)) return symbol;
  const std::string range = most == wanted ? std::to_string(most) : fmt::format("{} to {}", wanted, most);
  throw ExpressionError(column,
                        fmt::format("{} takes {} argument{}, not {}", name, range, most == 1 ? "" : "s", operands));
}

/// Dijkstra's shunting yard. Each function takes a token and its column.
class Postfix {
 public:
  void on(grammar::Number /*rule*/, std::string_view text, std::size_t column) {
    std::int64_t integer = 0;
    std::uint64_t large = 0;
    double real = 0;
    if (text.find_first_not_of("-0123456789") != std::string_view::npos) {
      fast_float::from_chars(text.begin(), text.end(), real);
      emit({Scalar::of(real), column});
    } else if (std::from_chars(text.begin(), text.end(), integer).ec == std::errc()) {
      emit({Scalar::of(integer), column});
    } else if (std::from_chars(text.begin(), text.end(), large).ec == std::errc()) {
      emit({Scalar::of(large), column});
    } else {
      throw ExpressionError(column, "the integer does not fit 64 bits; write it with a decimal point");
    }
  }

  void on(grammar::Name /*rule*/, std::string_view text, std::size_t column) { emit({std::string(text), column}); }

  void on(grammar::EmptyCall /*rule*/, std::string_view text, std::size_t column) {
    emit(call_of(name_in(text), column, 0, Call::named(name_in(text))));
  }

  void on(grammar::Open /*rule*/, std::string_view text, std::size_t column) {
    push({.column = column, .operands = 1, .function = name_in(text), .call = Call::named(name_in(text))});
  }

  void on(grammar::KeyedStart /*rule*/, std::string_view text, std::size_t column) { add_keyword(text, column); }

  void on(grammar::Keyword /*rule*/, std::string_view text, std::size_t column) {
    add_keyword(text, column);
    --pending_.back().operands;
  }

  void on(grammar::Prefix /*rule*/, std::string_view text, std::size_t column) {
    push({column, 1, text == "-" ? Op::negate : Op::logical_not, prefix});
  }

  void on(grammar::Binary /*rule*/, std::string_view text, std::size_t column) {
    const Operator& found = *std::ranges::find(binary_operators, text, &Operator::spelling);
    unwind(found.precedence + 1);
    if (found.precedence == comparison && !pending_.empty() && pending_.back().precedence == comparison) {
      throw ExpressionError(column, "comparisons do not chain; write a < b & b < c");
    }
    unwind(found.precedence);
    push({column, 2, found.op, found.precedence});
  }

  void on(grammar::Comma /*rule*/, std::string_view /*text*/, std::size_t column) {
    unwind(1);
    if (pending_.empty() || pending_.back().function.empty()) {
      throw ExpressionError(column, "a comma outside a function's arguments");
    }
    end_argument(column);
    ++pending_.back().operands;
  }

  void on(grammar::Close /*rule*/, std::string_view /*text*/, std::size_t column) {
    unwind(1);
    if (pending_.empty()) throw ExpressionError(column, "this ')' closes nothing");
    end_argument(column);
    const Pending bracket = std::move(pending_.back());
    pending_.pop_back();
    if (!bracket.function.empty()) emit(call_of(bracket.function, bracket.column, bracket.operands, bracket.call));
  }

  static void on(grammar::NoOperand /*rule*/, std::string_view rest, std::size_t column) {
    throw ExpressionError(column,
                          "expected a number, a name or '(', not " + (rest.empty() ? "the end" : io::cited(rest)));
  }

  static void on(grammar::NoOperator /*rule*/, std::string_view rest, std::size_t column) {
    throw ExpressionError(column, "expected an operator, not " + io::cited(rest));
  }

  std::vector<Symbol> finish(std::size_t column) {
    unwind(1);
    if (pending_.empty()) return std::move(symbols_);
    throw ExpressionError(column, fmt::format("expected ')' to close what opens at column {}", pending_.back().column));
  }

 private:
  /// An operator that waits for its right operand, or an open bracket, whose precedence is 0.
  struct Pending {
    std::size_t column = 0;
    std::size_t operands = 0;
    Op op = Op::add;
    int precedence = 0;
    std::string_view function{};
    std::optional<Call> call = std::nullopt;
    std::vector<std::string_view> keywords{};
    /// Whether the argument that is being read has one.
    bool is_keyed = false;
  };

  static std::string_view name_in(std::string_view call) { return call.substr(0, call.find_first_of("(= \t\n\v\f\r")); }

  void add_keyword(std::string_view text, std::size_t column) {
    if (pending_.empty() || !pending_.back().call || pending_.back().is_keyed) {
      throw ExpressionError(
          column,
          "a keyword belongs among the arguments of a reduction, take or a formula over rows; write == to compare");
    }
    Pending& bracket = pending_.back();
    const std::string_view keyword = name_in(text);
    if (std::ranges::find(bracket.keywords, keyword) != bracket.keywords.end()) {
      throw ExpressionError(column, fmt::format("{} is given twice", keyword));
    }
    bracket.keywords.push_back(keyword);
    bracket.is_keyed = true;
    try {
      if (bracket.call) bracket.call->set(keyword, text.substr(text.find('=') + 1));
    } catch (const ValueError& error) {
      throw ExpressionError(column, error.what());
    }
  }

  void end_argument(std::size_t column) {
    if (std::exchange(pending_.back().is_keyed, false) || pending_.back().keywords.empty()) return;
    throw ExpressionError(column, "an argument with no keyword follows one that has; several axes go in brackets");
  }

  static void check_limit(std::size_t count, std::size_t column) {
    if (std::cmp_less(count, detail::max_steps)) return;
    throw ExpressionError(column, fmt::format("the expression is past the limit of {} steps", detail::max_steps));
  }

  void emit(Symbol symbol) {
    check_limit(symbols_.size(), symbol.column);
    symbols_.push_back(std::move(symbol));
  }

  void push(const Pending& pending) {
    check_limit(pending_.size(), pending.column);
    pending_.push_back(pending);
  }

  void unwind(int precedence) {
    for (; !pending_.empty() && pending_.back().precedence >= precedence; pending_.pop_back()) {
      emit({pending_.back().op, pending_.back().column, pending_.back().operands});
    }
  }

  std::vector<Symbol> symbols_;
  std::vector<Pending> pending_;
};

template <class Rule>
struct Action : peg::nothing<Rule> {};

template <class Rule>
  requires requires(Postfix postfix) { postfix.on(Rule{}, "", 0); }
struct Action<Rule> {
  static void apply(const auto& token, Postfix& postfix) {
    postfix.on(Rule{}, token.string_view(), static_cast<std::size_t>(token.begin() - token.input().begin()) + 1);
  }
};

using Source = peg::memory_input<peg::tracking_mode::lazy, peg::eol::lf, const char*>;

}  // namespace

std::vector<Symbol> parse_expression(std::string_view text) {
  Source source(text.data(), text.size(), "");
  Postfix postfix;
  peg::parse<grammar::Expression, Action>(source, postfix);
  return postfix.finish(text.size() + 1);
}

std::string function_names() {
  return names_in(detail::op_table, [](std::size_t row) { return !has_operator(static_cast<Op>(row)); });
}

std::string cast_names() {
  return names_in(detail::type_table, [](std::size_t /*row*/) { return true; });
}

std::string reduction_names() {
  return names_in(detail::reduction_table, [](std::size_t row) {
    // A row that repeats a name is a form that the library chooses by itself.
    return detail::reduction_named(detail::reduction_table[row].name) == static_cast<detail::Reduction>(row);
  });
}

bool is_array_name(std::string_view text) {
  Source source(text.data(), text.size(), "");
  return peg::parse<peg::seq<peg::not_at<grammar::Special>, peg::identifier, peg::eof>>(source);
}

}  // namespace vexact::cli
