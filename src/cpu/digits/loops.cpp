#include "cpu/digits/loops.hpp"

#include <cstring>

#include "core/digits/portable_cuts.hpp"
#include "core/digits/portable_results.hpp"
#include "cpu/digits/tuning.hpp"
#include "cpu/targets.hpp"
#include "vexact/detail/type.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/digits/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

using digits::Planes;
using digits::signed_by;
using digits::Window;

void add_finite(f64* __restrict rest, int count, Window seen, const Planes& planes, u64 undoing) {
  if (seen.digits() > tuning::most_vector_digits || !digits::moderate_window.covers({seen.first, seen.end})) {
    for (int i = 0; i < count; ++i) {
      digits::cut(term_of(rest[i]), [&](int place, u64 digit) { planes.digit(place)[i] += signed_by(digit, undoing); });
    }
    return;
  }
  for (int place = seen.end - 1; place >= seen.first; --place) {
    u64* __restrict const plane = planes.digit(place);
    const f64 anchor = digits::anchor_of(place);
    for (int i = 0; i < count; ++i) plane[i] += signed_by(digits::take_digit(rest[i], anchor), undoing);
  }
}

template <class T>
Window add_floats(const T* __restrict x, int count, const Planes& planes, u64 undoing) {
  HWY_ALIGN f64 rest[tuning::cut_tile];
  digits::Survey<T> survey;
  for (int i = 0; i < count; ++i) rest[i] = survey.note(x[i]);
  const Window seen = survey.window();
  if (!planes.room().covers(seen)) return seen;
  add_finite(rest, count, seen, planes, undoing);
  if (!seen.specials) return seen;
  u64* __restrict const plane = planes.specials();
  for (int i = 0; i < count; ++i) plane[i] += signed_by(digits::special_counts(x[i]), undoing);
  return seen;
}

template <class T>
Window add_integers(const T* __restrict x, int count, const Planes& planes, u64 undoing) {
  constexpr Window seen = digits::whole_window;
  if (!planes.room().covers(seen)) return seen;
  for (int which = 0; which < seen.digits(); ++which) {
    u64* __restrict const plane = planes.digit(seen.first + which);
    for (int i = 0; i < count; ++i) plane[i] += signed_by(digits::whole_digit(x[i], which), undoing);
  }
  return seen;
}

/// `digits::finish` for the usual results, a step at a time.
class Enclosures {
 public:
  Enclosures(const Planes& planes, int count) : count_(count) {
    const Window& window = planes.window;
    read_top_digits(planes);
    for (int place = window.end - 3; place >= window.first; --place) {
      const u64* __restrict const plane = planes.digit(place);
      const f64 weight = digits::weight_of(place);
      for (int i = 0; i < count; ++i) {
        digits::Reading reading{head_[i], below_[i], above_[i]};
        reading.add(digits::value_of(plane[i], weight));
        set(i, {reading.head, reading.tail, reading.lost});
      }
    }
    for (int i = 0; window.digits() > 2 && i < count; ++i)
      set(i, digits::Reading{head_[i], below_[i], above_[i]}.enclosure());
    if (!window.specials) return;
    const u64* __restrict const specials = planes.specials();
    for (int i = 0; i < count; ++i) head_[i] = specials[i] != 0 ? bit_cast<f64>(format_of<f64>().nan()) : head_[i];
  }

  /// With no terms, the enclosure does not hold.
  void divide(const Planes& planes, i64 length) {
    HWY_ALIGN f64 terms[tuning::rounded_tile];
    const int count = count_;
    for (int i = 0; i < count; ++i) terms[i] = static_cast<f64>(length);
    for (int i = 0; planes.window.skipped && i < count; ++i) terms[i] -= static_cast<f64>(planes.skipped()[i]);
    for (int i = 0; i < count; ++i) set(i, Ball::of(at(i)).over(terms[i]).enclosure());
  }

  /// Whether all are decided.
  template <Type Result, class Word>
  HWY_NOINLINE bool certify_all(void* output, u64* __restrict decided) const {
    Word* __restrict const results = static_cast<Word*>(output);
    u64 all = 1;
    for (int i = 0, count = count_; i < count; ++i) {
      Certified certified = certify(Result, at(i));
      results[i] = static_cast<Word>(certified.bits);
      decided[i] = certified.decided ? 1 : 0;
      all &= decided[i];
    }
    return all != 0;
  }

 private:
  /// Two of them, which are their own enclosure if they are all.
  void read_top_digits(const Planes& planes) {
    static constexpr u64 zeros[tuning::rounded_tile] = {};
    const int top = planes.window.end - 1;
    const u64* __restrict const upper = planes.window.has(top) ? planes.digit(top) : zeros;
    const u64* __restrict const lower = planes.window.has(top - 1) ? planes.digit(top - 1) : zeros;
    const f64 upper_weight = digits::weight_of(top);
    const f64 lower_weight = digits::weight_of(top - 1);
    const bool are_all = planes.window.digits() <= 2;
    for (int i = 0, count = count_; i < count; ++i) {
      TwoSum sum = two_sum(digits::value_of(upper[i], upper_weight), digits::value_of(lower[i], lower_weight));
      set(i, {sum.rounded, sum.error, are_all ? sum.error : 0});
    }
  }

  [[nodiscard]] HWY_INLINE Enclosure at(int i) const { return {head_[i], below_[i], above_[i]}; }

  HWY_INLINE void set(int i, Enclosure value) {
    head_[i] = value.head;
    below_[i] = value.below;
    above_[i] = value.above;
  }

  /// Until all digits are in, these hold the parts of a `Reading`.
  HWY_ALIGN f64 head_[tuning::rounded_tile];
  HWY_ALIGN f64 below_[tuning::rounded_tile];
  HWY_ALIGN f64 above_[tuning::rounded_tile];
  int count_;
};

}  // namespace

Window add_terms(const void* terms, Type wide, int count, const Planes& planes, u64 undoing) {
  if (wide == Type::f32) return add_floats(static_cast<const f32*>(terms), count, planes, undoing);
  if (wide == Type::f64) return add_floats(static_cast<const f64*>(terms), count, planes, undoing);
  return wide == Type::i64 ? add_integers(static_cast<const i64*>(terms), count, planes, undoing)
                           : add_integers(static_cast<const u64*>(terms), count, planes, undoing);
}

bool round_quickly(const Planes& planes, int count, i64 length, Wanted wanted, void* results, u64* decided) {
  Enclosures values(planes, count);
  if (wanted.reduction == Reduction::mean) values.divide(planes, length);
  if (wanted.type == Type::f64) return values.certify_all<Type::f64, u64>(results, decided);
  if (wanted.type == Type::f32) return values.certify_all<Type::f32, u32>(results, decided);
  return wanted.type == Type::f16 ? values.certify_all<Type::f16, u16>(results, decided)
                                  : values.certify_all<Type::bf16, u16>(results, decided);
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(add_terms);
HWY_EXPORT(round_quickly);

digits::Window add_tile(const void* terms, Type wide, int count, const digits::Planes& planes, u64 undoing) {
  return HWY_DYNAMIC_DISPATCH(add_terms)(terms, wide, count, planes, undoing);
}

Verdict finish_tile(const digits::Planes& planes, int count, i64 length, Wanted wanted, void* results) {
  u64 decided[tuning::rounded_tile];
  const bool tried = has_format(wanted.type) && length <= i64{1} << 53;
  Verdict failure = Verdict::settled;
  if (tried && HWY_DYNAMIC_DISPATCH(round_quickly)(planes, count, length, wanted, results, decided)) return failure;
  const i64 bytes = size_of(wanted.type);
  for (int i = 0; i < count; ++i) {
    if (tried && decided[i] != 0) continue;
    const Finished finished = digits::finish(planes.from(i), length, wanted);
    std::memcpy(static_cast<std::byte*>(results) + i * bytes, &finished.bits, bytes);
    if (finished.verdict != Verdict::settled) failure = finished.verdict;
  }
  return failure;
}

}  // namespace vexact::detail::cpu
#endif
