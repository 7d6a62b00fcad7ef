// The minimum and maximum, for both passes. Compiled once for each Highway target, hence the toggling guard.

#if defined(VEXACT_CPU_EXTREMES) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_EXTREMES
#undef VEXACT_CPU_EXTREMES
#else
#define VEXACT_CPU_EXTREMES
#endif

#include <limits>

#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

/// The first place that has just these bits, or `count`.
template <class T>
HWY_INLINE int place_of_bits(const T* x, int count, T value) {
  using Word = hwy::MakeUnsigned<T>;
  const Tag<Word> tag;
  const auto wanted = bit_cast<Word>(value);
  int i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) {
    const auto equal = hn::Eq(hn::BitCast(tag, hn::LoadU(Tag<T>(), x + i)), hn::Set(tag, wanted));
    if (!hn::AllFalse(tag, equal)) return i + static_cast<int>(hn::FindFirstTrue(tag, equal));
  }
  while (i < count && bit_cast<Word>(x[i]) != wanted) ++i;
  return i;
}

/// The first place that has a NaN, or `count`.
template <class T>
HWY_INLINE int place_of_nan(const T* x, int count) {
  const Tag<T> tag;
  int i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) {
    const auto nans = hn::Not(hn::Eq(hn::LoadU(tag, x + i), hn::LoadU(tag, x + i)));
    if (!hn::AllFalse(tag, nans)) return i + static_cast<int>(hn::FindFirstTrue(tag, nans));
  }
  while (i < count && !is_nan(x[i])) ++i;
  return i;
}

/// The lowest index of the block's elements that have just these bits.
template <class T>
i64 find_bits(const Block& block, T value) {
  using Word = hwy::MakeUnsigned<T>;
  const T* x = static_cast<const T*>(block.x);
  const auto matches = [&](int i) { return bit_cast<Word>(x[i]) == bit_cast<Word>(value); };
  const int first = place_of_bits(x, block.size, value);
  return first < block.size ? block.from->lowest_index(first, block.size, matches) : no_index;
}

/// Offers an element of the block, or a zero that may be in it, which has this key.
template <class T>
HWY_INLINE void offer_extreme(Greatest<i64>& best, const Block& block, T value, i64 key) {
  if (may_beat(best, block, key)) best.merge({key, find_bits(block, value)});
}

/// A sweep finds only the values. The few blocks that set a record are searched again, from L1, for the index. So is
/// each block whose minimum is +0 while no -0 has been seen, and likewise for a maximum of -0.
/// A block with a NaN gives nonsense.
template <class T>
class Limits {
 public:
  HWY_INLINE Limits() : low_(hn::Set(Tag<T>(), std::numeric_limits<T>::infinity())), high_(hn::Neg(low_)) {}

  /// The group is narrowed first, which leaves two registers in use. AVX2 has none to spare beside the sums.
  HWY_INLINE void add(const Group<T>& group) {
    Vec<T> low = whole_vector(group.x_repeated, 0);
    Vec<T> high = low;
    for (int i = 1; i < Group<T>::vectors; ++i) {
      low = hn::Min(low, whole_vector(group.x_repeated, i));
      high = hn::Max(high, whole_vector(group.x_repeated, i));
    }
    low_ = hn::Min(low_, low);
    high_ = hn::Max(high_, high);
  }

  HWY_INLINE void update(Extremes& extremes, const Block& block) const {
    offer(extremes.inverted_min, block, min_of(low_), -1);
    offer(extremes.max, block, max_of(high_), 0);
  }

 private:
  static HWY_INLINE void offer(Greatest<i64>& best, const Block& block, T value, i64 inversion) {
    // The comparisons did not tell the zeros apart, so look for both, the more extreme first.
    const T zero = inversion != 0 ? -T{0} : T{0};
    for (const T candidate : {value == 0 ? zero : value, value == 0 ? -zero : value}) {
      offer_extreme(best, block, candidate, key_of(candidate) ^ inversion);
      if (value != 0) break;
    }
  }

  Vec<T> low_;
  Vec<T> high_;
};

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
