// vexact._core: the engine's untyped entry points, with positional arguments. The package around it is the interface.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <exception>
#include <string>
#include <variant>

#include "arguments.hpp"
#include "cpu/threads.hpp"
#include "engine/differences.hpp"
#include "vexact/detail/formulas.hpp"
#include "vexact/error.hpp"

namespace vexact::python {
namespace {

using detail::Graph;
using detail::Grouping;
using detail::Scalar;

nb::object shape_of(const Operand& operand) {
  return operand.graph.size() == detail::any_size ? nb::none() : tuple_of(operand.graph.shape());
}

std::optional<std::string> device_name(const Operand& operand) {
  if (const std::optional<Device> device = operand.graph.device()) return device->name();
  // To the engine, an empty array with a null pointer is on no device.
  return layout_of(operand.graph) ? std::optional(Device::cpu().name()) : std::nullopt;
}

nb::dict findings(const Comparison& found) {
  nb::dict named;
  named["count"] = found.count;
  named["mismatches"] = found.mismatches;
  named["first_mismatch"] = found.first_mismatch;
  named["max_abs"] = found.max_abs;
  named["max_abs_index"] = found.max_abs_index;
  named["max_rel"] = found.max_rel;
  named["max_rel_index"] = found.max_rel_index;
  named["max_ulps"] = found.max_ulps;
  named["max_ulps_index"] = found.max_ulps_index;
  return named;
}

/// Lets Ctrl-C stop a long call. Python runs its signal handlers on the main thread alone.
void run_signal_handlers() {
  if (gettid() != getpid()) return;
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void bind_errors(nb::module_& module) {
  const nb::exception<DeviceError> device_error(module, "DeviceError", PyExc_RuntimeError);
  device_error.attr("__module__") = "vexact";
  device_error.attr("__doc__") = "A missing GPU or NVRTC, exhausted memory, or a fault that CUDA reported.";
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const TypeError& error) {
      PyErr_SetString(PyExc_TypeError, error.what());
    } catch (const ValueError& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    } catch (const OverflowError& error) {
      PyErr_SetString(PyExc_OverflowError, error.what());
    }
  });
}

void bind_operands(nb::module_& module) {
  nb::class_<Operand>(module, "Operand")
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("dtype", [](const Operand& self) { return detail::name_of(self.graph.type()); })
      .def_prop_ro("device", device_name)
      .def_prop_ro("is_array", [](const Operand& self) { return layout_of(self.graph).has_value(); })
      .def_ro("valid", &Operand::valid)
      .def_ro("present", &Operand::present)
      .def_prop_ro("has_masks", &Operand::has_masks)
      .def(
          "with_masks",
          [](const Operand& self, nb::object valid, nb::object present) {
            return Operand{self.graph, std::move(valid), std::move(present)};
          },
          nb::arg().none(), nb::arg().none())
      .def("lies_within", lies_within)
      .def("is_same_array", &Operand::is_same_array)
      .def("element", [](const Operand& self, std::int64_t index) { return number(element_of(self.graph, index)); })
      .def("as_scalar", [](const Operand& self) { return Operand{self.graph.as_scalar()}; })
      .def("cast",
           [](const Operand& self, std::string_view type) { return Operand{self.graph.cast(parse_type(type))}; });

  module.def(
      "borrow",
      [](nb::handle source, bool writable, TypeName as) { return borrow(source, writable, parse_result_type(as)); },
      nb::arg().none(), nb::arg(), nb::arg().none());
  module.def("borrow_quickly", borrow_quickly, nb::arg(), nb::arg(), nb::arg().none());
  module.def("borrow_tensor", borrow_tensor, nb::arg(), nb::arg(), nb::arg().none());
  module.def("works_on", works_on);
  module.def("constant", [](std::variant<bool, std::int64_t, std::uint64_t, double> value) {
    return Operand{Graph::constant(std::visit([](auto each) { return Scalar::of(each); }, value))};
  });
  module.def("iota", [](std::optional<std::int64_t> size) { return Operand{Graph::iota(size)}; });
  module.def("apply", [](std::string_view op, const Operands& operands) {
    return Operand{Graph::apply(parse_op(op), graphs_of(operands))};
  });
  module.def("take", [](const Operand& x, const Operand& indices, std::int64_t axis) {
    return Operand{Graph::take(x.graph, indices.graph, axis)};
  });
}

void bind_lazy_reductions(nb::module_& module) {
  const nb::class_<Grouping> grouping(module, "Grouping");
  module.def("by_keys", [](const Operand& keys, std::optional<std::int64_t> count, std::uintptr_t stream, int threads) {
    return without_gil([&] { return detail::by_keys(keys.graph, count, {stream_at(stream), threads}); });
  });
  module.def("by_offsets", [](const Operand& offsets) { return Grouping{Grouping::Form::offsets, offsets.graph}; });
  module.def("reduce_lazily", [](std::string_view name, const Operands& operands, Where where,
                                 std::optional<std::vector<std::int64_t>> axes, bool keep,
                                 std::optional<Grouping> groups, TypeName as, std::int64_t ddof, bool skip_nan) {
    detail::Selection selection{.axes = std::move(axes), .keep = keep, .groups = std::move(groups)};
    if (where) selection.where = (*where)->graph;
    return Operand{
        Graph::reduce(parse_reduction(name), graphs_of(operands), selection, parse_result_type(as), {ddof, skip_nan})};
  });
}

template <auto formula>
Operand along(const Operand& x, const std::optional<detail::Shape>& axes, bool keep) {
  return {formula(x.graph, {.axes = axes, .keep = keep})};
}

std::optional<Graph> if_given(std::optional<const Operand*> operand) {
  return operand ? std::optional((*operand)->graph) : std::nullopt;
}

void bind_formulas(nb::module_& module) {
  using Optional = std::optional<const Operand*>;
  module.def("softmax", along<detail::softmax>);
  module.def("log_softmax", along<detail::log_softmax>);
  module.def("logsumexp", along<detail::logsumexp>);
  module.def("rms_norm", [](const Operand& x, Optional weight, double eps) {
    return Operand{detail::rms_norm(x.graph, if_given(weight), eps)};
  });
  module.def("layer_norm", [](const Operand& x, Optional weight, Optional bias, double eps) {
    return Operand{detail::layer_norm(x.graph, if_given(weight), if_given(bias), eps)};
  });
}

void bind_reductions(nb::module_& module) {
  module.def("reduce", [](std::string_view name, const Operands& operands, Where where, TypeName as, std::int64_t ddof,
                          bool skip_nan, std::uintptr_t stream, int threads) {
    return number(without_gil([&] {
      return detail::reduce(parse_reduction(name), graphs_of(operands), parse_result_type(as),
                            {ddof, skip_nan, stream_at(stream), threads}, graph_of(where));
    }));
  });
  module.def("summarize", [](const Operand& x, Where where, TypeName as, std::int64_t ddof, bool skip_nan,
                             std::uintptr_t stream, int threads) {
    return fields(without_gil([&] {
      return detail::summarize(x.graph, parse_result_type(as), {ddof, skip_nan, stream_at(stream), threads},
                               graph_of(where));
    }));
  });
  module.def("compare", [](const Operand& actual, const Operand& expected, Where where, double rtol, double atol,
                           std::optional<std::uint64_t> max_ulps, bool nan_differs, bool bitwise, std::uintptr_t stream,
                           int threads) {
    return findings(without_gil([&] {
      return detail::compare(actual.graph, expected.graph,
                             {rtol, atol, max_ulps, nan_differs, stream_at(stream), threads, bitwise}, graph_of(where));
    }));
  });
  module.def("relative_l2", [](const Operand& actual, const Operand& expected, Where where, std::uintptr_t stream,
                               int threads) {
    return without_gil([&] {
      return detail::relative_l2(actual.graph, expected.graph, {stream_at(stream), threads}, graph_of(where));
    });
  });
  using detail::RelativeError;
  nb::class_<RelativeError>(module, "RelativeError")
      .def(nb::init<>())
      .def("__init__",
           [](RelativeError* self, const Operand& actual, const Operand& expected, Where where, std::uintptr_t stream,
              int threads) {
             new (self) RelativeError();
             without_gil(
                 [&] { self->add(actual.graph, expected.graph, {stream_at(stream), threads}, graph_of(where)); });
           })
      .def("merge", &RelativeError::merge)
      .def("value", &RelativeError::value);
}

void bind_writers(nb::module_& module) {
  module.def("assign",
             [](const Operands& outputs, const Operands& values, std::uintptr_t stream, int threads, bool wait) {
               without_gil([&] {
                 detail::assign(graphs_of(outputs), graphs_of(values), {stream_at(stream), threads});
                 if (wait) wait_for(*outputs.at(0), stream);
               });
             });
  module.def("reduce_into", [](std::string_view name, const Operand& output, const Operands& operands, Where where,
                               bool skip_nan, std::uintptr_t stream, int threads, bool wait) {
    without_gil([&] {
      detail::reduce_into(parse_reduction(name), output.graph, graphs_of(operands),
                          {0, skip_nan, stream_at(stream), threads}, graph_of(where));
      if (wait) wait_for(output, stream);
    });
  });
  module.def("allocate_for", [](const Operand& value) {
    const Graph& graph = value.graph;
    return without_gil([&] { return Result(graph.size(), graph.type(), graph.device().value_or(Device::cpu())); })
        .share(graph.shape());
  });
  module.def("evaluate", [](const Operand& value, std::string_view device, std::uintptr_t stream, int threads) {
    return without_gil([&] { return Result(value.graph, Device::named(device), {stream_at(stream), threads}); })
        .share(value.graph.shape());
  });
  module.def("to_bytes", [](const Operand& array) {
    const Result copy = without_gil([&] { return Result(array.graph, Device::cpu(), {}); });
    return nb::bytes(copy.array.data, copy.array.size * detail::size_of(copy.array.type));
  });
}

}  // namespace
}  // namespace vexact::python

NB_MODULE(_core, module) {
  using namespace vexact::python;
  // A framework or a test runner that still holds an expression at exit is no fault of the user's.
  nb::set_leak_warnings(false);
  module.attr("version") = VEXACT_VERSION;
  module.attr("nvrtc_name") = VEXACT_NVRTC_NAME;
  vexact::detail::cpu::set_interrupt_hook(run_signal_handlers);
  bind_errors(module);
  bind_operands(module);
  bind_lazy_reductions(module);
  bind_formulas(module);
  bind_reductions(module);
  bind_writers(module);
  bind_accumulator(module);
  bind_products(module);
  bind_running(module);
  bind_quantiles(module);
  bind_array_accumulator(module);
  bind_arrow(module);
  bind_columns(module);
  bind_words(module);
  bind_shortcut(module);
}
