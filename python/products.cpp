#include "vexact/detail/products.hpp"

#include "arguments.hpp"

namespace vexact::python {

void bind_products(nb::module_& module) {
  module.def("matmul", [](const Operand& a, const Operand& b, TypeName as) {
    return Operand{detail::matmul(a.graph, b.graph, parse_result_type(as))};
  });
  module.def("sparse_matmul", [](const Operand& values, const Operand& columns, const Operand& offsets,
                                 std::int64_t width, const Operand& b, TypeName as) {
    const detail::SparseRows a{values.graph, columns.graph, offsets.graph, width};
    return Operand{detail::matmul(a, b.graph, parse_result_type(as))};
  });
}

}  // namespace vexact::python
