#include "formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "core/checks.hpp"
#include "quantiles.hpp"
#include "vexact/detail/formulas.hpp"
#include "vexact/detail/products.hpp"
#include "vexact/detail/running.hpp"

namespace vexact::cli {

using detail::Op;
using Form = Call::Form;

namespace {

/// Arrays always have a shape, and `iota()` is no constant.
std::optional<Scalar> number_in(const Value& value) {
  const auto node = value.graph.node();
  return node->is_host_scalar ? std::optional(Scalar{node->type, node->constant}) : std::nullopt;
}

void require_shape(std::span<const Graph> operands) {
  if (!detail::common_shape(operands)) throw ValueError("this has no length: it needs an array or iota(N)");
}

/// A step or a cast.
Graph applied(const Symbol& symbol, std::span<const Graph> operands) {
  if (const auto* type = std::get_if<Type>(&symbol.meaning)) return operands.front().cast(*type);
  return Graph::apply(std::get<Op>(symbol.meaning), operands);
}

Scalar scalar_step(const Symbol& symbol, std::vector<Scalar> numbers) {
  // A count such as sum(a > 0) is u64 and a written number is i64, which the rules for vectors would not mix.
  const bool any_signed = std::ranges::any_of(
      numbers, [](Scalar number) { return !detail::is_unsigned(number.type) && !detail::is_float(number.type); });
  std::vector<Graph> operands;
  for (Scalar& number : numbers) {
    if (any_signed && number.type == Type::u64 && number.bits <= INT64_MAX) number.type = Type::i64;
    operands.push_back(Graph::constant(number));
  }
  const Graph value = applied(symbol, operands);
  Scalar result{value.type()};
  detail::assign(std::array{Graph(Array{&result.bits, 1, 1, result.type})}, std::array{value}, {});
  return result;
}

Value iota_of(std::span<const Value> operands) {
  if (operands.empty()) return {Graph::iota(), "iota", Value::Origin::iota};
  const std::optional<Scalar> number = number_in(operands.front());
  const std::int64_t size = number && !detail::is_float(number->type) ? number->as<std::int64_t>() : -1;
  if (size < 0) throw ValueError("the length of iota must be one whole number, 0 or more");
  return {Graph::iota(size), "iota", Value::Origin::iota};
}

/// The operand that has this keyword, if any does.
template <class Operand>
std::optional<Operand> keyed(const Call& call, std::span<const Operand> all, Keyed keyword) {
  if (!call.has(keyword)) return std::nullopt;
  return all.last(
      call.keyed.size())[static_cast<std::size_t>(std::ranges::find(call.keyed, keyword) - call.keyed.begin())];
}

/// Missing cells make a column of whole numbers f64, so the library would blame its type.
bool has_holes(const Value& integers) { return !integers.missing.empty() && detail::is_float(integers.graph.type()); }

const Graph& without_holes(const Value& integers, std::string_view what) {
  if (!has_holes(integers)) return integers.graph;
  throw ValueError(fmt::format("the {} must be integers, and {} has missing cells", what, integers.label));
}

/// A missing key becomes a negative one, which is in no group.
Graph keys_in(const Value& keys, Runner& runner) {
  if (!has_holes(keys)) return keys.graph;
  const Graph whole = keys.graph.cast(Type::i64);
  const Graph is_nan = step(Op::isnan, keys.graph);
  const Graph is_fraction = step(Op::not_equal, whole.cast(keys.graph.type()), keys.graph);
  const Settings present = around_missing(std::span(&keys, 1), {.options = {.threads = runner.threads()}});
  if (runner.reduce(Reduction::sum, std::span(&is_fraction, 1), present).bits != 0) return keys.graph;
  return step(Op::where, is_nan, Graph::constant(Scalar::of(std::int64_t{-1})), whole);
}

/// `weights` are the operands after x, in the order in which they were written.
Graph formula_of(const Call& call, const Graph& x, const Shape& axes, std::span<const Graph> weights) {
  const auto weight = [&](std::size_t place, Keyed keyword) {
    return place < weights.size() - call.keyed.size() ? weights[place] : keyed(call, weights, keyword);
  };
  switch (call.form) {
    case Form::softmax:
      return detail::softmax(x, {axes});
    case Form::log_softmax:
      return detail::log_softmax(x, {axes});
    case Form::logsumexp:
      return detail::logsumexp(x, {axes, call.keepdims});
    case Form::rms_norm:
      return detail::rms_norm(x, weight(0, Keyed::weight), call.eps.value_or(detail::rms_norm_eps));
    default:
      return detail::layer_norm(x, weight(0, Keyed::weight), weight(1, Keyed::bias),
                                call.eps.value_or(detail::layer_norm_eps));
  }
}

/// What a call that has worked out an array leaves: that, or a number if it has no axis.
Value result_of(const Call& call, std::size_t column, const Graph& array, Value::Origin origin) {
  if (array.shape().empty()) return {Graph::constant(io::element_of(elements_of(array), 0))};
  return {array, fmt::format("the {} at column {}", call.name(), column), origin};
}

class Evaluator {
 public:
  Evaluator(const Variables& variables, bool broadcast, Runner& runner)
      : variables_(variables), broadcast_(broadcast), runner_(runner) {}

  Value value_of(const Symbol& symbol, std::span<Value> operands) {
    if (const auto* number = std::get_if<Scalar>(&symbol.meaning)) return {Graph::constant(*number)};
    if (const auto* name = std::get_if<std::string>(&symbol.meaning)) return variables_.at(*name);
    if (const auto* call = std::get_if<Call>(&symbol.meaning)) return called(*call, operands, symbol.column);
    if (std::holds_alternative<Iota>(symbol.meaning)) return iota_of(operands);

    std::vector<Scalar> numbers;
    for (const Value& operand : operands) {
      if (const std::optional<Scalar> number = number_in(operand)) numbers.push_back(*number);
    }
    if (numbers.size() == operands.size()) return {Graph::constant(scalar_step(symbol, numbers))};
    Value value = meet(operands, {.always_broadcast = broadcast_}, runner_);
    value.graph = applied(symbol, graphs_of(operands));
    return value;
  }

 private:
  Value called(const Call& call, std::span<Value> operands, std::size_t column) {
    switch (call.form) {
      case Form::reduction:
        return reduced(call, operands, column);
      case Form::take:
        return taken(call, operands, column);
      case Form::median:
      case Form::quantile:
        return ranked(call, operands, column);
      case Form::cumsum:
        return summed_up(call, operands, column);
      case Form::matmul:
        return multiplied(call, operands, column);
      default:
        return over_rows(call, operands, column);
    }
  }

  /// The command's options, with the call's keywords over them. Its condition meets the operands.
  Settings settings_of(const Call& call, std::span<const Value> all, std::vector<Value>& operands) {
    Settings how = runner_.settings;
    how.selection = {.axes = call.axes, .keep = call.keepdims};
    if (const auto where = keyed(call, all, Keyed::where)) {
      operands.push_back(*where);
      meet(operands, {.always_broadcast = broadcast_}, runner_);
      how.selection.where = operands.back().graph;
    }
    runner_.expect(graphs_of(operands));
    if (how.selection.where) operands.pop_back();
    how.as = call.dtype ? call.dtype : how.as;
    how.options.ddof = call.ddof.value_or(how.options.ddof);
    how.options.skip_nan = call.skip_nan.value_or(how.options.skip_nan);
    return how;
  }

  Value reduced(const Call& call, std::span<const Value> all, std::size_t column) {
    const std::optional<detail::Grouping> groups = groups_of(call, all);
    std::vector<Value> operands(all.begin(), all.begin() + call.operands());
    if (const auto weights = keyed(call, all, Keyed::weights)) operands.push_back(*weights);
    meet(operands, {(call.axes || groups) && call.reduction != Reduction::max_abs_diff, broadcast_}, runner_);
    Settings how = settings_of(call, all, operands);
    how.selection.groups = groups;
    const Outcome outcome = reduce(detail::with_operands(call.reduction, operands.size()), operands, how, runner_);
    if (const auto* number = std::get_if<Scalar>(&outcome)) return {Graph::constant(*number)};
    return result_of(call, column, std::get<Graph>(outcome), Value::Origin::reduction);
  }

  Value ranked(const Call& call, std::span<const Value> all, std::size_t column) {
    std::vector<Value> x{all.front()};
    const Settings how = settings_of(call, all, x);
    detail::WhichQuantiles which{call.name(), call.q, call.lists_q};
    std::optional<Graph> q;
    if (call.form == Form::median) {
      which = detail::the_median;
    } else if (call.q.empty()) {
      const Graph& given = all[1].graph;
      if (!number_in(all[1])) require_shape(std::span(&given, 1));
      if (given.shape().size() > 1)
        throw ValueError("q must be a number or have one axis, not the shape " + detail::text_of(given.shape()));
      const Array all_q = elements_of(q.emplace(runner_.on_host(given.cast(Type::f64), given.shape())));
      which = {call.name(), std::span(static_cast<const double*>(all_q.data), all_q.size), !given.shape().empty()};
    }
    return result_of(call, column, quantiles_of(x.front(), which, how, runner_), Value::Origin::reduction);
  }

  Value summed_up(const Call& call, std::span<const Value> all, std::size_t column) {
    std::vector<Value> x{all.front()};
    const Settings how = settings_of(call, all, x);
    const auto cumsum = [&](const Graph& part, const detail::Selection& selection) {
      return detail::cumsum(part, selection, how.as, how.options.skip_nan);
    };
    // A condition that does not fit must be refused before the missing cells widen it.
    cumsum(x.front().graph, how.selection);
    const Graph sums = runner_.over_slices(x.front().graph, around_missing(x, how).selection, cumsum);
    Value value = result_of(call, column, sums, x.front().origin);
    value.pairing_notes = x.front().pairing_notes;
    return value;
  }

  Value multiplied(const Call& call, std::span<const Value> operands, std::size_t column) {
    note_pairing(operands, runner_.notes);
    note_not_skipped(call, operands, column);
    const std::vector<Graph> graphs = graphs_of(operands);
    // A stack of matrices on the right goes with the left side's, which so cannot be cut.
    Shape uncut(graphs[1].shape().size() > 2 ? graphs[0].shape().size() : 1);
    std::iota(uncut.begin(), uncut.end(), -std::ssize(uncut));
    const Graph product =
        runner_.over_rows(std::span(graphs).first(1), uncut, std::span(graphs).last(1),
                          [&](std::span<const Graph> a, std::span<const Graph> b) {
                            return detail::matmul(a[0], b[0], call.dtype ? call.dtype : runner_.settings.as);
                          });
    return result_of(call, column, product, Value::Origin::reduction);
  }

  Value over_rows(const Call& call, std::span<Value> operands, std::size_t column) {
    const Shape axes = call.axes.value_or(Shape{-1});
    const std::optional<Type> as = call.dtype ? call.dtype : runner_.settings.as;
    Graph x = operands.front().graph;
    if (call.form != Form::logsumexp) {
      note_not_skipped(call, operands, column);
    } else if (const std::optional<Graph> present = around_missing(operands, {}).selection.where) {
      x = step(Op::where, *present, x, Graph::constant(Scalar::of(-std::numeric_limits<double>::infinity())));
    }
    const Graph result = runner_.over_rows(std::span(&x, 1), axes, graphs_of(operands.subspan(1)),
                                           [&](std::span<const Graph> rows, std::span<const Graph> weights) {
                                             const Graph value = formula_of(call, rows[0], axes, weights);
                                             return as ? value.cast(*as) : value;
                                           });
    if (result.shape().empty() || call.form == Form::logsumexp)
      return result_of(call, column, result, Value::Origin::reduction);
    Value value = meet(operands, {.always_broadcast = true}, runner_);
    value.graph = result;
    return value;
  }

  void note_not_skipped(const Call& call, std::span<const Value> operands, std::size_t column) {
    if (std::ranges::all_of(operands, [](const Value& each) { return each.missing.empty(); })) return;
    runner_.notes.add(fmt::format("the {} at column {} skips no missing cell: a NaN among its operands spreads",
                                  call.name(), column));
  }

  std::optional<detail::Grouping> groups_of(const Call& call, std::span<const Value> all) {
    if (call.window) return detail::windows_of(*call.window);
    if (const auto offsets = keyed(call, all, Keyed::offsets)) {
      return detail::Grouping{detail::Grouping::Form::offsets, without_holes(*offsets, "offsets")};
    }
    const std::optional<Value> keys = keyed(call, all, Keyed::by);
    if (!keys) return std::nullopt;
    note_pairing(all, runner_.notes);
    return detail::by_keys(keys_in(*keys, runner_), call.groups, {.threads = runner_.threads()});
  }

  /// It only moves elements, and any of them may be needed, so it is done where they are: on the host.
  Value taken(const Call& call, std::span<const Value> operands, std::size_t column) {
    const Value& x = operands.front();
    std::optional<Scalar> number = number_in(operands.back());
    const Graph indices = number ? Graph::dense(&number->bits, number->type, Device::cpu(), {})
                                 : without_holes(operands.back(), "indices");
    const auto take = [&](const Graph& from) {
      const Graph lazy = Graph::take(from, indices, call.axes ? call.axes->front() : 0);
      return runner_.on_host(lazy, lazy.shape());
    };
    Value value{take(x.graph), fmt::format("the take at column {}", column)};
    if (value.graph.shape().empty()) return {Graph::constant(io::element_of(elements_of(value.graph), 0))};
    for (const Graph& mask : x.missing) value.missing.emplace_back(take(runner_.on_host(mask, x.graph.shape())).node());
    note_pairing(operands, runner_.notes);
    value.pairing_notes = operands.back().pairing_notes;
    return value;
  }

  const Variables& variables_;
  bool broadcast_;
  Runner& runner_;
};

}  // namespace

Outcome reduce(Reduction reduction, std::span<const Value> operands, const Settings& how, Runner& runner) {
  const std::vector<Graph> graphs = graphs_of(operands);
  require_shape(graphs);
  if (how.selection.where) detail::check_where(*how.selection.where, detail::common_shape(graphs).value_or(Shape()));
  const Settings narrowed = around_missing(operands, how);
  if (!how.selection.axes && !how.selection.keep && !how.selection.groups)
    return runner.reduce(reduction, graphs, narrowed);
  Graph results = runner.reduce_along(std::span(&reduction, 1), graphs, narrowed).front();
  if (results.shape().empty()) return io::element_of(elements_of(results), 0);
  return results;
}

Outcome evaluate(std::span<const Symbol> symbols, const Variables& variables, bool broadcast, Runner& runner) {
  Evaluator evaluator(variables, broadcast, runner);
  std::vector<Value> stack;
  for (const Symbol& symbol : symbols) {
    try {
      const auto operands = stack.end() - static_cast<std::ptrdiff_t>(symbol.operands);
      Value value = evaluator.value_of(symbol, {operands, stack.end()});
      if (&symbol == &symbols.back() && !number_in(value)) require_shape(std::span(&value.graph, 1));
      stack.erase(operands, stack.end());
      stack.push_back(std::move(value));
    } catch (const Error& error) {
      throw ExpressionError(symbol.column, error.what());
    }
  }
  if (const std::optional<Scalar> number = number_in(stack.back())) return *number;
  return stack.back().graph;
}

}  // namespace vexact::cli
