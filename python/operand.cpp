#include "operand.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>

#include "core/node.hpp"
#include "exchange.hpp"
#include "vexact/error.hpp"

namespace vexact::python {
namespace {

using detail::Axis;
using detail::Graph;
using detail::Type;

nb::dlpack::dtype dlpack_type(Type type) {
  using Code = nb::dlpack::dtype_code;
  Code code = detail::is_unsigned(type) ? Code::UInt : Code::Int;
  if (type == Type::boolean) code = Code::Bool;
  if (detail::is_float(type)) code = type == Type::bf16 ? Code::Bfloat : Code::Float;
  if (detail::is_fp8(type)) code = type == Type::f8_e4m3 ? Code::Float8_E4M3FN : Code::Float8_E5M2;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * detail::size_of(type)), 1};
}

std::optional<Type> type_of(nb::dlpack::dtype dtype) {
  for (int i = 0; i < detail::type_count; ++i) {
    if (dlpack_type(static_cast<Type>(i)) == dtype) return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::optional<Type> type_of(const Py_buffer& buffer) {
  const std::string_view format = buffer.format;
  if (format == "f") return Type::f32;
  if (format == "d") return Type::f64;
  if (format == "e") return Type::f16;
  if (format == "?") return Type::boolean;
  const std::size_t place = format.size() == 1 ? std::string_view("bhilqBHILQ").find(format) : std::string_view::npos;
  if (place == std::string_view::npos) return std::nullopt;
  return detail::integer_type(static_cast<int>(buffer.itemsize), place < 5);
}

Device device_of(int kind, int index) {
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return Device::cpu();
  if (kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value) return Device::cuda(index);
  throw ValueError("it is neither on the CPU nor on a CUDA GPU (its DLPack device type is " + std::to_string(kind) +
                   ")");
}

/// `owner` keeps the memory alive, and the shape and strides for as long as this takes.
std::optional<Operand> operand_of(const nb::dlpack::dltensor& tensor, std::shared_ptr<const void> owner,
                                  std::optional<Type> as = std::nullopt) {
  const std::optional<Type> type = as ? as : type_of(tensor.dtype);
  if (!type) return std::nullopt;

  std::vector<Axis> axes(tensor.ndim);
  for (int i = 0; i < tensor.ndim; ++i) {
    // CuPy divides a negative stride by the element size as an unsigned number. Going through bytes undoes that.
    const auto bytes = static_cast<std::int64_t>(static_cast<std::uint64_t>(tensor.strides[i]) * size_of(*type));
    axes[i] = {tensor.shape[i], bytes / size_of(*type)};
  }
  void* const data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  const Device device = device_of(tensor.device.device_type, tensor.device.device_id);
  Graph graph = Graph::shaped(data, *type, device, axes, std::move(owner));
  // The lender's word is taken for the device.
  if (graph.size() > 0) detail::validate({data, 1, 1, *type});
  return Operand{std::move(graph)};
}

template <class Imported>
std::optional<Operand> operand_of(Imported array, std::optional<Type> as) {
  const nb::dlpack::dltensor tensor{.data = const_cast<void*>(array.data()),
                                    .device = {array.device_type(), array.device_id()},
                                    .ndim = static_cast<std::int32_t>(array.ndim()),
                                    .dtype = array.dtype(),
                                    .shape = const_cast<std::int64_t*>(array.shape_ptr()),
                                    .strides = const_cast<std::int64_t*>(array.stride_ptr())};
  return operand_of(tensor, std::make_shared<Imported>(std::move(array)), as);
}

/// Null, perhaps with a Python exception set, unless the table is of a version that we know.
const ExchangeTable* opened(nb::handle table) {
  const auto* lender = static_cast<ExchangeTable*>(PyCapsule_GetPointer(table.ptr(), ExchangeTable::capsule_name));
  return lender != nullptr && lender->major_version == 1 ? lender : nullptr;
}

}  // namespace

std::optional<Operand> borrow(nb::handle source, bool writable, std::optional<Type> as) {
  if (nb::ndarray<> tensor; writable && nb::try_cast(source, tensor, false)) {
    return operand_of(std::move(tensor), as);
  }
  nb::ndarray<nb::ro> tensor;
  if (!nb::try_cast(source, tensor, false)) return std::nullopt;
  if (writable) throw ValueError("it is read-only");
  return operand_of(std::move(tensor), as);
}

bool Operand::is_same_array(const Operand& other) const {
  return layout_of(graph) == layout_of(other.graph) && graph.device() == other.graph.device();
}

std::optional<Operand> borrow_buffer(nb::handle source, bool writable) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(source.ptr(), &buffer, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> held(&buffer, PyBuffer_Release);
  const std::optional<Type> type = type_of(buffer);
  auto all_bytes = reinterpret_cast<std::intptr_t>(buffer.buf);
  std::vector<Axis> axes(buffer.ndim);
  for (int i = 0; type && i < buffer.ndim; ++i) {
    all_bytes |= buffer.strides[i];
    axes[i] = {buffer.shape[i], buffer.strides[i] / buffer.itemsize};
  }
  if (!type || all_bytes % buffer.itemsize != 0) return std::nullopt;
  return Operand{Graph::shaped(buffer.buf, *type, Device::cpu(), axes)};
}

std::optional<Operand> borrow_quickly(nb::handle table, nb::handle source, std::optional<std::uintptr_t> stream) {
  const auto declined = [] {
    PyErr_Clear();
    return std::nullopt;
  };
  const ExchangeTable* lender = opened(table);
  Lent* lent = nullptr;
  if (lender == nullptr || lender->lend(source.ptr(), &lent) != 0) return declined();
  std::shared_ptr<const void> owner(lent, [](Lent* each) {
    if (each->give_back != nullptr) each->give_back(each);
  });
  if ((lent->flags & Lent::read_only) != 0) return declined();
  const Device device = device_of(lent->tensor.device.device_type, lent->tensor.device.device_id);
  if (stream && device.is_cuda() && !works_on(table, device.index(), *stream)) return declined();
  return operand_of(lent->tensor, std::move(owner));
}

std::optional<Operand> borrow_tensor(nb::handle table, nb::handle tensor, std::optional<std::uintptr_t> stream) {
  static const nb::handle storage_of = PyUnicode_InternFromString("untyped_storage");
  static const nb::handle start_of = PyUnicode_InternFromString("data_ptr");
  static const nb::handle bytes_of = PyUnicode_InternFromString("nbytes");
  static const nb::handle is_negated = PyUnicode_InternFromString("is_neg");
  static const nb::handle is_nested = PyUnicode_InternFromString("is_nested");
  try {
    const nb::object storage = tensor.attr(storage_of)();
    const auto start = nb::cast<std::uintptr_t>(storage.attr(start_of)());
    if (start == 0 || nb::cast<bool>(tensor.attr(is_nested)) || nb::cast<bool>(tensor.attr(is_negated)()))
      return std::nullopt;
    std::optional<Operand> operand = borrow_quickly(table, tensor, stream);
    if (operand && lies_within(*operand, start, nb::cast<std::int64_t>(storage.attr(bytes_of)()))) return operand;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the package meets it again, and names the array
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_RuntimeError)) throw;
  }
  return std::nullopt;
}

bool works_on(nb::handle table, int gpu, std::uintptr_t stream) {
  const ExchangeTable* lender = opened(table);
  void* current = nullptr;
  if (lender != nullptr && lender->current_stream(nb::device::cuda::value, gpu, &current) == 0) {
    return current == stream_at(stream);
  }
  PyErr_Clear();
  return false;
}

std::vector<Graph> graphs_of(const Operands& operands) {
  std::vector<Graph> graphs;
  graphs.reserve(operands.size());
  for (const Operand* operand : operands) graphs.push_back(operand->graph);
  return graphs;
}

std::optional<detail::Layout> layout_of(const Graph& graph) {
  if (const detail::Array* array = graph.plain()) return detail::Layout::of(*array);
  const std::shared_ptr<const detail::Node> node = graph.node();
  return node->kind == detail::Kind::load && node->shape ? std::optional(node->layout) : std::nullopt;
}

std::optional<detail::Scalar> element_of(const Graph& graph, std::int64_t index) {
  const std::optional<detail::Layout> layout = layout_of(graph);
  if (!layout) return std::nullopt;
  detail::validate_slice(graph.size(), index, 1, 1);
  detail::Scalar element{graph.type()};
  const detail::Array source{layout->address_at(detail::offset_at(layout->axes, index)), 1, 1, element.type,
                             graph.device().value_or(Device::cpu())};
  detail::initialize({&element.bits, 1, 1, element.type}, Graph(source));
  return element;
}

bool lies_within(const Operand& operand, std::uintptr_t start, std::int64_t size) {
  const std::optional<detail::Layout> layout = layout_of(operand.graph);
  if (!layout || operand.graph.size() == 0) return true;
  const int element = detail::size_of(layout->type);
  auto lowest = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(layout->data) - start);
  std::int64_t highest = lowest;
  for (const Axis& axis : layout->axes) {
    (axis.stride < 0 ? lowest : highest) += (axis.size - 1) * axis.stride * element;
  }
  return lowest >= 0 && highest + element <= size;
}

// At least one element, because consumers take a null pointer for a missing array.
Result::Result(std::int64_t size, Type type, Device device)
    : memory(detail::allocate(std::max<std::int64_t>(size, 1), type, device)),
      array{memory.get(), size, 1, type, device} {}

Result::Result(const Graph& value, Device device, const RunOptions& options)
    : Result(value.size(), value.type(), device) {
  if (const std::optional<detail::Array> source = value.flat()) {
    detail::copy(array, *source, options);
  } else {
    detail::assign(std::array{Graph::dense(array.data, array.type, device, value.shape())}, std::span(&value, 1),
                   options);
  }
  value.device().value_or(device).synchronize(options.stream);
}

nb::ndarray<nb::array_api> Result::share(std::span<const std::int64_t> shape) const {
  // With more, nanobind ends the process.
  constexpr std::size_t most_axes = 128;
  if (shape.size() > most_axes) {
    throw ValueError("a vexact.Array has at most " + std::to_string(most_axes) + " axes, and this one would have " +
                     std::to_string(shape.size()));
  }
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  using Share = std::shared_ptr<void>;
  const nb::capsule owner(new Share(memory), [](void* share) noexcept { delete static_cast<Share*>(share); });
  const int kind = array.device.is_cuda() ? nb::device::cuda::value : nb::device::cpu::value;
  return {array.data,   sizes.size(),
          sizes.data(), owner,
          nullptr,      dlpack_type(array.type),
          kind,         std::max(array.device.index(), 0)};
}

Type parse_type(std::string_view name) {
  if (const std::optional<Type> type = detail::type_named(name)) return *type;
  throw TypeError("there is no type " + std::string(name));
}

}  // namespace vexact::python
