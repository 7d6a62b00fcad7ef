// The usual call, on plain arrays of NumPy or PyTorch or expressions of them, in one step. The package takes several
// times as long. It only ever declines: whatever is unusual or wrong is left to the package, which has the messages.

#include <algorithm>
#include <array>
#include <string_view>

#include "arguments.hpp"
#include "core/floats.hpp"
#include "vexact/detail/formulas.hpp"
#include "vexact/detail/products.hpp"
#include "vexact/detail/quantiles.hpp"
#include "vexact/detail/running.hpp"
#include "vexact/error.hpp"

namespace vexact::python {
namespace {

using detail::Graph;
using detail::Type;

std::optional<std::int64_t> integer_in(nb::handle value) {
  int overflow = 1;
  const std::int64_t number = PyLong_CheckExact(value.ptr()) ? PyLong_AsLongLongAndOverflow(value.ptr(), &overflow) : 0;
  return overflow == 0 ? std::optional(number) : std::nullopt;
}

/// Of those that a call was given. Each `read` is false unless the value is of the plainest kind.
struct Keywords {
  bool read(std::string_view name, nb::handle value, nb::handle stream_kind) {
    if (name == "axis") return value.is_none() || read_axes(value);
    if (name == "stream") return value.is_none() || read_stream(value, stream_kind);
    if (name == "out" || name == "by" || name == "offsets") {
      (name == "out" ? out : (name == "by" ? keys : offsets)) = value;
      return true;
    }
    if (name == "groups") return value.is_none() || (groups = integer_in(value)).has_value();
    if (name == "keepdims" || name == "skip_nan") {
      (name == "keepdims" ? along.keep : options.skip_nan) = value.is(Py_True);
      return PyBool_Check(value.ptr());
    }
    const std::int64_t number = integer_in(value).value_or(-1);
    if (name == "ddof") options.ddof = number;
    if (name == "threads") options.threads = static_cast<int>(number);
    return (name == "ddof" || name == "threads") && number >> 31 == 0;
  }

  [[nodiscard]] RunOptions run() const { return {options.stream, options.threads}; }
  [[nodiscard]] bool gives_arrays() const { return along.axes || along.keep || !out.is_none(); }

  detail::Selection along;
  Options options;
  std::optional<std::uintptr_t> stream;
  nb::handle out = nb::none();
  nb::handle keys = nb::none();
  nb::handle offsets = nb::none();
  std::optional<std::int64_t> groups;

 private:
  bool read_axes(nb::handle value) {
    detail::Shape& axes = along.axes.emplace();
    const auto add = [&](nb::handle each) {
      const std::optional<std::int64_t> axis = integer_in(each);
      if (axis) axes.push_back(*axis);
      return axis.has_value();
    };
    if (!PyTuple_CheckExact(value.ptr())) return add(value);
    const auto all = nb::borrow<nb::tuple>(value);
    return std::all_of(all.begin(), all.end(), add);
  }

  bool read_stream(nb::handle value, nb::handle stream_kind) {
    static const nb::handle handle_of = PyUnicode_InternFromString("cuda_stream");
    const std::int64_t handle =
        integer_in(value.type().is(stream_kind) ? value.attr(handle_of) : nb::borrow(value)).value_or(-1);
    stream = handle;
    options.stream = stream_at(handle);
    return handle >= 0;
  }
};

/// The array that a call other than a reduction gives, in the type `as` if it is rounded. A norm's operands are x, its
/// weight and its bias.
std::optional<Graph> value_of(std::string_view call, std::span<const Graph> operands, const Keywords& given,
                              std::optional<Type> as, double eps) {
  const Graph& x = operands[0];
  if (call == "matmul") return detail::matmul(x, operands[1], as);
  if (call == "cumsum") return detail::cumsum(x, given.along, as, given.options.skip_nan);
  if (call == "median") return detail::quantiles(x, detail::the_median, given.along, as, given.options.skip_nan);

  const auto operand = [&](std::size_t i) { return i < operands.size() ? std::optional(operands[i]) : std::nullopt; };
  std::optional<Graph> rows;
  if (call == "softmax") rows = detail::softmax(x, given.along);
  if (call == "log_softmax") rows = detail::log_softmax(x, given.along);
  if (call == "logsumexp") rows = detail::logsumexp(x, given.along);
  if (call == "rms_norm") rows = detail::rms_norm(x, operand(1), eps);
  if (call == "layer_norm") rows = detail::layer_norm(x, operand(1), operand(2), eps);
  return rows && as ? rows->cast(*as) : rows;
}

Operand operand_in(nb::handle expression) {
  static const nb::handle name = PyUnicode_InternFromString("_operand");
  return nb::cast<Operand>(expression.attr(name));
}

/// The package repeats what is refused here, by which time integer results of a stage may have overwritten its
/// operands.
bool can_be_repeated(const Graph& value) { return !value.has_stages(); }

/// What the work gives, or false if the engine refuses it.
bool unless_refused(const auto& work) {
  try {
    return work();
  } catch (const DeviceError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

/// For one library.
struct Shortcut {
  /// New arrays are made like the `first`.
  nb::object run(const nb::str& call, nb::handle first, const nb::tuple& arrays, const nb::dict& keywords,
                 double eps) const {
    Keywords given;
    const nb::handle allowed = keywords.empty() ? nb::none() : taken[call];
    for (const auto [name, value] : keywords) {
      if (PySet_Contains(allowed.ptr(), name.ptr()) != 1 ||
          !given.read(nb::cast<std::string_view>(name), value, stream_kind)) {
        return nb::none();
      }
    }
    nb::object result = nb::none();
    unless_refused([&] {
      std::vector<Graph> operands;
      operands.reserve(arrays.size());
      for (const nb::handle array : arrays) {
        std::optional<Operand> operand =
            nb::isinstance(array, lazy_kind) ? held_by(array, given) : borrowed(array, given, false);
        if (!operand) return false;
        if (operands.empty()) prepare_for(*operand);
        operands.push_back(std::move(operand->graph));
      }
      if (!read_groups(given)) return false;
      result = compute(nb::cast<std::string_view>(call), first, operands, given, eps);
      return true;
    });
    return result;
  }

  /// False if it is left to the package.
  [[nodiscard]] bool assign(nb::handle out, nb::handle expression, nb::handle stream, nb::handle threads) const {
    Keywords given;
    if (!given.read("stream", stream, stream_kind) || !given.read("threads", threads, stream_kind)) return false;
    if (!can_be_repeated(operand_in(expression).graph)) return false;
    given.out = out;
    return unless_refused([&] {
      const std::optional<Operand> value = held_by(expression, given);
      const std::optional<Operand> output = borrowed(out, given, true);
      if (!value || !output) return false;
      prepare_for(*output);
      write(*output, value->graph, given);
      return true;
    });
  }

  /// The keywords that each call takes.
  nb::dict taken;
  /// The class of expressions.
  nb::object lazy_kind;
  /// The classes of its plain arrays.
  nb::tuple kinds;
  /// Its dtype for each `Type`, or None; and what makes an array of one.
  nb::list dtypes;
  nb::object empty;
  /// From here on they are PyTorch's, and None for NumPy.
  nb::object table;
  nb::object stream_kind;
  nb::object before_gpu;
  nb::object before_writing;

 private:
  [[nodiscard]] std::optional<Operand> borrowed(nb::handle array, const Keywords& given, bool writable) const {
    if (std::none_of(kinds.begin(), kinds.end(), [&](nb::handle kind) { return array.type().is(kind); }))
      return std::nullopt;
    return table.is_none() ? borrow_buffer(array, writable) : borrow_tensor(table, array, given.stream.value_or(0));
  }

  /// An expression's operand, if it has no masks or labels, and its arrays are plain ones that have not moved.
  [[nodiscard]] std::optional<Operand> held_by(nb::handle expression, const Keywords& given) const {
    static const nb::handle sources_of = PyUnicode_InternFromString("_sources");
    static const nb::handle labels_of = PyUnicode_InternFromString("_labels");
    Operand operand = operand_in(expression);
    if (operand.has_masks() || !nb::cast<nb::dict>(expression.attr(labels_of)).empty()) return std::nullopt;
    for (const auto [id, source] : nb::cast<nb::dict>(expression.attr(sources_of))) {
      const std::optional<Operand> now = borrowed(source[0], given, false);
      if (!now || !now->is_same_array(nb::cast<const Operand&>(source[1]))) return std::nullopt;
    }
    return operand;
  }

  /// Completes the selection with any keys or offsets.
  [[nodiscard]] bool read_groups(Keywords& given) const {
    const bool has_keys = !given.keys.is_none();
    if (!has_keys && given.offsets.is_none()) return !given.groups;
    const std::optional<Operand> integers = borrowed(has_keys ? given.keys : given.offsets, given, false);
    if (!integers || integers->graph.type() == Type::boolean ||
        (has_keys ? !given.offsets.is_none() : given.groups.has_value()))
      return false;
    if (!given.along.axes) given.along.axes = {0};
    given.along.keep = true;
    given.along.groups = {detail::Grouping::Form::offsets, integers->graph};
    if (has_keys)
      given.along.groups = without_gil([&] { return detail::by_keys(integers->graph, given.groups, given.run()); });
    return true;
  }

  [[nodiscard]] nb::object compute(std::string_view call, nb::handle first, std::span<const Graph> operands,
                                   const Keywords& given, double eps) const {
    const std::optional<detail::Reduction> reduction = detail::reduction_named(call);
    if (reduction && !given.gives_arrays()) {
      return number(without_gil([&] { return detail::reduce(*reduction, operands, {}, given.options); }));
    }
    if (call == "median" && !given.gives_arrays()) {
      return number(
          without_gil([&] { return detail::quantiles_of_all(operands[0], detail::the_median, {}, given.options)[0]; }));
    }
    std::optional<Operand> output = borrowed(given.out, given, true);
    if (!given.out.is_none() &&
        !(output && (is_float(output->graph.type()) || std::ranges::all_of(operands, can_be_repeated))))
      return nb::none();
    const bool rounds = output && detail::has_format(output->graph.type());
    const std::optional<Type> as = rounds ? std::optional(output->graph.type()) : std::nullopt;
    const std::optional<Graph> value = reduction ? Graph::reduce(*reduction, operands, given.along, as, given.options)
                                                 : value_of(call, operands, given, as, eps);
    if (!value || (value->shape().empty() && !given.gives_arrays())) return nb::none();

    nb::object result = output ? nb::borrow(given.out) : allocate(*value, first);
    if (result.is_none()) return result;
    if (!output) output = table.is_none() ? borrow_buffer(result, true) : borrow_quickly(table, result, std::nullopt);
    if (!output || output->graph.type() != value->type() || !std::ranges::equal(output->graph.shape(), value->shape()))
      return nb::none();
    write(*output, *value, given);
    return result;
  }

  void prepare_for(const Operand& array) const {
    if (const std::optional<Device> device = array.graph.device(); device && device->is_cuda()) before_gpu();
  }

  void write(const Operand& output, const Graph& value, const Keywords& given) const {
    if (!given.out.is_none() && !before_writing.is_none()) before_writing(given.out);
    without_gil([&] {
      detail::assign(std::span(&output.graph, 1), std::span(&value, 1), given.run());
      if (!given.stream) wait_for(output, 0);
    });
  }

  [[nodiscard]] nb::object allocate(const Graph& value, nb::handle first) const {
    static const nb::handle device_of = PyUnicode_InternFromString("device");
    // By keyword, PyTorch need not try the shape as a number.
    static const nb::handle names = nb::make_tuple(nb::handle(PyUnicode_InternFromString("size")),
                                                   nb::handle(PyUnicode_InternFromString("dtype")), device_of)
                                        .release();
    const nb::object dtype = dtypes[static_cast<std::size_t>(value.type())];
    if (dtype.is_none()) return nb::none();
    const nb::object shape = tuple_of(value.shape());
    if (table.is_none()) return empty(shape, dtype);
    const nb::object device = first.attr(device_of);
    const std::array arguments{shape.ptr(), dtype.ptr(), device.ptr()};
    PyObject* const made = PyObject_Vectorcall(empty.ptr(), arguments.data(), 0, names.ptr());
    if (made == nullptr) throw nb::python_error();
    return nb::steal(made);
  }
};

}  // namespace

void bind_shortcut(nb::module_& module) {
  nb::class_<Shortcut>(module, "Shortcut")
      .def(
          "__init__",
          [](Shortcut* self, const nb::dict& taken, const nb::object& lazy_kind, const nb::tuple& kinds,
             const nb::dict& dtypes, const nb::object& empty, const nb::object& table, const nb::object& stream_kind,
             const nb::object& before_gpu, const nb::object& before_writing) {
            nb::list in_order;
            for (const auto& traits : detail::type_table)
              in_order.append(dtypes.get(nb::cast(traits.name), nb::none()));
            new (self)
                Shortcut{taken, lazy_kind, kinds, in_order, empty, table, stream_kind, before_gpu, before_writing};
          },
          nb::arg("taken"), nb::arg("lazy_kind"), nb::arg("kinds"), nb::arg("dtypes"), nb::arg("empty"),
          nb::arg("table") = nb::none(), nb::arg("stream_kind") = nb::none(), nb::arg("before_gpu") = nb::none(),
          nb::arg("before_writing") = nb::none())
      .def("run", &Shortcut::run)
      .def("assign", &Shortcut::assign, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
}

}  // namespace vexact::python
