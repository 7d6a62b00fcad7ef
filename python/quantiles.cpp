#include "vexact/detail/quantiles.hpp"

#include "arguments.hpp"

namespace vexact::python {

void bind_quantiles(nb::module_& module) {
  module.def("quantiles", [](std::string_view name, const Operand& x, const std::vector<double>& q, bool listed,
                             Where where, std::optional<detail::Shape> axes, bool keep, TypeName as, bool skip_nan) {
    detail::Selection selection{.axes = std::move(axes), .keep = keep};
    if (where) selection.where = (*where)->graph;
    return Operand{detail::quantiles(x.graph, {name, q, listed}, selection, parse_result_type(as), skip_nan)};
  });
  module.def("quantile_of_all", [](std::string_view name, const Operand& x, double q, Where where, TypeName as,
                                   bool skip_nan, std::uintptr_t stream, int threads) {
    return number(without_gil([&] {
      return detail::quantiles_of_all(x.graph, {name, {&q, 1}}, parse_result_type(as),
                                      {0, skip_nan, stream_at(stream), threads}, graph_of(where))
          .front();
    }));
  });
}

}  // namespace vexact::python
