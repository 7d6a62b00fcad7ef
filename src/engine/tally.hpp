#pragma once

#include "engine/one.hpp"

namespace vexact::detail {

/// The types that were added to a sum, as far as its default result type depends on them.
class TypesSeen {
 public:
  static constexpr u8 all = 15;

  TypesSeen() = default;
  explicit TypesSeen(u8 bits) : bits_(bits) {}

  void add(Type type);
  void merge(TypesSeen other) { bits_ |= other.bits_; }

  [[nodiscard]] u8 bits() const { return bits_; }
  [[nodiscard]] bool has_floats() const { return (bits_ & (narrow_float | wide_float)) != 0; }
  /// One type that gives the default results of them all. With none it is f64.
  [[nodiscard]] Type representative() const;

 private:
  static constexpr u8 unsigned_integer = 1;
  static constexpr u8 signed_integer = 2;
  static constexpr u8 narrow_float = 4;
  static constexpr u8 wide_float = 8;

  u8 bits_ = 0;
};

/// A minimum or maximum, in its element type.
struct Extreme {
  Scalar value;
  i64 index = no_index;

  [[nodiscard]] bool found() const { return index != no_index; }
};

struct MinMax {
  Extreme min;
  Extreme max;
};

/// What the terms of one kind, elements or products, come to.
struct Series {
  i64 count = 0;
  i64 skipped = 0;
  u32 special_kinds = 0;
  TypesSeen types;
  Dyadic sum;
};

/// The state of an `Accumulator`.
struct Tally {
  Series elements;
  Dyadic squares;
  MinMax extremes;
  Series products;

  /// Runs the exact pass. The parts that the work does not need stay empty.
  static Tally of(const Request& request);
  /// The same for all the work of `stats`, over each array's elements in turn.
  static Tally of_all(std::span<const Graph> arrays, const Options& options);

  /// Throws, changing nothing, if the counts would pass 2^63.
  void merge(const Tally& later);

  /// `as` may also be i64 or u64 for `sum` and `dot`.
  [[nodiscard]] Scalar answer(Reduction reduction, std::optional<Type> as, i64 ddof) const;
  /// Paired work, of whose pairs this has the first elements and the products, and `y` the second.
  [[nodiscard]] Scalar answer_with(const Tally& y, Reduction reduction, std::optional<Type> as, i64 ddof) const;
  [[nodiscard]] Summary summary(std::optional<Type> as, i64 ddof) const;

  /// The sums of the elements, or of the products, as the exact pass would have given them.
  [[nodiscard]] Totals totals(const Series& series) const;
};

}  // namespace vexact::detail
