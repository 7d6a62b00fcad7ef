#include "core/digits/kernels.hpp"

namespace vexact::detail::digits {

Request Terms::request(const Planes& planes) const {
  const Shape shape(x.shape().begin(), x.shape().end());
  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) kept.push_back(reduced[axis] ? 1 : shape[axis]);
  Node node{.kind = Kind::reduce, .reducing = std::make_shared<Reducing>(Reducing{shape, reduced, 0, skip_nan})};
  node.operands[0] = x.node();
  if (where) node.operands[2] = where->node();
  const Wanted wanted{Reduction::sum, Type::f32};
  const Layout output{planes.data, Type::i64, dense_axes(kept)};
  return {node, std::span(&wanted, 1), std::span(&output, 1), device, run};
}

}  // namespace vexact::detail::digits
