#include "vexact/detail/running.hpp"

#include "arguments.hpp"

namespace vexact::python {

void bind_running(nb::module_& module) {
  module.def("by_window", &detail::windows_of);
  module.def("cumsum",
             [](const Operand& x, Where where, std::optional<detail::Shape> axes, TypeName as, bool skip_nan) {
               detail::Selection along{.axes = std::move(axes)};
               if (where) along.where = (*where)->graph;
               return Operand{detail::cumsum(x.graph, along, parse_result_type(as), skip_nan)};
             });
}

}  // namespace vexact::python
