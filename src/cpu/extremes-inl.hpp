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

/// The index of the block's first element with just these bits.
template <class T>
i64 find_bits(const Block& block, T value) {
  const Tag<Bits<T>> tag;
  const T* x = static_cast<const T*>(block.x);
  const auto wanted = bit_cast<Bits<T>>(value);
  int i = 0;
  for (; i + lanes<T> <= block.size; i += lanes<T>) {
    const auto hits = hn::Eq(hn::BitCast(tag, hn::LoadU(Tag<T>(), x + i)), hn::Set(tag, wanted));
    if (!hn::AllFalse(tag, hits)) return block.first + i + hn::FindFirstTrue(tag, hits);
  }
  for (; i < block.size; ++i) {
    if (bit_cast<Bits<T>>(x[i]) == wanted) return block.first + i;
  }
  return no_index;
}

/// A sweep finds only the values. The few blocks that set a record are searched again, from L1, for the index. So is
/// each block whose minimum is +0 while no -0 has been seen, and likewise for a maximum of -0.
/// Without `IgnoreNan`, a block with a NaN gives nonsense.
template <class T, bool IgnoreNan>
class Limits {
 public:
  HWY_INLINE Limits() : low_(hn::Set(Tag<T>(), std::numeric_limits<T>::infinity())), high_(hn::Neg(low_)) {}

  /// The group is narrowed first, which leaves two registers in use. AVX2 has none to spare beside the sums.
  HWY_INLINE void add(const Group<T>& group) {
    Vec<T> low = unless_nan(group, 0, low_);
    Vec<T> high = unless_nan(group, 0, high_);
    for (int i = 1; i < Group<T>::vectors; ++i) {
      low = hn::Min(low, unless_nan(group, i, low_));
      high = hn::Max(high, unless_nan(group, i, high_));
    }
    low_ = hn::Min(low_, low);
    high_ = hn::Max(high_, high);
  }

  HWY_INLINE void update(Extremes& extremes, const Block& block) const {
    offer(extremes.inverted_min, block, min_of(low_), -1);
    offer(extremes.max, block, max_of(high_), 0);
  }

 private:
  static HWY_INLINE Vec<T> unless_nan(const Group<T>& group, int which, Vec<T> otherwise) {
    const Vec<T> x = whole_vector(group.x_repeated, which);
    return IgnoreNan ? hn::IfThenElse(hn::Eq(x, x), x, otherwise) : x;
  }

  static HWY_INLINE void offer(Greatest<i64>& best, const Block& block, T value, i64 inversion) {
    // The comparisons did not tell the zeros apart, so look for both, the more extreme first.
    const T zero = inversion != 0 ? -T{0} : T{0};
    for (const T candidate : {value == 0 ? zero : value, value == 0 ? -zero : value}) {
      const i64 key = key_of(candidate) ^ inversion;
      if (!best.found() || key > best.value) best.merge({key, find_bits(block, candidate)});
    }
  }

  Vec<T> low_;
  Vec<T> high_;
};

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
