#include "core/rows.hpp"

#include <algorithm>

#include "core/arena.hpp"
#include "core/request.hpp"

namespace vexact::detail {
namespace {

/// A longer expression gains little, and could pass `max_steps` only when it is fused.
constexpr std::size_t most_nodes = 256;

/// The results of rows, shaped to broadcast against them; or, if they are `squeezed`, without the reduced axes.
bool has_shape_of_rows(std::span<const i64> shape, const Reducing& rows, bool squeezed) {
  auto size = shape.rbegin();
  for (std::size_t axis = rows.shape.size(); axis-- > 0;) {
    if (squeezed && rows.reduced[axis]) continue;
    if ((size != shape.rend() ? *size : 1) != (rows.reduced[axis] ? 1 : rows.shape[axis])) return false;
    if (size != shape.rend()) ++size;
  }
  return size == shape.rend();
}

/// It is folded in floats, and no data makes it an error.
bool can_be_fused(const Node& reduction, const Reducing& rows, bool squeezed) {
  const Reducing& own = *reduction.reducing;
  const Wanted wanted{reduction.reduction, reduction.type};
  const Type x = reduction.operands[0]->type;
  const Type y = reduction.operands[1] ? reduction.operands[1]->type : x;
  return own.shape == rows.shape && own.reduced == rows.reduced && !own.form &&
         !is_paired(work_for(wanted.reduction)) && is_float(wide_type_of_many(x, y, std::span(&wanted, 1))) &&
         (is_float(wanted.type) || traits_of(wanted.reduction).yields == Yields::integer) &&
         has_shape_of_rows(reduction.shape.value_or(Shape()), rows, squeezed);
}

/// The first reduction among the steps, or nothing if another kind of stage comes before it.
const Node* first_reduction(const Node* node) {
  while (!is_stage(node->kind)) {
    node = std::ranges::find_if(node->operands, [](const auto& each) { return each && each->has_stages; })->get();
  }
  return node->kind == Kind::reduce ? node : nullptr;
}

/// Whether every step can be fused. Outside the reductions, values that are `squeezed` may read no array.
bool all_can_be_fused(std::span<const Graph> values, const Reducing& rows, bool squeezed) {
  Arena arena;
  std::pmr::vector<std::pair<std::shared_ptr<const Node>, bool>> nodes(&arena);
  for (const Graph& value : values) nodes.emplace_back(value.node(), squeezed);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto [node, outside] = nodes[i];
    if (nodes.size() > most_nodes || (is_stage(node->kind) && node->kind != Kind::reduce)) return false;
    if (outside && (node->kind == Kind::iota || (node->kind == Kind::load && node->shape))) return false;
    if (node->kind == Kind::reduce && !can_be_fused(*node, rows, outside)) return false;
    for (const auto& operand : node->operands) {
      const std::pair next(operand, outside && node->kind != Kind::reduce);
      if (operand && std::ranges::find(nodes, next) == nodes.end()) nodes.push_back(next);
    }
  }
  return true;
}

}  // namespace

std::optional<Plan> plan_rows(std::span<const Graph> values, std::span<const Layout> outputs,
                              std::span<const i64> shape) {
  const Node* const first = first_reduction(std::ranges::find_if(values, &Graph::has_stages)->node().get());
  if (first == nullptr) return std::nullopt;
  const Reducing& rows = *first->reducing;
  const bool of_elements = std::ranges::equal(shape, rows.shape);
  const bool squeezed = shape.size() < rows.shape.size();
  const auto kept = static_cast<std::size_t>(std::ranges::count(rows.reduced, false));
  if (!of_elements && (!has_shape_of_rows(shape, rows, squeezed) || (squeezed && shape.size() != kept)))
    return std::nullopt;
  if (element_count(rows.shape) == 0 || !all_can_be_fused(values, rows, squeezed)) return std::nullopt;

  std::optional<Plan> plan(std::in_place, values, with_reduced_axes(outputs, rows.reduced), rows.shape,
                           Plan::Wishes{rows.reduced, true});
  const Program& program = plan->program;
  const auto suits_outputs = [&](int result) { return (program.steps[result].level == Level::element) == of_elements; };
  const auto is_few = [](const RowFold& fold) { return fold.wanted.size() <= most_wanted; };
  if (plan->by_columns || plan->crossed || plan->length < 2 || plan->sizes.size() != plan->kept + 1 ||
      !std::ranges::all_of(program.results, suits_outputs) || !std::ranges::all_of(program.folds, is_few)) {
    return std::nullopt;
  }
  // Results of rows are better had by the schedules for those, unless one reduction needs another.
  const auto needs_another = [](const Step& step) { return step.kind == Kind::spread; };
  if (!of_elements && std::ranges::none_of(program.steps, needs_another)) return std::nullopt;
  return plan;
}

}  // namespace vexact::detail
