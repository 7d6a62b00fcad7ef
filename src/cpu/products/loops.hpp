#pragma once

// The vectorised loops of a matrix product. A *panel* is a chunk of a few lines as f64s, place after place, and a panel
// of rows and one of columns make a *patch* of results, which is in registers while it is summed.

#include "core/products/portable_bounds.hpp"

namespace vexact::detail::cpu {

struct ProductLoops {
  /// No panel has more lines.
  static constexpr int widest = 24;

  struct Side {
    /// The lines in a panel.
    int width;
    /// Adds a panel to the measures of its lines.
    void (*measure)(const f64* panel, int depth, products::Measure* measures);
  };

  Side rows;
  Side columns;
  /// If not, the careful pass holds only for products that an f64 holds.
  bool fuses;
  bool has_vectors;

  /// These add a chunk to a patch, whose rows are `pitch` apart.
  void (*add_quickly)(const f64* rows, const f64* columns, int depth, f64* sums, int pitch);
  void (*add_carefully)(const f64* rows, const f64* columns, int depth, f64* heads, f64* tails, f64* peaks, int pitch);

  /// `certify_quick` for a row of a tile, whose columns have these norms and spans. `error` is the bound over the
  /// product of the norms. It gives how many are in doubt.
  int (*certify)(Type type, const f64* sums, products::Line row, const f64* norms, const i32* spans, int count,
                 f64 error, u64* bits, u8* doubts);
};

const ProductLoops& product_loops();

}  // namespace vexact::detail::cpu
