#include "cpu/groups/folds.hpp"

#include <cstring>

#include "core/pairs.hpp"
#include "core/visit.hpp"
#include "cpu/backend.hpp"
#include "cpu/select.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/groups/folds.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Nothing here is vectorised. It is compiled for each target so that a fused multiply-add is an instruction.

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

/// Every rounding error is known exactly, and what the tail loses goes to the bound. So that is 0 for an exact sum.
HWY_INLINE void add_to_tail(ErrorBudget& sum, f64 x) {
  const TwoSum tail = two_sum(sum.tail, x);
  sum.tail = tail.rounded;
  sum.error += magnitude(tail.error);
}

template <class T>
HWY_INLINE void add_element(ErrorBudget& sum, T x) {
  if constexpr (is_real<T>) {
    const TwoSum head = two_sum(sum.head, x);
    sum.head = head.rounded;
    // With 29 bits to spare, a sum of f32s is nearly always exact.
    if (same_type<T, f64> || head.error != 0) add_to_tail(sum, head.error);
  } else {
    // An f64 holds the upper 53 bits exactly.
    constexpr T low_bits = 0x7ff;
    add_element(sum, static_cast<f64>(x & ~low_bits));
    add_to_tail(sum, static_cast<int>(x & low_bits));
  }
}

template <class X, class Y>
HWY_INLINE void add_product(ErrorBudget& sum, X x, Y y) {
  const f64 product = as_factor(x) * as_factor(y);
  add_element(sum, product);
  if constexpr (!same_type<X, f32>) {
    add_to_tail(sum, op::fma(as_factor(x), as_factor(y), -product));
    // From 2^-900 up a product's rounding error is exact.
    if (magnitude(product) < 0x1p-900 && x != 0 && y != 0) sum.error += 0x1p-1005;
  }
}

template <class T>
HWY_INLINE void add_extreme(Extremes& extremes, T x, i64 index) {
  const i64 key = key_of(x);
  if (key < extremes.max.value && ~key < extremes.inverted_min.value && !is_nan(x)) return;
  extremes.merge(is_nan(x) ? Extremes::of_nan<T>(index) : Extremes{{~key, index}, {key, index}});
}

class Adder {
 public:
  Adder(std::byte* records, i64 spare, const Folds::Parts& parts, const Dealt& dealt)
      : records_(records), spare_(spare), parts_(parts), dealt_(dealt) {}

  template <class X, class Y>
  void run(const X* x, const Y* y) const {
    add_sums<true>(parts_.sum.both, x);
    add_products(parts_.products.both, x, y, parts_.sum.both == 0);
    add_extremes(x);
    if (parts_.sum.both == 0 && parts_.products.both == 0) each<i64>(0, true, [](i64&, int) {});
    add_sums<false>(parts_.sum.x, x);
    add_products(parts_.products.x, x, x, false);
    add_sums<false>(parts_.sum.y, y);
    add_products(parts_.products.y, y, y, false);
  }

 private:
  /// Calls `body(part, i)` for each element. One loop `counts` them too, which spares the usual work a second.
  template <class Part>
  HWY_INLINE void each(int offset, bool counts, auto body) const {
    std::byte* const records = records_;
    const auto spare = static_cast<u64>(spare_);
    const u64 bytes = parts_.bytes;
    const i64* const slots = dealt_.slots;
    const int size = dealt_.size;
    const auto record_of = [&](int i) { return records + lesser<u64>(slots[i], spare) * bytes; };
    if (dealt_.in_runs && offset != 0) {
      for (int i = 0, first = 0; i < size; first = i) {
        std::byte* const record = record_of(first);
        Part part = *reinterpret_cast<Part*>(record + offset);
        for (; i < size && slots[i] == slots[first]; ++i) body(part, i);
        *reinterpret_cast<Part*>(record + offset) = part;
        *reinterpret_cast<i64*>(record) += counts ? i - first : 0;
      }
      return;
    }
    const int fetching = spare * bytes > tuning::cached_table_bytes ? size - tuning::slots_ahead : 0;
    for (int i = 0; i < size; ++i) {
      if (i < fetching) __builtin_prefetch(record_of(i + tuning::slots_ahead));
      std::byte* const record = record_of(i);
      if (counts) ++*reinterpret_cast<i64*>(record);
      body(*reinterpret_cast<Part*>(record + offset), i);
    }
  }

  template <bool Counts, class T>
  HWY_NOINLINE void add_sums(int offset, const T* x) const {
    if (offset != 0) each<ErrorBudget>(offset, Counts, [=](ErrorBudget& sum, int i) { add_element(sum, x[i]); });
  }

  template <class X, class Y>
  HWY_NOINLINE void add_products(int offset, const X* x, const Y* y, bool counts) const {
    if (offset != 0) each<ErrorBudget>(offset, counts, [=](ErrorBudget& sum, int i) { add_product(sum, x[i], y[i]); });
  }

  template <class T>
  HWY_NOINLINE void add_extremes(const T* x) const {
    const auto add = [x, indices = dealt_.indices](Extremes& ends, int i) { add_extreme(ends, x[i], indices[i]); };
    if (parts_.extremes != 0) each<Extremes>(parts_.extremes, false, add);
  }

  std::byte* records_;
  i64 spare_;
  const Folds::Parts& parts_;
  const Dealt& dealt_;
};

template <class T>
HWY_INLINE const T& part_of(const std::byte* record, int offset) {
  return *reinterpret_cast<const T*>(record + offset);
}

HWY_INLINE Bounds bounds_of(const std::byte* record, int sum, int products) {
  return {sum != 0 ? part_of<ErrorBudget>(record, sum).enclosure() : Enclosure(),
          products != 0 ? part_of<ErrorBudget>(record, products).enclosure() : Enclosure()};
}

/// With what is wanted known here, a slot takes a few instructions.
template <Reduction Total, Type Result>
HWY_NOINLINE void finish_totals(const std::byte* record, const Folds::Parts& parts, Type wide, i64 count,
                                Finished* results) {
  const int offset = Total == Reduction::dot ? parts.products.both : parts.sum.both;
  for (i64 i = 0, bytes = parts.bytes; i < count; ++i, record += bytes) {
    const auto& sum = part_of<ErrorBudget>(record, offset);
    // Nearly every short sum is exact, and then one rounding does.
    if (Total != Reduction::mean && sum.error == 0 && is_finite(sum.head) && (Result == Type::f64 || sum.tail == 0)) {
      results[i] = {bits_in(Result, sum.head + sum.tail + 0.0)};
      continue;
    }
    // f32 terms cannot overflow, so a head that is not finite is what IEEE 754 makes of the terms that are not.
    const Bounds bounds{.sum = sum.enclosure(),
                        .products = sum.enclosure(),
                        .specials = wide == Type::f32 ? special::kind_of(sum.head) : 0};
    results[i] = Finish{Result, part_of<i64>(record, 0), 0}.from<work_for(Total)>(bounds, {Total, Result});
  }
}

template <Reduction Total>
bool finishes_totals(const std::byte* records, const Folds::Parts& parts, Type wide, i64 count, Wanted wanted,
                     Finished* results) {
  if (wanted.reduction != Total || (wanted.type != Type::f32 && wanted.type != Type::f64)) return false;
  (wanted.type == Type::f32 ? finish_totals<Total, Type::f32> : finish_totals<Total, Type::f64>)(records, parts, wide,
                                                                                                 count, results);
  return true;
}

}  // namespace

void add_dealt(const Request& request, std::byte* records, i64 spare, const Folds::Parts& parts, const Dealt& dealt) {
  visit_wide(request.x_wide, request.y_wide, [&]<class X, class Y>(X, Y) {
    Adder(records, spare, parts, dealt).run(static_cast<const X*>(dealt.x), static_cast<const Y*>(dealt.y));
  });
}

void finish_records(const Request& request, const std::byte* record, const Folds::Parts& parts, i64 count,
                    Wanted wanted, Finished* results) {
  if (finishes_totals<Reduction::sum>(record, parts, request.x_wide, count, wanted, results) ||
      finishes_totals<Reduction::mean>(record, parts, request.x_wide, count, wanted, results) ||
      finishes_totals<Reduction::dot>(record, parts, request.x_wide, count, wanted, results)) {
    return;
  }
  for (i64 i = 0; i < count; ++i, record += parts.bytes) {
    Bounds both = bounds_of(record, parts.sum.both, parts.products.both);
    if (parts.skipped != 0) both.skipped = part_of<i64>(record, parts.skipped);
    const Finish finish{request.finish.wide, part_of<i64>(record, 0) + both.skipped, request.finish.ddof};
    if (is_paired(request.work)) {
      Sides<Bounds> sides{both, bounds_of(record, parts.sum.x, parts.products.x),
                          bounds_of(record, parts.sum.y, parts.products.y)};
      results[i] = finish_of<Work::correlation>(finish, sides, wanted);
      continue;
    }
    if (parts.extremes != 0) both.extremes = part_of<Extremes>(record, parts.extremes);
    finish.note_if_constant(both);
    results[i] = finish.from(both, wanted);
  }
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(add_dealt);
HWY_EXPORT(finish_records);

namespace {

Folds::Parts parts_for(const Request& request) {
  Folds::Parts parts;
  const auto place = [&](bool needed, int bytes) {
    return needed ? std::exchange(parts.bytes, parts.bytes + bytes) : 0;
  };
  const auto place_sides = [&](bool (*needs)(Work)) {
    const auto place_side = [&](Side side) { return place(needs(work_of(request.work, side)), sizeof(ErrorBudget)); };
    return Sides<int>{place_side(Side::both), place_side(Side::x), place_side(Side::y)};
  };
  parts.sum = place_sides(needs_sum);
  parts.products = place_sides(needs_products);
  parts.extremes = place(needs_extremes(request.work), sizeof(Extremes));
  parts.skipped = place((request.masked || request.skip_nan) && request.counts_skipped, sizeof(i64));
  return parts;
}

}  // namespace

Folds::Folds(const Request& request, i64 most)
    : request_(request),
      parts_(parts_for(request)),
      records_(backend().allocate((most + 1) * parts_.bytes, Device::cpu())) {}

void Folds::start(i64 slots) {
  spare_ = slots;
  std::memset(records_.get(), 0, (slots + 1) * parts_.bytes);
  // No key is below these, so a slot's first element is a record.
  const Extremes none{{lowest<i64>}, {lowest<i64>}};
  for (i64 slot = 0; slot <= slots && parts_.extremes != 0; ++slot) part<Extremes>(slot, parts_.extremes) = none;
}

Dealt Folds::thinned(Dealt dealt, bool counts) {
  if (dealt.where == nullptr && !request_.skip_nan) return dealt;
  u8 kept[tuning::tile];
  if (mark_kept(kept, dealt.where, request_.skip_nan, request_.x_wide, dealt.x, dealt.y, dealt.size) == 0) return dealt;
  for (int i = 0; i < dealt.size && counts && parts_.skipped != 0; ++i) {
    part<i64>(static_cast<i64>(lesser<u64>(dealt.slots[i], spare_)), parts_.skipped) += 1 - kept[i];
  }
  thinned_.resize(tuning::tile);
  for (int i = 0; i < dealt.size; ++i) thinned_[i] = dealt.slots[i] | (i64{kept[i]} - 1);
  dealt.slots = thinned_.data();
  dealt.in_runs = false;
  return dealt;
}

void Folds::add(const Dealt& dealt) {
  HWY_DYNAMIC_DISPATCH(add_dealt)(request_, static_cast<std::byte*>(records_.get()), spare_, parts_, dealt);
}

void Folds::merge(const Folds& other, i64 slot) {
  part<i64>(slot, 0) += other.count(slot);
  if (parts_.skipped != 0) part<i64>(slot, parts_.skipped) += other.part<i64>(slot, parts_.skipped);
  if (parts_.extremes != 0) part<Extremes>(slot, parts_.extremes).merge(other.part<Extremes>(slot, parts_.extremes));
  for (const Sides<int>& sides : {parts_.sum, parts_.products}) {
    for (const int sum : {sides.both, sides.x, sides.y}) {
      if (sum != 0) part<ErrorBudget>(slot, sum).merge(other.part<ErrorBudget>(slot, sum));
    }
  }
}

void Folds::finish(Range slots, Wanted wanted, Finished* results) const {
  HWY_DYNAMIC_DISPATCH(finish_records)(request_, &part<std::byte>(slots.begin, 0), parts_, slots.end - slots.begin,
                                       wanted, results);
}

}  // namespace vexact::detail::cpu
#endif
