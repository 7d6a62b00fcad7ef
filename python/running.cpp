#include "operand.hpp"

namespace vexact::python {

void bind_running(nb::module_&) {}

}  // namespace vexact::python
