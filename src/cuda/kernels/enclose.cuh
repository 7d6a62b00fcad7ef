#pragma once

// The fold of the first pass. Directed rounding is its proof: `below` only ever rounds down and `above` up, so whatever
// the order of the additions the exact sum stays between them. An overflow leaves at least one of them infinite, or
// NaN.

#include "cuda/kernels/merge.cuh"

namespace vexact::detail::cuda {

/// For f32 terms: f64 has 29 bits to spare. Nor can they overflow, so an end that is not finite is what IEEE 754 makes
/// of the terms that are not.
struct PlainBracket {
  f64 below = 0;
  f64 above = 0;

  VEXACT_DEVICE void add(f64 x) { merge({x, x}); }

  VEXACT_DEVICE void add(f64 x, f64 y) {
    below = __fma_rd(x, y, below);
    above = __fma_ru(x, y, above);
  }

  VEXACT_DEVICE void merge(const PlainBracket& other) {
    below = __dadd_rd(below, other.below);
    above = __dadd_ru(above, other.above);
  }

  [[nodiscard]] VEXACT_DEVICE Enclosure enclosure() const { return {0, below, above}; }
};

/// For f64 terms and integers: an error-free head takes the first 53 bits, and only what it rounds away is bracketed.
struct HeadedBracket {
  f64 head = 0;
  PlainBracket tail;

  template <class T>
  VEXACT_DEVICE void add(T x) {
    if constexpr (is_real<T>) {
      const TwoSum sum = two_sum(head, x);
      head = sum.rounded;
      tail.add(sum.error);
    } else {
      // An f64 holds the upper 53 bits exactly, and the rest are too few for the tail to round.
      constexpr T low_bits = 0x7ff;
      add(static_cast<f64>(x & ~low_bits));
      tail.add(static_cast<int>(x & low_bits));
    }
  }

  /// The product's rounding error is bracketed too, since an underflow makes it inexact.
  VEXACT_DEVICE void add(f64 x, f64 y) {
    const f64 product = x * y;
    add(product);
    tail.merge({__fma_rd(x, y, -product), __fma_ru(x, y, -product)});
  }

  /// Moves into the head as much of the tail as fits, which leaves the tail more room.
  VEXACT_DEVICE void normalise() {
    const TwoSum sum = two_sum(head, tail.below);
    head = sum.rounded;
    tail = {sum.error, __dadd_ru(sum.error, __dadd_ru(tail.above, -tail.below))};
  }

  VEXACT_DEVICE void merge(const HeadedBracket& other) {
    add(other.head);
    tail.merge(other.tail);
  }

  [[nodiscard]] VEXACT_DEVICE Enclosure enclosure() const { return {head, tail.below, tail.above}; }
};

/// One thread's extremes. If elements come `Ordered` by their indices, one that only ties is no record.
template <class T, bool Ordered>
class Limits {
 public:
  VEXACT_DEVICE void add(T x, i64 index, bool present) {
    const SignedBits<T> key = key_of(x);
    // The keys of NaNs lie beyond those of the infinities. Only an integer can equal both starting keys in turn.
    const bool may_count = Ordered ? (key < low_) | (key > high_) | (!is_real<T> && low_index_ == no_index)
                                   : (key <= low_) | (key >= high_) | is_nan(x);
    // Records are rare, and a branch round them more than halves the work on an element.
    if (__builtin_expect(!(may_count & present), 1)) return;
    const SignedBits<T> low = is_nan(x) ? lowest<SignedBits<T>> : key;
    const SignedBits<T> high = is_nan(x) ? highest<SignedBits<T>> : key;
    if ((low < low_) | ((low == low_) & (index < low_index_))) {
      low_ = low;
      low_index_ = index;
    }
    if ((high > high_) | ((high == high_) & (index < high_index_))) {
      high_ = high;
      high_index_ = index;
    }
  }

  [[nodiscard]] VEXACT_DEVICE Extremes extremes() const { return {{~i64{low_}, low_index_}, {high_, high_index_}}; }

 private:
  SignedBits<T> low_ = highest<SignedBits<T>>;
  SignedBits<T> high_ = lowest<SignedBits<T>>;
  i64 low_index_ = no_index;
  i64 high_index_ = no_index;
};

/// The greater it is, the more extreme x is. A NaN's is the greatest.
template <bool Least, class T>
VEXACT_DEVICE SignedBits<T> extreme_key(T x) {
  return is_nan(x) ? highest<SignedBits<T>> : (Least ? ~key_of(x) : key_of(x));
}

/// As `Limits`, for a kernel that is known to want just one extreme, or its index. That is so little work that it needs
/// no branch, which among few elements would often be taken.
template <class T, bool Ordered, Reduction Wanted>
class Limit {
 public:
  VEXACT_DEVICE void add(T x, i64 index, bool present) {
    const Key key = extreme_key<is_least(Wanted)>(x);
    if constexpr (gives_index(Wanted)) {
      // Only an integer can have the starting key.
      const bool wins_tie = Ordered ? !is_real<T> && index_ == no_index : index < index_;
      const bool wins = present & ((key > best_) | ((key == best_) & wins_tie));
      best_ = wins ? key : best_;
      index_ = wins ? index : index_;
    } else {
      best_ = greater_of(best_, present ? key : lowest<Key>);
      found_ |= present;
    }
  }

  [[nodiscard]] VEXACT_DEVICE Extremes extremes() const {
    const Greatest<i64> own{best_, found_ ? 0 : index_};
    return is_least(Wanted) ? Extremes{own, {}} : Extremes{{}, own};
  }

 private:
  using Key = SignedBits<T>;

  Key best_ = lowest<Key>;
  i64 index_ = no_index;
  bool found_ = false;
};

/// Whether all elements have the same bits, for a fraction of what their extremes would cost.
template <class T>
struct Sameness {
  Bits<T> any = 0;
  Bits<T> all = ~Bits<T>{0};

  VEXACT_DEVICE void add(T x) { merge({bit_cast<Bits<T>>(x), bit_cast<Bits<T>>(x)}); }

  VEXACT_DEVICE void merge(const Sameness& other) {
    any |= other.any;
    all &= other.all;
  }
};

/// How many elements were absent, and in the lowest bit whether an f64 term was a NaN. Where an f64 sum is not finite,
/// only that tells it from an overflow.
struct Marks {
  u64 bits = 0;

  VEXACT_DEVICE void merge(const Marks& other) { bits = (bits + (other.bits & ~u64{1})) | (other.bits & 1); }
};

/// `Thins` says that items may be absent.
template <class T, Work Kept, bool Ordered, bool Thins, class Search = Limits<T, Ordered>>
class Enclose {
  static constexpr bool watches_nans = same_type<T, f64> && !needs_extremes(Kept) && Kept != Work::count;
  using Bracket = Choose<same_type<T, f32>, PlainBracket, HeadedBracket>;
  using Sum = Part<Bracket, needs_sum(Kept)>;
  using Products = Part<Bracket, needs_products(Kept), 1>;
  using Ends = Part<Extremes, needs_extremes(Kept)>;
  using Same = Part<Sameness<T>, Kept == Work::moments>;
  using Marked = Part<Marks, Thins || watches_nans || Kept == Work::count>;

 public:
  static constexpr Work kept = Kept;
  static constexpr bool diverges = false;

  struct Partial : Sum, Products, Ends, Same, Marked {
    VEXACT_DEVICE void merge(const Partial& other) {
      Sum::merge(other);
      Products::merge(other);
      Ends::merge(other);
      Same::merge(other);
      Marked::merge(other);
    }

    [[nodiscard]] VEXACT_DEVICE Bounds reply() const {
      Bounds bounds;
      if constexpr (needs_sum(Kept)) bounds.sum = this->Sum::value.enclosure();
      if constexpr (needs_products(Kept)) bounds.products = this->Products::value.enclosure();
      if constexpr (needs_extremes(Kept)) bounds.extremes = this->Ends::value;
      if constexpr (Kept == Work::moments) {
        const Sameness<T>& sameness = this->Same::value;
        bounds.constant = sameness.any == sameness.all && is_finite(bit_cast<T>(sameness.any));
      }
      if constexpr (Thins) bounds.skipped = static_cast<i64>(this->Marked::value.bits >> 1);
      if constexpr (watches_nans) bounds.specials = (this->Marked::value.bits & 1) != 0 ? special::nan : 0;
      if constexpr (same_type<T, f64> && Kept == Work::stats) {
        bounds.specials = bounds.extremes.max.value == largest_i64 ? special::nan : 0;
      }
      if constexpr (same_type<T, f32>) {
        bounds.specials = special::kind_of(needs_sum(Kept) ? bounds.sum.below : bounds.products.below);
        // Opposite infinities make a sum NaN, but not a sum of squares.
        if (needs_sum(Kept) && needs_products(Kept) && bounds.specials == special::nan &&
            !is_nan(bounds.products.below)) {
          bounds.specials = special::positive_infinity | special::negative_infinity;
        }
      }
      return bounds;
    }
  };

  Enclose() = default;
  VEXACT_DEVICE explicit Enclose(const Launch&) {}

  template <class Y>
  VEXACT_DEVICE void add(const Item<T, Y>& item) {
    const bool present = !Thins || item.present;
    const T x = present ? item.x : T{0};
    const Y y = present ? item.y : Y{0};
    if constexpr (needs_sum(Kept)) partial_.Sum::value.add(x);
    if constexpr (needs_products(Kept)) partial_.Products::value.add(as_factor(x), as_factor(y));
    if constexpr (needs_extremes(Kept)) limits_.add(x, item.index, present);
    if constexpr (Kept == Work::moments) {
      if (present) partial_.Same::value.add(x);
    }
    if constexpr (Thins) partial_.Marked::value.bits += present ? 0 : 2;
    if constexpr (watches_nans) met_nan_ |= is_nan(Kept == Work::products ? x * y : x);
  }

  [[nodiscard]] VEXACT_DEVICE Partial partial() const {
    Partial all = partial_;
    if constexpr (needs_extremes(Kept)) all.Ends::value = limits_.extremes();
    if constexpr (watches_nans) all.Marked::value.bits |= met_nan_ ? 1 : 0;
    return all;
  }

 private:
  Partial partial_{};
  Search limits_;
  bool met_nan_ = false;
};

/// The three folds of paired work.
template <class Source, Work Kept>
class EnclosePair {
  template <Side Taken>
  using Fold = Enclose<TypeOf<Taken, Source>, work_of(Kept, Taken), true, Source::thins>;

 public:
  static constexpr bool diverges = false;

  struct Partial {
    typename Fold<Side::both>::Partial both;
    typename Fold<Side::x>::Partial x;
    typename Fold<Side::y>::Partial y;

    VEXACT_DEVICE void merge(const Partial& other) {
      both.merge(other.both);
      x.merge(other.x);
      y.merge(other.y);
    }

    [[nodiscard]] VEXACT_DEVICE Sides<Bounds> reply() const { return {both.reply(), x.reply(), y.reply()}; }
  };

  VEXACT_DEVICE void add(const Item<typename Source::X, typename Source::Y>& item) {
    both_.add(item);
    if constexpr (work_of(Kept, Side::x) != Work::count) x_.add(side_of<Side::x>(item));
    y_.add(side_of<Side::y>(item));
  }

  [[nodiscard]] VEXACT_DEVICE Partial partial() const { return {both_.partial(), x_.partial(), y_.partial()}; }

 private:
  Fold<Side::both> both_;
  Fold<Side::x> x_;
  Fold<Side::y> y_;
};

template <class Source, Work Kept>
using SearchOf = Choose<Kept == Work::extremes && Source::only_output().bytes != 0,
                        Limit<typename Source::X, Source::ordered, Source::only_output().wanted.reduction>,
                        Limits<typename Source::X, Source::ordered>>;

template <class Source, Work Kept>
using EncloseOf = Choose<is_paired(Kept), EnclosePair<Source, Kept>,
                         Enclose<typename Source::X, Kept, Source::ordered, Source::thins, SearchOf<Source, Kept>>>;

}  // namespace vexact::detail::cuda
