#include "core/program.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "core/arena.hpp"
#include "core/request.hpp"
#include "vexact/error.hpp"

namespace vexact::detail {
namespace {

class Flattener {
 public:
  Flattener(Program& program, std::span<const i64> shape, bool has_rows)
      : program_(program), shape_(shape), has_rows_(has_rows) {}

  /// The node must outlive this object. It walks with a stack of its own, since a thread's may be small.
  int flatten(const Node& root) {
    std::pmr::vector<Visit> pending(&arena_);
    pending.reserve(8);
    pending.push_back(visit_of(root, shape_));
    while (!pending.empty()) {
      const Visit visit = pending.back();
      if (steps_.contains(visit)) {
        pending.pop_back();
        continue;
      }
      const Node& node = *visit.first;
      Step step{node.kind, node.op, node.type, {-1, -1, -1}, -1, node.constant};
      const std::size_t waiting = pending.size();
      for (std::size_t i = step.operands.size(); i-- > 0;) {
        if (!node.operands[i]) continue;
        const Visit operand =
            visit_of(*node.operands[i], node.reducing ? shape_ : (node.shape ? *node.shape : shape_met(visit)));
        if (const auto known = steps_.find(operand); known != steps_.end()) {
          step.operands[i] = known->second;
        } else {
          pending.push_back(operand);
        }
      }
      if (pending.size() == waiting) steps_.emplace(visit, add(step, visit));
    }
    return steps_.at(visit_of(root, shape_));
  }

 private:
  /// A node and, if an iota in it has no shape, the place in `shapes_` of the one that it has met.
  using Visit = std::pair<const Node*, int>;

  Visit visit_of(const Node& node, std::span<const i64> met) {
    if (!node.counts) return {&node, -1};
    const auto found = std::ranges::find_if(shapes_, [&](auto each) { return std::ranges::equal(each, met); });
    const auto place = static_cast<int>(found - shapes_.begin());
    if (found == shapes_.end()) shapes_.push_back(met);
    return {&node, place};
  }

  [[nodiscard]] std::span<const i64> shape_met(const Visit& visit) const {
    return visit.second < 0 ? shape_ : shapes_[visit.second];
  }

  int add(Step step, const Visit& visit) {
    const Node& node = *visit.first;
    if (node.kind == Kind::load) return load(node.layout);
    if (node.kind == Kind::iota) return load(Layout::index(dense_axes(node.shape ? *node.shape : shape_met(visit))));
    if (node.kind == Kind::reduce) return add_reduction(step, node);
    if (node.kind == Kind::gather) {
      step.input = static_cast<int>(program_.tables.size());
      program_.tables.push_back({node.layout, node.layout.axes[node.axis]});
    }
    for (int i = node.kind == Kind::apply ? traits_of(node.op).conditions : 0; i < 3 && step.operands[i] >= 0; ++i) {
      step.operands[i] = as_number(step.operands[i]);
    }
    if (!has_rows_) return append(step);
    step.level = Level::nothing;
    for (const int operand : step.operands) {
      if (operand >= 0) step.level = std::max(step.level, program_.steps[operand].level);
    }
    for (int& operand : step.operands) {
      if (operand >= 0 && step.level == Level::element && program_.steps[operand].level == Level::row)
        operand = spread(operand);
    }
    return step.kind == Kind::cast ? shared(step) : append(step);
  }

  /// Reductions that differ only in whether they keep their axes are one step.
  int add_reduction(Step step, const Node& node) {
    const Wanted wanted{node.reduction, node.type};
    const Type x = node.operands[0]->type;
    const Type wide = wide_type_of_many(x, node.operands[1] ? node.operands[1]->type : x, std::span(&wanted, 1));
    for (int i = 0; i < 3; ++i) {
      int& operand = step.operands[i];
      if (operand < 0) continue;
      if (i < 2 && program_.steps[operand].type != wide) {
        operand =
            shared({Kind::cast, Op::add, wide, {as_number(operand), -1, -1}, -1, 0, program_.steps[operand].level});
      }
      operand = spread(operand);
    }

    const RowFold own{step.operands, node.reducing->ddof, node.reducing->skip_nan, work_for(node.reduction), {wanted}};
    const auto family = [](const RowFold& fold) {
      return std::tuple(fold.operands, fold.ddof, fold.skip_nan, needs_extremes(fold.work),
                        is_least(fold.wanted[0].reduction));
    };
    auto fold = std::ranges::find(program_.folds, family(own), family);
    if (fold == program_.folds.end()) {
      fold = program_.folds.insert(fold, own);
      fold->wanted.clear();
    }
    const auto order = [](const Wanted& each) { return std::pair(each.reduction, each.type); };
    const auto place = std::ranges::lower_bound(fold->wanted, order(wanted), {}, order) - fold->wanted.begin();
    if (place < std::ssize(fold->wanted) && order(fold->wanted[place]) == order(wanted)) return fold->steps[place];
    step.input = static_cast<int>(fold - program_.folds.begin());
    step.level = Level::row;
    fold->work = joined(fold->work, own.work);
    fold->wanted.insert(fold->wanted.begin() + place, wanted);
    return *fold->steps.insert(fold->steps.begin() + place, append(step));
  }

  /// The step's value for each element.
  int spread(int operand) {
    const Step& step = program_.steps[operand];
    return step.level == Level::element ? operand
                                        : shared({Kind::spread, Op::add, step.type, {operand, -1, -1}, -1, 0});
  }

  /// For a cast or a spread, which may be there already.
  int shared(const Step& step) {
    const auto found = std::ranges::find_if(program_.steps, [&](const Step& each) {
      return each.kind == step.kind && each.type == step.type && each.operands == step.operands;
    });
    return found != program_.steps.end() ? static_cast<int>(found - program_.steps.begin()) : append(step);
  }

  /// Any byte but zero is a true bool, which counts as 1.
  int as_number(int operand) {
    const Step& step = program_.steps[operand];
    if ((step.kind != Kind::load && step.kind != Kind::gather) || step.type != Type::boolean) return operand;
    const auto [place, is_new] = truths_.try_emplace(operand, static_cast<int>(program_.steps.size()));
    if (is_new)
      program_.steps.push_back({Kind::apply, Op::logical_or, Type::boolean, {operand, operand, -1}, -1, 0, step.level});
    return place->second;
  }

  int load(const Layout& given) {
    Layout layout = given.broadcast_to(shape_);
    const auto input = static_cast<int>(std::ranges::find(program_.inputs, layout) - program_.inputs.begin());
    if (input == std::ssize(loads_)) {
      const Level level = has_rows_ && !layout.is_index && layout.is_uniform() ? Level::nothing : Level::element;
      loads_.push_back(append({Kind::load, Op::add, layout.type, {-1, -1, -1}, input, 0, level}));
      program_.inputs.push_back(std::move(layout));
    }
    return loads_[input];
  }

  int append(const Step& step) {
    if (program_.steps.size() - truths_.size() == max_steps) {
      throw ValueError("the expression has more than " + std::to_string(max_steps) + " steps");
    }
    program_.steps.push_back(step);
    return static_cast<int>(program_.steps.size()) - 1;
  }

  Program& program_;
  std::span<const i64> shape_;
  bool has_rows_;
  Arena arena_;
  std::pmr::map<Visit, int> steps_{&arena_};
  std::vector<std::span<const i64>> shapes_;
  std::pmr::vector<int> loads_{&arena_};
  std::map<int, int> truths_;
};

/// Whether the step does what `as_number`'s do.
bool is_truth(const Step& step) {
  return step.kind == Kind::apply && step.op == Op::logical_or && step.operands[0] == step.operands[1];
}

}  // namespace

Program::Program(std::span<const Graph> expressions, std::span<const i64> shape) {
  steps.reserve(8);
  inputs.reserve(4);
  Arena arena;
  std::pmr::vector<std::shared_ptr<const Node>> roots(&arena);
  Flattener flattener(*this, shape, std::ranges::any_of(expressions, &Graph::has_stages));
  for (const Graph& expression : expressions)
    results.push_back(flattener.flatten(*roots.emplace_back(expression.node())));
}

void Program::cast_result(Type to) {
  steps.push_back({Kind::cast, Op::add, to, {results[0], -1, -1}, -1, 0});
  results[0] = static_cast<int>(steps.size()) - 1;
}

bool Program::drop_last_casts(bool raw_bools) {
  if (std::ranges::any_of(results, [&](int result) { return steps[result].kind != Kind::cast; })) return false;
  Arena arena;
  std::pmr::vector<int> places(steps.size(), -1, &arena);
  for (int& result : results) {
    result = steps[result].operands[0];
    if (raw_bools && is_truth(steps[result])) result = steps[result].operands[0];
    places[result] = 0;
  }
  for (auto i = std::ssize(steps); i-- > 0;) {
    for (const int operand : steps[i].operands) {
      if (operand >= 0 && places[i] == 0) places[operand] = 0;
    }
  }
  int kept = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (places[i] < 0) continue;
    for (int& operand : steps[i].operands) operand = operand < 0 ? operand : places[operand];
    steps[places[i] = kept++] = steps[i];
  }
  steps.resize(kept);
  for (int& result : results) result = places[result];
  return true;
}

}  // namespace vexact::detail
