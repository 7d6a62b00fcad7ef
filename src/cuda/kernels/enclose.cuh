#pragma once

// The first pass. Directed rounding is its proof: `below` only ever rounds down and `above` up, so whatever the order
// of the additions the exact sum stays between them. An overflow leaves at least one of them infinite, or NaN.

#include "core/work.hpp"
#include "cuda/kernels/extremes.cuh"
#include "cuda/kernels/reduce.cuh"

namespace vexact::detail::cuda {

/// For f32 terms: f64 has 29 bits to spare.
struct PlainBracket {
  f64 below = 0;
  f64 above = 0;

  __device__ __forceinline__ void add(f64 x) { merge({x, x}); }

  __device__ __forceinline__ void add(f64 x, f64 y) {
    below = __fma_rd(x, y, below);
    above = __fma_ru(x, y, above);
  }

  __device__ __forceinline__ void merge(const PlainBracket& other) {
    below = __dadd_rd(below, other.below);
    above = __dadd_ru(above, other.above);
  }

  [[nodiscard]] __device__ __forceinline__ Enclosure enclosure() const { return {0, below, above}; }
};

/// For f64 terms: an error-free head takes the first 53 bits, and only what it rounds away is bracketed.
struct HeadedBracket {
  f64 head = 0;
  PlainBracket tail;

  __device__ __forceinline__ void add(f64 x) {
    const TwoSum sum = two_sum(head, x);
    head = sum.rounded;
    tail.add(sum.error);
  }

  /// The product's rounding error is bracketed too, since an underflow makes it inexact.
  __device__ __forceinline__ void add(f64 x, f64 y) {
    const f64 product = x * y;
    add(product);
    tail.merge({__fma_rd(x, y, -product), __fma_ru(x, y, -product)});
  }

  __device__ __forceinline__ void merge(const HeadedBracket& other) {
    add(other.head);
    tail.merge(other.tail);
  }

  [[nodiscard]] __device__ __forceinline__ Enclosure enclosure() const { return {head, tail.below, tail.above}; }
};

template <class T, Work Wanted>
class Enclose {
 public:
  static constexpr bool diverges = false;

  struct Partial {
    using Bracket = Choose<same_type<T, f32>, PlainBracket, HeadedBracket>;

    Choose<needs_sum(Wanted), Bracket, Unneeded> sum;
    Choose<needs_products(Wanted), Bracket, Unneeded> products;
    Choose<needs_extremes(Wanted), Extremes, Unneeded> extremes;

    __device__ __forceinline__ void merge(const Partial& other) {
      sum.merge(other.sum);
      products.merge(other.products);
      extremes.merge(other.extremes);
    }
  };

  __device__ __forceinline__ explicit Enclose(const Launch&) {}

  __device__ __forceinline__ void add(T x, T y, i64 index) {
    if constexpr (needs_sum(Wanted)) partial_.sum.add(x);
    if constexpr (needs_products(Wanted)) partial_.products.add(x, y);
    if constexpr (needs_extremes(Wanted)) limits_.add(x, index);
  }

  __device__ __forceinline__ Partial finish() {
    if constexpr (needs_extremes(Wanted)) partial_.extremes = limits_.extremes();
    return partial_;
  }

  static __device__ __forceinline__ void reply(const Partial& all, const Launch& launch) {
    if (threadIdx.x != 0) return;
    Bounds bounds;
    if constexpr (needs_sum(Wanted)) bounds.sum = all.sum.enclosure();
    if constexpr (needs_products(Wanted)) bounds.products = all.products.enclosure();
    if constexpr (needs_extremes(Wanted)) bounds.extremes = all.extremes;
    if constexpr (Wanted == Work::extremes) {
      // The keys of NaNs lie beyond those of the infinities, so any NaN is an extreme.
      const T ends[] = {value_of_key<T>(~all.extremes.inverted_min.value), value_of_key<T>(all.extremes.max.value)};
      for (const T end : ends) {
        if (is_nan(end)) bounds.sum.head = end;
      }
    }
    *static_cast<Bounds*>(launch.reply) = bounds;
  }

 private:
  Partial partial_{};
  Limits<T> limits_;
};

}  // namespace vexact::detail::cuda
