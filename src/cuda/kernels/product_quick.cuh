#pragma once

// The second kernel of a matrix product, which is the quick pass. A block sums a tile, or a part of its depth, writes
// the results, and lists those that are in doubt.

#include "cuda/kernels/product_sums.cuh"

namespace vexact::detail::cuda {

/// `Held` is f32 if both operands are floats that it holds, and else f64.
template <class A, class B, Type Result, class Held, int Down>
struct QuickPass {
  static VEXACT_DEVICE void run(const ProductLaunch& launch) {
    __shared__ Lines lines;
    __shared__ Peaks peaks;
    __shared__ union {
      Panels<RowPanel, ColumnPanel> panels;
      FinishedSums finished[tile_warps];
    } shared;
    const Corner corner = Tile::corner(launch);
    const u32 part = blockIdx.z % launch.parts;
    const Places places = lines.load(launch, corner);
    const i32 first = static_cast<i32>(part) * launch.part_depth;
    const Places own{greater_of(places.begin, first), lesser(places.end, first + launch.part_depth)};

    Sums sums(peaks);
    shared.panels.sweep(launch.product, corner, own, [&](const RowPanel& rows, const ColumnPanel& columns, u32 done) {
      if (done % (product_chunk / panel_depth) == 0 && done != 0) sums.note_peaks();
      f64 of_rows[cells][4];
      f64 of_columns[cells][4];
      columns.read(Tile::warp_column(), own_lane(), of_columns);
      rows.read(Tile::warp_row(), own_lane(), of_rows);
      sums.add(of_rows, of_columns);
    });
    if (launch.parts > 1 && !gather_parts(launch, corner.batch, part, sums)) return;
    __syncthreads();
    FinishedSums& finished = shared.finished[threadIdx.x / warp_threads];
    sums.finish(finished);

    const Column column(launch, corner, lines, finished, peaks);
    const u32 unsure = same_type<Held, f32> && Result != Type::f64 ? column.write_in_f32() : ~0U;
    Tile::list(launch, column.top, column.write(unsure, places.begin < places.end));
  }

 private:
  using Tile = TileOf<Down>;
  using Lines = typename Tile::Lines;
  using RowPanel = Panel<A, Tile::shape.rows(), Held>;
  using ColumnPanel = Panel<B, Tile::shape.columns(), Held>;

  /// True in the last of a tile's blocks to get here, which then has the whole sums.
  static VEXACT_DEVICE bool gather_parts(const ProductLaunch& launch, u32 batch, u32 part, Sums& sums) {
    const u32 tile = (batch * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const auto place_of = [&](u32 which) {
      return global_pointer<uint4>(reinterpret_cast<u64>(launch.partials + (tile * launch.parts + which) * part_bytes));
    };
    sums.save(place_of(part));
    __threadfence();
    __syncthreads();
    const bool last = threadIdx.x == 0 && atomicAdd(&launch.arrivals[tile], 1) == launch.parts - 1;
    if (__syncthreads_or(last) == 0) return false;
    __threadfence();
#pragma unroll 1
    for (u32 other = 0; other < launch.parts; ++other) {
      if (other != part) sums.merge(place_of(other));
    }
    return true;
  }

  /// A lane finishes a column of its square, so that the warp writes whole rows.
  struct Column {
    VEXACT_DEVICE Column(const ProductLaunch& launch, Corner corner, const Lines& lines, const FinishedSums& sums,
                         const Peaks& peaks)
        : launch(launch),
          lines(lines),
          sums(sums),
          peaks(peaks),
          in_tile(Tile::warp_column() + ColumnPanel::line_at(own_lane())),
          top{corner.batch, corner.row + Tile::warp_row(), corner.column + in_tile},
          rows(top.column < launch.product.columns ? static_cast<int>(launch.product.rows - top.row) : 0),
          output(top.output<WordOf<Result>>(launch.product)) {}

    /// Gives a bit for each position that it does not settle. Its bound is rounded up, and so holds in any range.
    [[nodiscard]] VEXACT_DEVICE u32 write_in_f32() const {
      const f32 for_norms = __fmul_ru(lines.column_norm(in_tile), launch.error_of_norms);
      const i64 leap = RowPanel::line_at(1) * launch.product.out.pitch;
      u32 unsure = 0;
#pragma unroll 1
      for (u32 down = 0; down < cells; ++down) {
        const int first = static_cast<int>(down) * RowPanel::line_at(8);
        auto* next = output + first * launch.product.out.pitch;
        u32 found = 0;
#pragma unroll
        for (int i = 0; i < 8; ++i, next += leap) {
          const int row = first + RowPanel::line_at(i);
          const f32 for_peak = __fmul_ru(__double2float_ru(peaks.ceiling(down, i)), launch.error_of_peak);
          const Certified result = products::certify_in_f32(
              Result, sums.at(down, i), __fmaf_ru(lines.row_norm(Tile::warp_row() + row), for_norms, for_peak));
          if (row < rows) *next = static_cast<WordOf<Result>>(result.bits);
          found |= ((row < rows) & !result.decided) ? 1U << i : 0;
        }
        unsure |= found << 8 * down;
      }
      return unsure;
    }

    /// Writes the results at these positions, and gives a bit for each row that is in doubt.
    [[nodiscard]] VEXACT_DEVICE u32 write(u32 positions, bool has_terms) const {
      u32 doubts = 0;
      for (; positions != 0; positions &= positions - 1) {
        const int position = __ffs(static_cast<int>(positions)) - 1;
        const int row = RowPanel::line_at(position);
        if (row >= rows) continue;
        const products::Line& a = lines.row(Tile::warp_row() + row);
        const products::Line& b = lines.column(in_tile);
        const f64 bound = op::fma(a.norm * b.norm, f64{launch.error_of_norms},
                                  peaks.ceiling(position / 8, position % 8) * launch.error_of_peak);
        const Certified result =
            certify_quick(Result, sums.at(position / 8, position % 8), a, b, has_terms ? bound : 0);
        output[row * launch.product.out.pitch] = static_cast<WordOf<Result>>(result.bits);
        if (!result.decided) doubts |= 1U << row;
      }
      return doubts;
    }

    const ProductLaunch& launch;
    const Lines& lines;
    const FinishedSums& sums;
    const Peaks& peaks;
    u32 in_tile;
    Corner top;
    /// How many of its results exist.
    int rows;
    WordOf<Result>* output;
  };
};

}  // namespace vexact::detail::cuda
