// Blocks that may hold NaNs or infinities, for both passes. Compiled once for each Highway target, hence the toggling
// guard.

#if defined(VEXACT_CPU_SPECIALS) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_SPECIALS
#undef VEXACT_CPU_SPECIALS
#else
#define VEXACT_CPU_SPECIALS
#endif

#include <limits>

#include "cpu/extremes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

/// The kinds of terms that are not finite. A product of finite factors counts as finite, however large.
template <class T>
class Kinds {
 public:
  HWY_INLINE explicit Kinds(bool pair)
      : ordered_(hn::FirstN(Tag<T>(), lanes<T>)),
        positive_(hn::FirstN(Tag<T>(), 0)),
        negative_(positive_),
        pair_(pair) {}

  HWY_INLINE void add(const Group<T>& group) {
    const Vec<T> infinity = hn::Set(Tag<T>(), std::numeric_limits<T>::infinity());
    for (int i = 0; i < Group<T>::vectors; ++i) {
      Vec<T> term = whole_vector(group.x, i);
      if (pair_) {
        const Vec<T> y = whole_vector(group.y, i);
        const auto finite = hn::And(hn::Lt(hn::Abs(term), infinity), hn::Lt(hn::Abs(y), infinity));
        term = hn::IfThenZeroElse(finite, hn::Mul(term, y));
      }
      ordered_ = hn::And(ordered_, hn::Eq(term, term));
      positive_ = hn::Or(positive_, hn::Eq(term, infinity));
      negative_ = hn::Or(negative_, hn::Eq(term, hn::Neg(infinity)));
    }
  }

  [[nodiscard]] HWY_INLINE u32 found() const {
    return (hn::AllTrue(Tag<T>(), ordered_) ? 0 : special::nan) |
           (hn::AllFalse(Tag<T>(), positive_) ? 0 : special::positive_infinity) |
           (hn::AllFalse(Tag<T>(), negative_) ? 0 : special::negative_infinity);
  }

 private:
  hn::Mask<Tag<T>> ordered_;
  hn::Mask<Tag<T>> positive_;
  hn::Mask<Tag<T>> negative_;
  bool pair_;
};

/// Gives the block's kinds of terms that are not finite, and offers its extremes if the work needs them.
template <class T>
HWY_NOINLINE u32 look_for_specials(Block& block, Work work, Extremes& extremes) {
  Kinds<T> kinds(work == Work::products);
  compact_sweep<T>(block, kinds);
  const u32 found = kinds.found();
  if (!needs_extremes(work)) return found;
  const bool had_nan = extremes.max.found() && extremes.max.value == highest<SignedBits<T>>;
  if (had_nan && extremes.max.index < block.from->least_index()) return found;
  if ((found & special::nan) != 0) {
    const auto nan_at = [x = static_cast<const T*>(block.x)](int i) { return is_nan(x[i]); };
    const int first = place_of_nan(static_cast<const T*>(block.x), block.size);
    extremes.merge(Extremes::of_nan<T>(block.from->lowest_index(first, block.size, nan_at)));
  } else {
    Limits<T> limits;
    compact_sweep<T>(block, limits);
    limits.update(extremes, block);
  }
  return found;
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
