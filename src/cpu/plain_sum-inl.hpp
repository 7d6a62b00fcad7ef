// Sums that do nothing but add. Compiled once for each Highway target, hence the toggling guard.

#if defined(VEXACT_CPU_PLAIN_SUM) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_PLAIN_SUM
#undef VEXACT_CPU_PLAIN_SUM
#else
#define VEXACT_CPU_PLAIN_SUM
#endif

#include "cpu/error_budget.hpp"
#include "cpu/stage-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

/// Plain sums in f64, in which the terms have bits to spare. Those of f32 have 29. An f64 is cut in two, its upper 26
/// bits going to the head and the rest to the tail. Products are of f32, and are worth trying only if those have been
/// widened from 16 bits or fewer.
///
/// `Attempts` tries them. If no operation was inexact or invalid, a head that is not finite is what IEEE 754 makes of
/// the terms, and is a NaN only if one of them is. An infinite f64 is invalid to cut.
///
/// A norm's squares of f32 come here too. They may round, since their sum bounds its own error.
template <class T, Work Terms>
class PlainSum {
 public:
  static constexpr bool has_tail = same_type<T, f64>;
  static_assert(Terms == Work::sum || !has_tail);
  /// With so little else to do, it takes eight sums to hide the latency of narrow vectors.
  using Turn = Group<T, !has_tail && lanes<f64> <= 4 ? 8 : 4>;
  static constexpr int size = Turn::size;

  /// The most additions that a term of a row goes through: one a turn, seven for what is left, and five to join.
  static constexpr int depth_of_row(int count) { return count / size + 12; }

  HWY_INLINE PlainSum() {
#pragma GCC unroll 8  // or it is a slow memset
    for (int i = 0; i < chains; ++i) head_[i] = tail_[i] = hn::Zero(Tag<f64>());
  }

  HWY_INLINE void add(const Turn& group) {
    for (int i = 0; i < chains; ++i) add(i, widened(group.x, i), widened(group.y, i));
  }

  /// Of at least a vector's worth of elements, which are `Given` as T or else as a `Stage` takes them.
  template <class Given = T>
  HWY_INLINE void add_row(Block& block) {
    const auto* const x = static_cast<const Given*>(block.x);
    const auto* const y = static_cast<const Given*>(block.y);
    if constexpr (same_type<Given, T>) {
      add_rest({x, y, nullptr}, sweep_whole_turns<T, Turn>(block, *this), block.size);
    } else {
      const int turns = block.size / size;
      const int last = greater_of(block.size - size, 0);
      const std::uintptr_t ahead = block.ahead;
      const std::uintptr_t second_stream = block.second_stream;
      Stage<Given, Turn, Terms == Work::products> ring[stages], rest;  // NOLINT(readability-isolate-declaration)
      for (int turn = 0; turn < lesser(stages, turns); ++turn) ring[turn].fill(x + turn * size, y + turn * size);
      if (turns * size < block.size) rest.fill(x + last, y + last, block.size - last);
      for (int turn = 0; turn < turns; ++turn) {
        const int later = lesser((turn + stages) * size, last);
        prefetch<size * sizeof(Given)>(ahead + later * sizeof(Given));
        if (Terms == Work::products) prefetch<size * sizeof(Given)>(ahead + second_stream + later * sizeof(Given));
        add(ring[turn % stages].turn());
        ring[turn % stages].fill(x + later, y + later);
      }
      add_rest(rest.turn(), turns * size - last, block.size - last);
    }
  }

  /// `sums` has an array of heads, and one of tails.
  HWY_INLINE void load(const auto& sums, int lane) {
    for (int i = 0; i < chains; ++i) {
      head_[i] = whole_vector(sums.head + lane, i);
      if (has_tail) tail_[i] = whole_vector(sums.tail + lane, i);
    }
  }

  HWY_INLINE void store(auto& sums, int lane) const {
    for (int i = 0; i < chains; ++i) {
      hn::StoreU(head_[i], Tag<f64>(), sums.head + lane + i * lanes<f64>);
      if (has_tail) hn::StoreU(tail_[i], Tag<f64>(), sums.tail + lane + i * lanes<f64>);
    }
  }

  HWY_INLINE void store_joined(auto& sums, int lane) const {
    sums.head[lane] = sum_of(head_);
    if (has_tail) sums.tail[lane] = sum_of(tail_);
  }

  /// What was stored for a lane, with its tail as small as can be.
  static HWY_INLINE ErrorBudget exact_at(const auto& sums, int lane) {
    if (!has_tail) return {sums.head[lane], 0, 0};
    const TwoSum sum = two_sum(sums.head[lane], sums.tail[lane]);
    return {sum.rounded, sum.error, 0};
  }

 private:
  static constexpr int chains = Turn::chains;
  static constexpr int stages = 4;

  /// Turns are long, so what is left of them goes vector by vector, unpadded.
  HWY_INLINE void add_rest(const Turn& row, int i, int end) {
    for (; i + lanes<f64> <= end; i += lanes<f64>) add(0, widened(row.x + i, 0), widened(row.y + i, 0));
    if (i == end) return;
    const int last = end - lanes<f64>;
    const auto seen = hn::FirstN(Tag<f64>(), i - last);
    add(2, hn::IfThenZeroElse(seen, widened(row.x + last, 0)), hn::IfThenZeroElse(seen, widened(row.y + last, 0)));
  }

  HWY_INLINE void add(int chain, Vec<f64> x, Vec<f64> y) {
    if constexpr (has_tail) {
      const Vec<f64> upper = hn::And(x, hn::BitCast(Tag<f64>(), hn::Set(Tag<u64>(), ~u64{0} << 27)));
      head_[chain] = hn::Add(head_[chain], upper);
      tail_[chain] = hn::Add(tail_[chain], subtract_on_multiplier(x, upper));
    } else {
      head_[chain] = Terms == Work::sum ? add_on_multiplier(head_[chain], x)
                                        : hn::MulAdd(x, Terms == Work::products ? y : x, head_[chain]);
    }
  }

  Vec<f64> head_[chains];
  Vec<f64> tail_[chains];
};

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
