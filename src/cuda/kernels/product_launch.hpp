#pragma once

// What the host tells the three kernels of a matrix product. The first measures the lines, the second is the quick
// pass, and the third settles what that lists as in doubt.

#include "core/products/portable_bounds.hpp"
#include "core/products/portable_product.hpp"
#include "cuda/kernels/launch.hpp"

namespace vexact::detail::cuda {

inline constexpr int measure_bits = 8;
inline constexpr int measure_threads = 1 << measure_bits;
/// Tiles have few warps, so that several share a multiprocessor and one multiplies while another loads or finishes.
inline constexpr int tile_warps = 4;
inline constexpr int tile_threads = tile_warps * warp_threads;
/// The places along its lines that a tile has in shared memory at a time.
inline constexpr int panel_depth = 16;

/// The quick pass notes its sums' magnitudes once in so many places. Half as many would narrow the bound by less than
/// the noting costs.
inline constexpr int product_chunk = 64;
/// Threads load so many neighbouring elements together. The layout of a `Panel` depends on it.
inline constexpr int product_pack = 4;

/// In the quick pass a warp has a square of results with this side, and a block a *tile* of those, so many `down`.
inline constexpr int square_side = warp_threads;

struct TileShape {
  int down;

  [[nodiscard]] VEXACT_PORTABLE constexpr int rows() const { return down * square_side; }
  [[nodiscard]] VEXACT_PORTABLE constexpr int columns() const { return tile_warps / down * square_side; }
};

/// What a part of a tile leaves for the last: an f64 and a peak for each result.
inline constexpr int part_bytes = tile_warps * square_side * square_side * 10;

/// A *patch* is the results that a block takes in the careful pass.
inline constexpr int patch_rows = 2 * square_side;
inline constexpr int patch_columns = square_side;

/// What a kernel knows of an operand when it is compiled.
template <class T, bool AlongDepth, bool Aligned>
struct Factor {
  using Element = T;
  /// Whether neighbours in memory belong to one line.
  static constexpr bool along_depth = AlongDepth;
  /// Whether they are adjacent, and every pack of them aligned.
  static constexpr bool aligned = Aligned;
};

/// The places of a line, or of several, that matter. It starts as zeros.
struct Extent {
  /// That of a line with an infinity or a NaN, which make something even of the zeros that they meet.
  static constexpr i32 unbounded = 0x7fffffff;

  /// How far from the line's end the first element that is not zero is, and how far from its start the last one ends.
  i32 from_end;
  i32 from_start;

  VEXACT_PORTABLE void merge(const Extent& other) {
    from_end = greater_of(from_end, other.from_end);
    from_start = greater_of(from_start, other.from_start);
  }
};

struct MeasuredLine {
  products::Measure measure;
  Extent extent;
};

/// How one operand's lines are measured. A *strand* is the lines that a pack lies in: one, or else `product_pack`.
struct Measuring {
  /// For each line of each matrix in the batch.
  MeasuredLine* lines;
  u32 count;
  u32 strands_in_matrix;
  /// A block takes one of the `parts` of 2^`strand_bits` strands. If there are several, the lines start out as zeros.
  u32 strand_bits;
  u32 parts;
  u32 blocks;
};

struct Doubts {
  u32 results;
  u32 patches;
  /// How far along its lines one of the dot products has got.
  u32 cursor;
};

struct ProductLaunch {
  products::Product product;
  bool among_integers;
  Measuring rows;
  Measuring columns;

  /// The grid's x goes down the rows, or else across; y goes the other way, and z through the batch and the parts.
  bool down_first;
  /// A tile's depth is shared by so many blocks. Each writes its `partials`, and the last to arrive adds them.
  u32 parts;
  i32 part_depth;
  /// The quick pass errs by no more than these times the product of the norms, and times a sum's peak.
  f32 error_of_norms;
  f32 error_of_peak;
  u8* partials = nullptr;
  u32* arrivals = nullptr;
  u32 arrival_count;

  /// Results in doubt, and the first results of patches that have too many, are listed by their index in C order.
  Doubts* listed = nullptr;
  u32* results = nullptr;
  u32* patches = nullptr;
  u32 most_results;
  u32 most_results_in_square;

  /// If not null, gets the verdict of a result that fails.
  Verdict* failure;
};

}  // namespace vexact::detail::cuda
