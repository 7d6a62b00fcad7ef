// Matrix products: their shapes, and whether they go to a back end's tiles or are dot products along an axis.

#include "vexact/detail/products.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "core/checks.hpp"
#include "core/operation.hpp"
#include "engine/assign.hpp"
#include "engine/many.hpp"
#include "engine/routine.hpp"

namespace vexact::detail {
namespace {

/// Throws unless the operands go together.
Shape shape_of_product(std::span<const i64> a, std::span<const i64> b) {
  const auto refuse = [&](const char* cause) {
    throw ValueError(std::string(cause) + ": one operand has shape " + text_of(a) + " and another has shape " +
                     text_of(b));
  };
  if (a.empty() || b.empty()) refuse("a scalar is neither a vector nor a matrix");
  if (a.back() != b[b.size() - lesser<std::size_t>(b.size(), 2)]) refuse("the inner sizes differ");
  const auto batch_of = [](std::span<const i64> x) { return x.first(greater_of<std::size_t>(x.size(), 2) - 2); };
  Shape shape(batch_of(a).begin(), batch_of(a).end());
  if (!broadcast_with(shape, batch_of(b))) refuse("the batches do not broadcast");
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

/// A product's arrays, with axes that broadcast: the batch's, the rows, the columns, and for the operands the depth.
struct Aligned {
  Aligned(Layout left, Layout right, Layout output) : a(std::move(left)), b(std::move(right)), out(std::move(output)) {
    constexpr Axis absent{1, 0};
    if (b.axes.size() == 1) {
      b.axes.push_back(absent);
      out.axes.push_back(absent);
    }
    if (a.axes.size() == 1) {
      a.axes.insert(a.axes.begin(), absent);
      out.axes.insert(out.axes.end() - 1, absent);
    }
    std::swap(b.axes.back(), b.axes.end()[-2]);
    a.axes.insert(a.axes.end() - 1, absent);
    b.axes.insert(b.axes.end() - 2, absent);
  }

  /// The product as a reduction.
  [[nodiscard]] std::shared_ptr<const Node> dots(Device device) const {
    const std::array operands{Graph::shaped(a.data, a.type, device, a.axes),
                              Graph::shaped(b.data, b.type, device, b.axes)};
    const std::optional<Type> as = is_float(out.type) ? std::optional(out.type) : std::nullopt;
    return Graph::reduce(Reduction::dot, operands, {.axes = Shape{-1}}, as, {}).node();
  }

  Layout a;
  Layout b;
  Layout out;
};

class Multiplication final : public Routine {
 public:
  void write(const Node& node, const Layout& output, const Stages& stages) const override {
    const Graph a = in_memory(node.operands[0], stages);
    const Graph b = in_memory(node.operands[1], stages);
    const Aligned arrays(a.node()->layout, b.node()->layout, output);
    const std::shared_ptr<const Node> dots = arrays.dots(stages.device);
    reduce_to(std::array{dots.get()}, std::span(&arrays.out, 1), stages);
  }
};

/// The back ends read no bools, in which any byte but zero counts as 1.
Graph as_numbers(const Graph& x) { return x.type() == Type::boolean ? x.cast(Type::u8) : x; }

/// Gives its one operand more axes, of size 1.
class Widening final : public Routine {
 public:
  void write(const Node& node, const Layout& output, const Stages& stages) const override {
    const Graph column = Graph::shaped(output.data, output.type, stages.device, std::span(output.axes).first(1));
    assign_unnamed(std::span(&column, 1), std::array{Graph(node.operands[0])}, stages.run);
  }
};

/// A vector, as a matrix of one column.
Graph as_column(const Graph& x) {
  if (x.flat()) return with_axes_after(x, 1);
  Node node{.kind = Kind::routine, .type = x.type(), .shape = Shape{x.size(), 1}, .device = x.device()};
  node.operands[0] = x.node();
  node.routine = std::make_shared<const Widening>();
  return graph_of(std::move(node));
}

}  // namespace

Graph matmul(const Graph& a, const Graph& b, std::optional<Type> as) {
  return operation("matmul", [&] {
    static const auto multiplication = std::make_shared<const Multiplication>();
    Node node{.kind = Kind::routine,
              .type = result_type(Reduction::dot, a.type(), b.type(), as),
              .shape = shape_of_product(a.shape(), b.shape()),
              .device = common_device(std::array{a, b}),
              .routine = multiplication};
    node.operands[0] = as_numbers(a).node();
    node.operands[1] = as_numbers(b).node();
    return graph_of(std::move(node));
  });
}

Graph matmul(const SparseRows& a, const Graph& b, std::optional<Type> as) {
  operation("matmul", [&] {
    check_integers(a.columns, "columns");
    check_integers(a.offsets, "offsets");
    if (a.values.shape().size() != 1 || !std::ranges::equal(a.values.shape(), a.columns.shape()) ||
        a.offsets.shape().size() != 1 || a.offsets.size() == 0) {
      throw ValueError(
          "a CSR matrix has a column for each value and an offset more than it has rows, not values of shape " +
          text_of(a.values.shape()) + ", columns of shape " + text_of(a.columns.shape()) + " and offsets of shape " +
          text_of(a.offsets.shape()));
    }
    shape_of_product(Shape{a.offsets.size() - 1, a.width}, b.shape());
    common_device(std::array{a.values, a.columns, a.offsets, b});
    result_type(Reduction::dot, a.values.type(), b.type(), as);
  });
  const i64 axis = b.shape().size() == 1 ? -1 : -2;
  const std::array operands{axis == -1 ? a.values : as_column(a.values), Graph::take(b, a.columns, axis)};
  return Graph::reduce(Reduction::dot, operands,
                       {.axes = Shape{axis}, .groups = Grouping{Grouping::Form::offsets, a.offsets}}, as, {});
}

}  // namespace vexact::detail
