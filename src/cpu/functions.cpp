#include "core/functions/functions.hpp"

#include <cstring>

#include "cpu/steps.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/functions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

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

template <class Function>
StepLoop loop_of(Type type) {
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
