// `max_abs_diff` and `compare`.

#include <cstring>

#include "core/visit.hpp"
#include "cpu/blocks.hpp"
#include "cpu/integers.hpp"
#include "cpu/passes.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/differences.cpp"
#include <hwy/foreach_target.h>

#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

/// `Distance::add` in vectors.
template <class T>
class LargestGap {
 public:
  HWY_INLINE LargestGap() : largest_(hn::Zero(Tag<SignedBits<T>>())) {}

  HWY_INLINE void add(const Group<T>& group) {
    auto largest = gap(group, 0);
    for (int i = 1; i < Group<T>::vectors; ++i) largest = hn::Max(largest, gap(group, i));
    largest_ = hn::Max(largest_, largest);
  }

  [[nodiscard]] HWY_INLINE Distance distance() const { return {static_cast<u64>(max_of(largest_))}; }

 private:
  static HWY_INLINE Vec<SignedBits<T>> gap(const Group<T>& group, int which) {
    const Vec<T> x = whole_vector(group.x, which);
    const Vec<T> y = whole_vector(group.y, which);
    return hn::BitCast(Tag<SignedBits<T>>(), hn::Abs(hn::Sub(x, y)));
  }

  Vec<SignedBits<T>> largest_;
};

template <class T>
void distance_blocks(Blocks& blocks, Distance& distance) {
  for (Block block; blocks.next(block, tuning::enclose_block);) {
    LargestGap<T> gap;
    sweep<T>(block, gap);
    distance.merge(gap.distance());
  }
}

/// Counts ulps in another type than the wide one. A loop of its own spares a copy of `compare_blocks` for each.
using UlpsLoop = void (*)(const Block& block, u64* ulps);

template <class Actual, class T>
void count_ulps(const Block& block, u64* __restrict ulps) {
  for (int i = 0, count = block.size; i < count; ++i) {
    ulps[i] = Pair<Actual>::ulps_between(static_cast<const T*>(block.x)[i], static_cast<const T*>(block.y)[i]);
  }
}

/// With `Apart`, the ulps are those that `count_apart` finds.
template <bool Ordered, bool Apart, class X, class Y>
void compare_blocks(Blocks& blocks, const Tolerance& given, UlpsLoop count_apart, Differences& result) {
  using Measured = Pair<Choose<is_real<X>, X, i64>>;
  // Copies, which the compiler knows that nothing else writes.
  const Tolerance tolerance{given.rtol, given.atol, given.max_ulps, given.use_ulps && !Apart, given.nan_differs};
  const bool use_ulps = given.use_ulps;
  HWY_ALIGN u64 ulps[Apart ? tuning::compare_block : 1];
  Differences found = result;
  for (Block block; blocks.next(block, tuning::compare_block);) {
    const auto* x = static_cast<const X*>(block.x);
    const auto* y = static_cast<const Y*>(block.y);
    const i64 least = Ordered ? 0 : blocks.least_index();
    const bool may_tie = !Ordered && found.may_be_changed_by<false>(Measured(X{}, Y{}, tolerance), least);
    if (same_type<X, Y> && found.absolute.found() && !tolerance.nan_differs && !may_tie &&
        std::memcmp(x, y, block.size * sizeof(X)) == 0) {
      continue;
    }
    if (Apart) count_apart(block, ulps);
    const auto pair_at = [&](int i) __attribute__((always_inline)) {
      Measured pair(x[i], y[i], tolerance);
      if (Apart) {
        pair.ulps = ulps[i];
        pair.matches |= pair.finite & use_ulps & (pair.ulps <= tolerance.max_ulps);
      }
      return pair;
    };
    // A loop with no branches, which vectorises, settles a block that holds neither a record nor the first mismatch.
    const int count = block.size;
    i64 mismatches = 0;
    i64 records = 0;
    for (int i = 0; i < count; ++i) {
      const Measured pair = pair_at(i);
      mismatches += pair.matches ? 0 : 1;
      records += found.may_be_changed_by<Ordered>(pair, least) ? 1 : 0;
    }
    if (records == 0) {
      found.mismatches += mismatches;
      continue;
    }
    const i64* const index = blocks.indices();
    for (int i = 0; i < count; ++i) found.add<Ordered>(pair_at(i), index[i]);
  }
  found.skipped += blocks.skipped();
  result = found;
}

template <bool Apart, class X, class Y = X>
void compare_in_order(Blocks& blocks, const Tolerance& tolerance, UlpsLoop count_apart, Differences& found) {
  const auto loop = blocks.is_ordered() ? compare_blocks<true, Apart, X, Y> : compare_blocks<false, Apart, X, Y>;
  loop(blocks, tolerance, count_apart, found);
}

template <class T>
void compare_reals(Blocks& blocks, Type actual, const Tolerance& tolerance, Differences& found) {
  visit(actual, [&]<class Actual>(Actual) {
    if constexpr (same_type<Actual, T>) {
      compare_in_order<false, T>(blocks, tolerance, nullptr, found);
    } else {
      using Steps = Choose<(is_real<Actual> || is_narrow<Actual>) && sizeof(Actual) < sizeof(T), Actual, i64>;
      compare_in_order<true, T>(blocks, tolerance, count_ulps<Steps, T>, found);
    }
  });
}

}  // namespace

void distance_share(Blocks& blocks, Distance& distance) {
  (blocks.x_wide() == Type::f32 ? distance_blocks<f32> : distance_blocks<f64>)(blocks, distance);
}

void compare_share(Blocks& blocks, Type actual, const Tolerance& tolerance, Differences& found) {
  (blocks.x_wide() == Type::f32 ? compare_reals<f32> : compare_reals<f64>)(blocks, actual, tolerance, found);
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(distance_share);
HWY_EXPORT(compare_share);

Distance distance(const Request& request) {
  Distance all;
  fold_on_threads(Source(request, true), {0, {0, request.finish.length}}, all, [](Blocks& blocks, Distance& part) {
    is_float(blocks.x_read()) ? HWY_DYNAMIC_DISPATCH(distance_share)(blocks, part)
                              : find_integer_distance(blocks, part);
  });
  return all;
}

Differences compare(const Request& request, Type actual, const Tolerance& tolerance) {
  Differences all;
  fold_on_threads(Source(request), {0, {0, request.finish.length}}, all, [&](Blocks& blocks, Differences& part) {
    visit_wide(request.x_wide, request.y_wide, [&]<class X, class Y>(X, Y) {
      if constexpr (is_real<X>) {
        HWY_DYNAMIC_DISPATCH(compare_share)(blocks, actual, tolerance, part);
      } else {
        // No target has vectors for their distances, so one copy will do.
        HWY_NAMESPACE::compare_in_order<false, X, Y>(blocks, tolerance, nullptr, part);
      }
    });
  });
  return all;
}

}  // namespace vexact::detail::cpu
#endif
