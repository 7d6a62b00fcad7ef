#pragma once

// Arrays on their way between Python and the engine.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/shape.hpp"
#include "vexact/detail/engine.hpp"

namespace vexact::python {

namespace nb = nanobind;

/// An array or an expression. The engine sees only the graph: vexact/_nulls.py says what becomes of the masks.
struct Operand {
  [[nodiscard]] bool has_masks() const { return !valid.is_none() || !present.is_none(); }
  [[nodiscard]] bool is_same_array(const Operand& other) const;

  detail::Graph graph;
  /// None, or for integers with nulls an `Operand` that is false at those.
  nb::object valid = nb::none();
  /// None, or an `Operand` that is false at a masked array's masked elements.
  nb::object present = nb::none();
};

using Operands = std::vector<const Operand*>;

/// Borrows the memory of a DLPack capsule, a producer of one on the CPU, or a buffer. Gives nothing if `source` is none
/// of these, or its elements are of no type of ours. With `as`, elements of its size are taken as that.
std::optional<Operand> borrow(nb::handle source, bool writable, std::optional<detail::Type> as);

/// Borrows a buffer for as long as the caller holds `source`, in a third of that time. It gives nothing unless the
/// elements are native and aligned, nor on a failure.
std::optional<Operand> borrow_buffer(nb::handle source, bool writable);

/// Borrows through the DLPack exchange table of the source's type, which waits for no stream. So it gives nothing
/// unless the array's library is working on `stream`, if one is given; nor on a failure, which `borrow` will report.
std::optional<Operand> borrow_quickly(nb::handle table, nb::handle source, std::optional<std::uintptr_t> stream);

/// The same for an ordinary PyTorch tensor, with the package's checks in half its time. It leaves to the package any
/// that has no memory, has lost some, or is negated.
std::optional<Operand> borrow_tensor(nb::handle table, nb::handle tensor, std::optional<std::uintptr_t> stream);

/// Whether the library with this exchange table is now working on `stream`, on that GPU.
bool works_on(nb::handle table, int gpu, std::uintptr_t stream);

std::vector<detail::Graph> graphs_of(const Operands& operands);

/// Where the elements are, or nothing for an expression.
std::optional<detail::Layout> layout_of(const detail::Graph& graph);

/// One element, counted in C order, or nothing if the graph is an expression.
std::optional<detail::Scalar> element_of(const detail::Graph& graph, std::int64_t index);

/// Whether every element of an array is among the `size` bytes from the address `start`.
bool lies_within(const Operand& operand, std::uintptr_t start, std::int64_t size);

/// A new contiguous array, not initialised.
struct Result {
  Result(std::int64_t size, detail::Type type, Device device);
  /// Evaluates `value` where its data lives, and waits.
  Result(const detail::Graph& value, Device device, const RunOptions& options);

  /// Shares the memory with Python, as an object that offers DLPack and, on the CPU, a buffer.
  [[nodiscard]] nb::ndarray<nb::array_api> share(std::span<const std::int64_t> shape) const;

  std::shared_ptr<void> memory;
  detail::Array array;
};

detail::Type parse_type(std::string_view name);

inline Stream stream_at(std::uintptr_t handle) {
  return reinterpret_cast<Stream>(handle);  // NOLINT(performance-no-int-to-ptr): Python holds streams as integers
}

/// Runs `work`, which must not touch a Python object, while other Python threads go on.
template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

void bind_accumulator(nb::module_& module);
void bind_array_accumulator(nb::module_& module);
void bind_arrow(nb::module_& module);
void bind_columns(nb::module_& module);
void bind_products(nb::module_& module);
void bind_quantiles(nb::module_& module);
void bind_running(nb::module_& module);
void bind_shortcut(nb::module_& module);
void bind_words(nb::module_& module);

}  // namespace vexact::python
