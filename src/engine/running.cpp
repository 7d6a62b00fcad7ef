// A running sum is a sum over windows as wide as the axis, one ending at each place.

#include "vexact/detail/running.hpp"

#include <array>
#include <string>

#include "core/checks.hpp"
#include "core/operation.hpp"
#include "engine/assign.hpp"
#include "engine/many.hpp"
#include "engine/routine.hpp"

namespace vexact::detail {
namespace {

/// What a value gives when it is broadcast to a shape, in C order along one axis.
std::shared_ptr<const Node> flattened(const Graph& value, std::span<const i64> shape, const Stages& stages) {
  if (const std::optional<Array> flat = value.flat(); flat && value.size() == element_count(shape)) {
    return Graph(*flat, value.node()).node();
  }
  const Graph array = temporary(shape, value.type(), stages);
  assign_unnamed(std::span(&array, 1), std::span(&value, 1), stages.run);
  return flattened(array, shape, stages);
}

/// Its node has the operands of a reduction.
class Cumsum final : public Routine {
 public:
  Cumsum(std::size_t axis, bool skip_nan) : axis_(axis), skip_nan_(skip_nan) {}

  void write(const Node& node, const Layout& output, const Stages& stages) const override {
    const Shape shape = node.shape.value_or(Shape());
    Reducing reducing{shape, std::vector<bool>(shape.size()), 0, skip_nan_, Grouping::Form::window, shape[axis_]};
    reducing.reduced[axis_] = true;
    Node sum = node;
    sum.kind = Kind::reduce;
    sum.reducing = std::make_shared<const Reducing>(std::move(reducing));
    sum.constant = shape[axis_];
    if (const Shape own = node.operands[0]->shape.value_or(Shape()); own != shape) {
      for (auto& operand : sum.operands) {
        if (operand) operand = flattened(Graph(operand), own, stages);
      }
    }
    reduce_to(std::array<const Node*, 1>{&sum}, std::span(&output, 1), stages);
  }

 private:
  std::size_t axis_;
  bool skip_nan_;
};

}  // namespace

Graph cumsum(const Graph& x, const Selection& along, std::optional<Type> as, bool skip_nan) {
  return operation("cumsum", [&] {
    check_has_shape(x);
    if (along.groups) throw ValueError("it takes an axis, not groups or a window");
    if (along.axes && along.axes->size() != 1) {
      throw ValueError("it runs along one axis, not " + std::to_string(along.axes->size()));
    }
    Node node{.kind = Kind::routine,
              .type = result_type(Reduction::sum, x.type(), x.type(), as),
              .shape = along.axes ? Shape(x.shape().begin(), x.shape().end()) : Shape{x.size()},
              .device = x.device()};
    node.routine =
        std::make_shared<Cumsum>(along.axes ? places_of(*along.axes, x.shape())[0] : 0, skip_nan && is_float(x.type()));
    node.operands[0] = x.node();
    if (along.where) {
      check_where(*along.where, x.shape());
      share_device(node.device, along.where->device());
      node.operands[2] = along.where->node();
    }
    return graph_of(std::move(node));
  });
}

}  // namespace vexact::detail
