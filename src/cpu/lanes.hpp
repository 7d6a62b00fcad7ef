#pragma once

// The first pass over a batch of results, each of which has a lane: a place of its own in arrays of partial sums.

#include <memory>
#include <span>

#include "core/request.hpp"
#include "cpu/error_budget.hpp"
#include "cpu/tuning.hpp"

namespace vexact::detail::cpu {

/// The spare places keep these arrays from falling on the same cache sets.
template <class T>
using PerLane = T[tuning::most_lanes + 32];

/// `rows` stretches of `count` adjacent elements, in the type that the lanes were made for. With one operand, y is x.
struct Panel {
  const void* x;
  const void* y;
  /// The elements from one row to the next. Both are `count` if `Needs::skipped`.
  i64 x_pitch;
  i64 y_pitch;
  /// Null without a condition.
  const u8* where;
  int rows;
  int count;
};

/// Of two magnitudes. A NaN is the largest.
VEXACT_PORTABLE f64 larger(f64 a, f64 b) { return bit_cast<f64>(greater_of(bit_cast<i64>(a), bit_cast<i64>(b))); }

/// Whether the exact sum is n times the largest magnitude, which only equal elements come to. A number has one way of
/// being written as its rounding and the rest.
VEXACT_PORTABLE bool is_constant(const ErrorBudget& sum, f64 largest, f64 n) {
  const TwoSum total = two_sum(sum.head, sum.tail);
  const f64 element = total.rounded < 0 ? -largest : largest;
  return (sum.error == 0) & (total.rounded == element * n) & (total.error == op::fma(element, n, -total.rounded));
}

struct LaneSums {
  [[nodiscard]] VEXACT_PORTABLE ErrorBudget at(int lane) const { return {head[lane], tail[lane], error[lane]}; }

  /// The `First` part of a lane's sum replaces whatever it held.
  template <bool First>
  VEXACT_PORTABLE void add(int lane, const ErrorBudget& part, f64 part_largest) {
    ErrorBudget all = First ? part : at(lane);
    if (!First) all.merge(part);
    head[lane] = all.head;
    tail[lane] = all.tail;
    error[lane] = all.error;
    largest[lane] = First ? part_largest : larger(largest[lane], part_largest);
  }

  /// The head is the plain sum, which NaNs and infinities go into as well.
  PerLane<f64> head;
  PerLane<f64> tail;
  PerLane<f64> error;
  /// It is finite if all elements are, and a NaN only if the result is. For the squares of a variance, no element has a
  /// greater magnitude.
  PerLane<f64> largest;
};

/// As `LaneSums::largest`, from a sum that cannot have overflowed.
VEXACT_PORTABLE f64 unless_finite(f64 sum) { return is_finite(sum) ? 0 : magnitude(sum); }

/// A `Greatest` for each lane. The index is set only if it is wanted.
struct LaneExtremes {
  PerLane<i64> key;
  PerLane<i64> index;
};

/// Whether the work is a sum of elements, of squares or of products, and nothing else.
constexpr bool is_one_sum(Work work) { return work == Work::sum || work == Work::squares || work == Work::products; }

/// Which of the findings a request needs.
struct Needs {
  Needs(const Request& request, std::span<const Wanted> wanted);

  bool sum = false;
  bool products = false;
  /// The inverted minimum, and the maximum.
  bool extreme[2] = {false, false};
  bool index = false;
  bool skipped;
};

/// `Bounds`, for each lane. What is not needed is not set.
struct alignas(64) Findings {
  LaneSums sum;
  LaneSums products;
  LaneExtremes extreme[2];
  /// Whole numbers, in the type that divides by them.
  PerLane<f64> skipped;
};

/// One thread's folds. A batch is made of columns or of rows, and ends with `close`.
class Lanes {
 public:
  /// Whether they are quicker with the operands as they are stored, in 16-bit floats.
  static bool take_halves(const Request& request);
  /// The panels will be of the type `given`: the wide one, or else those.
  static std::unique_ptr<Lanes> make(const Request& request, const Needs& needs, Type given);
  virtual ~Lanes() = default;

  /// Adds column i to lane i. No panel is wider than the batch's first. The elements of row r count as having the index
  /// `first_index + r * index_step`.
  virtual void add_columns(const Panel& panel, i64 first_index, int index_step) = 0;
  /// Gives each row the next free lane. All are equally long, and no shorter than `tuning::shortest_row`.
  virtual void add_rows(const Panel& panel) = 0;
  /// Completes `found`.
  virtual void close() = 0;

  /// Merges `count` lanes of `other`, from `first` on, into the first of `found`, adding `shift` to their indices.
  /// `other` may be `found`, if the lanes do not overlap.
  virtual void merge(const Findings& other, int first, int count, i64 shift) = 0;

  Findings found;
};

/// Writes the results of the first `count` lanes to `results`, in the wanted type, and their verdicts. False if all
/// are settled; the verdicts are then not set.
bool finish_lanes(const Finish& finish, const Needs& needs, const Findings& found, int count, Wanted wanted,
                  void* results, Verdict* verdicts);

}  // namespace vexact::detail::cpu
