#include "engine/stages.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "engine/assign.hpp"
#include "engine/backends.hpp"
#include "engine/failures.hpp"
#include "engine/many.hpp"
#include "engine/places.hpp"
#include "engine/routine.hpp"

namespace vexact::detail {
namespace {

/// For a `take` whose operands have no stages.
Graph gather_for(const Node& take, const Stages& stages) {
  const std::shared_ptr<const Node> x = in_memory(take.operands[0], stages).node();
  const Graph indices = in_memory(take.operands[1], stages);
  std::vector<Axis> others = x->layout.axes;
  if (stages.checks()) check_indices(indices, others[take.axis].size, stages.run);

  Node gather{.kind = Kind::gather,
              .type = take.type,
              .shape = take.shape,
              .device = take.device,
              .constant = Scalar::of(bit_cast<f64>(format_of<f64>().nan())).cast(take.type).bits,
              .layout = x->layout,
              .owner = x->owner,
              .axis = take.axis};
  gather.operands[0] = with_axes_after(indices, others.size() - 1 - take.axis).cast(Type::i64).node();
  if (others.size() > 1) {
    others.insert(others.erase(others.begin() + static_cast<std::ptrdiff_t>(take.axis)), indices.shape().size(),
                  {1, 0});
    gather.operands[1] = graph_of({.type = Type::i64, .shape = take.shape, .layout = Layout::index(others)}).node();
  }
  return graph_of(std::move(gather));
}

/// For a routine whose operands have no stages.
Graph written_by(const Node& node, const Stages& stages) {
  Graph array = temporary(node.shape.value_or(Shape()), node.type, stages);
  if (array.size() > 0) node.routine->write(node, array.node()->layout, stages);
  return array;
}

/// Rebuilds expressions from the leaves up, with a stack of its own.
class Rewriter {
 public:
  explicit Rewriter(const Stages& stages) : stages_(stages) {}

  /// Notes the nodes that have stages, each after its operands.
  void visit(const Node& root) {
    std::vector<std::pair<const Node*, bool>> pending{{&root, false}};
    while (!pending.empty()) {
      const auto [node, expanded] = pending.back();
      pending.pop_back();
      if (expanded) order_.push_back(node);
      if (expanded || !node->has_stages || !rewritten_.try_emplace(node).second) continue;
      pending.emplace_back(node, true);
      for (const auto& operand : node->operands) {
        if (operand) pending.emplace_back(operand.get(), false);
      }
    }
  }

  void run() {
    for (auto each = order_.begin(); each != order_.end(); ++each) {
      if (rewritten_[*each]) continue;
      if ((*each)->kind == Kind::reduce) {
        reduce_with_siblings(std::span(each, order_.end()));
      } else if ((*each)->kind == Kind::take) {
        rewritten_[*each] = gather_for(with_new_operands(**each), stages_).node();
      } else if ((*each)->kind == Kind::routine) {
        rewritten_[*each] = written_by(with_new_operands(**each), stages_).node();
      } else {
        rewritten_[*each] = graph_of(with_new_operands(**each)).node();
      }
    }
  }

  [[nodiscard]] std::shared_ptr<const Node> new_form(const std::shared_ptr<const Node>& node) const {
    return node && node->has_stages ? rewritten_.at(node.get()) : node;
  }

  [[nodiscard]] Node with_new_operands(Node node) const {
    for (auto& operand : node.operands) operand = new_form(operand);
    return node;
  }

 private:
  /// Does the first, with all those after it that can share its pass.
  void reduce_with_siblings(std::span<const Node* const> nodes) {
    std::vector<Node> ready;
    std::vector<Layout> outputs;
    for (const Node* node : nodes) {
      if (node->kind != Kind::reduce || ready.size() == most_wanted || rewritten_[node] ||
          !fold_alike(*nodes.front(), *node)) {
        continue;
      }
      ready.push_back(with_new_operands(*node));
      rewritten_[node] = temporary(node->shape.value_or(Shape()), node->type, stages_).node();
      outputs.push_back(rewritten_[node]->layout);
    }
    std::vector<const Node*> reductions(ready.size());
    std::ranges::transform(ready, reductions.begin(), [](const Node& node) { return &node; });
    reduce_to(reductions, outputs, stages_);
  }

  const Stages& stages_;
  std::vector<const Node*> order_;
  std::unordered_map<const Node*, std::shared_ptr<const Node>> rewritten_;
};

/// The same node, with the stages of its operands done.
Node with_ready_operands(const Node& node, const Stages& stages) {
  if (std::ranges::none_of(node.operands, [](const auto& operand) { return operand && operand->has_stages; }))
    return node;
  Rewriter rewriter(stages);
  for (const auto& operand : node.operands) {
    if (operand) rewriter.visit(*operand);
  }
  rewriter.run();
  return rewriter.with_new_operands(node);
}

}  // namespace

Graph temporary(std::span<const i64> shape, Type type, const Stages& stages) {
  const std::size_t bytes = byte_count(std::max<i64>(element_count(shape), 1), type);
  const std::shared_ptr<void> memory = backend_of(stages.device).scratch(bytes, stages.device, stages.run.stream);
  return Graph::dense(memory.get(), type, stages.device, shape, memory);
}

Graph in_memory(const std::shared_ptr<const Node>& node, const Stages& stages, bool contiguous) {
  Graph value(node);
  if (node->kind == Kind::load && !node->layout.is_index && (!contiguous || node->layout.is_contiguous())) return value;
  Graph array = temporary(value.shape(), value.type(), stages);
  assign_unnamed(std::span(&array, 1), std::span(&value, 1), stages.run);
  return array;
}

std::vector<Graph> after_stages(std::span<const Graph> expressions, const Stages& stages) {
  Rewriter rewriter(stages);
  for (const Graph& expression : expressions) {
    if (expression.has_stages()) rewriter.visit(*expression.node());
  }
  rewriter.run();
  std::vector<Graph> done;
  done.reserve(expressions.size());
  for (const Graph& each : expressions)
    done.push_back(each.has_stages() ? Graph(rewriter.new_form(each.node())) : each);
  return done;
}

void run_routine(const Node& node, const Layout& output, const Stages& stages) {
  node.routine->write(with_ready_operands(node, stages), output, stages);
}

Node ready_to_reduce(const Node& reduction, const Stages& stages) {
  Node ready = with_ready_operands(reduction, stages);
  const Reducing& reducing = *ready.reducing;
  if (!ready.operands[3]) return ready;
  const Graph integers = in_memory(ready.operands[3], stages, reducing.form == Grouping::Form::offsets);
  ready.operands[3] = integers.node();
  if (!stages.checks()) return ready;
  if (reducing.form == Grouping::Form::keys) {
    check_keys(integers, reducing.groups, stages.run);
  } else {
    check_offsets(integers.flat().value_or(Array()), reducing.shape[reducing.first_axis()], stages.run);
  }
  return ready;
}

}  // namespace vexact::detail
