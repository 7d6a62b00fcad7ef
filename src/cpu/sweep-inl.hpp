// The loop that the vector kernels share. Compiled once for each Highway target, hence the toggling guard.

#if defined(VEXACT_CPU_SWEEP) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_SWEEP
#undef VEXACT_CPU_SWEEP
#else
#define VEXACT_CPU_SWEEP
#endif

#include <hwy/highway.h>

#include "cpu/blocks.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
inline constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag<T>()));

/// What one turn of the loop reads: enough f64 vectors to hide an addition's latency, each with its own chain of sums.
template <class T, int Chains = sizeof(T) == 4 ? 4 : 2>
struct Group {
  static constexpr int chains = Chains;
  static constexpr int size = chains * lanes<f64>;
  static constexpr int vectors = size / lanes<T>;

  /// The last group is filled up with zeros, at the same places in both...
  const T* x;
  const T* y;
  /// ...and this is x with some of its own elements instead.
  const T* x_repeated;
};

/// One chain's elements, widened exactly.
template <class T>
HWY_INLINE Vec<f64> widened(const T* group, int chain) {
  if constexpr (same_type<T, f32>) {
    return hn::PromoteTo(Tag<f64>(), hn::LoadU(hn::Rebind<f32, Tag<f64>>(), group + i64{chain} * lanes<f64>));
  } else {
    return hn::LoadU(Tag<f64>(), group + i64{chain} * lanes<f64>);
  }
}

template <class T>
HWY_INLINE Vec<T> whole_vector(const T* group, int which) {
  return hn::LoadU(Tag<T>(), group + i64{which} * lanes<T>);
}

/// The sum of `Count` chains, by halves.
template <int Count>
HWY_INLINE Vec<f64> joined(const Vec<f64>* chain) {
  if constexpr (Count == 1) {
    return *chain;
  } else {
    return hn::Add(joined<Count / 2>(chain), joined<Count / 2>(chain + Count / 2));
  }
}

template <int Count>
HWY_INLINE f64 sum_of(const Vec<f64> (&chain)[Count]) {
  return hn::GetLane(hn::SumOfLanes(Tag<f64>(), joined<Count>(chain)));
}

template <class V>
HWY_INLINE auto max_of(V vector) {
  return hn::GetLane(hn::MaxOfLanes(hn::DFromV<V>(), vector));
}

template <class V>
HWY_INLINE auto min_of(V vector) {
  return hn::GetLane(hn::MinOfLanes(hn::DFromV<V>(), vector));
}

/// a + b, as a multiply-add where there is one. AMD's cores have separate units for that, which would otherwise idle
/// while the adders, which also convert and compare, are the bottleneck.
HWY_INLINE Vec<f64> add_on_multiplier(Vec<f64> a, Vec<f64> b) {
  return HWY_NATIVE_FMA ? hn::MulAdd(b, hn::Set(Tag<f64>(), 1), a) : hn::Add(a, b);
}

template <class V>
HWY_INLINE V subtract_on_multiplier(V a, V b) {
  return HWY_NATIVE_FMA ? hn::NegMulAdd(b, hn::Set(hn::DFromV<V>(), 1), a) : hn::Sub(a, b);
}

/// `two_sum`: adds to the head, and gives what that rounded away.
template <class V>
HWY_INLINE V add_exactly(V& head, V term) {
  const V before = head;
  head = hn::Add(before, term);
  const V term_part = subtract_on_multiplier(head, before);
  return hn::Add(subtract_on_multiplier(before, hn::Sub(head, term_part)), subtract_on_multiplier(term, term_part));
}

/// x y - product, where `product` is x y rounded. It is exact unless something overflows, which leaves a NaN or an
/// infinity, or underflows, which costs less than 2^-1072.
HWY_INLINE Vec<f64> product_error(Vec<f64> x, Vec<f64> y, Vec<f64> product) {
#if HWY_NATIVE_FMA
  return hn::MulSub(x, y, product);
#else
  // Highway's MulSub would round twice here. Dekker's way: split each factor into halves whose products are exact.
  const Vec<f64> splitter = hn::Set(Tag<f64>(), 0x1p27 + 1);
  const Vec<f64> x_scaled = hn::Mul(x, splitter);
  const Vec<f64> y_scaled = hn::Mul(y, splitter);
  const Vec<f64> x_high = hn::Sub(x_scaled, hn::Sub(x_scaled, x));
  const Vec<f64> y_high = hn::Sub(y_scaled, hn::Sub(y_scaled, y));
  const Vec<f64> x_low = hn::Sub(x, x_high);
  const Vec<f64> y_low = hn::Sub(y, y_high);
  Vec<f64> error = hn::Sub(hn::Mul(x_high, y_high), product);
  error = hn::Add(error, hn::Mul(x_high, y_low));
  error = hn::Add(error, hn::Mul(x_low, y_high));
  return hn::Add(error, hn::Mul(x_low, y_low));
#endif
}

template <int Bytes>
HWY_INLINE void prefetch(std::uintptr_t address) {
  for (int line = 0; line < Bytes; line += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(address + line));  // NOLINT(performance-no-int-to-ptr)
  }
}

/// Makes a whole group, in the order of `Group`'s arrays, of the elements from `i` to `count`.
template <class T, int Size>
HWY_INLINE void pad(T (&padded)[3][Size], const T* x, const T* y, int i, int count) {
  if (count >= lanes<T>) {
    // A vector that would pass the end is moved back, and loses the elements that it has in common with earlier ones.
    const Tag<T> tag;
    for (int j = 0; j < Size; j += lanes<T>) {
      const int first = lesser(i + j, count - lanes<T>);
      const auto seen = hn::FirstN(tag, lesser(i + j - first, lanes<T>));
      hn::Store(hn::IfThenZeroElse(seen, hn::LoadU(tag, x + first)), tag, padded[0] + j);
      hn::Store(hn::IfThenZeroElse(seen, hn::LoadU(tag, y + first)), tag, padded[1] + j);
      hn::Store(hn::LoadU(tag, x + first), tag, padded[2] + j);
    }
  } else {
    for (int j = 0; j < Size; ++j) {
      padded[0][j] = j < count ? x[j] : 0;
      padded[1][j] = j < count ? y[j] : 0;
      padded[2][j] = x[j < count ? j : 0];
    }
  }
}

/// Hands each whole group of the block, as a `Turn`, to every part's `add`, and says how many elements those have.
template <class T, class Turn, class... Part>
HWY_INLINE int sweep_whole_turns(Block& block, Part&... parts) {
  constexpr int size = Turn::size;
  constexpr int bytes = size * sizeof(T);
  const T* x = static_cast<const T*>(block.x);
  const T* y = static_cast<const T*>(block.y);
  const int count = block.size;
  const int pace = bytes / block.sweeps;
  std::uintptr_t ahead = block.ahead;
  const std::uintptr_t second_stream = block.second_stream;

  int i = 0;
  for (; i + size <= count; i += size, ahead += pace) {
    prefetch<bytes>(ahead);
    if (second_stream != 0) prefetch<bytes>(ahead + second_stream);
    (parts.add(Turn{x + i, y + i, x + i}), ...);
  }
  block.ahead = ahead;
  return i;
}

/// The same, and then what is left.
template <class T, class Turn = Group<T>, class... Part>
HWY_INLINE void sweep(Block& block, Part&... parts) {
  const int done = sweep_whole_turns<T, Turn>(block, parts...);
  if (done == block.size) return;
  HWY_ALIGN T padded[3][Turn::size];
  pad<T>(padded, static_cast<const T*>(block.x), static_cast<const T*>(block.y), done, block.size);
  (parts.add(Turn{padded[0], padded[1], padded[2]}), ...);
}

template <class T>
HWY_NOINLINE void pad_apart(T (&padded)[3][Group<T>::size], const Block& block, int i) {
  pad<T>(padded, static_cast<const T*>(block.x), static_cast<const T*>(block.y), i, block.size);
}

/// The same in a third of the code, and so of the time to compile, for the price of a call if the last group is short.
template <class T, class... Part>
HWY_INLINE void compact_sweep(Block& block, Part&... parts) {
  constexpr int size = Group<T>::size;
  constexpr int bytes = size * sizeof(T);
  const int whole = block.size - block.size % size;
  HWY_ALIGN T padded[3][size];
  if (whole < block.size) pad_apart<T>(padded, block, whole);
  Group<T> first{static_cast<const T*>(block.x), static_cast<const T*>(block.y), static_cast<const T*>(block.x)};
  const int pace = bytes / block.sweeps;
  std::uintptr_t ahead = block.ahead;
  const std::uintptr_t second_stream = block.second_stream;
  for (int left = block.size, count = whole; left > 0; left -= count, count = size) {
    for (int i = 0; i < count; i += size, ahead += pace) {
      prefetch<bytes>(ahead);
      if (second_stream != 0) prefetch<bytes>(ahead + second_stream);
      (parts.add(Group<T>{first.x + i, first.y + i, first.x_repeated + i}), ...);
    }
    first = {padded[0], padded[1], padded[2]};
  }
  block.ahead = ahead;
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
