#include "cpu/integers.hpp"

#include <algorithm>
#include <type_traits>

#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/integers.cpp"
#include <hwy/foreach_target.h>

#include "cpu/extremes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

// Each loop takes the elements as the signed `Key` of their width, and a `flip` of some bits: the sign's turns the
// order of unsigned integers into that, and all turn a minimum into a maximum.

/// For the minimum and then the maximum. The two cost no more than one, since each waits for its last result.
template <class Key>
std::array<i64, 2> greatest(const void* x, int count, i64 sign) {
  Key low = highest<Key>;
  Key high = lowest<Key>;
  for (int i = 0; i < count; ++i) {
    const Key key = static_cast<const Key*>(x)[i] ^ static_cast<Key>(sign);
    low = lesser(low, key);
    high = greater_of(high, key);
  }
  return {~low, high};
}

template <class Key>
void raise_each(void* best, const void* x, int count, i64 flip) {
  Key* const keys = static_cast<Key*>(best);
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    keys[i] = greater_of<Key>(keys[i], static_cast<const Key*>(x)[i] ^ static_cast<Key>(flip));
  }
}

template <class Key>
int find(const void* x, int count, i64 bits) {
  return place_of_bits(static_cast<const Key*>(x), count, static_cast<Key>(bits));
}

template <class Key>
void offer(Greatest<i64>& best, const Block& block, i64 bits, i64 key) {
  offer_extreme(best, block, static_cast<Key>(bits), key);
}

template <class Key>
u64 largest_gap(const Block& block, i64 flip) {
  using Gap = std::make_unsigned_t<Key>;
  Gap largest = 0;
  for (int i = 0, count = block.size; i < count; ++i) {
    const Key x = static_cast<const Key*>(block.x)[i] ^ static_cast<Key>(flip);
    const Key y = static_cast<const Key*>(block.y)[i] ^ static_cast<Key>(flip);
    largest = greater_of<Gap>(largest, static_cast<Gap>(greater_of(x, y)) - static_cast<Gap>(lesser(x, y)));
  }
  return largest;
}

template <class Key>
constexpr IntegerLoops loops_of{greatest<Key>, raise_each<Key>, find<Key>, offer<Key>, largest_gap<Key>};

}  // namespace

const IntegerLoops* integer_loops(int width) {
  return width == 1 ? &loops_of<i8> : (width == 2 ? &loops_of<i16> : (width == 4 ? &loops_of<i32> : &loops_of<i64>));
}

/// For each row, the first place that has a true bool, which is any byte but zero, or else a false one; or its end.
void find_truths(const Panel& panel, bool truth, i64* places) {
  const Tag<u8> tag;
  const auto place_in = [&, count = panel.count](const u8* x) HWY_ATTR {
    int i = 0;
    for (; i + lanes<u8> <= count; i += lanes<u8>) {
      const auto zeros = hn::Eq(hn::LoadU(tag, x + i), hn::Zero(tag));
      const auto found = hn::FindFirstTrue(tag, truth ? hn::Not(zeros) : zeros);
      if (found >= 0) return i + static_cast<int>(found);
    }
    while (i < count && (x[i] != 0) != truth) ++i;
    return i;
  };
  for (int row = 0; row < panel.rows; ++row)
    places[row] = place_in(static_cast<const u8*>(panel.x) + row * panel.x_pitch);
}

/// In halves, which a block cannot overflow, so that the loop vectorises.
i128 sum_of_flipped(const Block& block, i64 flip) {
  const auto* const x = static_cast<const i64*>(block.x);
  i64 high = 0;
  i64 low = 0;
  for (int i = 0, count = block.size; i < count; ++i) {
    high += (x[i] ^ flip) >> 32;
    low += x[i] & 0xffffffff;
  }
  return (i128{high} << 32) + low;
}

/// Adds the products if no factor is beyond 2^26 in magnitude, so that a block of them cannot overflow an i64.
bool add_small_products(const Block& block, bool x_signed, bool y_signed, Dyadic& total) {
  static_assert(tuning::tile <= 1 << 10);
  const auto* const x = static_cast<const u64*>(block.x);
  const auto* const y = static_cast<const u64*>(block.y);
  const u64 x_offset = x_signed ? 1 << 25 : 0;
  const u64 y_offset = y_signed ? 1 << 25 : 0;
  u64 occupied = 0;
  u64 sum = 0;
  for (int i = 0, count = block.size; i < count; ++i) {
    occupied |= (x[i] + x_offset) | (y[i] + y_offset);
    sum += x[i] * y[i];
  }
  if (occupied >> 26 != 0) return false;
  total.add(term_of(static_cast<i64>(sum)));
  return true;
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(integer_loops);
HWY_EXPORT(find_truths);
HWY_EXPORT(sum_of_flipped);
HWY_EXPORT(add_small_products);

namespace {

/// Integers of one type, and how the loops' keys stand for them.
struct Integers {
  Integers(Type own, Type wide)
      : wide(wide),
        width(size_of(own)),
        sign(is_unsigned(own) ? lowest<i64> >> (64 - 8 * width) : 0),
        is_bool(own == Type::boolean),
        loops(*HWY_DYNAMIC_DISPATCH(integer_loops)(width)) {}

  /// Side 0 is the minimum's, as in `Needs`.
  [[nodiscard]] i64 flip(int side) const { return side == 0 ? ~sign : sign; }

  /// What `Extremes` keeps for one of the loops' keys.
  [[nodiscard]] i64 wide_key(i64 key, int side) const {
    if (width == 8) return key;
    const i64 inversion = side == 0 ? -1 : 0;
    const i64 value = is_bool ? ((key ^ inversion) != sign ? 1 : 0) : (key ^ inversion) - sign;
    return (wide == Type::f32 ? key_of(static_cast<f32>(value)) : key_of(static_cast<f64>(value))) ^ inversion;
  }

  /// For each row of bools. The first false is the minimum and the first true the maximum. Without one, all are equal.
  void find_extreme_bools(const Panel& panel, int side, i64* keys, i64* places) const {
    HWY_DYNAMIC_DISPATCH(find_truths)(panel, side != 0, places);
    const i64 best = wide_key(side ^ flip(side), side);
    const i64 other = wide_key((1 - side) ^ flip(side), side);
    for (int row = 0, rows = panel.rows, count = panel.count; row < rows; ++row) {
      keys[row] = places[row] < count ? best : other;
      places[row] = places[row] < count ? places[row] : 0;
    }
  }

  void offer_bools(Extremes& extremes, const Block& block) const {
    const auto* const x = static_cast<const u8*>(block.x);
    for (int side = 0; side < 2; ++side) {
      i64 key = 0;
      i64 first = 0;
      find_extreme_bools({x, x, 0, 0, nullptr, 1, block.size}, side, &key, &first);
      Greatest<i64>& best = side == 0 ? extremes.inverted_min : extremes.max;
      if (!may_beat(best, block, key)) continue;
      const auto is_alike = [&, truth = x[first] != 0](int i) { return (x[i] != 0) == truth; };
      best.merge({key, block.from->lowest_index(static_cast<int>(first), block.size, is_alike)});
    }
  }

  void offer(Extremes& extremes, const Block& block) const {
    if (is_bool) return offer_bools(extremes, block);
    const std::array keys = loops.greatest(block.x, block.size, sign);
    for (int side = 0; side < 2; ++side) {
      const i64 key = keys[side];
      loops.offer(side == 0 ? extremes.inverted_min : extremes.max, block, key ^ flip(side), wide_key(key, side));
    }
  }

  Type wide;
  int width;
  /// For unsigned integers, the lowest key; and otherwise 0.
  i64 sign;
  bool is_bool;
  const IntegerLoops& loops;
};

class NarrowLanes final : public Lanes {
 public:
  NarrowLanes(const Request& request, const Needs& needs) : integers_(request.x_type, request.x_wide), needs_(needs) {}

  void add_columns(const Panel& panel, i64, int) override {
    for (int side = 0; side < 2; ++side) {
      if (!needs_.extreme[side]) continue;
      if (columns_ == 0) with_best(side, [&]<class Key>(Key* best) { std::fill_n(best, panel.count, lowest<Key>); });
      for (int row = 0; row < panel.rows; ++row) {
        integers_.loops.raise_each(best_[side], row_of(panel, row), panel.count, integers_.flip(side));
      }
    }
    columns_ = std::max(columns_, panel.count);
  }

  void add_rows(const Panel& panel) override {
    if (integers_.is_bool) return add_rows_of_bools(panel);
    for (int row = 0; row < panel.rows; ++row, ++rows_) {
      const std::array keys = integers_.loops.greatest(row_of(panel, row), panel.count, integers_.sign);
      for (int side = 0; side < 2; ++side) {
        if (!needs_.extreme[side]) continue;
        const i64 key = keys[side];
        found.extreme[side].key[rows_] = integers_.wide_key(key, side);
        if (!needs_.index) continue;
        found.extreme[side].index[rows_] =
            integers_.loops.find(row_of(panel, row), panel.count, key ^ integers_.flip(side));
      }
    }
  }

  void close() override {
    for (int side = 0; side < 2; ++side) {
      if (!needs_.extreme[side]) continue;
      with_best(side, [&](const auto* best) {
        std::transform(best, best + columns_, found.extreme[side].key,
                       [integers = integers_, side](i64 key) { return integers.wide_key(key, side); });
      });
    }
    rows_ = columns_ = 0;
  }

  /// Only columns are merged.
  void merge(const Findings& other, int first, int count, i64) override {
    for (int side = 0; side < 2; ++side) {
      i64* const own = found.extreme[side].key;
      for (int lane = 0; needs_.extreme[side] && lane < count; ++lane) {
        own[lane] = std::max(own[lane], other.extreme[side].key[first + lane]);
      }
    }
  }

 private:
  void add_rows_of_bools(const Panel& panel) {
    for (int side = 0; side < 2; ++side) {
      LaneExtremes& best = found.extreme[side];
      if (needs_.extreme[side]) integers_.find_extreme_bools(panel, side, best.key + rows_, best.index + rows_);
    }
    rows_ += panel.rows;
  }

  [[nodiscard]] const void* row_of(const Panel& panel, int row) const {
    return static_cast<const std::byte*>(panel.x) + row * panel.x_pitch * integers_.width;
  }

  void with_best(int side, const auto& body) {
    void* const best = best_[side];
    if (integers_.width == 1) return body(static_cast<i8*>(best));
    integers_.width == 2 ? body(static_cast<i16*>(best)) : body(static_cast<i32*>(best));
  }

  const Integers integers_;
  const Needs needs_;
  int rows_ = 0;
  int columns_ = 0;
  alignas(64) std::byte best_[2][sizeof(PerLane<i32>)];
};

/// The halves of the products are summed apart, which needs no carries out of 128 bits.
template <class X, class Y>
void add_products(const Block& block, Dyadic& sum) {
  constexpr bool is_signed = same_type<X, i64> || same_type<Y, i64>;
  using Product = Choose<is_signed, i128, u128>;
  i128 high = 0;
  i128 low = 0;
  for (int i = 0; i < block.size; ++i) {
    const Product product = Product{static_cast<const X*>(block.x)[i]} * static_cast<const Y*>(block.y)[i];
    high += static_cast<Choose<is_signed, i64, u64>>(product >> 64);
    low += static_cast<u64>(product);
  }
  add_whole(sum, low);
  const Term top = term_of(static_cast<i64>(high >> 64));
  sum.add(Term{static_cast<u64>(high), 64, false});
  sum.add(Term{top.magnitude, 128, top.negative});
}

}  // namespace

bool has_narrow_integers(const Request& request) {
  return !is_float(request.x_type) && request.x_type == request.y_type && is_float(request.x_wide) && !request.masked &&
         !request.groups;
}

void find_integer_extremes(Blocks& blocks, Extremes& extremes) {
  const Integers integers(blocks.x_read(), blocks.x_wide());
  for (Block block; blocks.next(block, tuning::integer_block_bytes / integers.width);) {
    integers.offer(extremes, block);
    // Bools have no third value to find.
    if (integers.is_bool && blocks.is_ordered() && extremes.max.value != ~extremes.inverted_min.value) return;
  }
}

void total_integers(Blocks& blocks, Work work, Totals& totals) {
  const Integers integers(blocks.x_read(), blocks.x_wide());
  const bool x_signed = blocks.x_wide() == Type::i64;
  const bool y_signed = blocks.y_wide() == Type::i64;
  const auto products = y_signed ? (x_signed ? add_products<i64, i64> : add_products<u64, i64>)
                                 : (x_signed ? add_products<i64, u64> : add_products<u64, u64>);
  i128 sum = 0;
  bool small = needs_products(work);
  for (Block block; blocks.next(block, tuning::tile);) {
    if (needs_sum(work))
      sum += HWY_DYNAMIC_DISPATCH(sum_of_flipped)(block, integers.sign) - i128{integers.sign} * block.size;
    small = small && HWY_DYNAMIC_DISPATCH(add_small_products)(block, x_signed, y_signed, totals.products);
    if (needs_products(work) && !small) products(block, totals.products);
    if (needs_extremes(work)) integers.offer(totals.extremes, block);
  }
  add_whole(totals.sum, sum);
}

void find_integer_distance(Blocks& blocks, Distance& distance) {
  const Integers integers(blocks.x_read(), blocks.x_wide());
  for (Block block; blocks.next(block, tuning::enclose_block);) {
    if (blocks.x_wide() == blocks.y_wide()) {
      // The wide type holds the distance exactly.
      const u64 gap = integers.loops.largest_gap(block, integers.sign);
      const u64 bits =
          integers.width == 4 ? bit_cast<u64>(static_cast<f64>(gap)) : bit_cast<u32>(static_cast<f32>(gap));
      distance.merge({integers.width == 8 ? gap : bits});
      continue;
    }
    if (blocks.x_wide() == Type::u64) std::swap(block.x, block.y);
    for (int i = 0; i < block.size; ++i) {
      distance.add(static_cast<const i64*>(block.x)[i], static_cast<const u64*>(block.y)[i], false);
    }
  }
}

std::unique_ptr<Lanes> make_narrow_lanes(const Request& request, const Needs& needs) {
  return std::make_unique<NarrowLanes>(request, needs);
}

}  // namespace vexact::detail::cpu
#endif
