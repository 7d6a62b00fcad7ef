#include "operand.hpp"

namespace vexact::python {

void bind_quantiles(nb::module_&) {}

}  // namespace vexact::python
