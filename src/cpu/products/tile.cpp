#include "cpu/products/tile.hpp"

#include <algorithm>
#include <array>

#include "cpu/backend.hpp"
#include "cpu/call.hpp"
#include "cpu/grid.hpp"
#include "cpu/products/tuning.hpp"
#include "cpu/steps.hpp"

namespace vexact::detail::cpu {
namespace {

using products::Line;
using products::Matrices;

constexpr int chunk = tuning::product_chunk;

int padded(int count, int width) { return static_cast<int>(divide_up(count, width)) * width; }

/// Widens the first `depth` places of `count` lines into panels, the last of which is filled with zeros. It adds them
/// to their `measures`, if there are any.
void pack(const Matrices& lines, int count, int depth, ProductLoops::Side side, f64* panels,
          products::Measure* measures) {
  const int bytes = size_of(lines.type);
  const StepLoop widen = cast_loop(Type::f64, lines.type);
  // A panel takes too little of each place's run for the hardware to fetch ahead.
  for (int k = 0; lines.pitch == 1 && k < depth; ++k) {
    const auto* const run = static_cast<const std::byte*>(moved(lines, k * lines.step).data);
    for (int byte = 0; byte < count * bytes; byte += 64) __builtin_prefetch(run + byte, 0, 2);
  }
  alignas(64) std::array<std::byte, sizeof(f64) * chunk * ProductLoops::widest> narrow;
  for (int first = 0; first < count; first += side.width, panels += i64{side.width} * depth) {
    const int present = lesser(side.width, count - first);
    if (present < side.width) std::fill_n(narrow.begin(), side.width * depth * bytes, std::byte{0});
    const Grid from{static_cast<std::byte*>(moved(lines, first * lines.pitch).data), lines.step, lines.pitch};
    copy_grid({narrow.data(), side.width, 1}, from, depth, present, bytes);
    widen(panels, narrow.data(), nullptr, nullptr, side.width * depth);
    if (measures != nullptr) side.measure(panels, depth, measures + first);
  }
}

template <class Word>
void store_as(Matrices row, int count, const u64* bits) {
  // The results are floats too, so it copies bytes. By value, the row cannot be among those.
  for (i64 i = 0; i < count; ++i) {
    const auto word = static_cast<Word>(bits[i]);
    std::memcpy(static_cast<Word*>(row.data) + i * row.step, &word, sizeof word);
  }
}

}  // namespace

ProductTile::ProductTile(const products::Product& product, const ProductLoops& loops, int rows, int columns)
    : product_(product),
      loops_(loops),
      most_rows_(rows),
      pitch_(columns),
      row_panels_(allocate(tuning::product_strip * lesser<i64>(product.depth, chunk))),
      column_panels_(allocate(columns * lesser<i64>(product.depth, chunk))),
      sums_(allocate(i64{rows} * columns)),
      doubts_(i64{rows} * columns) {}

std::shared_ptr<f64> ProductTile::allocate(i64 count) const {
  return std::static_pointer_cast<f64>(backend().allocate(count * sizeof(f64), Device::cpu()));
}

template <class Add>
void ProductTile::sweep(bool measuring, const Add& add) {
  if (measuring) {
    rows_.measures.assign(most_rows_, {});
    columns_.measures.assign(pitch_, {});
  }
  for (i64 first = 0; first < product_.depth; first += chunk) {
    check_interrupt();
    const auto depth = static_cast<int>(lesser<i64>(chunk, product_.depth - first));
    pack(moved(columns_.array, first * columns_.array.step), columns_.count, depth, loops_.columns,
         column_panels_.get(), measuring ? columns_.measures.data() : nullptr);
    for (int strip = 0; strip < rows_.count; strip += tuning::product_strip) {
      const int count = lesser(tuning::product_strip, rows_.count - strip);
      pack(moved(rows_.array, first * rows_.array.step + strip * rows_.array.pitch), count, depth, loops_.rows,
           row_panels_.get(), measuring ? &rows_.measures[strip] : nullptr);
      for (i64 i = 0; i < count; i += loops_.rows.width) {
        for (i64 j = 0; j < columns_.count; j += loops_.columns.width)
          add(row_panels_.get() + i * depth, column_panels_.get() + j * depth, depth, (strip + i) * pitch_ + j);
      }
    }
  }
}

f64 ProductTile::pass_quickly() {
  std::fill_n(sums_.get(), i64{padded(rows_.count, loops_.rows.width)} * pitch_, 0.0);
  sweep(true, [&](const f64* rows, const f64* columns, int depth, i64 place) {
    loops_.add_quickly(rows, columns, depth, sums_.get() + place, pitch_);
  });
  // A term goes through an addition for each place of its chunk, and for each chunk.
  return products::error_of(lesser<i64>(product_.depth, chunk) + product_.depth / chunk);
}

f64 ProductTile::take_sums(const Matrices& given) {
  sweep(true, [](const f64*, const f64*, int, i64) {});
  for (i64 i = 0; i < rows_.count; ++i) {
    const f64* const row = static_cast<const f64*>(given.data) + i * given.pitch;
    // A BLAS may make an exact zero -0.
    for (i64 j = 0; j < columns_.count; ++j) sums_.get()[i * pitch_ + j] = row[j * given.step] + 0.0;
  }
  return products::error_of_blas(product_.depth);
}

i64 ProductTile::certify(f64 error) {
  std::ranges::fill(doubts_, 0);
  const bool among_integers = !is_float(product_.a.type) && !is_float(product_.b.type);
  for (Lines* lines : {&rows_, &columns_}) {
    lines->bounds.resize(lines->count);
    for (int i = 0; i < lines->count; ++i) lines->bounds[i] = Line::of(lines->measures[i], among_integers);
  }

  std::array<f64, tuning::product_columns> norms;
  std::array<i32, tuning::product_columns> spans;
  std::array<u64, tuning::product_columns> bits;
  std::ranges::transform(columns_.bounds, norms.begin(), &Line::norm);
  std::ranges::transform(columns_.bounds, spans.begin(), &Line::span);
  i64 in_doubt = 0;
  for (int i = 0; i < rows_.count; ++i) {
    const i64 place = i64{i} * pitch_;
    in_doubt += loops_.certify(out_.type, sums_.get() + place, rows_.bounds[i], norms.data(), spans.data(),
                               columns_.count, error, bits.data(), &doubts_[place]);
    store(i, 0, columns_.count, bits.data());
  }
  return in_doubt;
}

void ProductTile::pass_carefully() {
  const i64 size = i64{most_rows_} * pitch_;
  if (!tails_and_peaks_) tails_and_peaks_ = allocate(2 * size);
  f64* const heads = sums_.get();
  f64* const tails = tails_and_peaks_.get();
  f64* const peaks = tails + size;
  std::fill_n(tails, 2 * size, 0.0);
  // It leaves out the patches that are settled.
  std::vector<bool> begins_doubtful_patch(size);
  for (int i = 0; i < rows_.count; ++i) {
    for (int first = 0; first < columns_.count; first += loops_.columns.width) {
      const i64 place = i64{i} * pitch_ + first;
      const int count = lesser(loops_.columns.width, columns_.count - first);
      for (int j = 0; j < count; ++j) heads[place + j] = anchor_of(rows_.bounds[i], columns_.bounds[first + j]);
      if (std::memchr(&doubts_[place], 1, count) != nullptr)
        begins_doubtful_patch[place - i64{i % loops_.rows.width} * pitch_] = true;
    }
  }
  sweep(false, [&](const f64* rows, const f64* columns, int depth, i64 place) {
    if (begins_doubtful_patch[place])
      loops_.add_carefully(rows, columns, depth, heads + place, tails + place, peaks + place, pitch_);
  });
  for (int i = 0; i < rows_.count; ++i) {
    for (int j = 0; j < columns_.count; ++j) {
      const i64 place = i64{i} * pitch_ + j;
      if (doubts_[place] == 0) continue;
      const Certified found = certify_careful(out_.type, heads[place], tails[place], peaks[place], rows_.bounds[i],
                                              columns_.bounds[j], product_.depth);
      if (!found.decided) continue;
      doubts_[place] = 0;
      store(i, j, 1, &found.bits);
    }
  }
}

void ProductTile::take_dot(int row, int column) {
  const auto line = [&](const Matrices& array, int which) {
    return Graph(Array{moved(array, which * array.pitch).data, product_.depth, array.step, array.type});
  };
  const std::array operands{line(rows_.array, row), line(columns_.array, column)};
  const Request request(operands, nullptr, Work::products, false, {.threads = 1});
  const Wanted wanted{Reduction::dot, out_.type};
  const Layout output{moved(out_, row * out_.pitch + column * out_.step).data, out_.type, {}};
  Call call{request, std::span(&wanted, 1), std::span(&output, 1)};
  call.settle(0, 0, {0, product_.depth}, nullptr);
  if (call.failure != Verdict::settled) verdict = call.failure;
  ++counts.dots;
}

void ProductTile::store(int row, int first, int count, const u64* bits) const {
  const Matrices place = moved(out_, row * out_.pitch + first * out_.step);
  const int bytes = size_of(out_.type);
  (bytes == 4 ? store_as<u32> : (bytes == 8 ? store_as<u64> : store_as<u16>))(place, count, bits);
}

void ProductTile::write(i64 batch, i64 row, i64 column) {
  const products::Product tile = block_of(product_, batch, row, column, most_rows_, pitch_);
  rows_.array = tile.a;
  columns_.array = tile.b;
  out_ = tile.out;
  rows_.count = static_cast<int>(tile.rows);
  columns_.count = static_cast<int>(tile.columns);

  const i64 in_doubt = certify(tile.sums.data != nullptr ? take_sums(tile.sums) : pass_quickly());
  counts.in_doubt += in_doubt;
  if (in_doubt == 0) return;
  if (in_doubt * tuning::careful_results_for_dot > i64{rows_.count} * columns_.count) pass_carefully();
  const u8* const end = doubts_.data() + doubts_.size();
  for (const u8* next = doubts_.data(); (next = static_cast<const u8*>(std::memchr(next, 1, end - next))) != nullptr;
       ++next) {
    check_interrupt();
    const auto place = static_cast<int>(next - doubts_.data());
    take_dot(place / pitch_, place % pitch_);
  }
}

}  // namespace vexact::detail::cpu
