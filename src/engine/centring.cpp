#include "engine/centring.hpp"

#include <algorithm>

#include "core/steps.hpp"
#include "core/work.hpp"

namespace vexact::detail {
namespace {

/// A shorter call would notice the time that finding the extremes takes to start.
constexpr i64 least_centred = 4096;

/// A narrower result leaves the first pass bits to spare.
bool is_wide_spread(const Node* node) {
  const Work work = work_for(node->reduction);
  return node->type == Type::f64 && (work == Work::moments || work == Work::covariance || work == Work::correlation);
}

/// x less its extreme nearest to zero, in each series whose elements all have one sign and lie within twice that. By
/// Sterbenz's lemma those differences are exact; and integers that are positive cannot wrap.
Graph less_pivot(const Graph& x, std::size_t axis) {
  const Selection along{Shape{static_cast<i64>(axis)}, true};
  const Graph least = Graph::reduce(Reduction::min, std::span(&x, 1), along, {}, {.skip_nan = true});
  const Graph most = Graph::reduce(Reduction::max, std::span(&x, 1), along, {}, {.skip_nan = true});
  const Graph zero = number(0).cast(x.type());
  if (!is_float(x.type())) return step(Op::subtract, x, step(Op::maximum, least, zero));
  const Graph range = step(Op::subtract, most, least);
  const Graph if_negative = step(Op::where, step(Op::less, range, step(Op::negate, most)), most, zero);
  return step(Op::subtract, x, step(Op::where, step(Op::less, range, least), least, if_negative));
}

}  // namespace

Node centred(std::span<const Node* const> reductions) {
  Node node = *reductions[0];
  const Reducing& reducing = *node.reducing;
  if (reducing.form != Grouping::Form::window || reducing.groups == 0 ||
      element_count(reducing.shape) < least_centred || !std::ranges::all_of(reductions, is_wide_spread)) {
    return node;
  }
  // An integer beside a float is rounded before it is folded.
  const bool is_mixed = node.operands[1] && is_float(node.operands[0]->type) != is_float(node.operands[1]->type);
  for (auto& operand : std::span(node.operands).first(2)) {
    // An expression would be computed twice.
    if (!operand || operand->kind != Kind::load || operand->shape != reducing.shape) continue;
    if (size_of(operand->type) < 4 || (is_mixed && !is_float(operand->type))) continue;
    operand = less_pivot(Graph(operand), reducing.first_axis()).node();
  }
  return node;
}

}  // namespace vexact::detail
