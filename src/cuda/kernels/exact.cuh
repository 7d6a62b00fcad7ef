#pragma once

// The exact pass. Each thread keeps its sums in registers, as two f64s joined by error-free additions. Only what does
// not fit those 106 bits goes to the block's long accumulator, so ordinary data seldom touches it.

#include "core/elementwise.hpp"
#include "core/work.hpp"
#include "cuda/kernels/extremes.cuh"
#include "cuda/kernels/long_sum.cuh"

namespace vexact::detail::cuda {

/// Terms must be below 2^900, so that 2^63 of them cannot overflow. `Sparse` says that the first f64 usually suffices.
template <class Spill, bool Sparse = false>
class Expansion {
 public:
  __device__ __forceinline__ void add(f64 x) {
    const TwoSum first = two_sum(high_, x);
    high_ = first.rounded;
    if (Sparse && first.error == 0) return;
    const TwoSum second = two_sum(low_, first.error);
    low_ = second.rounded;
    if (second.error != 0) Spill::add_value(second.error);
  }

  __device__ __forceinline__ void flush() const {
    Spill::add_value(high_);
    Spill::add_value(low_);
  }

 private:
  f64 high_ = 0;
  f64 low_ = 0;
};

/// One thread's sum of elements and of products, for each kind of lane. The factors are finite.
template <class T>
struct ThreadSums {
  using Sum = LongSum<0, 128, 0>;
  using Products = LongSum<0, 128, 1>;

  __device__ __forceinline__ void add(T x) { sum.add(term_of(x)); }

  template <class Y>
  __device__ __forceinline__ void add(T x, Y y) {
    products.add(term_of(x), term_of(y));
  }

  __device__ __forceinline__ void flush_sum() const {
    Sum spill;
    sum.add_to(spill);
  }

  __device__ __forceinline__ void flush_products() const {
    Products spill;
    products.add_to(spill);
  }

  IntegerSum sum;
  IntegerSum products;
};

template <>
struct ThreadSums<f32> {
  // As an f64, a multiple of 2^-149 has an exponent of at least -149 - 52.
  using Sum = LongSum<-149 - 52, 128, 0>;
  using Products = LongSum<-298 - 52, 256, 1>;

  __device__ __forceinline__ void add(f64 x) { sum.add(x); }
  __device__ __forceinline__ void add(f64 x, f64 y) { products.add(x * y); }
  __device__ __forceinline__ void flush_sum() const { sum.flush(); }
  __device__ __forceinline__ void flush_products() const { products.flush(); }

  Expansion<Sum, true> sum;
  Expansion<Products> products;
};

template <>
struct ThreadSums<f64> {
  using Sum = LongSum<-1074, 1024, 0>;
  using Products = LongSum<-2148, 2048, 1>;

  __device__ __forceinline__ void add(f64 x) {
    if (magnitude(x) < 0x1p900) {
      sum.add(x);
    } else {
      Sum::add_value(x);
    }
  }

  __device__ __forceinline__ void add(f64 x, f64 y) {
    const f64 product = x * y;
    // An exact product has at most 106 bits, so from 2^-900 up none of them underflows and the error is exact.
    if (magnitude(product) >= 0x1p-900 && magnitude(product) < 0x1p900) {
      products.add(product);
      errors.add(op::fma(x, y, -product));
    } else if (x != 0 && y != 0) {
      Products::add_exact_product(x, y);
    }
  }

  __device__ __forceinline__ void flush_sum() const { sum.flush(); }

  __device__ __forceinline__ void flush_products() const {
    products.flush();
    errors.flush();
  }

  Expansion<Sum> sum;
  Expansion<Products> products;
  Expansion<Products> errors;
};

template <class T, Work Wanted>
class Exact {
 public:
  struct Partial {
    Specials specials;
    Choose<needs_extremes(Wanted), Extremes, Unneeded> extremes;

    __device__ __forceinline__ void merge(const Partial& other) {
      specials.merge(other.specials);
      extremes.merge(other.extremes);
    }
  };

  __device__ __forceinline__ explicit Exact(const Launch& launch) : launch_(launch) {
    if constexpr (needs_sum(Wanted)) Sum::clear();
    if constexpr (needs_products(Wanted)) Products::clear();
    __syncthreads();
  }

  template <class Y>
  __device__ __forceinline__ void add(T x, Y y, i64 index) {
    if (needs_extremes(Wanted) && !is_nan(x)) limits_.add(x, index);
    if constexpr (is_real<T>) {
      if (!is_finite(x) || !is_finite(y)) {
        partial_.specials.add(x, Wanted == Work::products ? y : T{1}, index, launch_.skip_nan);
        return;
      }
    }
    if constexpr (needs_sum(Wanted)) sums_.add(x);
    if constexpr (needs_products(Wanted)) sums_.add(x, y);
  }

  __device__ __forceinline__ Partial finish() {
    if constexpr (needs_sum(Wanted)) sums_.flush_sum();
    if constexpr (needs_products(Wanted)) sums_.flush_products();
    __syncthreads();
    if constexpr (needs_sum(Wanted)) Sum::add_to_grid(*launch_.counters);
    if constexpr (needs_products(Wanted)) Products::add_to_grid(*launch_.counters);
    __threadfence();
    if constexpr (needs_extremes(Wanted)) partial_.extremes = limits_.extremes();
    return partial_;
  }

  static __device__ __forceinline__ void reply(const Partial& all, const Launch& launch) {
    static_assert(2 * digit_count <= block_threads);
    auto& answer = *static_cast<ExactReply*>(launch.reply);
    if (threadIdx.x < 2 * digit_count) {
      i64& digit = launch.counters->digits[threadIdx.x / digit_count][threadIdx.x % digit_count];
      answer.digits[threadIdx.x / digit_count][threadIdx.x % digit_count] = __ldcg(&digit);
      digit = 0;
      __threadfence_system();
    }
    __syncthreads();
    if (threadIdx.x != 0) return;
    answer.specials = all.specials;
    answer.extremes = {};
    if constexpr (needs_extremes(Wanted)) answer.extremes = all.extremes;
  }

 private:
  using Sum = typename ThreadSums<T>::Sum;
  using Products = typename ThreadSums<T>::Products;

  const Launch& launch_;
  ThreadSums<T> sums_;
  Limits<T> limits_;
  Partial partial_{};
};

}  // namespace vexact::detail::cuda
