#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "vexact/accumulator.hpp"
#include "vexact/tensor.hpp"

namespace vexact {

class ArrayAccumulator;

namespace detail {

struct ArraySums;

/// The selection has no groups. With an empty list of axes, each element goes to its own sum.
VEXACT_API void accumulate(ArrayAccumulator& accumulator, const Graph& x, const Selection& selection,
                           const Options& options);
/// The type of `sum`, `mean` or `count`: by default that of a one-shot call on everything that was added.
VEXACT_API Type result_type(Reduction reduction, const ArrayAccumulator& accumulator, std::optional<Type> as);
/// A new array of that type, in C order, on the accumulator's device.
VEXACT_API Graph reduce(Reduction reduction, const ArrayAccumulator& accumulator, std::optional<Type> as,
                        const RunOptions& options);
/// The same to an array on any device, in its type. It waits.
VEXACT_API void reduce_into(Reduction reduction, const Graph& output, const ArrayAccumulator& accumulator,
                            const RunOptions& options);

}  // namespace detail

/// An exact sum for each element of a shape. It rounds only when asked, so no split or order of the data changes a
/// result. Its memory follows the range that the data spans, and is on the device of the latest array that was added.
/// Every call waits for its work, and one that throws leaves the sums as they were. Copies are deep.
class VEXACT_API ArrayAccumulator {
 public:
  explicit ArrayAccumulator(const Shape& shape);

  ArrayAccumulator(const ArrayAccumulator& other);
  /// One that was moved from has one axis, of no elements.
  ArrayAccumulator(ArrayAccumulator&& other) noexcept;
  ArrayAccumulator& operator=(ArrayAccumulator other) noexcept;
  ~ArrayAccumulator();

  /// Adds each element of an operand of this shape to its own sum.
  template <Operand E>
  void add(const E& x, const AddOptions& options = {}) {
    accumulate(detail::graph_with_axes(x), detail::Selection{.axes = detail::Shape()}, options);
  }

  template <Operand E>
  void add(const E& x, const std::same_as<Where> auto& mask, const AddOptions& options = {}) {
    accumulate(detail::graph_with_axes(x),
               detail::Selection{.axes = detail::Shape(), .where = detail::Access::selection(mask).where}, options);
  }

  /// Adds the exact sums along some axes, which must leave this shape.
  template <Operand E>
  void add(const E& chunk, const std::same_as<Axes> auto& axes, const AddOptions& options = {}) {
    accumulate(detail::graph_with_axes(chunk), detail::Access::selection(axes), options);
  }

  /// Adds the sums of another of this shape, from any device. With nothing added yet, this one takes that device.
  void merge(const ArrayAccumulator& other, const RunOptions& options = {});
  /// Forgets all that was added, and keeps the memory.
  void clear();

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Device device() const;
  /// The memory that it holds on its device.
  [[nodiscard]] std::int64_t memory_bytes() const;

  /// Floats are rounded. i64 and u64 are exact, and need every element to have been an integer.
  template <detail::TotalType R = double>
  [[nodiscard]] Tensor<R> sum(const RunOptions& options = {}) const {
    return result<R>(detail::Reduction::sum, options);
  }

  template <detail::Real R = double>
  [[nodiscard]] Tensor<R> mean(const RunOptions& options = {}) const {
    return result<R>(detail::Reduction::mean, options);
  }

  /// How many elements each sum has, after masks and `skip_nan`.
  [[nodiscard]] Tensor<std::int64_t> count(const RunOptions& options = {}) const {
    return result<std::int64_t>(detail::Reduction::count, options);
  }

  /// These write to an array of this shape, on any device, in its type.
  template <detail::Output Output>
  void sum_into(Output&& output, const RunOptions& options = {}) const {
    detail::reduce_into(detail::Reduction::sum, detail::graph_with_axes(output), *this, options);
  }

  template <detail::Output Output>
  void mean_into(Output&& output, const RunOptions& options = {}) const {
    detail::reduce_into(detail::Reduction::mean, detail::graph_with_axes(output), *this, options);
  }

  /// A versioned form that is the same on every machine, and that every later release reads.
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  /// On the CPU. Throws a `ValueError` if the bytes are truncated, damaged or from a newer format.
  static ArrayAccumulator from_bytes(std::span<const std::byte> bytes);

 private:
  friend struct detail::Access;

  void accumulate(const detail::Graph& x, const detail::Selection& selection, const AddOptions& options) {
    detail::accumulate(*this, x, selection,
                       {.skip_nan = options.skip_nan, .stream = options.stream, .threads = options.threads});
  }

  template <class R>
  [[nodiscard]] Tensor<R> result(detail::Reduction reduction, const RunOptions& options) const {
    return detail::Access::make<Tensor<R>>(detail::reduce(reduction, *this, detail::type_of<R>, options));
  }

  std::unique_ptr<detail::ArraySums> state_;
};

}  // namespace vexact
