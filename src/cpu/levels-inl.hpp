// Exact sums of a block in vectors. Compiled once for each Highway target, hence the toggling guard.

#if defined(VEXACT_CPU_LEVELS) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_LEVELS
#undef VEXACT_CPU_LEVELS
#else
#define VEXACT_CPU_LEVELS
#endif

#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

// The proof at `Levels` rests on these two.
inline constexpr int exact_block = 1024;
inline constexpr int level_bits = 42;

/// The bits that some numbers occupy: each is a multiple of 2^low, and at most 2^high in magnitude.
struct Places {
  int low;
  int high;

  [[nodiscard]] int levels() const { return (high - low) / level_bits + 1; }
};

/// Finds the places of one operand's elements, from the largest exponent and the smallest that is not a zero's.
template <class T, const T* Group<T>::* Operand>
class Exponents {
 public:
  HWY_INLINE Exponents() : high_(hn::Zero(Words())), low_(hn::BitCast(Words(), magnitude_mask())) {}

  HWY_INLINE void add(const Group<T>& group) {
    for (int i = 0; i < Group<T>::vectors; ++i) {
      const auto bits = hn::BitCast(Whole(), whole_vector(group.*Operand, i));
      // Subtracting one wraps a zero round to the largest magnitude, and at worst lowers an exponent by one.
      const auto below = hn::Sub(hn::BitCast(Tag<Bits<T>>(), bits), hn::Set(Tag<Bits<T>>(), 1));
      high_ = hn::Max(high_, hn::BitCast(Words(), hn::And(bits, magnitude_mask())));
      low_ = hn::Min(low_, hn::BitCast(Words(), hn::And(hn::BitCast(Whole(), below), magnitude_mask())));
    }
  }

  /// Nothing if an element is not finite.
  [[nodiscard]] HWY_INLINE std::optional<Places> places() const {
    constexpr Format format = format_of<T>();
    const auto largest = static_cast<u64>(max_of(hn::BitCast(Whole(), high_)));
    if (largest >= format.infinity) return std::nullopt;
    if (largest == 0) return Places{0, 0};
    return Places{term_of(static_cast<u64>(min_of(hn::BitCast(Whole(), low_))), format).exponent,
                  term_of(largest, format).exponent + format.fraction_bits + 1};
  }

 private:
  using Whole = Tag<SignedBits<T>>;
  // Only AVX-512 has a 64-bit minimum, and the exponent is in the upper half anyway.
  using Words = hn::Repartition<Choose<(lanes<T> > 1), u32, Bits<T>>, Whole>;

  static HWY_INLINE hn::Vec<Whole> magnitude_mask() { return hn::Set(Whole(), highest<SignedBits<T>>); }

  hn::Vec<Words> high_;
  hn::Vec<Words> low_;
};

HWY_NOINLINE inline void add_each(Dyadic& sum, const f64* totals, int count) {
  for (int i = 0; i < count; ++i) sum.add(term_of(totals[i]));
}

enum class Terms : u8 { elements, rounded_products, product_errors };

/// Sums a block's terms exactly, by cutting each into levels of 42 bits. `Count` is 0 if it is known only at run time.
///
/// Level j holds multiples of u = 2^(low + 42 j), and is offered values of at most 2^41 u: the top one by the count of
/// levels, and the others as half a unit of the level above. It starts from an anchor 1.5 * 2^52 u, and a chain of at
/// most 512 terms moves it by less than 2^51 u, so it never leaves the binade whose unit is u. Each addition thus
/// rounds to a multiple of u, and the rest, which goes down a level, is computed exactly. Level 0 has nothing to round:
/// its values are multiples of u already, and 1024 of them stay within 2^51 u.
template <class T, Terms Kind, int Count>
class Levels {
 public:
  HWY_INLINE explicit Levels(Places places) : low_(places.low), count_(places.levels()) {
    for (int level = 0; level < count(); ++level) {
      for (Vec<f64>& chain : total_[level]) chain = anchor(level);
    }
  }

  HWY_INLINE void add(const Group<T>& group) {
    constexpr int vectors = Group<T>::chains;
    Vec<f64> rest[vectors];
    for (int i = 0; i < vectors; ++i) rest[i] = term(group, i);
    for (int level = count() - 1; level > 0; --level) {
      for (int i = 0; i < vectors; ++i) {
        Vec<f64>& total = total_[level][i % chains];
        const Vec<f64> before = total;
        total = hn::Add(before, rest[i]);
        rest[i] = subtract_on_multiplier(rest[i], subtract_on_multiplier(total, before));
      }
    }
    for (int i = 0; i < vectors; ++i) total_[0][i % chains] = hn::Add(total_[0][i % chains], rest[i]);
  }

  HWY_INLINE void add_to(Dyadic& sum) const {
    f64 totals[capacity];
    for (int level = 0; level < count(); ++level) {
      Vec<f64> steps[chains];
      for (int i = 0; i < chains; ++i) steps[i] = hn::Sub(total_[level][i], anchor(level));
      totals[level] = sum_of(steps);
    }
    add_each(sum, totals, count());
  }

 private:
  /// Several levels are work enough to hide an addition's latency, and registers are short.
  static constexpr int chains = Count == 1 ? Group<T>::chains : 2;
  static constexpr int capacity = Count != 0 ? Count : tuning::max_levels;

  [[nodiscard]] HWY_INLINE int count() const { return Count != 0 ? Count : count_; }

  [[nodiscard]] HWY_INLINE Vec<f64> anchor(int level) const {
    return hn::Set(Tag<f64>(), level == 0 ? 0 : 1.5 * power_of_two(52 + low_ + level_bits * level));
  }

  static HWY_INLINE Vec<f64> term(const Group<T>& group, int chain) {
    const Vec<f64> x = widened(group.x, chain);
    if (Kind == Terms::elements) return x;
    const Vec<f64> y = widened(group.y, chain);
    return Kind == Terms::rounded_products ? hn::Mul(x, y) : product_error(x, y, hn::Mul(x, y));
  }

  Vec<f64> total_[capacity][chains];
  int low_;
  int count_;
};

template <class T, Terms Kind, int Count>
HWY_NOINLINE void sweep_levels(Block& block, Places places, Dyadic& sum) {
  Levels<T, Kind, Count> levels(places);
  compact_sweep<T>(block, levels);
  levels.add_to(sum);
}

/// Whether `add_levels` can take terms in these places: with few levels, and anchors that do not overflow.
inline bool fits_levels(Places places) { return places.levels() <= tuning::max_levels && places.high <= 960; }

/// The usual counts have loops of their own, which keep the totals in registers.
template <class T, Terms Kind>
void add_levels(Block& block, Places places, Dyadic& sum) {
  switch (places.levels()) {
    case 1:
      return sweep_levels<T, Kind, 1>(block, places, sum);
    case 2:
      return sweep_levels<T, Kind, 2>(block, places, sum);
    case 3:
      return sweep_levels<T, Kind, 3>(block, places, sum);
    default:
      return sweep_levels<T, Kind, 0>(block, places, sum);
  }
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
