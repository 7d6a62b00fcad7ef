#include "operand.hpp"

namespace vexact::python {

void bind_array_accumulator(nb::module_&) {}

}  // namespace vexact::python
