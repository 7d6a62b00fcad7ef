#include "vexact/accumulator.hpp"

#include "arguments.hpp"

namespace vexact::python {
namespace {

/// Borrows those of the arrays that are of one of the `kinds`, as far as `borrow_tensor` does.
std::vector<std::optional<Operand>> borrow_tensors(const nb::list& arrays, const nb::tuple& kinds, nb::handle table,
                                                   std::uintptr_t stream) {
  std::vector<std::optional<Operand>> operands;
  operands.reserve(arrays.size());
  for (const nb::handle x : arrays) {
    operands.emplace_back();
    for (const nb::handle kind : kinds) {
      if (x.type().is(kind)) operands.back() = borrow_tensor(table, x, stream);
    }
  }
  return operands;
}

}  // namespace

void bind_accumulator(nb::module_& module) {
  module.def("borrow_tensors", borrow_tensors);
  nb::class_<Accumulator>(module, "Accumulator")
      .def(nb::init<>())
      .def_prop_ro("count", &Accumulator::count)
      .def_prop_ro("skipped", &Accumulator::skipped)
      .def("merge", &Accumulator::merge)
      .def("add",
           [](Accumulator& self, const Operands& operands, Where where, bool skip_nan, std::uintptr_t stream,
              int threads) {
             // Only the merge touches `self`, and it holds the GIL, so threads can share an accumulator.
             self.merge(without_gil([&] {
               Accumulator part;
               detail::accumulate(part, graphs_of(operands), {0, skip_nan, stream_at(stream), threads},
                                  graph_of(where));
               return part;
             }));
           })
      .def("add_all",
           [](Accumulator& self, const Operands& arrays, bool skip_nan, std::uintptr_t stream, int threads) {
             self.merge(without_gil([&] {
               Accumulator part;
               detail::accumulate_all(part, graphs_of(arrays), {skip_nan, stream_at(stream), threads});
               return part;
             }));
           })
      .def("reduce_with",
           [](const Accumulator& self, const Accumulator& y, std::string_view name, TypeName as, std::int64_t ddof) {
             return number(detail::reduce(parse_reduction(name), self, y, parse_result_type(as), ddof));
           })
      .def("reduce",
           [](const Accumulator& self, std::string_view name, TypeName as, std::int64_t ddof) {
             return number(detail::reduce(parse_reduction(name), self, parse_result_type(as), ddof));
           })
      .def("summarize", [](const Accumulator& self, TypeName as,
                           std::int64_t ddof) { return fields(detail::summarize(self, parse_result_type(as), ddof)); })
      .def("to_bytes",
           [](const Accumulator& self) {
             const std::vector<std::byte> bytes = self.to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def_static("from_bytes", [](const nb::bytes& bytes) {
        return Accumulator::from_bytes({static_cast<const std::byte*>(bytes.data()), bytes.size()});
      });
}

}  // namespace vexact::python
