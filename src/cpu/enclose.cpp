// The first pass: each block's sum in floating point, with a bound on its error.

#include <cmath>
#include <limits>
#include <utility>

#include "core/visit.hpp"
#include "cpu/blocks.hpp"
#include "cpu/error_budget.hpp"
#include "cpu/integers.hpp"
#include "cpu/passes.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/enclose.cpp"
#include <hwy/foreach_target.h>

#include "cpu/extremes-inl.hpp"
#include "cpu/plain_sum-inl.hpp"
#include "cpu/specials-inl.hpp"
#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {
namespace {

/// No term of a block goes through more roundings than this: one to form it, one for each turn of the loop (a wider
/// group takes fewer), and at most five to join the chains and lanes.
/// Summing with d roundings errs by d * unit_roundoff * sum(abs(term)).
template <class T>
f64 relative_error(const Block& block) {
  const int turns = block.size / Group<T>::size + 1;
  return (turns + 6) * unit_roundoff;
}

/// A short call has one block, and would spend a tenth of its time waiting for a merge with nothing.
HWY_INLINE void add_block(ErrorBudget& budget, const ErrorBudget& block) {
  if (budget.head == 0 && budget.tail == 0 && budget.error == 0) {
    budget = block;
  } else {
    budget.merge(block);
  }
}

/// The largest abs(term), as rounded in the input's type.
template <class T, Work Terms>
class LargestTerm {
 public:
  HWY_INLINE LargestTerm() : largest_(hn::Zero(Whole())) {}

  HWY_INLINE void add(const Group<T>& group) {
    hn::Vec<Whole> largest = size_of_term(group, 0);
    for (int i = 1; i < Group<T>::vectors; ++i) largest = hn::Max(largest, size_of_term(group, i));
    largest_ = hn::Max(largest_, largest);
  }

  [[nodiscard]] HWY_INLINE f64 value() const { return bit_cast<T>(max_of(largest_)); }

 private:
  /// Magnitudes order as their bits do, and comparing those leaves the floating-point units free.
  using Whole = Tag<SignedBits<T>>;

  static HWY_INLINE hn::Vec<Whole> size_of_term(const Group<T>& group, int which) {
    const Vec<T> x = whole_vector(group.x, which);
    return hn::BitCast(Whole(), hn::Abs(Terms == Work::sum ? x : hn::Mul(x, whole_vector(group.y, which))));
  }

  hn::Vec<Whole> largest_;
};

/// f32 terms, summed in f64. There the products are exact, and can neither overflow nor underflow.
/// `Work::stats` stands for a sum that has the sum of its squares beside it.
template <Work Terms, class Turn>
class WideSum {
 public:
  static f64 raise_anchor(f64 anchor, Block&) { return anchor; }

  HWY_INLINE explicit WideSum(f64) {
    for (Vec<f64>& chain : total_) chain = hn::Zero(Tag<f64>());
  }

  HWY_INLINE void add(const Turn& group) {
    for (int i = 0; i < Turn::chains; ++i) {
      const Vec<f64> x = widened(group.x, i);
      const Vec<f64> y = Terms == Work::products ? widened(group.y, i) : x;
      total_[i] = needs_sum(Terms) ? add_on_multiplier(total_[i], x) : hn::MulAdd(x, y, total_[i]);
    }
    if constexpr (Terms == Work::sum || Terms == Work::products) largest_.add(group);
  }

  [[nodiscard]] static bool held() { return true; }
  [[nodiscard]] static bool is_precise() { return true; }

  HWY_INLINE void add_to(ErrorBudget& budget, const Block& block) const {
    // The largest product was rounded to f32: by a relative 2^-24, which is of higher order, or by an underflow.
    const f64 largest = largest_.value() + (Terms == Work::products ? 0x1p-149 : 0);
    add_block(budget,
              {total(), 0, relative_error<f32>(block) * (Terms == Work::squares ? total() : largest * block.size)});
  }

  /// By Cauchy and Schwarz, sum(abs(x)) is at most sqrt(n sum(x^2)).
  HWY_INLINE void add_to(ErrorBudget& budget, const Block& block, const WideSum<Work::squares, Turn>& squares) const {
    add_block(budget, {total(), 0, relative_error<f32>(block) * std::sqrt(squares.total() * block.size)});
  }

  [[nodiscard]] HWY_INLINE f64 total() const { return sum_of(total_); }

 private:
  Vec<f64> total_[Turn::chains];
  LargestTerm<f32, Terms> largest_;
};

/// f64 terms, added onto an anchor (1 + 2^-5) 2^e, with what each addition rounds away summed on the side.
///
/// The block counts only if every partial total stays in [1, 1 + 2^-4) 2^e. Then each is a multiple of
/// u = 2^(e - 52), so the step from one to the next is computed exactly, and so are their distances from the anchor and
/// the sum of those over 16 lanes. A term less its step is the residue. It is at most u, and is formed with one
/// rounding (any underflow being far below that, as e >= -900). So only the sum of the residues errs.
template <Work Terms, class Turn>
class AnchoredSum {
 public:
  /// An anchor with room for a whole block of terms as large as this block's, or NaN if there is none.
  static f64 raise_anchor(f64 anchor, Block block) {
    LargestTerm<f64, Terms> largest;
    sweep<f64>(block, largest);
    const int turns = greater_of(block.size, tuning::enclose_block) / Group<f64>::size;
    const f64 room = greater_of(largest.value() * (turns * 0x1p7), 0x1p-900);
    if (!(room < 0x1p1020)) return std::numeric_limits<f64>::quiet_NaN();
    return greater_of(anchor, bit_cast<f64>(bit_cast<u64>(room) & format_of<f64>().infinity) * (1 + 0x1p-5));
  }

  HWY_INLINE explicit AnchoredSum(f64 anchor)
      : anchor_(hn::Set(Tag<f64>(), anchor)), moved_(hn::Zero(Tag<f64>())), residues_(moved_) {
    for (Vec<f64>& chain : total_) chain = anchor_;
  }

  HWY_INLINE void add(const Turn& group) {
    Vec<f64> residue[Turn::chains];
    for (int i = 0; i < Turn::chains; ++i) {
      const Vec<f64> before = total_[i];
      const Vec<f64> x = widened(group.x, i);
      const Vec<f64> y = Terms == Work::products ? widened(group.y, i) : x;
      if (Terms == Work::sum) {
        total_[i] = hn::Add(before, x);
        residue[i] = subtract_on_multiplier(x, subtract_on_multiplier(total_[i], before));
      } else if (HWY_NATIVE_FMA) {
        total_[i] = hn::MulAdd(x, y, before);
        residue[i] = hn::MulSub(x, y, hn::Sub(total_[i], before));
      } else {
        const Vec<f64> product = hn::Mul(x, y);
        total_[i] = hn::Add(before, product);
        residue[i] = hn::Add(hn::Sub(product, hn::Sub(total_[i], before)), product_error(x, y, product));
      }
      // A sum of squares only grows, so its last total speaks for all.
      if (Terms != Work::squares) moved_ = hn::Or(moved_, hn::Xor(total_[i], anchor_));
    }
    // Joined at once, to spare a register.
    residues_ = hn::Add(residues_, joined<Turn::chains>(residue));
  }

  /// Whether the sign, the exponent and four more bits of every total were the anchor's.
  [[nodiscard]] HWY_INLINE bool held() const {
    const Tag<u64> tag;
    Vec<f64> moved = moved_;
    if (Terms == Work::squares) {
      for (const Vec<f64>& chain : total_) moved = hn::Or(moved, hn::Xor(chain, anchor_));
    }
    return hn::AllTrue(tag, hn::Eq(hn::ShiftRight<48>(hn::BitCast(tag, moved)), hn::Zero(tag)));
  }

  /// Whether the bound, which is about 2^-85 of the anchor, leaves the sum ten bits to spare. Only speed depends on it.
  [[nodiscard]] HWY_INLINE bool is_precise() const { return magnitude(head()) > hn::GetLane(anchor_) * 0x1p-22; }

  HWY_INLINE void add_to(ErrorBudget& budget, const Block& block) const {
    const f64 largest_residue = hn::GetLane(anchor_) * 0x1p-52;
    add_block(budget, {head(), hn::GetLane(hn::SumOfLanes(Tag<f64>(), residues_)),
                       relative_error<f64>(block) * largest_residue * block.size});
  }

 private:
  [[nodiscard]] HWY_INLINE f64 head() const {
    Vec<f64> steps[Turn::chains];
    for (int i = 0; i < Turn::chains; ++i) steps[i] = hn::Sub(total_[i], anchor_);
    return sum_of(steps);
  }

  Vec<f64> anchor_;
  Vec<f64> moved_;
  Vec<f64> residues_;
  Vec<f64> total_[Turn::chains];
};

/// Stands in for the sum when only the extremes are wanted, to report a NaN.
template <class T>
class NanWatch {
 public:
  static f64 raise_anchor(f64 anchor, Block&) { return anchor; }

  HWY_INLINE explicit NanWatch(f64) : ordered_(hn::FirstN(Tag<T>(), lanes<T>)) {}

  HWY_INLINE void add(const Group<T>& group) {
    for (int i = 0; i < Group<T>::vectors; ++i) {
      ordered_ = hn::And(ordered_, hn::Eq(whole_vector(group.x, i), whole_vector(group.x, i)));
    }
  }

  [[nodiscard]] HWY_INLINE bool held() const { return hn::AllTrue(Tag<T>(), ordered_); }
  static bool is_precise() { return true; }
  static void add_to(ErrorBudget&, const Block&) {}

 private:
  hn::Mask<Tag<T>> ordered_;
};

/// Stands in for a part that the work does not need.
struct Unneeded {
  static f64 raise_anchor(f64 anchor, Block&) { return anchor; }
  explicit Unneeded(f64 = 0) {}
  static void add(const auto&) {}
  static bool held() { return true; }
  static bool is_precise() { return true; }
  static void add_to(ErrorBudget&, const Block&) {}
  static void update(Extremes&, const Block&) {}
};

template <class T, Work Terms, class Turn>
using SumOf = Choose<same_type<T, f32>, WideSum<Terms, Turn>, AnchoredSum<Terms, Turn>>;

/// Goes on from a block whose sums failed. If that is for a NaN or an infinity, no result depends on them any more.
template <class T>
HWY_NOINLINE void go_on_without_sums(Blocks& blocks, Block block, Estimate& estimate) {
  const Work work = blocks.work();
  // After a NaN, all that can be left to do is to count, or to find one with a lower index.
  const bool nan_ends =
      !blocks.request().masked && !blocks.request().skip_nan && (!needs_extremes(work) || blocks.is_ordered());
  do {
    estimate.specials |= look_for_specials<T>(block, work, estimate.extremes);
    if (estimate.specials == 0) return;
  } while (!(nan_ends && (estimate.specials & special::nan) != 0) && blocks.next(block, tuning::enclose_block));
  estimate.sum = estimate.products = {};
  estimate.skipped += blocks.skipped();
}

struct OneSum {
  f64 head[1] = {};
  f64 tail[1] = {};
};

/// False if the block's sum has to be bounded.
template <class Given>
HWY_INLINE bool add_unrounded(ErrorBudget& budget, Block& block) {
  using Sum = PlainSum<WideOf<Given>, Work::sum>;
  OneSum total;
  const bool succeeded = block.size >= lanes<f64> && block.from->attempts.succeed(&total, [&]() HWY_ATTR {
    Sum sum;
    sum.template add_row<Given>(block);
    sum.store_joined(total, 0);
  });
  if (succeeded) add_block(budget, Sum::exact_at(total, 0));
  return succeeded;
}

/// Adds a block as it is stored. False if it needs the usual sums, or is not finite.
template <class Given, Work Kept>
HWY_NOINLINE bool add_stored(Estimate& estimate, Block& block) {
  if (block.size < lanes<WideOf<Given>>) return false;
  ErrorBudget part;
  if constexpr (Kept == Work::sum) {
    if (!add_unrounded<Given>(part, block)) return false;
  } else {
    using Squares = PlainSum<f32, Kept>;
    Squares squares;
    OneSum total;
    squares.template add_row<Given>(block);
    squares.store_joined(total, 0);
    part = {total.head[0], 0, Squares::depth_of_row(block.size) * unit_roundoff * total.head[0]};
  }
  if (part.is_finite()) add_block(Kept == Work::sum ? estimate.sum : estimate.products, part);
  return part.is_finite();
}

template <class T, Work Kept>
void enclose_blocks(Blocks& blocks, Estimate& estimate) {
  constexpr bool beside_squares = same_type<T, f32> && Kept == Work::stats;
  // Squares alone are so little work that narrow vectors would wait on the latency of the usual number of chains.
  using Turn = Group<T, (Kept == Work::squares && lanes<f64> <= 4 ? 2 : 1) * Group<T>::chains>;
  using Sum = Choose<needs_sum(Kept), SumOf<T, beside_squares ? Work::stats : Work::sum, Turn>,
                     Choose<Kept == Work::extremes, NanWatch<T>, Unneeded>>;
  using Products =
      Choose<needs_products(Kept), SumOf<T, Kept == Work::products ? Work::products : Work::squares, Turn>, Unneeded>;

  blocks.allow_zeros(!needs_extremes(Kept));
  // A block first tries the anchors of the one before, since measuring it takes a sweep of its own. That goes for the
  // last result's too, but these elements may be so much smaller that those hold and yet lose too many bits.
  auto [sum_anchor, products_anchor] = std::exchange(blocks.anchors, {});
  bool borrowed =
      same_type<T, f64> && (sum_anchor > 0 || !needs_sum(Kept)) && (products_anchor > 0 || !needs_products(Kept));
  bool measure = !borrowed;
  const bool tries = Kept == Work::sum && blocks.length() >= tuning::least_unrounded_result;
  const auto next = [&](Block& block) {
    if constexpr (Kept == Work::sum || (same_type<T, f32> && Kept == Work::squares)) {
      if (tries || Kept == Work::squares) {
        blocks.offer_stored([&](Block& own, Type stored) {
          return with_stored<T, UnlessNan<T>>(stored,
                                              [&]<class Given>() { return add_stored<Given, Kept>(estimate, own); });
        });
      }
    }
    return blocks.next(block, tries && blocks.attempts.is_hopeful() ? tuning::unrounded_block : tuning::enclose_block);
  };
  for (Block block; next(block);) {
    for (const bool done = tries && add_unrounded<T>(estimate.sum, block); !done; measure = true) {
      if (measure) {
        sum_anchor = Sum::raise_anchor(sum_anchor, block);
        products_anchor = Products::raise_anchor(products_anchor, block);
      }
      Sum sum(sum_anchor);
      Products products(products_anchor);
      Choose<needs_extremes(Kept), Limits<T>, Unneeded> limits;
      sweep<T, Turn>(block, sum, products, limits);
      if (std::exchange(borrowed, false) && !(sum.is_precise() && products.is_precise())) {
        sum_anchor = products_anchor = 0;
      } else if (sum.held() && products.held()) {
        if constexpr (beside_squares) {
          sum.add_to(estimate.sum, block, products);
        } else {
          sum.add_to(estimate.sum, block);
        }
        products.add_to(estimate.products, block);
        limits.update(estimate.extremes, block);
        measure = false;
        break;
      }
      if (measure) {
        estimate.sum.merge({std::numeric_limits<f64>::quiet_NaN(), 0, 0});
        break;
      }
    }
    if (!estimate.is_finite()) [[unlikely]]
      return go_on_without_sums<T>(blocks, block, estimate);
  }
  blocks.anchors = {sum_anchor, products_anchor};
  estimate.skipped += blocks.skipped();
}

}  // namespace

void enclose_share(Blocks& blocks, Estimate& estimate) {
  visit(blocks.work(), [&]<Work Kept>() {
    (blocks.request().x_wide == Type::f32 ? enclose_blocks<f32, Kept> : enclose_blocks<f64, Kept>)(blocks, estimate);
  });
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vexact::detail::cpu {

HWY_EXPORT(enclose_share);

void enclose(Blocks& blocks, Estimate& estimate) {
  if (blocks.is_narrow()) return find_integer_extremes(blocks, estimate.extremes);
  HWY_DYNAMIC_DISPATCH(enclose_share)(blocks, estimate);
}

}  // namespace vexact::detail::cpu
#endif
