// Exact sums of terms that are too far apart for levels. Compiled once for each Highway target, hence the toggling
// guard.

#if defined(VEXACT_CPU_DEPOSIT) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_DEPOSIT
#undef VEXACT_CPU_DEPOSIT
#else
#define VEXACT_CPU_DEPOSIT
#endif

#include "cpu/long_sum.hpp"
#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

/// `term_of` in vectors: each finite f64 is exactly significand * 2^exponent.
struct Parts {
  HWY_INLINE explicit Parts(Vec<f64> x) {
    constexpr Format format = format_of<f64>();
    const Tag<i64> tag;
    const Vec<i64> size = hn::BitCast(tag, hn::Abs(x));
    const Vec<i64> field = hn::BitCast(tag, hn::ShiftRight<52>(hn::BitCast(Tag<u64>(), size)));
    // Taking one less than a normal number's field from its bits leaves the hidden bit.
    const Vec<i64> steps = hn::IfThenZeroElse(hn::Eq(field, hn::Zero(tag)), hn::Sub(field, hn::Set(tag, 1)));
    const Vec<i64> sign = hn::BroadcastSignBit(hn::BitCast(tag, x));
    significand = hn::Sub(hn::Xor(hn::Sub(size, hn::ShiftLeft<52>(steps)), sign), sign);
    exponent = hn::Add(steps, hn::Set(tag, format.lowest_exponent));
  }

  Vec<i64> significand;
  Vec<i64> exponent;
};

/// Takes a block's elements apart in vectors, and adds them, or their products, to a long accumulator one by one.
template <bool Products>
struct Deposit {
  HWY_INLINE void add(const Group<f64>& group) const {
    constexpr int size = Group<f64>::size;
    const Tag<u64> tag;
    HWY_ALIGN u64 bin[size];
    HWY_ALIGN i64 left[size];
    HWY_ALIGN i64 right[size];
    for (int i = 0; i < size; i += lanes<f64>) {
      const Parts x(hn::LoadU(Tag<f64>(), group.x + i));
      const Parts y(hn::LoadU(Tag<f64>(), group.y + i));
      const Vec<i64> exponent = Products ? hn::Add(x.exponent, y.exponent) : x.exponent;
      const Vec<u64> place = hn::BitCast(tag, hn::Sub(exponent, hn::Set(Tag<i64>(), lowest_place)));
      const Vec<u64> within = hn::And(place, hn::Set(tag, (1 << LongSum::bin_shift) - 1));
      hn::Store(hn::ShiftRight<LongSum::bin_shift>(place), tag, bin + i);
      hn::Store(hn::BitCast(Tag<i64>(), hn::Shl(hn::BitCast(tag, x.significand), within)), Tag<i64>(), left + i);
      hn::Store(y.significand, Tag<i64>(), right + i);
    }
    for (int i = 0; i < size; ++i) sum.add(bin[i], i128{left[i]} * (Products ? right[i] : 1));
  }

  LongSum& sum;
};

template <bool Products>
HWY_NOINLINE void deposit(Block& block, LongSum& sum) {
  const Deposit<Products> part{sum};
  compact_sweep<f64>(block, part);
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
