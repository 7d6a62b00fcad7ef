// Elements that must be changed before they are summed. Compiled once for each Highway target, hence the toggling
// guard.

#if defined(VEXACT_CPU_STAGE) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_STAGE
#undef VEXACT_CPU_STAGE
#else
#define VEXACT_CPU_STAGE
#endif

#include "core/convert.hpp"
#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

/// An element that is read as zero if it is a NaN.
template <class T>
struct UnlessNan {
  T value;
};

template <class Given>
using WideOf = Choose<sizeof(Given) == sizeof(f64), f64, f32>;

/// Calls `body` with the type in which elements that are `stored` for a fold in T are read: a 16-bit float, or `Other`.
template <class T, class Other>
HWY_INLINE auto with_stored(Type stored, const auto& body) {
  if constexpr (same_type<T, f32>) {
    if (stored == Type::f16) return body.template operator()<f16>();
    if (stored == Type::bf16) return body.template operator()<bf16>();
  }
  return body.template operator()<Other>();
}

/// It differs from `widen` only in quieting a signalling NaN.
HWY_INLINE Vec<f32> wide_vector(const f16* first) {
  // Without the instruction, Highway's conversion knows no infinity.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
  const hn::Rebind<hwy::float16_t, Tag<f32>> halves;
  return hn::PromoteTo(Tag<f32>(), hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(first)));
#else
  f32 floats[lanes<f32>];
  for (int i = 0; i < lanes<f32>; ++i) floats[i] = widen(first[i]);
  return whole_vector(floats, 0);
#endif
}

HWY_INLINE Vec<f32> wide_vector(const bf16* first) {
  const auto halves = hn::LoadU(hn::Rebind<u16, Tag<f32>>(), reinterpret_cast<const u16*>(first));
  return hn::BitCast(Tag<f32>(), hn::ShiftLeft<16>(hn::PromoteTo(Tag<u32>(), halves)));
}

template <class T>
HWY_INLINE Vec<T> wide_vector(const UnlessNan<T>* first) {
  const Vec<T> x = whole_vector(reinterpret_cast<const T*>(first), 0);
  return hn::IfThenElseZero(hn::Eq(x, x), x);
}

/// Holds a `Turn` of them in their wide type. A loop fills it a few turns before it adds them: AMD's cores convert to
/// f64 twice as quickly from memory as from a register, but not from memory that has only just been written.
template <class Given, class Turn, bool Pair>
class Stage {
  using T = WideOf<Given>;

 public:
  /// With at least a vector's worth.
  HWY_INLINE void fill(const Given* x, const Given* y, int count = Turn::size) {
    for (int next = 0; next < count; next += lanes<T>) {
      const int i = lesser(next, count - lanes<T>);
      hn::StoreU(wide_vector(x + i), Tag<T>(), x_ + i);
      if (Pair) hn::StoreU(wide_vector(y + i), Tag<T>(), y_ + i);
    }
  }

  [[nodiscard]] HWY_INLINE Turn turn() const { return {x_, Pair ? y_ : x_, nullptr}; }

 private:
  HWY_ALIGN T x_[Turn::size];
  HWY_ALIGN T y_[Pair ? Turn::size : 1];
};

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
