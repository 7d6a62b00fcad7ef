#pragma once

// The fold of the exact pass. Each thread keeps its sums in registers, as two f64s joined by error-free additions. Only
// what does not fit those 106 bits goes to a long number, so ordinary data seldom touches one.
//
// Whose those are is up to the storage, which has:
//
//   sum(), products()     sinks, each with `add(Term)` and `add_value(f64)`
//   unusual()             the thread's `Unusual`, which is seldom touched, while registers are short
//   FloatSum              what keeps a plain sum of f32s

#include "cuda/kernels/enclose.cuh"

namespace vexact::detail::cuda {

/// Terms must be below 2^900, so that 2^63 of them cannot overflow.
class Expansion {
 public:
  template <class Sink>
  VEXACT_DEVICE void add(f64 x, Sink spill) {
    const TwoSum sum = two_sum(high_, x);
    high_ = sum.rounded;
    // An addition is exact just when rounding it up and down agree.
    const f64 before = low_;
    low_ = __dadd_ru(before, sum.error);
    if (low_ != __dadd_rd(before, sum.error)) {
      spill.add_value(before);
      low_ = sum.error;
    }
  }

  template <class Sink>
  VEXACT_DEVICE void flush(Sink spill) const {
    spill.add_value(high_);
    spill.add_value(low_);
  }

 private:
  f64 high_ = 0;
  f64 low_ = 0;
};

/// One thread's sum of elements and of products, for each wide type. This one is for 64-bit integers.
template <class T, class FloatSum>
struct ThreadSums {
  VEXACT_DEVICE void add(T x, auto) { sum += x; }
  VEXACT_DEVICE void add(T x, auto y, auto) { products.add(term_of(x), term_of(y)); }
  VEXACT_DEVICE void flush_sum(auto spill) const { add_whole(spill, sum); }
  VEXACT_DEVICE void flush_products(auto spill) const { products.add_to(spill); }

  i128 sum = 0;
  IntegerProducts products;
};

template <class FloatSum>
struct ThreadSums<f32, FloatSum> {
  static VEXACT_DEVICE bool takes(f32 x) { return is_finite(x); }
  static VEXACT_DEVICE bool takes(f32 x, f32 y) { return is_finite(x) & is_finite(y); }

  VEXACT_DEVICE void add(f32 x, auto spill) { sum.add(x, spill); }
  VEXACT_DEVICE void add(f64 x, f64 y, auto spill) { products.add(x * y, spill); }
  VEXACT_DEVICE void flush_sum(auto spill) const { sum.flush(spill); }
  VEXACT_DEVICE void flush_products(auto spill) const { products.flush(spill); }

  FloatSum sum;
  Expansion products;
};

template <class FloatSum>
struct ThreadSums<f64, FloatSum> {
  static VEXACT_DEVICE bool takes(f64 x) { return magnitude(x) < 0x1p900; }

  /// An exact product has at most 106 bits, so from 2^-900 up none of them underflows and its rounding error is exact.
  /// An element whose square is taken is taken too.
  static VEXACT_DEVICE bool takes(f64 x, f64 y) {
    return takes(x * y) & ((magnitude(x * y) >= 0x1p-900) | (x == 0) | (y == 0));
  }

  VEXACT_DEVICE void add(f64 x, auto spill) { sum.add(x, spill); }

  VEXACT_DEVICE void add(f64 x, f64 y, auto spill) {
    products.add(x * y, spill);
    errors.add(op::fma(x, y, -(x * y)), spill);
  }

  VEXACT_DEVICE void flush_sum(auto spill) const { sum.flush(spill); }

  VEXACT_DEVICE void flush_products(auto spill) const {
    products.flush(spill);
    errors.flush(spill);
  }

  Expansion sum;
  Expansion products;
  Expansion errors;
};

/// A wide type's terms have exponents of at least `low`, as f64s, and are below 2^high. As an f64, a multiple of 2^-149
/// has an exponent of at least -149 - 52.
struct Reach {
  int low;
  int high;
};

template <class T>
inline constexpr Reach sum_reach = same_type<T, f32>   ? Reach{-149 - 52, 128}
                                   : same_type<T, f64> ? Reach{-1074, 1024}
                                                       : Reach{0, 128};

template <class T>
inline constexpr Reach products_reach = same_type<T, f32>   ? Reach{-298 - 52, 256}
                                        : same_type<T, f64> ? Reach{-2148, 2048}
                                                            : Reach{0, 128};

struct Unusual {
  i64 skipped = 0;
  u64 specials = 0;

  VEXACT_DEVICE void merge(const Unusual& other) {
    skipped += other.skipped;
    specials |= other.specials;
  }
};

template <class T, Work Kept, bool Ordered, class Storage>
class Exact {
 public:
  static constexpr bool diverges = is_real<T>;

  /// All but the sums, which are in the storage.
  struct Partial : Part<Extremes, needs_extremes(Kept)> {
    Unusual unusual;

    VEXACT_DEVICE void merge(const Partial& other) {
      Part<Extremes, needs_extremes(Kept)>::merge(other);
      unusual.merge(other.unusual);
    }
  };

  VEXACT_DEVICE Exact(Storage storage, const Launch& launch) : storage_(storage), launch_(launch) {
    storage.unusual() = {};
  }

  template <class Y>
  VEXACT_DEVICE void add(const Item<T, Y>& item) {
    const T x = item.x;
    const Y y = item.y;
    if constexpr (needs_extremes(Kept)) limits_.add(x, item.index, item.present & !(launch_.skip_nan & is_nan(x)));
    if (!item.present) {
      ++absent_;
      return;
    }
    if constexpr (is_real<T>) {
      if (!(needs_products(Kept) ? sums_.takes(x, y) : sums_.takes(x))) {
        const bool is_skipped = launch_.skip_nan & (is_nan(x) | is_nan(y));
        absent_ += is_skipped ? 1 : 0;
        if (!is_skipped) add_unusual(x, y, storage_);
        return;
      }
    }
    if constexpr (needs_sum(Kept)) sums_.add(x, storage_.sum());
    if constexpr (needs_products(Kept)) sums_.add(x, y, storage_.products());
  }

  /// Moves the sums to the storage. Call it once.
  VEXACT_DEVICE Partial flush() {
    if constexpr (needs_sum(Kept)) sums_.flush_sum(storage_.sum());
    if constexpr (needs_products(Kept)) sums_.flush_products(storage_.products());
    Partial partial{{}, storage_.unusual()};
    partial.unusual.skipped += absent_;
    if constexpr (needs_extremes(Kept)) partial.value = limits_.extremes();
    return partial;
  }

 private:
  /// What the registers do not take: NaNs, infinities, and f64 terms near the ends of the
  /// range.
  static __device__ __noinline__ void add_unusual(T x, T y, Storage storage) {
    if (!is_finite(x) || !is_finite(y))
      return storage.unusual().merge({0, special::kind_of(Kept == Work::products ? x * y : x)});
    if constexpr (same_type<T, f64> && needs_sum(Kept)) storage.sum().add(term_of(x));
    if constexpr (same_type<T, f64> && needs_products(Kept)) {
      auto spill = storage.products();
      add_product(spill, term_of(x), term_of(y));
    }
  }

  Storage storage_;
  const Launch& launch_;
  ThreadSums<T, Choose<Kept == Work::sum, typename Storage::FloatSum, Expansion>> sums_;
  Limits<T, Ordered> limits_;
  i64 absent_ = 0;
};

}  // namespace vexact::detail::cuda
