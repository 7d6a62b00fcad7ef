#pragma once

// The last kernel of a matrix product. Its blocks take in turn the patches that the quick pass has listed, which get
// the careful pass, and then the single results, which are dot products.

#include "cuda/kernels/by_teams.cuh"
#include "cuda/kernels/product_tile.cuh"

namespace vexact::detail::cuda {

/// What the exact fold reads of it is that no NaN is skipped.
__constant__ const Launch plain_launch{};

/// X and Y are the wide types of an exact dot product.
template <class A, class B, Type Result, class X, class Y>
struct CarefulPass {
  static VEXACT_DEVICE void run(const ProductLaunch& launch) {
    const Doubts listed = *launch.listed;
    for (u32 i = blockIdx.x; i < listed.patches; i += gridDim.x)
      settle_patch(launch, Corner::of(launch.product, launch.patches[i]));
    // From the other end, where blocks have fewer patches.
    for (u32 i = gridDim.x - 1 - blockIdx.x; i < lesser(listed.results, launch.most_results); i += gridDim.x)
      settle_result(launch, Corner::of(launch.product, launch.results[i]));
  }

 private:
  /// A thread has so many results, in `side` columns, spread over the patch.
  static constexpr int count = patch_rows * patch_columns / tile_threads;
  static constexpr int side = 4;
  static constexpr int threads_across = patch_columns / side;
  static constexpr int threads_down = tile_threads / threads_across;

  static VEXACT_DEVICE int row_of(int thread, int i) { return thread / threads_across + i / side * threads_down; }
  static VEXACT_DEVICE int column_of(int thread, int i) { return thread % threads_across + i % side * threads_across; }

  static VEXACT_DEVICE void write(const ProductLaunch& launch, Corner result, u64 bits) {
    *result.output<WordOf<Result>>(launch.product) = static_cast<WordOf<Result>>(bits);
  }

  /// The two operands of a dot product.
  struct Pair {
    VEXACT_DEVICE Pair(const products::Product& product, Corner result)
        : a(result.line_of<const typename A::Element>(product, product.a, result.row)),
          b(result.line_of<const typename B::Element>(product, product.b, result.column)) {}

    const typename A::Element* a;
    const typename B::Element* b;
  };

  /// On every lane of a warp.
  static __device__ __noinline__ void settle_exactly(const ProductLaunch& launch, Corner result) {
    const products::Product& product = launch.product;
    const Pair pair(product, result);
    typename ThreadStorage<X>::Totals totals;
    Unusual unusual;
    const ThreadStorage<X> storage{&totals, &unusual};
    Exact<X, Work::products, true, ThreadStorage<X>> fold(storage, plain_launch);
#pragma unroll 1
    for (i64 k = threadIdx.x; k < product.depth; k += warp_threads)
      fold.add(Item<X, Y>{convert<X>(pair.a[k * product.a.step]), convert<Y>(pair.b[k * product.b.step]), 0, true});
    totals.specials = static_cast<u32>(merge_lanes(fold.flush(), warp_threads).unusual.specials);
    storage.products().merge_warp();
    if (threadIdx.x != 0) return;
    const Finished finished =
        Finish{Type::f64, product.depth, 0}.from<Work::products>(totals, {Reduction::dot, Result});
    write(launch, result, finished.bits);
    if (finished.verdict != Verdict::settled && launch.failure != nullptr) *launch.failure = finished.verdict;
  }

  /// On every thread. A dot product waits on memory, so the whole block takes each.
  static __device__ __noinline__ void settle_result(const ProductLaunch& launch, Corner result) {
    constexpr int in_flight = 8;
    __shared__ Words<HeadedBracket> of_warp[tile_warps];
    const products::Product& product = launch.product;
    const Pair pair(product, result);
    HeadedBracket sum;
    const auto turns = static_cast<u32>(divide_up(product.depth, in_flight * tile_threads));
    // A strided line uses little of what it fetches. So a long one begins where other blocks are, and shares their
    // fetches.
    __shared__ u32 start;
    volatile u32& cursor = launch.listed->cursor;
    if (turns > 1) {
      if (threadIdx.x == 0) start = cursor;
      __syncthreads();
    }
    for (u32 done = 0, turn = turns > 1 ? start : 0; done < turns; ++done, turn = turn + 1 < turns ? turn + 1 : 0) {
      if (turns > 1 && threadIdx.x == 0 && blockIdx.x + 1 == gridDim.x) cursor = turn;
      const u32 first = turn * in_flight * tile_threads + threadIdx.x;
      typename A::Element x[in_flight];
      typename B::Element y[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const i64 k = first + i * tile_threads;
        x[i] = k < product.depth ? pair.a[k * product.a.step] : typename A::Element{};
        y[i] = k < product.depth ? pair.b[k * product.b.step] : typename B::Element{};
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) sum.add(as_factor(convert<X>(x[i])), as_factor(convert<Y>(y[i])));
    }
    sum = merge_lanes(sum, warp_threads);
    __syncthreads();
    if (threadIdx.x % warp_threads == 0) of_warp[threadIdx.x / warp_threads] = bit_cast<Words<HeadedBracket>>(sum);
    __syncthreads();
    if (threadIdx.x >= warp_threads) return;
    const Enclosure value =
        merge_lanes(bit_cast<HeadedBracket>(of_warp[threadIdx.x % tile_warps]), tile_warps).enclosure();
    const Certified found = has_format(Result) ? certify(Result, value) : certify_whole(value);
    if (__shfl_sync(~0U, static_cast<int>(found.decided), 0) == 0) return settle_exactly(launch, result);
    if (threadIdx.x == 0) write(launch, result, found.bits);
  }

  /// False if it stays in doubt.
  static __device__ __noinline__ bool finish(const ProductLaunch& launch, Corner result, f64 head, f64 tail, f32 peak,
                                             const products::Line& row, const products::Line& column) {
    if (result.row >= launch.product.rows || result.column >= launch.product.columns) return true;
    const Certified found = certify_careful(Result, head, tail, bit_cast<f64>(u64{bit_cast<u32>(peak)} << 32), row,
                                            column, launch.product.depth);
    if (found.decided) write(launch, result, found.bits);
    return found.decided;
  }

  /// On every thread.
  static VEXACT_DEVICE void settle_patch(const ProductLaunch& launch, Corner corner) {
    using RowPanel = Panel<A, patch_rows, f64>;
    using ColumnPanel = Panel<B, patch_columns, f64>;
    __shared__ Panels<RowPanel, ColumnPanel> panels;
    __shared__ TileLines<patch_rows, patch_columns> lines;
    __shared__ u16 doubts[tile_threads];
    const int thread = static_cast<int>(threadIdx.x);
    const auto result_of = [&](int owner, int i) {
      return Corner{corner.batch, corner.row + row_of(owner, i), corner.column + column_of(owner, i)};
    };
    const Places places = lines.load(launch, corner);

    f64 head[count];
    f64 tail[count]{};
    // Only the upper half of an f64, which orders as an f32 does, and so costs the f64 units nothing.
    f32 peak[count]{};
#pragma unroll
    for (int i = 0; i < count; ++i)
      head[i] = anchor_of(lines.row(row_of(thread, i)), lines.column(column_of(thread, i)));
    panels.sweep(launch.product, corner, places, [&](const RowPanel& rows, const ColumnPanel& columns, u32) {
#pragma unroll 4
      for (int k = 0; k < panel_depth; ++k) {
#pragma unroll
        for (int i = 0; i < count; ++i) {
          const f64 x = rows.at(row_of(thread, i), k);
          const f64 y = columns.at(column_of(thread, i), k);
          const f64 next = op::fma(x, y, head[i]);
          tail[i] += op::fma(x, y, head[i] - next);
          head[i] = next;
          peak[i] = fmaxf(peak[i], fabsf(__int_as_float(__double2hiint(tail[i]))));
        }
      }
    });

    u32 own = 0;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const bool settled = finish(launch, result_of(thread, i), head[i], tail[i], peak[i], lines.row(row_of(thread, i)),
                                  lines.column(column_of(thread, i)));
      own |= settled ? 0 : 1U << i;
    }
    doubts[thread] = static_cast<u16>(own);
    if (__syncthreads_or(static_cast<int>(own)) == 0) return;
    for (int owner = 0; owner < tile_threads; ++owner) {
      for (u32 left = doubts[owner]; left != 0; left &= left - 1)
        settle_result(launch, result_of(owner, __ffs(static_cast<int>(left)) - 1));
    }
  }
};

}  // namespace vexact::detail::cuda
