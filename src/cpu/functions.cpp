#include "core/functions/functions.hpp"

#include <bit>
#include <cstring>

#include "cpu/steps.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/functions.cpp"
#include <hwy/foreach_target.h>

#include "cpu/guesses-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

/// Flags this narrow make GCC interleave 8 vectors of f64, which hides the polynomials' latency. Pairs have no
/// registers to spare for that, and a root has no polynomial.
template <class Function, class T>
using Doubt = Choose<same_type<T, f32> && !same_type<Function, functions::Rsqrt>, u8, u32>;

/// Apart from the loop, because `omp simd` would keep a struct that is declared there in memory.
template <class Function, class T>
HWY_INLINE Doubt<Function, T> try_quickly(T x, T& value) {
  functions::Attempt<T> found = functions::quickly<Function>(x);
  value = found.value;
  return !found.sure;
}

/// One vectorised pass over each run of elements, and then those in doubt one by one.
template <class Function, class T>
void each_run(void* result, const void* a, const void*, const void*, int count) {
  constexpr int run = 256;
  for (int first = 0; first < count; first += run) {
    const T* const x = static_cast<const T*>(a) + first;
    const int size = lesser(run, count - first);
    HWY_ALIGN T values[run];
    HWY_ALIGN Doubt<Function, T> doubts[run];
#pragma omp simd
    for (int i = 0; i < size; ++i) doubts[i] = try_quickly<Function>(x[i], values[i]);
    Doubt<Function, T> any = 0;
    for (int i = 0; i < size; ++i) any |= doubts[i];
    for (int i = 0; any != 0 && i < size; ++i) {
      if (doubts[i] != 0) values[i] = functions::carefully<Function>(x[i]);
    }
    std::memcpy(static_cast<T*>(result) + first, values, size * sizeof(T));
  }
}

#if HWY_TARGET == HWY_AVX3
/// Up to a tile of elements that have been guessed at.
struct Guessed {
  static constexpr int most = 1024;
  static constexpr int lanes = hn::MaxLanes(reals);

  /// A copy, since the results may overwrite them.
  HWY_ALIGN f32 arguments[most];
  /// A bit for each.
  u64 sure[most / 64];
};

template <class Function>
HWY_NOINLINE void guess_each(f32* result, const f32* x, int count, Guessed& guessed) {
  auto* marks = reinterpret_cast<u8*>(guessed.sure);
  guessed.sure[(count - 1) / 64] = ~u64{0};
  i64 i = 0;
  for (; i + Guessed::lanes <= count; i += Guessed::lanes, marks += Guessed::lanes / 8) {
    const Reals each = hn::LoadU(reals, x + i);
    const Guess found = guess(Function(), each);
    hn::Store(each, reals, guessed.arguments + i);
    hn::StoreU(found.value, reals, result + i);
    hn::StoreMaskBits(reals, found.sure, marks);
  }
  if (i == count) return;
  const Choice inside = hn::FirstN(reals, count - i);
  const Reals each = hn::MaskedLoad(inside, reals, x + i);
  const Guess found = guess(Function(), each);
  hn::Store(each, reals, guessed.arguments + i);
  hn::BlendedStore(found.value, inside, reals, result + i);
  hn::StoreMaskBits(reals, hn::Or(found.sure, hn::Not(inside)), marks);
}

/// Gathers the elements that are left in doubt, so that `each_run` can take them together.
template <class Function>
HWY_INLINE void settle_rest(f32* result, int count, const Guessed& guessed) {
  constexpr int most = Guessed::most / 8;
  HWY_ALIGN f32 rest[most];
  int places[most];
  int doubts = 0;
  for (int first = 0; first < count; first += 64) {
    for (u64 left = ~guessed.sure[first / 64]; left != 0; left &= left - 1, ++doubts) {
      if (doubts == most) return each_run<Function, f32>(result, guessed.arguments, nullptr, nullptr, count);
      places[doubts] = first + std::countr_zero(left);
      rest[doubts] = guessed.arguments[places[doubts]];
    }
  }
  if (doubts == 0) return;
  each_run<Function, f32>(rest, rest, nullptr, nullptr, doubts);
  for (int i = 0; i < doubts; ++i) result[places[i]] = rest[i];
}

template <class Function>
void guess_first(void* result, const void* a, const void*, const void*, int count) {
  Guessed guessed;
  for (int first = 0; first < count; first += Guessed::most) {
    const int size = lesser(Guessed::most, count - first);
    guess_each<Function>(static_cast<f32*>(result) + first, static_cast<const f32*>(a) + first, size, guessed);
    settle_rest<Function>(static_cast<f32*>(result) + first, size, guessed);
  }
}
#endif

template <class Function>
StepLoop loop_of(Type type) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (requires(Reals x) { guess(Function(), x); }) {
    if (type == Type::f32) return guess_first<Function>;
  }
#endif
  return type == Type::f32 ? each_run<Function, f32> : each_run<Function, f64>;
}

StepLoop find_function_loop(Op which, Type type) {
  switch (which) {
    case Op::exp:
      return loop_of<functions::Exp>(type);
    case Op::expm1:
      return loop_of<functions::Expm1>(type);
    case Op::log:
      return loop_of<functions::Log>(type);
    case Op::log1p:
      return loop_of<functions::Log1p>(type);
    case Op::sin:
      return loop_of<functions::Sin>(type);
    case Op::cos:
      return loop_of<functions::Cos>(type);
    case Op::tanh:
      return loop_of<functions::Tanh>(type);
    case Op::erf:
      return loop_of<functions::Erf>(type);
    case Op::sigmoid:
      return loop_of<functions::Sigmoid>(type);
    default:
      return loop_of<functions::Rsqrt>(type);
  }
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(find_function_loop);

StepLoop function_loop(Op op, Type computed_in) { return HWY_DYNAMIC_DISPATCH(find_function_loop)(op, computed_in); }

}  // namespace vexact::detail::cpu
#endif
