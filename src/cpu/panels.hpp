#pragma once

// Cuts the elements of a batch of results into panels, so that the lanes see rows or columns and nothing else.

#include <optional>

#include "cpu/evaluator.hpp"
#include "cpu/lanes.hpp"

namespace vexact::detail::cpu {

/// How a request's results are put into lanes. All its threads share it.
struct Arrangement {
  /// Nothing, if the results are better taken one at a time.
  static std::optional<Arrangement> of(const Request& request);

  /// How many results to take together, from the first of these on.
  [[nodiscard]] int batch_at(Range results) const;

  /// The plan's, but with the axes in the order of the tiles: for columns, some of the kept ones come last.
  Program program;
  i64 length;
  /// How many results those axes count. They lie side by side, as columns. It is 0 for rows.
  i64 width = 0;
  /// The results that lie evenly along the last axis that is kept.
  i64 run = 1;
  /// The most results in a batch.
  i64 lanes = tuning::few_lanes;
  /// The operands come in their own type, and not in the wide one.
  bool is_narrow = false;
};

/// One thread's way through the batches.
class Panels {
 public:
  Panels(const Request& request, const Needs& needs, const Arrangement& arrangement);

  /// Folds some results. Only columns can be held to a `band` of their elements, which must not be empty.
  void fold(i64 first, int count, Range band);

  [[nodiscard]] Lanes& lanes() const { return *lanes_; }

 private:
  void fold_rows(i64 first, int count);
  void fold_columns(i64 first, int count, Range band);
  Panel read(const Tile& tile);

  const Request& request_;
  const Arrangement& arrangement_;
  /// The elements in a panel of rows that have to be worked out.
  const int evaluated_;
  Evaluator evaluator_;
  std::unique_ptr<Lanes> lanes_;
  /// The operands, if they are just arrays, and nothing is left out of them.
  const Strided* x_ = nullptr;
  const Strided* y_ = nullptr;
  i64 elements_ = 0;
};

}  // namespace vexact::detail::cpu
