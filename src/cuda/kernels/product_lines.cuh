#pragma once

// The first kernel of a matrix product: it measures every line, and clears the counters of the other two.

#include "cuda/kernels/product_tile.cuh"

namespace vexact::detail::cuda {

/// A `Measure` of f32s and narrower floats, in a third of the instructions.
class NarrowMeasure {
 public:
  VEXACT_DEVICE void add(f32 element) {
    squares_ = op::fma(f64{element}, f64{element}, squares_);
    // A zero wraps round to the greatest.
    below_lowest_ = lesser(below_lowest_, bit_cast<u32>(products::lowest_bit_of(element)) - 1);
  }

  /// The squares cannot overflow. If an element is not finite then no result of its line is, whatever the measure.
  [[nodiscard]] VEXACT_DEVICE bool is_finite() const { return detail::is_finite(squares_); }

  [[nodiscard]] VEXACT_DEVICE products::Measure measure() const {
    return is_finite() ? products::Measure::of(squares_, bit_cast<f32>(below_lowest_ + 1)) : products::Measure{};
  }

 private:
  f64 squares_ = 0;
  u32 below_lowest_ = ~0U;
};

class WideMeasure {
 public:
  VEXACT_DEVICE void add(f64 element) {
    measure_.add(element);
    is_finite_ &= detail::is_finite(element);
  }

  [[nodiscard]] VEXACT_DEVICE bool is_finite() const { return is_finite_; }
  [[nodiscard]] VEXACT_DEVICE products::Measure measure() const { return measure_; }

 private:
  products::Measure measure_{};
  bool is_finite_ = true;
};

/// A and B are `Factor`s, here and in the other two.
template <class A, class B>
struct MeasureLines {
  static VEXACT_DEVICE void run(const ProductLaunch& launch) {
    const products::Product& product = launch.product;
    if (blockIdx.x == 0) {
      *launch.listed = {};
      for (u32 i = threadIdx.x; i < launch.arrival_count; i += measure_threads) launch.arrivals[i] = 0;
    }
    if (blockIdx.x < launch.rows.blocks) {
      measure<A>(product, product.a, product.rows, launch.rows, blockIdx.x);
    } else {
      measure<B>(product, product.b, product.columns, launch.columns, blockIdx.x - launch.rows.blocks);
    }
  }

 private:
  /// The lines of a strand share an extent, as those of a tile will.
  template <int Width>
  struct Strand {
    VEXACT_DEVICE void merge(const Strand& other) {
#pragma unroll
      for (int i = 0; i < Width; ++i) measures[i].merge(other.measures[i]);
      extent.merge(other.extent);
    }

    products::Measure measures[Width];
    Extent extent;
  };

  /// The packs from place `k` on, each a `leap` from the last, of a strand that has so many `lines`.
  template <class Operand, int Width, class T>
  static VEXACT_DEVICE Strand<Width> sweep(const products::Matrices& array, const T* first, int lines, i32 k, i32 leap,
                                           i32 depth) {
    constexpr int in_flight = 4;
    constexpr int places = product_pack / Width;
    using Wide = Choose<is_narrow<T> || same_type<T, f32>, f32, f64>;
    Choose<same_type<Wide, f32>, NarrowMeasure, WideMeasure> sums[Width];
    Strand<Width> found{};
    while (k < depth) {
      Loaded<Operand> loaded[in_flight];
      if (k + (in_flight - 1) * leap + places <= depth && lines >= Width && Loaded<Operand>::is_adjacent(array)) {
#pragma unroll
        for (int i = 0; i < in_flight; ++i) loaded[i] = Loaded<Operand>::adjacent(first + (k + i * leap) * array.step);
      } else {
#pragma unroll
        for (int i = 0; i < in_flight; ++i) {
          const int left = depth - (k + i * leap);
          loaded[i] =
              Loaded<Operand>::some(first + (k + i * leap) * array.step, array, Width == 1 || left <= 0 ? left : lines);
        }
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i, k += leap) {
        Bits<Wide> any = 0;
#pragma unroll
        for (int j = 0; j < product_pack; ++j) {
          const Wide element = loaded[i].template at<Wide>(j);
          sums[j % Width].add(element);
          any |= bit_cast<Bits<Wide>>(element);
        }
        if (any << 1 != 0) found.extent.merge({depth - k, k + places});
      }
    }
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      found.measures[i] = sums[i].measure();
      if (!sums[i].is_finite()) found.extent.from_end = Extent::unbounded;
    }
    return found;
  }

  template <class Operand>
  static VEXACT_DEVICE void measure(const products::Product& product, const products::Matrices& array, u32 lines,
                                    const Measuring& plan, u32 block) {
    constexpr int width = Operand::along_depth ? 1 : product_pack;
    __shared__ Strand<width> of_thread[measure_threads];
    // Neighbouring threads read neighbouring packs.
    const u32 team_bits = measure_bits - plan.strand_bits;
    const u32 team = 1U << team_bits;
    const u32 apart = width == 1 ? 1 : 1U << plan.strand_bits;
    const u32 member = width == 1 ? threadIdx.x & (team - 1) : threadIdx.x >> plan.strand_bits;
    const u32 strand =
        (block / plan.parts << plan.strand_bits) + (width == 1 ? threadIdx.x >> team_bits : threadIdx.x & (apart - 1));
    const Corner corner{strand / plan.strands_in_matrix, strand % plan.strands_in_matrix * width, 0};
    const bool exists = corner.batch * lines < plan.count;
    const auto depth = static_cast<i32>(product.depth);
    constexpr int places = product_pack / width;
    Strand<width> own = sweep<Operand, width>(
        array, corner.line_of<const typename Operand::Element>(product, array, corner.row), lines - corner.row,
        exists ? (block % plan.parts * team + member) * places : depth, team * plan.parts * places, depth);

    for (u32 distance = team / 2; distance > 0; distance /= 2) {
      if (member >= distance && member < 2 * distance) of_thread[threadIdx.x] = own;
      __syncthreads();
      if (member < distance) own.merge(of_thread[threadIdx.x + distance * apart]);
    }
    if (member != 0 || !exists) return;
#pragma unroll
    for (int i = 0; i < width; ++i) {
      if (corner.row + i >= lines) break;
      MeasuredLine& whole = plan.lines[corner.batch * lines + corner.row + i];
      if (plan.parts == 1) {
        whole = {own.measures[i], own.extent};
        continue;
      }
      atomicAdd(&whole.measure.squares, own.measures[i].squares);
      atomicMax(&whole.measure.fineness, own.measures[i].fineness);
      atomicMax(&whole.extent.from_end, own.extent.from_end);
      atomicMax(&whole.extent.from_start, own.extent.from_start);
    }
  }
};

}  // namespace vexact::detail::cuda
