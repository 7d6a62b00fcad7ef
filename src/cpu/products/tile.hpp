#pragma once

#include <memory>
#include <vector>

#include "core/products/kernels.hpp"
#include "cpu/products/loops.hpp"

namespace vexact::detail::cpu {

/// One thread's work on a product, a tile of results at a time, with the room that takes.
class ProductTile {
 public:
  /// Tiles have up to so many rows and columns, which are whole panels.
  ProductTile(const products::Product& product, const ProductLoops& loops, int rows, int columns);

  /// Writes the tile that begins there.
  void write(i64 batch, i64 row, i64 column);

  products::Counts counts;
  Verdict verdict = Verdict::settled;

 private:
  /// The rows or the columns of the tile in hand.
  struct Lines {
    products::Matrices array;
    int count;
    std::vector<products::Measure> measures;
    std::vector<products::Line> bounds;
  };

  /// Calls `add(rows, columns, depth, place)` for each chunk of each patch, whose first result is at that place.
  template <class Add>
  void sweep(bool measuring, const Add& add);

  /// These two measure the lines and leave the sums, and give their error over the product of the norms.
  f64 pass_quickly();
  f64 take_sums(const products::Matrices& given);
  /// Writes the results, and gives how many are in doubt.
  i64 certify(f64 error);
  void pass_carefully();
  void take_dot(int row, int column);
  void store(int row, int first, int count, const u64* bits) const;
  [[nodiscard]] std::shared_ptr<f64> allocate(i64 count) const;

  const products::Product& product_;
  const ProductLoops& loops_;
  int most_rows_;
  /// From one row to the next in all that is kept for each result.
  int pitch_;

  Lines rows_;
  Lines columns_;
  products::Matrices out_{};

  std::shared_ptr<f64> row_panels_;
  std::shared_ptr<f64> column_panels_;
  /// The careful pass's heads too.
  std::shared_ptr<f64> sums_;
  std::shared_ptr<f64> tails_and_peaks_;
  std::vector<u8> doubts_;
};

}  // namespace vexact::detail::cpu
