#include "operands.hpp"

#include <array>

#include "core/node.hpp"
#include "support/every_device.hpp"
#include "support/oracle.hpp"
#include "vexact/detail/products.hpp"

namespace vexact::test {
namespace {

using std::int64_t;

/// An array's elements, repeated along a new axis that comes before the last `after`.
Graph with_axis(const Graph& array, int after, int64_t size = 1) {
  const auto node = array.node();
  std::vector<Axis> axes = node->layout.axes;
  axes.insert(axes.end() - after, {size, 0});
  return Graph::shaped(node->layout.data, node->type, array.device().value_or(Device::cpu()), axes, node->owner);
}

/// Calls it without a BLAS, and then with one if that takes these types.
void with_each_blas(const Graph& a, const Graph& b, const std::function<void()>& call) {
  for (const BlasUse use : {BlasUse::never, BlasUse::always}) {
    if (use == BlasUse::always && detail::rounded_type(a.type(), b.type()) != Type::f32) return;
    SCOPED_TRACE(use == BlasUse::always ? "with a BLAS" : "without a BLAS");
    const UsingBlas chosen(use);
    call();
  }
}

}  // namespace

Lines::Lines(Type type, int64_t count, int64_t depth, const Element& element) : type(type), all(count, Values(depth)) {
  for (int64_t i = 0; i < count * depth; ++i)
    all[i / depth][i % depth] = cast_to(type, element(static_cast<int>(i / depth), static_cast<int>(i % depth)));
}

Graph Lines::on(Device device, bool as_columns) const {
  const auto count = std::ssize(all);
  const auto depth = std::ssize(all[0]);
  Values elements(count * depth);
  for (int64_t i = 0; i < count * depth; ++i)
    elements[i] = as_columns ? all[i % count][i / count] : all[i / depth][i % depth];
  return Shaped(type, arrange(as_columns ? Shape{depth, count} : Shape{count, depth}), elements).on(device);
}

Element normal(Random& random) {
  return [&](int, int) { return std::normal_distribution<double>()(random); };
}

Shaped drawn(Random& random, Type type, const Shape& shape, const Style& style, Distribution distribution) {
  return {type, arrange(shape, style), draw(random, distribution, type, count_of(shape))};
}

std::vector<Scalar> expected_product(const Lines& a, const Lines& b, Type result) {
  std::vector<Scalar> expected;
  for (const Values& row : a.all) {
    // An integer that meets a float is first an f64.
    const Values left = is_float(b.type) ? cast_to(Type::f64, row) : row;
    for (const Values& column : b.all) expected.push_back(expected_dot(left, column, result).value_or(Scalar()));
  }
  return expected;
}

Counts check(const Lines& a, const Lines& b, Device device, std::optional<Type> as, int64_t copies) {
  const Graph left = with_axis(a.on(device, false), 2, copies);
  const Graph right = b.on(device, true);
  const Graph product = detail::matmul(left, right, as);
  std::vector<Scalar> expected = expected_product(a, b, product.type());
  const std::size_t in_one = expected.size();
  for (std::size_t i = in_one; i < in_one * copies; ++i) expected.push_back(expected[i % in_one]);
  std::vector<Counts> counts;
  with_each_blas(left, right, [&] {
    with_each_target(device, [&](const std::string& target) {
      const Guarded output(product.type(), arrange({copies, std::ssize(a.all), std::ssize(b.all)}, {.halo = 1}),
                           device);
      detail::products::counts() = {};
      assign(output.graph(), product);
      counts.push_back(detail::products::counts());
      EXPECT_TRUE(output.holds(expected)) << target;
    });
  });
  return counts[0];
}

void check_by_dots(const Shaped& a, const Shaped& b, Device device, std::optional<Type> as, const Style& style,
                   int threads) {
  const std::array operands{with_axis(a.on(Device::cpu()), 0), with_axis(b.on(Device::cpu()), 2)};
  const Graph dots = Graph::reduce(detail::Reduction::dot, operands, {Places{-2}}, as, {});
  const Values expected = fetch(dots, Device::cpu());
  with_each_blas(operands[0], operands[1], [&] {
    const Guarded output(dots.type(), arrange({dots.shape().begin(), dots.shape().end()}, style), device);
    // A limit on threads can rule out a BLAS.
    assign(output.graph(), detail::matmul(a.on(device), b.on(device), as),
           {.threads = detail::blas_use() == BlasUse::never ? threads : 0});
    EXPECT_TRUE(output.holds_values(expected)) << a.arrangement << " by " << b.arrangement;
  });
}

}  // namespace vexact::test
