#include "operand.hpp"

namespace vexact::python {

void bind_products(nb::module_&) {}

}  // namespace vexact::python
