#include "vexact/detail/graph.hpp"

#include <algorithm>
#include <string>

#include "core/node.hpp"
#include "core/operation.hpp"

namespace vexact::detail {
namespace {

/// A host scalar in the type of the vector that it meets.
Graph adopt(Scalar scalar, Type type) {
  const Scalar adopted = scalar.cast(type);
  if (!is_float(type) && adopted.cast(scalar.type) != scalar) {
    const std::string value =
        is_unsigned(scalar.type) ? std::to_string(scalar.as<u64>()) : std::to_string(scalar.as<i64>());
    throw OverflowError(value + " does not fit " + std::string(name_of(type)));
  }
  return graph_of({.kind = Kind::constant, .type = type, .constant = adopted.bits});
}

[[noreturn]] void refuse_types(Op op, std::span<const OperandType> operands) {
  for (const OperandType& operand : operands.first(traits_of(op).conditions)) check_condition(operand.type);
  throw TypeError("no integer type holds both u64 and a signed type: cast one of them");
}

[[noreturn]] void refuse_shapes(std::span<const i64> one, std::span<const i64> another, const char* cause) {
  if (one.size() == 1 && another.size() == 1) {
    throw ValueError("unequal lengths: one operand has " + std::to_string(one[0]) + " elements and another has " +
                     std::to_string(another[0]));
  }
  throw ValueError(std::string(cause) + ": one operand has shape " + text_of(one) + " and another has shape " +
                   text_of(another));
}

}  // namespace

Operands::~Operands() {
  std::vector<std::shared_ptr<const Node>> orphans;
  const auto release = [&](Operands& operands) {
    for (std::shared_ptr<const Node>& operand : operands) {
      if (operand && operand->depth > 16 && operand.use_count() == 1) orphans.push_back(std::move(operand));
      operand = nullptr;
    }
  };
  release(*this);
  while (!orphans.empty()) {
    const std::shared_ptr<const Node> last = std::move(orphans.back());
    orphans.pop_back();
    // Nothing else can reach it, and `graph_of` did not make it const.
    release(const_cast<Node&>(*last).operands);
  }
}

Graph graph_of(Node node) {
  node.has_stages = is_stage(node.kind);
  node.counts = node.kind == Kind::iota;
  for (const auto& operand : node.operands) {
    if (!operand) continue;
    node.depth = std::max(node.depth, operand->depth + 1);
    node.has_stages = node.has_stages || operand->has_stages;
    node.counts = node.counts || operand->counts;
  }
  node.counts = node.counts && !node.shape;
  if (node.depth > max_steps) {
    throw ValueError("the expression is more than " + std::to_string(max_steps) + " steps deep");
  }
  return Graph(std::make_shared<Node>(std::move(node)));
}

Graph with_axes_after(const Graph& array, std::size_t count) {
  const std::shared_ptr<const Node> node = array.node();
  std::vector<Axis> axes = node->layout.axes;
  axes.insert(axes.end(), count, {1, 0});
  return Graph::shaped(node->layout.data, node->type, array.device().value_or(Device::cpu()), axes, node->owner);
}

void check_count(std::span<const Graph> operands, int wanted) {
  if (std::ssize(operands) == wanted) return;
  throw TypeError("it takes " + std::to_string(wanted) + " operands, not " + std::to_string(operands.size()));
}

void check_has_shape(const Graph& x) {
  if (x.size() == any_size) throw ValueError("the expression has no shape: it needs an array, or iota with a size");
}

void check_condition(Type type) {
  if (!is_condition(type)) throw TypeError("a condition must be bool or u8, not " + std::string(name_of(type)));
}

void check_integers(const Graph& integers, const std::string& what) {
  if (is_float(integers.type())) {
    throw TypeError("the " + what + " must be integers, not " + std::string(name_of(integers.type())));
  }
  if (integers.size() == any_size) throw ValueError("the " + what + " must be an array, or iota with a size");
}

void refuse_devices(Device one, Device another) {
  throw ValueError("mixed devices: one operand is on " + one.name() + " and another on " + another.name() +
                   "; copy one of them");
}

std::optional<Device> common_device(std::span<const Graph> operands) {
  std::optional<Device> device;
  for (const Graph& operand : operands) share_device(device, operand.device());
  return device;
}

void check_equal_shapes(const Graph& x, const Graph& y) {
  if (x.size() == any_size || y.size() == any_size || std::ranges::equal(x.shape(), y.shape())) return;
  refuse_shapes(x.shape(), y.shape(), "unequal shapes");
}

void check_where(const Graph& where, std::span<const i64> shape) {
  check_condition(where.type());
  if (broadcasts_to(where.shape(), shape)) return;
  throw ValueError("where has shape " + text_of(where.shape()) + ", which does not broadcast to the shape " +
                   text_of(shape));
}

std::optional<Shape> common_shape(std::span<const Graph> operands) {
  std::optional<Shape> shape;
  for (const Graph& operand : operands) {
    if (operand.size() == any_size) continue;
    if (!shape) shape.emplace();
    if (!broadcast_with(*shape, operand.shape())) refuse_shapes(*shape, operand.shape(), "the shapes do not broadcast");
  }
  return shape;
}

Graph::Graph(std::shared_ptr<const Node> node)
    : array_{.size = node->shape ? element_count(*node->shape) : any_size,
             .type = node->type,
             .device = node->device.value_or(Device::cpu())},
      device_(node->device),
      has_stages_(node->has_stages),
      node_(std::move(node)) {}

Graph Graph::shaped(void* data, Type type, Device device, std::span<const Axis> axes,
                    std::shared_ptr<const void> owner) {
  if (axes.size() == 1) {
    const i64 size = element_count(std::span(&axes[0].size, 1));
    return Graph({data, size, size > 1 ? axes[0].stride : 1, type, device}, std::move(owner));
  }
  Shape shape(axes.size());
  std::ranges::transform(axes, shape.begin(), &Axis::size);
  return graph_of({.type = type,
                   .shape = std::move(shape),
                   .device = Graph(Array{.data = data, .device = device}).device(),
                   .layout = {data, type, {axes.begin(), axes.end()}},
                   .owner = std::move(owner)});
}

Graph Graph::dense(void* data, Type type, Device device, std::span<const i64> shape,
                   std::shared_ptr<const void> owner) {
  element_count(shape);
  return shaped(data, type, device, dense_axes(shape), std::move(owner));
}

Graph Graph::constant(Scalar value) {
  return graph_of({.kind = Kind::constant, .type = value.type, .constant = value.bits, .is_host_scalar = true});
}

Graph Graph::iota(std::optional<i64> size) {
  if (size && *size < 0) throw ValueError("iota: the size " + std::to_string(*size) + " is negative");
  return graph_of({.kind = Kind::iota, .type = Type::i64, .shape = size ? std::optional(Shape{*size}) : std::nullopt});
}

Graph Graph::apply(Op op, std::span<const Graph> operands) {
  return operation(name_of(op), [&] {
    check_count(operands, traits_of(op).operands);
    std::array<OperandType, 3> storage{};
    const std::span types(storage.data(), operands.size());
    std::ranges::transform(operands, types.begin(), [](const Graph& operand) {
      return OperandType{operand.type(), operand.node_ && operand.node_->is_host_scalar};
    });
    const std::optional<Type> computed_in = compute_type(op, types);
    if (!computed_in) refuse_types(op, types);

    Node node{.kind = Kind::apply,
              .type = step_type(op, *computed_in),
              .shape = common_shape(operands),
              .device = common_device(operands),
              .op = op};
    for (int i = 0; i < std::ssize(operands); ++i) {
      const Graph& operand = operands[i];
      const Type wanted = i < traits_of(op).conditions ? Type::u8 : *computed_in;
      if (types[i].host_scalar) {
        node.operands[i] = adopt({operand.type(), operand.node_->constant}, wanted).node();
      } else {
        // bool is stored as u8 already.
        node.operands[i] = (wanted == Type::u8 && is_condition(operand.type()) ? operand : operand.cast(wanted)).node();
      }
    }
    return graph_of(std::move(node));
  });
}

Graph Graph::take(const Graph& x, const Graph& indices, i64 axis) {
  return operation("take", [&] {
    check_integers(indices, "indices");
    if (indices.type() == Type::boolean) throw TypeError("the indices must be integers, not bool");
    check_has_shape(x);
    Node node{.kind = Kind::take,
              .type = x.type(),
              .device = common_device(std::array{x, indices}),
              .axis = places_of(std::span(&axis, 1), x.shape())[0]};
    Shape shape(x.shape().begin(), x.shape().end());
    shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(node.axis)), indices.shape().begin(),
                 indices.shape().end());
    node.shape = std::move(shape);
    node.operands[0] = x.node();
    node.operands[1] = indices.node();
    return graph_of(std::move(node));
  });
}

Graph Graph::cast(Type to) const {
  if (node_ && node_->kind == Kind::constant) {
    return graph_of({.kind = Kind::constant,
                     .type = to,
                     .shape = node_->shape,
                     .device = node_->device,
                     .constant = Scalar{type(), node_->constant}.cast(to).bits});
  }
  if (to == type()) return *this;
  if (to == Type::boolean) return apply(Op::not_equal, std::array{*this, constant(Scalar::of(0))});
  // So there are few loops to compile. f64 rounds only integers that are far beyond an 8-bit float.
  if (is_fp8(type()) && to != Type::f32 && to != Type::f64) return cast(Type::f32).cast(to);
  if (is_fp8(to) && type() != Type::f32 && type() != Type::f64) return cast(Type::f64).cast(to);
  const std::shared_ptr<const Node> operand = node();
  Node cast{.kind = Kind::cast, .type = to, .shape = operand->shape, .device = operand->device};
  cast.operands[0] = operand;
  return graph_of(std::move(cast));
}

Graph Graph::as_scalar() const {
  const std::optional<Array> array = flat();
  if (!array) throw ValueError("scalar: it takes an array of one element, not an expression or a larger array");
  if (size() != 1) throw ValueError("scalar: the vector has " + std::to_string(size()) + " elements, not 1");
  return graph_of({.type = type(),
                   .device = device(),
                   .layout = {array->data, type(), {}},
                   .owner = node_ ? node_->owner : owner_});
}

std::optional<Array> Graph::flat() const {
  if (!node_) return array_;
  if (node_->kind != Kind::load || !node_->shape) return std::nullopt;
  const std::vector<Axis> axes = merged(node_->layout.axes);
  if (axes.size() > 1) return std::nullopt;
  return Array{node_->layout.data, size(), axes[0].stride, type(), array_.device};
}

std::span<const i64> Graph::node_shape() const {
  return node_->shape ? std::span<const i64>(*node_->shape) : std::span<const i64>();
}

std::shared_ptr<const Node> Graph::node() const {
  if (node_) return node_;
  return std::make_shared<Node>(
      Node{.type = type(), .shape = Shape{size()}, .device = device(), .layout = Layout::of(array_), .owner = owner_});
}

}  // namespace vexact::detail
