// Shares a matrix product among the GPU's blocks, finds its scratch, and enqueues its three kernels.

#include "core/products/kernels.hpp"

#include <algorithm>
#include <utility>

#include "cuda/backend.hpp"
#include "cuda/jit.hpp"
#include "cuda/products/code.hpp"
#include "cuda/products/cublas.hpp"
#include "cuda/products/tuning.hpp"
#include "cuda/runtime.hpp"
#include "cuda/verdict.hpp"
#include "vexact/detail/promotion.hpp"

namespace vexact::detail::cuda {
namespace {

using products::Product;

int bits_for(i64 count) { return count <= 1 ? 0 : 64 - leading_zeros(count - 1); }

Measuring measuring(const Product& product, const products::Matrices& array, i64 lines, i64 multiprocessors) {
  const bool along_depth = runs_along_depth(array);
  const i64 in_matrix = along_depth ? lines : divide_up(lines, product_pack);
  const i64 strands = product.batches() * in_matrix;
  const i64 packs = along_depth ? divide_up(product.depth, product_pack) : product.depth;
  // Neighbouring threads read whole sectors at least.
  const int for_depth = measure_bits - bits_for(packs / tuning::measured_packs);
  const int strand_bits = along_depth
                              ? std::clamp(for_depth, 0, measure_bits - 2)
                              : std::clamp(greater_of(for_depth, bits_for(strands / (4 * multiprocessors))), 1, 5);
  const i64 groups = divide_up(strands, i64{1} << strand_bits);
  const i64 each = packs >> (measure_bits - strand_bits);
  const i64 parts = each <= tuning::most_measured_packs
                        ? 1
                        : lesser(each / tuning::measured_packs, divide_up(8 * multiprocessors, groups));
  return {nullptr,
          static_cast<u32>(product.batches() * lines),
          static_cast<u32>(in_matrix),
          static_cast<u32>(strand_bits),
          static_cast<u32>(parts),
          static_cast<u32>(groups * parts)};
}

/// The depth that a block takes. Sharing a tile's evens out the multiprocessors' work when there are few tiles.
i64 part_depth_for(i64 depth, i64 tiles, i64 multiprocessors) {
  const i64 most = lesser(depth / tuning::least_part_depth, tuning::most_partial_bytes / part_bytes / tiles);
  const auto depth_of = [&](i64 parts) { return divide_up(divide_up(depth, parts), panel_depth) * panel_depth; };
  const auto cost_of = [&](i64 parts) {
    const f64 blocks =
        greater_of(static_cast<f64>(divide_up(tiles * parts, multiprocessors)), tuning::least_busy_blocks);
    return blocks * (static_cast<f64>(depth_of(parts)) + tuning::tile_cost + (parts > 1 ? tuning::part_cost : 0)) +
           static_cast<f64>(parts - 1) * tuning::gathering_cost;
  };
  i64 best = 1;
  for (i64 parts = 2; parts <= most; parts += 1 + parts / 16) best = cost_of(parts) < cost_of(best) ? parts : best;
  return depth_of(best);
}

/// Deals out the pieces of one buffer, once to find its size and again with its address.
std::size_t lay_out(ProductLaunch& launch, i64 tiles, void* memory) {
  std::size_t bytes = 0;
  const auto give = [&]<class T>(T*& piece, i64 count) {
    if (memory != nullptr) piece = reinterpret_cast<T*>(static_cast<std::byte*>(memory) + bytes);
    bytes += count * sizeof(T);
  };
  give(launch.partials, launch.parts > 1 ? tiles * launch.parts * part_bytes : 0);
  give(launch.rows.lines, launch.rows.count);
  give(launch.columns.lines, launch.columns.count);
  give(launch.listed, 1);
  give(launch.arrivals, launch.arrival_count);
  give(launch.results, launch.most_results);
  give(launch.patches, tiles * tile_warps);
  return bytes;
}

class Multiplier {
 public:
  Multiplier(const Product& product, Device device, Stream stream, Verdict* failure)
      : shape_(product.rows <= tuning::thin_tiles.rows() && rounded_type(product.a.type, product.b.type) == Type::f32
                   ? tuning::thin_tiles
                   : tuning::square_tiles),
        device_(device),
        stream_(stream),
        failure_(failure) {
    const ProductCode code(product, shape_);
    lines_ = compiled(code.lines, device);
    quick_ = compiled(code.quick, device);
    careful_ = compiled(code.careful, device);
  }

  /// Halves it until its scratch is within bounds, as that of a block with `sums` already is.
  void enqueue(Product product) const {
    const i64 tiles =
        product.batches() * divide_up(product.rows, shape_.rows()) * divide_up(product.columns, shape_.columns());
    if (tiles <= tuning::most_tiles && product.batches() * (product.rows + product.columns) <= tuning::most_lines)
      return enqueue_whole(product, tiles);
    const auto halve = [&](i64& size, i64 granule, i64 in_a, i64 in_b, i64 in_out) {
      const i64 whole = std::exchange(size, divide_up(size / 2, granule) * granule);
      enqueue(product);
      product.a = moved(product.a, size * in_a);
      product.b = moved(product.b, size * in_b);
      product.out = moved(product.out, size * in_out);
      size = whole - size;
      enqueue(product);
    };
    const auto axis = std::ranges::max_element(product.batch_sizes) - product.batch_sizes;
    if (product.batches() > 1) {
      halve(product.batch_sizes[axis], 1, product.a.batch_strides[axis], product.b.batch_strides[axis],
            product.out.batch_strides[axis]);
    } else if (product.rows > product.columns) {
      halve(product.rows, shape_.rows(), product.a.pitch, 0, product.out.pitch);
    } else {
      halve(product.columns, shape_.columns(), 0, product.b.pitch, product.out.step);
    }
  }

 private:
  void enqueue_whole(const Product& product, i64 tiles) const {
    const i64 multiprocessors = properties(device_).multiprocessors;
    const i64 part_depth =
        product.sums.data != nullptr ? product.depth : part_depth_for(product.depth, tiles, multiprocessors);
    const auto parts = static_cast<u32>(divide_up(product.depth, part_depth));
    const auto down = static_cast<u32>(divide_up(product.rows, shape_.rows()));
    const auto across = static_cast<u32>(divide_up(product.columns, shape_.columns()));
    const i64 in_square = tuning::most_dots_in_square(product.depth);
    ProductLaunch launch{
        .product = product,
        .among_integers = !is_float(product.a.type) && !is_float(product.b.type),
        .rows = measuring(product, product.a, product.rows, multiprocessors),
        .columns = measuring(product, product.b, product.columns, multiprocessors),
        .down_first = down <= across,
        .parts = parts,
        .part_depth = static_cast<i32>(part_depth),
        // The parts' chunks share the norms between them, and the peak is the greatest of theirs.
        .error_of_norms = static_cast<f32>(products::error_of(lesser<i64>(product.depth, product_chunk) + parts)),
        .error_of_peak = static_cast<f32>(products::error_of(product.depth) * (1 + 0x1p-20)),
        .arrival_count = parts > 1 ? static_cast<u32>(tiles) : 0,
        .most_results = static_cast<u32>(lesser(tiles * tile_warps * in_square, tuning::most_listed)),
        .most_results_in_square = static_cast<u32>(in_square),
        .failure = failure_};
    const StreamBuffer scratch(lay_out(launch, tiles, nullptr), device_, stream_);
    lay_out(launch, tiles, scratch.data());
    if (launch.rows.parts > 1 || launch.columns.parts > 1)
      clear(launch.rows.lines, (launch.rows.count + launch.columns.count) * sizeof(MeasuredLine), stream_);

    const auto run = [&](const void* kernel, dim3 blocks, int threads) {
      void* parameter = &launch;
      check(cudaLaunchKernel(kernel, blocks, threads, &parameter, 0, stream_), "launching a kernel");
    };
    run(lines_, launch.rows.blocks + launch.columns.blocks, measure_threads);
    // Tiles that run together then span the shorter side, and share the more of their operands.
    run(quick_, dim3(lesser(down, across), greater_of(down, across), product.batches() * parts), tile_threads);
    run(careful_, multiprocessors * tuning::product_blocks, tile_threads);
  }

  TileShape shape_;
  Device device_;
  Stream stream_;
  Verdict* failure_;
  const void* lines_ = nullptr;
  const void* quick_ = nullptr;
  const void* careful_ = nullptr;
};

/// Or at least the instructions for them.
bool has_f64_tensor_cores(Device device) { return properties(device).architecture >= 80; }

class Kernels final : public ProductKernels {
 public:
  [[nodiscard]] bool suit(const Product& product, Device device) const override {
    const i64 results = product.rows * product.columns;
    return has_f64_tensor_cores(device) && results >= tuning::least_tiled_results &&
           lesser(product.rows, product.columns) >= tuning::least_tiled_lines &&
           (product.out.type != Type::f64 || product.batches() * results >= tuning::least_careful_results);
  }

  [[nodiscard]] bool gains_by_blas(Device device) const override { return !has_f64_tensor_cores(device); }
  [[nodiscard]] const Blas* blas(const RunOptions&) const override { return cublas(); }

  [[nodiscard]] Verdict multiply(const Product& given, Device device, const RunOptions& run,
                                 bool checked) const override {
    const DeviceScope scope(device);
    const Product product =
        given.columns < lesser<i64>(given.rows, tuning::thin_tiles.rows() + 1) ? given.transposed() : given;
    return with_verdict(checked, device, run.stream,
                        [&](Verdict* failure) { Multiplier(product, device, run.stream, failure).enqueue(product); });
  }
};

}  // namespace

const ProductKernels& product_kernels() {
  static constexpr Kernels instance;
  return instance;
}

}  // namespace vexact::detail::cuda
