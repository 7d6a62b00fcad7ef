#include "cpu/steps.hpp"

#include <cstring>
#include <type_traits>

#include "core/elementwise.hpp"
#include "core/visit.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/steps.cpp"
#include <hwy/foreach_target.h>

#include "cpu/stage-inl.hpp"

// The loops are plain ones over the definitions that the GPU compiles too, and the compiler vectorises them for each
// target. Highway's own operations differ between targets in just the cases that the contract pins.

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

template <auto Function, class Result, class A>
HWY_INLINE void each(Result (*)(A), void* result, const void* a, const void*, const void*, int count) {
#pragma omp simd
  for (int i = 0; i < count; ++i) static_cast<Result*>(result)[i] = Function(static_cast<const A*>(a)[i]);
}

/// Calls `body(first, i)` for each element first + i. One vector of floats to a turn would leave the commonest steps
/// bound by their loop.
template <class T>
HWY_INLINE void in_turns(int count, const auto& body) {
  int first = 0;
  for (constexpr int turn = 4 * HWY_LANES(T); is_real<T> && first + turn <= count; first += turn) {
#pragma omp simd
    for (int i = 0; i < turn; ++i) body(first, i);
  }
#pragma omp simd
  for (int i = first; i < count; ++i) body(0, i);
}

template <auto Function, class Result, class A>
HWY_INLINE void each(Result (*)(A, A), void* result, const void* a, const void* b, const void*, int count) {
  in_turns<A>(count, [=](int first, int i) HWY_ATTR __attribute__((always_inline)) {
    (static_cast<Result*>(result) + first)[i] =
        Function((static_cast<const A*>(a) + first)[i], (static_cast<const A*>(b) + first)[i]);
  });
}

template <auto Function, class T, class A>
HWY_INLINE void each(T (*)(A, T, T), void* result, const void* a, const void* b, const void* c, int count) {
  in_turns<T>(count, [=](int first, int i) HWY_ATTR __attribute__((always_inline)) {
    (static_cast<T*>(result) + first)[i] =
        Function((static_cast<const A*>(a) + first)[i], (static_cast<const T*>(b) + first)[i],
                 (static_cast<const T*>(c) + first)[i]);
  });
}

template <auto Function>
void loop(void* result, const void* a, const void* b, const void* c, int count) {
  each<Function>(decltype(Function){}, result, a, b, c, count);
}

using Floats = Tag<f32>;
constexpr int floats = lanes<f32>;

/// GCC's own loop shuffles twice as much for bf16, and does not find the instruction for f16.
template <class Half>
void widen_halves(void* result, const void* a, const void*, const void*, int count) {
  int i = 0;
#pragma GCC unroll 4
  for (; i < count / floats * floats; i += floats) {
    hn::StoreU(wide_vector(static_cast<const Half*>(a) + i), Floats(), static_cast<f32*>(result) + i);
  }
  for (; i < count; ++i) static_cast<f32*>(result)[i] = widen(static_cast<const Half*>(a)[i]);
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
using Halves = hn::Rebind<hwy::float16_t, Floats>;

template <>
void loop<convert<f16, f32>>(void* result, const void* a, const void*, const void*, int count) {
  const auto nan = hn::Set(Floats(), bit_cast<f32>(static_cast<u32>(format_of<f32>().nan())));
  int i = 0;
  for (; i + floats <= count; i += floats) {
    const auto x = hn::LoadU(Floats(), static_cast<const f32*>(a) + i);
    const auto plain = hn::IfThenElse(hn::Eq(x, x), x, hn::CopySignToAbs(nan, x));
    hn::StoreU(hn::DemoteTo(Halves(), plain), Halves(), static_cast<hwy::float16_t*>(result) + i);
  }
  for (; i < count; ++i) static_cast<f16*>(result)[i] = narrow<f16>(static_cast<const f32*>(a)[i]);
}
#endif

template <class T>
StepLoop loop_in(Op which) {
  using Real = Choose<is_real<T>, T, f64>;
  switch (which) {
    case Op::add:
      return loop<op::add<T>>;
    case Op::subtract:
      return loop<op::subtract<T>>;
    case Op::multiply:
      return loop<op::multiply<T>>;
    case Op::negate:
      return loop<op::negate<T>>;
    case Op::abs:
      return loop<op::abs<T>>;
    case Op::square:
      return loop<op::square<T>>;
    case Op::fma:
      return loop<op::fma<T>>;
    case Op::minimum:
      return loop<op::minimum<T>>;
    case Op::maximum:
      return loop<op::maximum<T>>;
    case Op::where:
      return loop<op::where<T>>;
    case Op::less:
      return loop<op::less<T>>;
    case Op::less_equal:
      return loop<op::less_equal<T>>;
    case Op::greater:
      return loop<op::greater<T>>;
    case Op::greater_equal:
      return loop<op::greater_equal<T>>;
    case Op::equal:
      return loop<op::equal<T>>;
    case Op::not_equal:
      return loop<op::not_equal<T>>;
    case Op::isnan:
      return loop<op::isnan<T>>;
    case Op::isfinite:
      return loop<op::isfinite<T>>;
    case Op::divide:
      return loop<op::divide<Real>>;
    case Op::sqrt:
      return loop<op::sqrt<Real>>;
    case Op::logical_and:
      return loop<op::logical_and>;
    case Op::logical_or:
      return loop<op::logical_or>;
    case Op::logical_not:
      return loop<op::logical_not>;
    default:
      return function_loop(which, type_of<Real>);
  }
}

StepLoop find_apply_loop(Op which, Type computed_in) {
  return visit(computed_in, [&]<class T>(T) { return loop_in<Choose<is_narrow<T>, f32, T>>(which); });
}

/// `convert` to an integer of under 32 bits, whose limits every float holds. Clamping first leaves one plain
/// conversion.
template <class To, class From>
HWY_INLINE To clamp_to(From x) {
  const From raised = x > From{lowest<To>} ? x : From{lowest<To>};
  const From inside = raised < From{highest<To>} ? raised : From{highest<To>};
  return static_cast<To>(is_nan(x) ? 0 : static_cast<i32>(inside));
}

/// The same for f32, in a third of the instructions that GCC finds. With the NaNs gone, all targets agree.
template <class To>
void clamp_floats(void* result, const void* a, const void*, const void*, int count) {
  constexpr int turn = 4 * floats;
  int i = 0;
  for (; i + turn <= count; i += turn) {
    HWY_ALIGN f32 inside[turn];
    for (int k = 0; k < turn; k += floats) {
      const auto x = hn::LoadU(Floats(), static_cast<const f32*>(a) + i + k);
      const auto number = hn::IfThenElseZero(hn::Eq(x, x), x);
      hn::Store(hn::Clamp(number, hn::Set(Floats(), lowest<To>), hn::Set(Floats(), highest<To>)), Floats(), inside + k);
    }
    for (int k = 0; k < turn; ++k) (static_cast<To*>(result) + i)[k] = static_cast<To>(static_cast<i32>(inside[k]));
  }
  for (; i < count; ++i) static_cast<To*>(result)[i] = clamp_to<To>(static_cast<const f32*>(a)[i]);
}

/// Before AVX-512 only conversions to i32 are vectorised, and most numbers fit that.
template <class To, class From>
void truncate_to_64_bits(void* result, const void* a, const void*, const void*, int count) {
  const auto* const x = static_cast<const From*>(a);
  Bits<From> too_large = 0;
  for (int i = 0; i < count; ++i) too_large |= magnitude(x[i]) < From{0x1p31} ? 0 : ~Bits<From>{0};
  if (too_large != 0) return loop<convert<To, From>>(result, a, nullptr, nullptr, count);
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    const auto whole = static_cast<i32>(x[i]);
    static_cast<To*>(result)[i] = same_type<To, u64> ? greater_of(whole, 0) : whole;
  }
}

template <class Word>
void spread_words(void* tile, const void* of_rows, int rows, int length) {
  for (int row = 0; row < rows; ++row) {
    Word word;
    std::memcpy(&word, static_cast<const Word*>(of_rows) + row, sizeof word);
    Word* const to = static_cast<Word*>(tile) + i64{row} * length;
#pragma GCC unroll 4
    for (int i = 0; i < length; ++i) to[i] = word;
  }
}

void spread_rows(void* tile, const void* of_rows, int width, int rows, int length) {
  const auto narrow = width == 1 ? spread_words<u8> : spread_words<u16>;
  (width == 4 ? spread_words<u32> : (width == 8 ? spread_words<u64> : narrow))(tile, of_rows, rows, length);
}

template <class T, auto First, auto Second>
HWY_INLINE T chained(T a, T b, T c) {
  return Second(First(a, b), c);
}

/// Calls `body` with the function of a step that adds, subtracts or multiplies.
template <class T>
StepLoop with_arithmetic(Op which, const auto& body) {
  if (which == Op::add) return body.template operator()<op::add<T>>();
  if (which == Op::subtract) return body.template operator()<op::subtract<T>>();
  return which == Op::multiply ? body.template operator()<op::multiply<T>>() : nullptr;
}

template <class T>
StepLoop chain_loop_in(Op first, Op second) {
  return with_arithmetic<T>(first, [&]<auto First>() {
    return with_arithmetic<T>(second, []<auto Second>() -> StepLoop { return loop<chained<T, First, Second>>; });
  });
}

StepLoop find_chain_loop(Op first, Op second, Type type) {
  if (type != Type::f32 && type != Type::f64) return nullptr;
  return (type == Type::f32 ? chain_loop_in<f32> : chain_loop_in<f64>)(first, second);
}

template <class T, auto Function>
void each_row(void* result, const void* a, const void* b, const void* c, int rows, int length) {
  constexpr bool takes_three = std::is_invocable_v<decltype(Function), T, T, T>;
  for (int row = 0; row < rows; ++row) {
    T* const to = static_cast<T*>(result) + i64{row} * length;
    const T* const from = static_cast<const T*>(a) + i64{row} * length;
    const T second = static_cast<const T*>(b)[row];
    [[maybe_unused]] const T third = takes_three ? static_cast<const T*>(c)[row] : 0;
#pragma omp simd
    for (int i = 0; i < length; ++i) {
      if constexpr (takes_three) {
        to[i] = Function(from[i], second, third);
      } else {
        to[i] = Function(from[i], second);
      }
    }
  }
}

template <class T>
RowsLoop rows_loop_in(Op which, std::optional<Op> then) {
  if (then) {
    const bool scales = which == Op::subtract && then == Op::multiply;
    return scales ? each_row<T, chained<T, op::subtract<T>, op::multiply<T>>> : nullptr;
  }
  if (which == Op::subtract) return each_row<T, op::subtract<T>>;
  if (which == Op::multiply) return each_row<T, op::multiply<T>>;
  return which == Op::divide ? each_row<T, op::divide<T>> : nullptr;
}

RowsLoop find_rows_loop(Op which, std::optional<Op> then, Type type) {
  if (type != Type::f32 && type != Type::f64) return nullptr;
  return (type == Type::f32 ? rows_loop_in<f32> : rows_loop_in<f64>)(which, then);
}

StepLoop find_cast_loop(Type to, Type from) {
  return visit(to, [&]<class To>(To) {
    return visit(from, []<class From>(From) -> StepLoop {
      // `Graph::cast` takes 8-bit floats to and from all other types by way of these two.
      if constexpr (is_byte_float<From> ? !is_real<To> : is_byte_float<To> && !is_real<From>) {
        return nullptr;
      } else if constexpr (same_type<To, f32> && (same_type<From, f16> || same_type<From, bf16>)) {
        return widen_halves<From>;
      } else if constexpr (is_real<From> && sizeof(To) < 4 && !is_narrow<To>) {
        return same_type<From, f32> ? clamp_floats<To> : loop<clamp_to<To, f64>>;
      } else if constexpr (is_real<From> && !is_real<To> && sizeof(To) == 8 && HWY_TARGET > HWY_AVX3) {
        return truncate_to_64_bits<To, From>;
      } else {
        return loop<convert<To, From>>;
      }
    });
  });
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(find_apply_loop);
HWY_EXPORT(find_cast_loop);
HWY_EXPORT(find_chain_loop);
HWY_EXPORT(find_rows_loop);
HWY_EXPORT(spread_rows);

StepLoop apply_loop(Op op, Type computed_in) { return HWY_DYNAMIC_DISPATCH(find_apply_loop)(op, computed_in); }
StepLoop cast_loop(Type to, Type from) { return HWY_DYNAMIC_DISPATCH(find_cast_loop)(to, from); }

StepLoop chain_loop(Op first, Op second, Type computed_in) {
  return HWY_DYNAMIC_DISPATCH(find_chain_loop)(first, second, computed_in);
}

RowsLoop rows_loop(Op op, std::optional<Op> then, Type computed_in) {
  return HWY_DYNAMIC_DISPATCH(find_rows_loop)(op, then, computed_in);
}

void spread(void* tile, const void* of_rows, int width, int rows, int length) {
  HWY_DYNAMIC_DISPATCH(spread_rows)(tile, of_rows, width, rows, length);
}

}  // namespace vexact::detail::cpu
#endif
