#include "arguments.hpp"

#include <string>

#include "vexact/error.hpp"

namespace vexact::python {
namespace {

using detail::Scalar;

template <class Enum>
Enum known(std::optional<Enum> found, std::string_view name) {
  if (!found) throw ValueError("there is no operation " + std::string(name));
  return *found;
}

}  // namespace

detail::Op parse_op(std::string_view name) { return known(detail::op_named(name), name); }
detail::Reduction parse_reduction(std::string_view name) { return known(detail::reduction_named(name), name); }

std::optional<detail::Type> parse_result_type(TypeName name) {
  return name ? std::optional(parse_type(*name)) : std::nullopt;
}

void wait_for(const Operand& output, std::uintptr_t stream) {
  output.graph.device().value_or(Device::cpu()).synchronize(stream_at(stream));
}

nb::object number(const std::optional<Scalar>& value) {
  if (!value) return nb::none();
  if (detail::is_float(value->type)) return nb::float_(value->as<double>());
  return detail::is_unsigned(value->type) ? nb::int_(value->as<std::uint64_t>()) : nb::int_(value->as<std::int64_t>());
}

nb::object tuple_of(std::span<const std::int64_t> shape) {
  nb::tuple_builder sizes(shape.size());
  for (const std::int64_t size : shape) sizes.put(size);
  return sizes.commit();
}

nb::dict fields(const detail::Summary& summary) {
  nb::dict named;
  named["count"] = summary.count;
  named["skipped"] = summary.skipped;
  named["sum"] = number(summary.sum);
  named["mean"] = number(summary.mean);
  named["variance"] = number(summary.variance);
  named["stdev"] = number(summary.stdev);
  named["norm"] = number(summary.norm);
  named["min"] = number(summary.min);
  named["max"] = number(summary.max);
  named["argmin"] = summary.argmin;
  named["argmax"] = summary.argmax;
  return named;
}

}  // namespace vexact::python
