#pragma once

// Casts between element types, the same on host and device: rounded once, and saturating into an integer.
// They are written without branches, so that the CPU's loops vectorise.

#include "core/floats.hpp"

namespace vexact::detail {

enum class f16 : u16 {};   // NOLINT(readability-identifier-naming): named like the other element types
enum class bf16 : u16 {};  // NOLINT(readability-identifier-naming)

template <class T>
inline constexpr bool is_half = same_type<T, f16> || same_type<T, bf16>;

template <class T>
inline constexpr bool is_signed_integer =
    same_type<T, i8> || same_type<T, i16> || same_type<T, i32> || same_type<T, i64>;

template <class T>
inline constexpr T highest = static_cast<T>(largest_u64 >> (64 - 8 * sizeof(T) + (is_signed_integer<T> ? 1 : 0)));

template <class T>
inline constexpr T lowest = static_cast<T>(~highest<T>);

VEXACT_PORTABLE f32 widen(bf16 x) { return bit_cast<f32>(static_cast<u32>(x) << 16); }

VEXACT_PORTABLE f32 widen(f16 x) {
#ifdef __CUDA_ARCH__
  f32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(static_cast<u16>(x)));
  return wide;
#else
  const i32 body = static_cast<i32>(x) & 0x7fff;
  const i32 normal = (body << 13) + (body >= 0x7c00 ? 255 - 31 : 127 - 15) * (1 << 23);
  const i32 subnormal = bit_cast<i32>(static_cast<f32>(body) * 0x1p-24F);
  return bit_cast<f32>(static_cast<u32>(body < 0x400 ? subnormal : normal) | (static_cast<u32>(x) & 0x8000) << 16);
#endif
}

/// Drops `count` low bits, rounding to nearest even.
VEXACT_PORTABLE u32 round_off(u32 bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

template <class Half>
VEXACT_PORTABLE Half narrow(f32 x) {
  if constexpr (same_type<Half, bf16>) {
    return static_cast<bf16>(is_nan(x) ? 0x7fc0 : round_off(bit_cast<u32>(x), 16));
  } else {
#ifdef __CUDA_ARCH__
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return static_cast<f16>(bits);
#else
    const f32 size = magnitude(x);
    const u32 normal = lesser(round_off(bit_cast<u32>(size) - ((127U - 15) << 23), 13), 0x7c00U);
    // The last bit of a sum with 0.5 weighs 2^-24, as a subnormal's does, so the addition does the rounding.
    const u32 subnormal = bit_cast<u32>(size + 0.5F) - bit_cast<u32>(0.5F);
    const u32 body = is_nan(x) ? 0x7e00 : (size < 0x1p-14F ? subnormal : normal);
    return static_cast<f16>(body | (bit_cast<u32>(x) >> 16 & 0x8000));
#endif
  }
}

/// Rounds to odd: an inexact result has its last bit set. Rounding that again, to at least two bits fewer, gives what
/// one rounding would have.
template <class From>
VEXACT_PORTABLE f32 odd_f32(From x) {
  if constexpr (same_type<From, f64>) {
    const f32 nearest = static_cast<f32>(x);
    const f64 back = nearest;
    const u32 toward_zero = bit_cast<u32>(nearest) - (magnitude(back) > magnitude(x) ? 1 : 0);
    return bit_cast<f32>(toward_zero | (back != x ? 1 : 0));
  } else if constexpr (sizeof(From) == 8) {
    constexpr From dropped = 0x7ff;
    const From odd = (x & ~dropped) | ((x & dropped) != 0 ? dropped + 1 : 0);
    return odd_f32(static_cast<f64>(magnitude(static_cast<f64>(x)) < 0x1p53 ? x : odd));
  } else if constexpr (sizeof(From) == 4 && !is_real<From>) {
    return odd_f32(static_cast<f64>(x));
  } else {
    return static_cast<f32>(x);
  }
}

template <class To, class From>
VEXACT_PORTABLE To convert(From x) {
  if constexpr (same_type<To, From>) {
    return x;
  } else if constexpr (is_half<From>) {
    return convert<To>(widen(x));
  } else if constexpr (is_half<To>) {
    return narrow<To>(odd_f32(x));
  } else if constexpr (is_real<To>) {
    return static_cast<To>(x);
  } else if constexpr (is_real<From>) {
    // The ceiling is `highest` or, rounded, one more.
    constexpr auto floor = static_cast<From>(lowest<To>);
    constexpr auto ceiling = static_cast<From>(highest<To>);
    const To inside = static_cast<To>(x > floor && x < ceiling ? x : From{0});
    return x >= ceiling ? highest<To> : (x <= floor ? lowest<To> : inside);
  } else {
    constexpr auto floor = static_cast<From>(greater_of<i64>(lowest<To>, lowest<From>));
    constexpr auto ceiling = static_cast<From>(lesser<u64>(highest<To>, highest<From>));
    return static_cast<To>(lesser(greater_of(x, floor), ceiling));
  }
}

}  // namespace vexact::detail
