#pragma once

// A warp's square of sums in the quick pass, on the f64 tensor cores. PTX defines their arithmetic as that of an f64
// fma.
//
// One running sum of k terms may err by k u times the product of the norms, which at large k would leave most results
// in doubt. So each sum's magnitude is noted at the start of every chunk. Within the chunk, no addition's result is
// more than that *peak* and the magnitudes of the chunk's terms. So the error is at most
//
//     u (k peak + `product_chunk` norm norm),
//
// and where terms cancel, which is where a bound must be narrow, the peak is about 1 / sqrt(k) of the product of the
// norms.

#include "cuda/kernels/product_tile.cuh"

namespace vexact::detail::cuda {

/// Adds the product of 16 rows and 8 columns over 8 places. With g = lane / 4 and t = lane % 4, a lane has two places
/// of rows g and g + 8 and of column g, and of those rows the sums in columns 2t and 2t + 1.
VEXACT_DEVICE void multiply_add(f64* upper_sums, f64* lower_sums, const f64* upper, const f64* lower,
                                const f64* column) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(upper_sums[0]), "+d"(upper_sums[1]), "+d"(lower_sums[0]), "+d"(lower_sums[1])
      : "d"(upper[0]), "d"(lower[0]), "d"(upper[1]), "d"(lower[1]), "d"(column[0]), "d"(column[1]));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    f64* const sums = i % 2 == 0 ? upper_sums : lower_sums;
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(sums[0]), "+d"(sums[1])
        : "d"((i % 2 == 0 ? upper : lower)[i / 2]), "d"(column[i / 2]));
  }
#endif
}

/// A square is so many *cells* of 8 by 8 positions each way. A lane has a pair of sums in each.
inline constexpr int cells = square_side / 8;

using SumPair = Pack<f64, 2>;

/// For shared memory, since registers are short: the peaks of a block's sums. Each is the top 16 bits of a magnitude,
/// so that noting two takes three instructions, and none of the f64 units'.
class Peaks {
 public:
  /// Those of a thread's pairs in one row of cells.
  using Row = Pack<u32, cells>;

  [[nodiscard]] VEXACT_DEVICE Row& own(int down) { return rows_[down][threadIdx.x]; }

  VEXACT_DEVICE void merge(int down, Row other) {
    const Row before = own(down);
#pragma unroll
    for (int i = 0; i < cells; ++i) other.at[i] = __vmaxu2(other.at[i], before.at[i]);
    own(down) = other;
  }

  static VEXACT_DEVICE u32 of(const SumPair& sums) {
    return __byte_perm(__double2hiint(sums.at[0]), __double2hiint(sums.at[1]), 0x7632) & 0x7fff7fff;
  }

  /// No less than the peak at row position 8 down + i, and the column position that is this lane.
  [[nodiscard]] VEXACT_DEVICE f64 ceiling(u32 down, u32 i) const {
    const Row* const of_warp = &rows_[down][threadIdx.x - own_lane() + own_lane() / 2 % 4];
    const u32 top = reinterpret_cast<const u16*>(&of_warp[4 * i].at[own_lane() / 8])[own_lane() % 2];
    return __hiloint2double(static_cast<int>((top + 1) << 16), 0);
  }

 private:
  Row rows_[cells][tile_threads];
};

/// For shared memory: a warp's finished sums, so that a lane can take a column. Odd rows are shuffled for the banks.
struct FinishedSums {
  /// As for `Peaks::ceiling`.
  [[nodiscard]] VEXACT_DEVICE f64 at(u32 down, u32 i) const {
    return pairs[down][i][own_lane() / 2 ^ i % 2 * 4].at[own_lane() % 2];
  }

  SumPair pairs[cells][8][square_side / 2];
};

/// A lane's share of a square, which starts at zero, as do its peaks.
class Sums {
 public:
  VEXACT_DEVICE explicit Sums(Peaks& peaks) : peaks_(peaks) {
#pragma unroll
    for (int i = 0; i < cells; ++i) peaks_.own(i) = {};
  }

  /// Adds what `Panel::read` gave.
  VEXACT_DEVICE void add(const f64 (&rows)[cells][4], const f64 (&columns)[cells][4]) {
#pragma unroll
    for (int k = 0; k < 4; k += 2) {
#pragma unroll
      for (int i = 0; i < cells; i += 2) {
#pragma unroll
        for (int j = 0; j < cells; ++j)
          multiply_add(of_[i][j].at, of_[i + 1][j].at, rows[i] + k, rows[i + 1] + k, columns[j] + k);
      }
    }
  }

  VEXACT_DEVICE void note_peaks() {
#pragma unroll
    for (int i = 0; i < cells; ++i)
      peaks_.merge(i, {{Peaks::of(of_[i][0]), Peaks::of(of_[i][1]), Peaks::of(of_[i][2]), Peaks::of(of_[i][3])}});
  }

  /// On every thread. These write and add a block's `part_bytes`.
  VEXACT_DEVICE void save(uint4* part) {
#pragma unroll
    for (int i = 0; i < cells; ++i) {
#pragma unroll
      for (int j = 0; j < cells; ++j) *place_in(part, i, j) = bit_cast<uint4>(of_[i][j]);
      *place_in(part, i, cells) = bit_cast<uint4>(peaks_.own(i));
    }
  }

  VEXACT_DEVICE void merge(uint4* part) {
#pragma unroll
    for (int i = 0; i < cells; ++i) {
#pragma unroll
      for (int j = 0; j < cells; ++j) {
        const auto other = bit_cast<SumPair>(__ldcg(place_in(part, i, j)));
        of_[i][j] = {{of_[i][j].at[0] + other.at[0], of_[i][j].at[1] + other.at[1]}};
      }
    }
#pragma unroll
    for (int i = 0; i < cells; ++i) peaks_.merge(i, bit_cast<Peaks::Row>(__ldcg(place_in(part, i, cells))));
  }

  /// On every lane.
  VEXACT_DEVICE void finish(FinishedSums& finished) const {
    const u32 row = own_lane() / 4;
#pragma unroll
    for (int i = 0; i < cells * cells; ++i)
      finished.pairs[i / cells][row][(i % cells * 4 + own_lane() % 4) ^ row % 2 * 4] = of_[i / cells][i % cells];
    __syncwarp();
  }

 private:
  static VEXACT_DEVICE uint4* place_in(uint4* part, int down, int across) {
    return part + threadIdx.x + (down * (cells + 1) + across) * tile_threads;
  }

  SumPair of_[cells][cells]{};
  Peaks& peaks_;
};

}  // namespace vexact::detail::cuda
