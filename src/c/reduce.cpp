// vexact_reduce: one result or many, of one process or of all.

#include <algorithm>
#include <exception>
#include <vector>

#include "c/accumulator.hpp"
#include "c/ranks.hpp"
#include "core/checks.hpp"
#include "core/node.hpp"
#include "core/operation.hpp"
#include "core/overlap.hpp"
#include "core/shape.hpp"
#include "core/work.hpp"

namespace vexact::detail::c {
namespace {

/// A call's arguments, with all checked that can be without reading an element.
struct Question {
  Reduction reduction;
  std::vector<Graph> operands;
  Selection selection;
  std::optional<Type> as;
  Graph out;

  [[nodiscard]] const Graph* where() const { return selection.where ? &*selection.where : nullptr; }

  [[nodiscard]] Graph lazy(const Call& call) const {
    return Graph::reduce(reduction, operands, selection, as, call.options());
  }
};

Question read(const Call& call, Reduction reduction, const vexact_array* x, const vexact_array* y,
              const vexact_array* out) {
  call.check();
  std::vector operands{call.array(x, "x")};
  if (y != nullptr) operands.push_back(call.array(y, "y"));
  const std::size_t rank = std::max(operands.front().shape().size(), operands.back().shape().size());
  Selection selection = call.selection(rank);
  Graph output = call.array(out, "the output");
  selection.keep = output.shape().size() == rank;
  const std::optional<Type> as = is_float(output.type()) ? std::optional(output.type()) : std::nullopt;
  return {reduction, std::move(operands), std::move(selection), as, std::move(output)};
}

void check_output(const Question& question, const Graph& lazy) {
  const Graph& out = question.out;
  check_result_type(out, lazy.type());
  if (out.size() > 1 && overlaps_itself(out.node()->layout)) {
    throw ValueError("the output overlaps itself, as with a stride of zero");
  }
  if (question.selection.axes ? std::ranges::equal(out.shape(), lazy.shape()) : out.size() == 1) return;
  throw ValueError("the output has shape " + text_of(out.shape()) + " and the result " + text_of(lazy.shape()));
}

void reduce_here(const Call& call, Reduction reduction, const vexact_array* x, const vexact_array* y,
                 const vexact_array* out) {
  const Question question = operation(name_of(reduction), [&] { return read(call, reduction, x, y, out); });
  const Graph lazy = question.lazy(call);
  operation(name_of(reduction), [&] { check_output(question, lazy); });
  if (!call.has_axes()) {
    const Scalar value = reduce(reduction, question.operands, question.as, call.options(), question.where());
    return call.write(question.out, reduction, value);
  }
  const i64 origin = call.origin(reduction);
  const Graph value = origin == 0 ? lazy : Graph::apply(Op::add, std::array{lazy, Graph::constant(Scalar::of(origin))});
  operation(name_of(reduction), [&] { call.write(question.out, value); });
}

void refuse_over_ranks(const Question& question) {
  const Work work = work_for(with_operands(question.reduction, question.operands.size()));
  if (is_paired(work)) throw ValueError("weights, covariances and correlations are not offered over ranks");
  if (question.selection.axes && work != Work::sum) {
    throw ValueError("over ranks, only sums and means can be taken along axes");
  }
}

/// A rank whose arguments are bad still takes part, with its error in place of its share.
void reduce_over_ranks(const Call& call, int number, const vexact_array* x, const vexact_array* y,
                       const vexact_array* out) {
  const Ranks ranks = ranks_of(call.ranks());
  Reduction reduction = Reduction::sum;
  std::optional<Question> good;
  std::exception_ptr failure;
  try {
    reduction = reduction_of(number);
    Question asked = read(call, reduction, x, y, out);
    refuse_over_ranks(asked);
    check_output(asked, asked.lazy(call));
    good = std::move(asked);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  const auto question = [&]() -> const Question& {
    if (!good) std::rethrow_exception(failure);
    return *good;
  };

  if (call.has_axes()) {
    const auto along = [&] {
      return Along{question().operands[0], question().selection, question().as, call.options()};
    };
    const Graph results = reduce_along(reduction == Reduction::mean ? reduction : Reduction::sum, along, ranks);
    check_result_type(question().out, results.type());
    return call.write(question().out, results);
  }
  // Only the share of `stats` is sure to have indices and counts.
  const bool as_stats = traits_of(reduction).yields == Yields::integer;
  const Accumulator all =
      merged(make_share(
                 as_stats ? std::nullopt : std::optional(reduction), [&] { return question().operands; },
                 call.options(), ranks.rank, good ? good->where() : nullptr),
             *call.ranks());
  write_result(call, all, reduction == Reduction::max_abs_diff ? Reduction::max : reduction, question().out);
}

}  // namespace
}  // namespace vexact::detail::c

int vexact_reduce(int reduction, const vexact_array* x, const vexact_array* y, const vexact_array* out,
                  const vexact_options* options) {
  using namespace vexact::detail::c;
  const Call call(options);
  return call.run([&] {
    call.ranks() != nullptr ? reduce_over_ranks(call, reduction, x, y, out)
                            : reduce_here(call, reduction_of(reduction), x, y, out);
  });
}
