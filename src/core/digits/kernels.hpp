#pragma once

// What sums in digits ask of a device.

#include <optional>
#include <vector>

#include "core/digits/portable_planes.hpp"
#include "core/request.hpp"

namespace vexact::detail {
namespace digits {

/// The elements of an array or an expression with no stages, as terms of some sums. There is at least one.
struct Terms {
  [[nodiscard]] bool thins() const { return where || skip_nan; }

  /// The same work as a request, whose one output is the first plane.
  [[nodiscard]] Request request(const Planes& planes) const;

  /// Of a wide type.
  Graph x;
  std::optional<Graph> where;
  bool skip_nan;
  /// For each axis of x. The others count the sums, in C order.
  std::vector<bool> reduced;
  i64 sums;
  /// The terms of each sum.
  i64 length;
  Device device;
  RunOptions run;
};

}  // namespace digits

/// These wait for their work.
class DigitKernels {
 public:
  /// Adds the terms, and gives the window that they need, apart from `skipped`. If the planes have no room for that,
  /// they are spoilt, until the same call is made `undoing`, which takes back just what it added. Planes that spill
  /// cannot be undone. They must have `skipped` if the terms are thinned, unless they have no plane at all.
  /// A GPU cuts at every place that there is room for, and so may round a term up into the one above that window.
  [[nodiscard]] virtual digits::Window add(const digits::Terms& terms, const digits::Planes& planes,
                                           bool undoing) const = 0;

  /// Writes a result for each of the output's elements, which are adjacent. It gives the verdict of one that fails, if
  /// one does.
  [[nodiscard]] virtual Verdict finish(const digits::Planes& planes, i64 length, Reduction reduction,
                                       const Array& output, const RunOptions& run) const = 0;

 protected:
  ~DigitKernels() = default;
};

}  // namespace vexact::detail
