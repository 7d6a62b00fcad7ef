#include "cpu/select.hpp"

#include <cstring>

#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/select.cpp"
#include <hwy/foreach_target.h>

#include "cpu/extremes-inl.hpp"
#include "cpu/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T>
void unmark_nans(u8* __restrict kept, const void* x, const void* y, int count) {
  for (int i = 0; i < count; ++i)
    kept[i] &= !is_nan(static_cast<const T*>(x)[i]) & !is_nan(static_cast<const T*>(y)[i]);
}

/// Words are kept by their flags, and floats unless they are NaNs.
template <class T>
int pack(void* to, const void* from, const u8* kept, int count) {
  using Word = SignedBits<T>;
  const Tag<T> tag;
  const Tag<Word> words;
  int size = 0;
  int i = 0;
  for (; lanes<T> > 1 && i + lanes<T> <= count; i += lanes<T>) {
    const Vec<T> x = hn::LoadU(tag, static_cast<const T*>(from) + i);
    auto counts = hn::RebindMask(words, hn::Eq(x, x));
    if constexpr (!is_real<T>) {
      const auto flags = hn::PromoteTo(hn::Rebind<i32, Tag<T>>(), hn::LoadU(hn::Rebind<u8, Tag<T>>(), kept + i));
      if constexpr (sizeof(T) == 4) {
        counts = hn::Gt(flags, hn::Zero(words));
      } else {
        counts = hn::Gt(hn::PromoteTo(words, flags), hn::Zero(words));
      }
    }
    size += static_cast<int>(store_chosen(words, hn::BitCast(words, x), counts, static_cast<Word*>(to) + size));
  }
  for (; i < count; ++i) {
    T x;
    std::memcpy(&x, static_cast<const T*>(from) + i, sizeof x);
    std::memcpy(static_cast<T*>(to) + size, &x, sizeof x);
    size += is_real<T> ? !is_nan(x) : kept[i];
  }
  return size;
}

/// Integers pass for f64, with no NaNs to skip.
template <class T, bool Masked, bool Pair, bool Marks>
int blank(const Blanked& to, const u8* where, bool skip_nan, const void* x, const void* y, int count) {
  using Word = Bits<T>;
  auto* const to_x = static_cast<Word*>(to.x);
  auto* const to_y = static_cast<Word*>(to.y);
  auto* const kept = static_cast<Word*>(to.kept);
  const Word nans_go = skip_nan ? ~Word{0} : 0;
  Word total = 0;
#pragma omp simd reduction(+ : total)
  for (int i = 0; i < count; ++i) {
    const T own_x = static_cast<const T*>(x)[i];
    const T own_y = Pair ? static_cast<const T*>(y)[i] : own_x;
    Word keep = __builtin_isunordered(own_x, own_y) ? ~nans_go : ~Word{0};
    if (Masked) keep &= -static_cast<Word>(where[i] != 0);
    to_x[i] = __builtin_bit_cast(Word, own_x) & keep;
    if (Pair) to_y[i] = __builtin_bit_cast(Word, own_y) & keep;
    if (Marks) kept[i] = keep;
    total -= keep;
  }
  return count - static_cast<int>(total);
}

template <class T>
auto blank_loop(bool masked, bool pair, bool marks) {
  if (pair) return masked ? blank<T, true, true, true> : blank<T, false, true, true>;
  if (masked) return blank<T, true, false, true>;
  // Only beside so little else does a store count.
  return marks ? blank<T, false, false, true> : blank<T, false, false, false>;
}

}  // namespace

int blank_elements(const Blanked& to, const u8* where, bool skip_nan, Type wide, const void* x, const void* y,
                   int count) {
  const auto loop =
      (wide == Type::f32 ? blank_loop<f32> : blank_loop<f64>)(where != nullptr, to.y != nullptr, to.needs_kept);
  return loop(to, where, skip_nan, x, y, count);
}

int mark(u8* __restrict kept, const u8* where, bool skip_nan, Type wide, const void* x, const void* y, int count) {
  if (where == nullptr) {
    std::memset(kept, 1, count);
  } else {
    for (int i = 0; i < count; ++i) kept[i] = where[i] != 0;
  }
  if (skip_nan) (wide == Type::f32 ? unmark_nans<f32> : unmark_nans<f64>)(kept, x, y, count);
  u16 total = 0;
  for (int i = 0; i < count; ++i) total += kept[i];
  return count - total;
}

int pack_elements(void* to, const void* from, const u8* kept, int width, int count) {
  if (kept == nullptr) return (width == 4 ? pack<f32> : pack<f64>)(to, from, kept, count);
  return (width == 4 ? pack<i32> : pack<i64>)(to, from, kept, count);
}

bool find_nan(const void* x, Type wide, int count) {
  return (wide == Type::f32 ? place_of_nan(static_cast<const f32*>(x), count)
                            : place_of_nan(static_cast<const f64*>(x), count)) < count;
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(blank_elements);
HWY_EXPORT(find_nan);
HWY_EXPORT(mark);
HWY_EXPORT(pack_elements);

int mark_kept(u8* kept, const u8* where, bool skip_nan, Type wide, const void* x, const void* y, int count) {
  return HWY_DYNAMIC_DISPATCH(mark)(kept, where, skip_nan, wide, x, y, count);
}

int blank_skipped(const Blanked& to, const u8* where, bool skip_nan, Type wide, const void* x, const void* y,
                  int count) {
  return HWY_DYNAMIC_DISPATCH(blank_elements)(to, where, skip_nan, wide, x, y, count);
}

bool has_nan(const void* x, Type wide, int count) { return HWY_DYNAMIC_DISPATCH(find_nan)(x, wide, count); }

int pack_kept(void* to, const void* from, const u8* kept, int width, int count) {
  return HWY_DYNAMIC_DISPATCH(pack_elements)(to, from, kept, width, count);
}

}  // namespace vexact::detail::cpu
#endif
