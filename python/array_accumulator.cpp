// `ArrayAccumulator`, and sums over the ranks of a process group. vexact/_array_accumulator.py holds the locks.

#include "vexact/array_accumulator.hpp"

#include <nanobind/stl/string.h>

#include <string>

#include "arguments.hpp"
#include "engine/digits/ranks.hpp"
#include "vexact/error.hpp"

namespace vexact::python {
namespace {

using detail::Graph;

void bind_class(nb::module_& module) {
  nb::class_<ArrayAccumulator>(module, "ArrayAccumulator")
      .def(nb::init<detail::Shape>())
      .def_prop_ro("shape",
                   [](const ArrayAccumulator& self) {
                     const Shape shape = self.shape();
                     return detail::Shape(shape.begin(), shape.end());
                   })
      .def_prop_ro("device", [](const ArrayAccumulator& self) { return self.device().name(); })
      .def_prop_ro("memory_bytes", &ArrayAccumulator::memory_bytes)
      .def("add",
           [](ArrayAccumulator& self, const Operand& x, Where where, const detail::Shape& axes, bool keep,
              bool skip_nan, std::uintptr_t stream, int threads) {
             detail::Selection selection{.axes = axes, .keep = keep};
             if (where) selection.where = (*where)->graph;
             without_gil(
                 [&] { detail::accumulate(self, x.graph, selection, {0, skip_nan, stream_at(stream), threads}); });
           })
      .def("merge", [](ArrayAccumulator& self, const ArrayAccumulator& other, std::uintptr_t stream,
                       int threads) { without_gil([&] { self.merge(other, {stream_at(stream), threads}); }); })
      .def("clear", [](ArrayAccumulator& self) { without_gil([&] { self.clear(); }); })
      // It has the result's shape, type and device, which is all that allocating one asks of it. It has no memory.
      .def("outline",
           [](const ArrayAccumulator& self, std::string_view name, TypeName as) {
             const detail::Type type = detail::result_type(parse_reduction(name), self, parse_result_type(as));
             return Operand{Graph::dense(nullptr, type, self.device(), detail::Access::numbers(self.shape()))};
           })
      .def("reduce_into",
           [](const ArrayAccumulator& self, std::string_view name, const Operand& output, std::uintptr_t stream,
              int threads) {
             without_gil(
                 [&] { detail::reduce_into(parse_reduction(name), output.graph, self, {stream_at(stream), threads}); });
           })
      .def("to_bytes",
           [](const ArrayAccumulator& self) {
             const std::vector<std::byte> bytes = without_gil([&] { return self.to_bytes(); });
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def_static("from_bytes", [](const nb::bytes& bytes) {
        const std::span all(static_cast<const std::byte*>(bytes.data()), bytes.size());
        return without_gil([&] { return ArrayAccumulator::from_bytes(all); });
      });
}

/// `combine(words, is_maximum)` borrows the words until they are combined.
detail::Ranks ranks_of(int rank, int count, nb::handle combine, Device device) {
  const auto with_gil = [combine](const detail::Array& words, detail::Combine how) {
    const nb::gil_scoped_acquire held;
    const auto size = static_cast<std::size_t>(words.size);
    const int kind = words.device.is_cuda() ? nb::device::cuda::value : nb::device::cpu::value;
    const nb::ndarray<nb::array_api> lent(words.data, 1, &size, nb::none(), nullptr, nb::dtype<std::int64_t>(), kind,
                                          std::max(words.device.index(), 0));
    combine(nb::cast(lent, nb::rv_policy::reference), how == detail::Combine::max);
  };
  return {rank, count, with_gil, device};
}

void bind_ranks(nb::module_& module) {
  constexpr std::string_view name = "distributed.all_reduce";
  module.def("all_reduce_sums", [name](ArrayAccumulator& sums, int rank, int count, nb::handle combine,
                                       std::string_view device, std::uintptr_t stream, int threads) {
    without_gil([&] {
      detail::all_reduce([&]() -> ArrayAccumulator& { return sums; },
                         ranks_of(rank, count, combine, Device::named(device)), {stream_at(stream), threads}, name);
    });
  });
  module.def("all_reduce_elements", [name](std::string_view reduction, const Operand& array, int rank, int count,
                                           nb::handle combine, nb::handle wait, std::uintptr_t stream, int threads) {
    const auto wait_with_gil = [wait] {
      const nb::gil_scoped_acquire held;
      wait();
    };
    without_gil([&] {
      detail::all_reduce_elements(
          parse_reduction(reduction), [&] { return array.graph; }, ranks_of(rank, count, combine, {}), wait_with_gil,
          {stream_at(stream), threads}, name);
    });
  });
  // Takes part in either of those, only to tell every rank what is wrong with this one's arguments.
  module.def("refuse_all_reduce",
             [name](bool is_type_error, const std::string& cause, int rank, int count, nb::handle combine) {
               const auto refuse = [&]() -> ArrayAccumulator& {
                 if (is_type_error) throw TypeError(cause);
                 throw ValueError(cause);
               };
               without_gil([&] { detail::all_reduce(refuse, ranks_of(rank, count, combine, {}), {}, name); });
             });
}

}  // namespace

void bind_array_accumulator(nb::module_& module) {
  bind_class(module);
  bind_ranks(module);
}

}  // namespace vexact::python
