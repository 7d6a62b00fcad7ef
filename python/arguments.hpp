#pragma once

// The arguments and answers that the bindings share.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "operand.hpp"

namespace vexact::python {

using TypeName = std::optional<std::string_view>;
using Where = std::optional<const Operand*>;

detail::Op parse_op(std::string_view name);
detail::Reduction parse_reduction(std::string_view name);
std::optional<detail::Type> parse_result_type(TypeName name);

inline const detail::Graph* graph_of(Where where) { return where ? &(*where)->graph : nullptr; }

void wait_for(const Operand& output, std::uintptr_t stream);

nb::object number(const std::optional<detail::Scalar>& value);
nb::object tuple_of(std::span<const std::int64_t> shape);
nb::dict fields(const detail::Summary& summary);

}  // namespace vexact::python
