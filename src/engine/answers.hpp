#pragma once

// From what a pass found to the answers of the contract.

#include <optional>

#include "core/backend.hpp"
#include "core/exact/round.hpp"
#include "vexact/detail/engine.hpp"

namespace vexact::detail {

const char* name_of(Reduction reduction);
Work work_for(Reduction reduction);

/// The type of a reduction over operands of types x and y: `as`, which must be f32 or f64, or else the default.
Type result_type(Reduction reduction, Type x, Type y, std::optional<Type> as);
void check_ddof(i64 ddof);

/// What is known of the sums over some data: within bounds after the first pass, and exactly after the second.
class Moments {
 public:
  /// The bounds must hold.
  Moments(i64 count, const Bounds& bounds);
  Moments(i64 count, const Dyadic& sum, const Dyadic& products, u32 special_kinds);

  /// `sum`, `dot`, `mean`, `norm`, `variance` or `stdev`; nothing if the bounds are too wide to tell.
  /// An i64 or u64 result needs exact moments of integers, and throws if it does not fit.
  std::optional<Scalar> answer(Reduction reduction, Type type, i64 ddof);
  /// The same, from exact moments, which always tell.
  Scalar exact_answer(Reduction reduction, Type type, i64 ddof) {
    return answer(reduction, type, ddof).value_or(Scalar{});
  }

  /// n sum(x^2) - sum(x)^2, which is n (n - ddof) times the variance.
  const Interval& spread();

 private:
  i64 count_;
  u32 special_kinds_ = 0;
  Interval sum_;
  Interval products_;
  Interval spread_;
  bool knows_spread_ = false;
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

  /// With a NaN, both are the first NaN.
  static MinMax of(const Extremes& extremes, i64 first_nan, Type lane, Type element);

  /// `min`, `max`, `argmin` or `argmax`. Throws if there was nothing to reduce.
  [[nodiscard]] Scalar answer(Reduction reduction) const;
  void fill(Summary& summary) const;
};

/// Which rounded statistics of a summary are still to be found.
struct Unsettled {
  bool sums = true;
  bool squares = true;

  /// Fills in those that the moments settle. `sums` are the sum and mean; `squares` the norm, variance and stdev.
  void settle(Summary& summary, Moments& moments, Type type, i64 ddof);
};

}  // namespace vexact::detail
