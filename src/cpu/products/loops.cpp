#include "cpu/products/loops.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/products/tuning.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/products/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using products::Line;
using products::Measure;
using Tag = hn::ScalableTag<f64>;
using Vector = hn::Vec<Tag>;

constexpr i64 lanes = hn::MaxLanes(Tag());
/// A patch takes three quarters of the registers, of which there are 32 or 16.
constexpr int patch_rows = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 4 : 8;
constexpr int patch_vectors = 3;
constexpr int patch_columns = patch_vectors * lanes;
static_assert(patch_columns <= ProductLoops::widest);

/// Apart from the loops, because `omp simd` would keep a struct that is declared there, or is const, in memory.
HWY_INLINE void measure_one(f64 element, f64& squares, i32& fineness) {
  Measure measure{squares, fineness};
  measure.add(element);
  squares = measure.squares;
  fineness = measure.fineness;
}

template <Type Of>
HWY_INLINE u32 certify_one(f64 sum, const Line& row, f64 norm, i32 span, f64 error, u64& bits) {
  Line column{norm, 0, span};
  Certified found = products::certify_quick(Of, sum, row, column, row.norm * error * norm);
  bits = found.bits;
  return found.decided ? 0 : 1;
}

template <int Width>
void measure(const f64* panel, int depth, Measure* measures) {
  // Several places at a time, so that the loop is long enough to vectorise well.
  constexpr int most = 2 * ProductLoops::widest;
  f64 squares[most]{};
  i32 fineness[most]{};
  for (int first = 0; first < depth * Width; first += most) {
    const int count = lesser(most, depth * Width - first);
#pragma omp simd
    for (int i = 0; i < count; ++i) measure_one(panel[first + i], squares[i], fineness[i]);
  }
  for (int i = 0; i < most; ++i) measures[i % Width].merge({squares[i], fineness[i]});
}

void add_quickly(const f64* rows, const f64* columns, int depth, f64* sums, int pitch) {
  const Tag tag;
  Vector patch[patch_rows * patch_vectors];
  const auto place_of = [&](i64 i) { return sums + i / patch_vectors * pitch + i % patch_vectors * lanes; };
#pragma GCC unroll 24
  for (int i = 0; i < patch_rows * patch_vectors; ++i) {
    patch[i] = hn::Zero(tag);
    __builtin_prefetch(place_of(i));
  }
  for (; depth > 0; --depth, rows += patch_rows, columns += patch_columns) {
#pragma GCC unroll 24
    for (int i = 0; i < patch_rows * patch_vectors; ++i) {
      patch[i] = hn::MulAdd(hn::Set(tag, rows[i / patch_vectors]), hn::Load(tag, columns + i % patch_vectors * lanes),
                            patch[i]);
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < patch_rows * patch_vectors; ++i)
    hn::Store(hn::Add(hn::Load(tag, place_of(i)), patch[i]), tag, place_of(i));
}

/// A result takes three registers, so it goes through a quarter of the patch at a time.
void add_carefully(const f64* rows, const f64* columns, int depth, f64* heads, f64* tails, f64* peaks, int pitch) {
  constexpr int together = patch_rows / 4;
  constexpr int count = together * patch_vectors;
  const Tag tag;
  for (int first = 0; first < patch_rows; first += together) {
    const auto place_of = [&](i64 i) { return (first + i / patch_vectors) * pitch + i % patch_vectors * lanes; };
    Vector head[count];
    Vector tail[count];
    Vector peak[count];
#pragma GCC unroll 6
    for (int i = 0; i < count; ++i) {
      head[i] = hn::Load(tag, heads + place_of(i));
      tail[i] = hn::Load(tag, tails + place_of(i));
      peak[i] = hn::Load(tag, peaks + place_of(i));
    }
    for (i64 k = 0; k < depth; ++k) {
#pragma GCC unroll 6
      for (int i = 0; i < count; ++i) {
        const Vector x = hn::Set(tag, rows[k * patch_rows + first + i / patch_vectors]);
        const Vector y = hn::Load(tag, columns + k * patch_columns + i % patch_vectors * lanes);
        const Vector next = hn::MulAdd(x, y, head[i]);
        tail[i] = hn::Add(tail[i], hn::MulAdd(x, y, hn::Sub(head[i], next)));
        head[i] = next;
        peak[i] = hn::Max(peak[i], hn::Abs(tail[i]));
      }
    }
#pragma GCC unroll 6
    for (int i = 0; i < count; ++i) {
      hn::Store(head[i], tag, heads + place_of(i));
      hn::Store(tail[i], tag, tails + place_of(i));
      hn::Store(peak[i], tag, peaks + place_of(i));
    }
  }
}

int certify_row(Type type, const f64* sums, Line row, const f64* norms, const i32* spans, int count, f64 error,
                u64* bits, u8* doubts) {
  // Bytes would make the loop take 64 results at a time, and leave the rest to scalar code.
  u32 flags[tuning::product_columns];
  const auto in = [&]<Type Of>() {
#pragma omp simd
    for (int i = 0; i < count; ++i) flags[i] = certify_one<Of>(sums[i], row, norms[i], spans[i], error, bits[i]);
    std::copy_n(flags, count, doubts);
    return static_cast<int>(std::accumulate(flags, flags + count, 0U));
  };
  if (type == Type::f32) return in.operator()<Type::f32>();
  if (type == Type::f64) return in.operator()<Type::f64>();
  if (type == Type::bf16) return in.operator()<Type::bf16>();
  return type == Type::f16 ? in.operator()<Type::f16>() : in.operator()<Type::i64>();
}

}  // namespace

const ProductLoops* find_product_loops() {
  static constexpr ProductLoops loops{{patch_rows, measure<patch_rows>},
                                      {patch_columns, measure<patch_columns>},
                                      HWY_NATIVE_FMA != 0,
                                      lanes > 1,
                                      add_quickly,
                                      add_carefully,
                                      certify_row};
  return &loops;
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(find_product_loops);

const ProductLoops& product_loops() { return *HWY_DYNAMIC_DISPATCH(find_product_loops)(); }

}  // namespace vexact::detail::cpu
#endif
