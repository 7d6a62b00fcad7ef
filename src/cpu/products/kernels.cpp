// Cuts a product into tiles, which threads take in turn.

#include "core/products/kernels.hpp"

#include <atomic>
#include <mutex>

#include "cpu/backend.hpp"
#include "cpu/products/openblas.hpp"
#include "cpu/products/tile.hpp"
#include "cpu/products/tuning.hpp"
#include "cpu/threads.hpp"

namespace vexact::detail::cpu {
namespace {

using products::Product;

/// How one side of the results is cut.
struct Cut {
  /// Into about so many pieces, of whole panels.
  Cut(i64 lines, i64 wanted, int panel)
      : size(static_cast<int>(divide_up(divide_up(lines, wanted), panel)) * panel), pieces(divide_up(lines, size)) {}

  int size;
  i64 pieces;
};

/// Whether an f64 holds every product of two of these.
bool is_short(Type type) { return size_of(type) <= (is_float(type) ? 4 : 2); }

class Kernels final : public ProductKernels {
 public:
  [[nodiscard]] bool suit(const Product& product, Device) const override {
    return lesser(product.rows, product.columns) >= tuning::least_tiled_lines &&
           product.rows * product.columns >= tuning::least_tiled_results &&
           (product_loops().fuses || (is_short(product.a.type) && is_short(product.b.type)));
  }

  [[nodiscard]] bool gains_by_blas(Device) const override { return !product_loops().has_vectors; }
  [[nodiscard]] const Blas* blas(const RunOptions& run) const override {
    return openblas(worker_count(largest_i64, run.threads));
  }

  [[nodiscard]] Verdict multiply(const Product& given, Device, const RunOptions& run, bool) const override {
    const ProductLoops& loops = product_loops();
    // Panels of columns are the wider, and so waste more on a narrow side.
    const Product product = given.columns < lesser<i64>(given.rows, loops.columns.width) ? given.transposed() : given;
    const i128 terms = i128{product.batches()} * product.rows * product.columns * product.depth;
    const int threads =
        worker_count(static_cast<i64>(lesser<i128>(terms / tuning::terms_for_element, largest_i64)), run.threads);

    Cut down(product.rows, divide_up(product.rows, tuning::product_rows), loops.rows.width);
    Cut across(product.columns, divide_up(product.columns, tuning::product_columns), loops.columns.width);
    const auto tiles = [&] { return product.batches() * down.pieces * across.pieces; };
    // Smaller tiles pack more, so they shrink only while threads would be left idle.
    while (tiles() < i64{4} * threads && tiles() % threads != 0 &&
           greater_of(down.size, across.size) > tuning::product_strip) {
      if (down.size > across.size) {
        down = Cut(product.rows, 2 * down.pieces, loops.rows.width);
      } else {
        across = Cut(product.columns, 2 * across.pieces, loops.columns.width);
      }
    }

    std::atomic<i64> taken = 0;
    std::mutex mutex;
    products::Counts& counts = products::counts();
    Verdict verdict = Verdict::settled;
    run_workers(static_cast<int>(lesser<i64>(threads, tiles())), [&](int) {
      ProductTile tile(product, loops, down.size, across.size);
      for (i64 i = taken++; i < tiles(); i = taken++) {
        const i64 band = i / across.pieces;
        tile.write(band / down.pieces, band % down.pieces * down.size, i % across.pieces * across.size);
      }
      const std::scoped_lock lock(mutex);
      counts.in_doubt += tile.counts.in_doubt;
      counts.dots += tile.counts.dots;
      if (tile.verdict != Verdict::settled) verdict = tile.verdict;
    });
    return verdict;
  }
};

}  // namespace

const ProductKernels& product_kernels() {
  static constexpr Kernels instance;
  return instance;
}

}  // namespace vexact::detail::cpu
