#include "core/program.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "vexact/error.hpp"

namespace vexact::detail {
namespace {

class Flattener {
 public:
  explicit Flattener(Program& program) : program_(program) {}

  int step_of(const std::shared_ptr<const Node>& node) {
    if (const auto known = steps_.find(node); known != steps_.end()) return known->second;
    Step step{node->kind, node->op, node->type, {-1, -1, -1}, -1, node->constant};
    for (std::size_t i = 0; i < step.operands.size() && node->operands[i]; ++i) {
      step.operands[i] = step_of(node->operands[i]);
    }
    const int index = node->kind == Kind::load ? load(step, node->layout) : append(step);
    steps_.emplace(node, index);
    return index;
  }

 private:
  int load(Step step, const Layout& layout) {
    step.input = static_cast<int>(std::ranges::find(program_.inputs, layout) - program_.inputs.begin());
    if (step.input == std::ssize(loads_)) {
      program_.inputs.push_back(layout);
      loads_.push_back(append(step));
    }
    return loads_[step.input];
  }

  int append(const Step& step) {
    if (program_.steps.size() == max_steps) {
      throw ValueError("the expression has more than " + std::to_string(max_steps) + " steps");
    }
    program_.steps.push_back(step);
    return static_cast<int>(program_.steps.size()) - 1;
  }

  Program& program_;
  std::unordered_map<std::shared_ptr<const Node>, int> steps_;
  std::vector<int> loads_;
};

}  // namespace

Program::Program(std::span<const Graph> expressions) {
  Flattener flattener(*this);
  for (const Graph& expression : expressions) results.push_back(flattener.step_of(expression.node()));
}

}  // namespace vexact::detail
