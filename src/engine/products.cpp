// Matrix products: their shapes, and whether they go to a back end's tiles or are dot products along an axis.

#include "vexact/detail/products.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/checks.hpp"
#include "core/operation.hpp"
#include "core/products/kernels.hpp"
#include "engine/assign.hpp"
#include "engine/backends.hpp"
#include "engine/by_blas.hpp"
#include "engine/failures.hpp"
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

/// One axis of a batch, with its stride in a, b and the output.
struct BatchAxis {
  i64 size;
  std::array<i64, 3> strides;

  /// Whether `outer` goes on where this one ends.
  [[nodiscard]] bool leads_to(const BatchAxis& outer) const {
    return std::ranges::equal(strides, outer.strides, [&](i64 own, i64 other) { return i128{own} * size == other; });
  }
};

/// A product with the fewest axes: a batch that shares its right operand is just more rows, if the strides allow.
struct Merged {
  explicit Merged(const Aligned& arrays) {
    const auto stride = [](const Layout& of, i64 from_end) {
      return from_end < std::ssize(of.axes) && of.axes.rbegin()[from_end].size > 1 ? of.axes.rbegin()[from_end].stride
                                                                                   : 0;
    };
    std::vector<BatchAxis> axes;
    for (i64 i = 0; i < std::ssize(arrays.out.axes); ++i) {
      const BatchAxis axis{arrays.out.axes.rbegin()[i].size,
                           {stride(arrays.a, i + 1), stride(arrays.b, i + 1), stride(arrays.out, i)}};
      if (i >= 2 && axis.size == 1) continue;
      if (i >= 2 && axes.size() == 2 && axes[1].size == 1 && axis.strides[1] == 0) {
        axes[1] = axis;
      } else if (i >= 2 && axes.back().leads_to(axis)) {
        axes.back().size *= axis.size;
      } else {
        axes.push_back(axis);
      }
    }
    axes.resize(greater_of<std::size_t>(axes.size(), 2 + products::batch_axes), {1, {}});
    const auto matrices = [&](const Layout& of, std::size_t which, i64 pitch, i64 step) {
      products::Matrices made{of.data, of.type, pitch, step, {}};
      for (int i = 0; i < products::batch_axes; ++i) made.batch_strides[i] = axes[2 + i].strides[which];
      return made;
    };
    product = {matrices(arrays.a, 0, axes[1].strides[0], stride(arrays.a, 0)),
               matrices(arrays.b, 1, axes[0].strides[1], stride(arrays.b, 0)),
               matrices(arrays.out, 2, axes[1].strides[2], axes[0].strides[2]),
               axes[1].size,
               axes[0].size,
               arrays.a.axes.back().size,
               {axes[2].size, axes[3].size, axes[4].size}};
    outer.assign(axes.begin() + 2 + products::batch_axes, axes.end());
  }

  products::Product product{};
  /// The axes that a back end cannot take.
  std::vector<BatchAxis> outer;
};

void write_by_tiles(const products::Product& product, std::span<const BatchAxis> outer, const Blas* blas,
                    const Stages& stages, bool checked) {
  for (i64 i = 0; !outer.empty() && i < outer.back().size; ++i) {
    products::Product part = product;
    part.a = moved(part.a, i * outer.back().strides[0]);
    part.b = moved(part.b, i * outer.back().strides[1]);
    part.out = moved(part.out, i * outer.back().strides[2]);
    write_by_tiles(part, outer.first(outer.size() - 1), blas, stages, checked);
  }
  if (!outer.empty()) return;
  // The back ends write along rows.
  const products::Product turned =
      std::abs(product.out.pitch) < std::abs(product.out.step) ? product.transposed() : product;
  if (blas != nullptr) return multiply_by(*blas, turned, stages);
  const Verdict verdict = backend_of(stages.device).products().multiply(turned, stages.device, stages.run, checked);
  if (verdict != Verdict::settled) fail(verdict, product.out.type, true);
}

class Multiplication final : public Routine {
 public:
  void write(const Node& node, const Layout& output, const Stages& stages) const override {
    const Graph a = in_memory(node.operands[0], stages);
    const Graph b = in_memory(node.operands[1], stages);
    const Aligned arrays(a.node()->layout, b.node()->layout, output);
    const Merged merged(arrays);
    const std::span outputs(&arrays.out, 1);
    const bool is_bounded = merged.product.depth > 0 && merged.product.depth <= products::greatest_depth;
    const Blas* const blas = is_bounded ? blas_for(merged.product, stages) : nullptr;
    if (blas == nullptr && !(is_bounded && backend_of(stages.device).products().suit(merged.product, stages.device))) {
      const std::shared_ptr<const Node> dots = arrays.dots(stages.device);
      return reduce_to(std::array{dots.get()}, outputs, stages);
    }
    const std::array wanted{Wanted{Reduction::dot, output.type}};
    const bool checked = !is_float(output.type) && needs_checking(Request(*arrays.dots(stages.device), wanted, outputs,
                                                                          stages.device, stages.run),
                                                                  wanted, stages);
    write_by_tiles(merged.product, merged.outer, blas, stages, checked);
  }
};

/// The back ends read no bools, in which any byte but zero counts as 1.
Graph as_numbers(const Graph& x) { return x.type() == Type::boolean ? x.cast(Type::u8) : x; }

/// Writes a vector that is an expression as a column, since only arrays can be given more axes.
class ColumnWriter final : public Routine {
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
  node.routine = std::make_shared<const ColumnWriter>();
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
