#pragma once

#include <optional>

#include "engine/digits/store.hpp"
#include "engine/tally.hpp"
#include "vexact/array_accumulator.hpp"

namespace vexact::detail {

/// The state of an `ArrayAccumulator`. Its members wait for their work, and if they throw, the sums are as they were.
struct ArraySums {
  explicit ArraySums(Shape shape);
  /// The sums of `x` along the selection's axes.
  ArraySums(const Graph& x, const Selection& selection, const Options& options);

  [[nodiscard]] ArraySums copy(Device device, const RunOptions& run) const;

  /// Moves the sums to the terms' device first.
  void add(const Graph& x, const Selection& selection, const Options& options);
  void merge(const ArraySums& other, const RunOptions& run);
  void clear();

  /// Carries if need be, so that the load is at most `most`, which is at least 1.
  void lighten(i64 most, const RunOptions& run);
  /// Makes room on a device for what the window holds, if the store lacks it.
  void widen(digits::Window window, Device device, const RunOptions& run);

  /// That of `sum`, `mean` or `count`. `as` is a float type; or for a sum of integers, i64 or u64.
  [[nodiscard]] Type type_of(Reduction reduction, std::optional<Type> as) const;
  /// A new array in C order.
  [[nodiscard]] Graph result(Reduction reduction, Type type, Device device, const RunOptions& run) const;
  /// To an array of this shape on any device, in its type.
  void write(Reduction reduction, const Graph& output, const RunOptions& run) const;

  Shape shape;
  i64 size;
  /// The terms of each sum, skipped ones included.
  i64 length = 0;
  TypesSeen types;
  /// No digit is beyond this many times 2^40, and no count of specials beyond this many.
  i64 load = 0;
  digits::Store store;

 private:
  void take(const digits::Terms& terms, Type own);
  void add_in_place(const digits::Terms& terms);
  void add_through_scratch(const digits::Terms& terms);
  void add_planes(const digits::Store& other, digits::Window part, i64 its_load, const RunOptions& run);
  void finish(Reduction reduction, const Array& output, const RunOptions& run) const;
};

ArraySums& sums_of(ArrayAccumulator& accumulator);
const ArraySums& sums_of(const ArrayAccumulator& accumulator);

/// Throws if that many terms are too many.
i64 joined_length(i128 length);

}  // namespace vexact::detail
