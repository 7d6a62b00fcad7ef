// Sums with a lane for each result. Compiled once for each Highway target, hence the toggling guard.

#if defined(VEXACT_CPU_LANE_SUMS) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_LANE_SUMS
#undef VEXACT_CPU_LANE_SUMS
#else
#define VEXACT_CPU_LANE_SUMS
#endif

#include <algorithm>
#include <limits>

#include "cpu/lanes.hpp"
#include "cpu/plain_sum-inl.hpp"
#include "cpu/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

/// The bits that an operand's elements occupy. For f64 the two halves of each word are compared apart, as only AVX-512
/// has a 64-bit maximum: the upper halves come out right, and the lower ones err on the safe side or go unused.
template <class T>
struct Occupied {
  [[nodiscard]] HWY_INLINE f64 largest_at(int lane) const { return bit_cast<T>(largest[lane]); }

  /// As `LaneSums::largest`. Beside an infinity, the lower half of another element would make a NaN.
  [[nodiscard]] HWY_INLINE f64 reported_at(int lane) const {
    const f64 size = largest_at(lane);
    return same_type<T, f32> || is_finite(size) ? size : bit_cast<f64>(bit_cast<u64>(size) & ~u64{0xffffffff});
  }

  /// A power of two, of which every finite element is a multiple: the last place of the smallest that is not zero,
  /// or with `joined` as much more as all significands end in zeros. It is infinite if all are zero.
  template <bool Joined>
  [[nodiscard]] HWY_INLINE f64 unit_at(int lane) const {
    constexpr Format format = format_of<T>();
    constexpr Bits<T> hidden = Bits<T>{1} << format.fraction_bits;
    const f64 binade =
        greater_of(bit_cast<T>(smallest[lane] & static_cast<Bits<T>>(format.infinity)), bit_cast<T>(hidden));
    const Bits<T> significands = Joined ? joined[lane] | hidden : 1;
    return binade * (bit_cast<T>(bit_cast<Bits<T>>(T{1}) + (significands & -significands)) - 1);
  }

  /// The greatest magnitude.
  PerLane<Bits<T>> largest;
  /// The least magnitude less one, which wraps a zero round to the top, and at worst lowers an exponent by one.
  PerLane<Bits<T>> smallest;
  /// The bits that any element has. Only products, whose units are so much finer, keep them.
  PerLane<Bits<T>> joined;
};

/// A block of terms for each lane, summed with no regard yet to the error. f32 has no tails.
struct alignas(64) PlainSums {
  PerLane<f64> head;
  PerLane<f64> tail;
};

/// The same, with what it takes to bound the error.
template <class T>
struct RunningSums : PlainSums {
  Occupied<T> operand[2];
};

struct Larger {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Max(a, b);
  }
};

struct Smaller {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Min(a, b);
  }
};

struct Either {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Or(a, b);
  }
};

/// Joins unsigned integers by their 32-bit words.
template <class Join, class V>
HWY_INLINE V by_words(V a, V b) {
  const hn::DFromV<V> whole;
  const hn::Repartition<Choose<HWY_TARGET == HWY_SCALAR, hn::TFromV<V>, u32>, hn::DFromV<V>> words;
  return hn::BitCast(whole, Join()(hn::BitCast(words, a), hn::BitCast(words, b)));
}

template <class Join, class V>
HWY_INLINE hn::TFromV<V> across(V vector) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(hn::DFromV<V>()) > 1) {
    const hn::Half<hn::DFromV<V>> half;
    return across<Join>(by_words<Join>(hn::LowerHalf(half, vector), hn::UpperHalf(half, vector)));
  }
#endif
  return hn::GetLane(vector);
}

// `Work::moments` stands for the squares that a variance takes, and `Work::squares` for those of a norm. A root is
// hardly ever a tie, so a norm gains nothing by knowing that its sum was exact, and spares the search for a unit.

constexpr bool are_squares(Work terms) { return has(terms, Work::squares); }
constexpr bool finds_unit(Work terms) { return terms != Work::squares; }
constexpr bool joins_bits(Work terms) { return finds_unit(terms) && terms != Work::sum; }
/// Squares of f32 cannot overflow, so their sum tells of NaNs and infinities by itself.
template <class T>
constexpr bool finds_largest(Work terms) {
  return same_type<T, f64> || terms != Work::squares;
}

/// A group's worth of `RunningSums`, in registers.
template <class T, Work Terms>
class Strip {
 public:
  using Turn = Group<T>;
  static constexpr int size = Turn::size;
  static_assert(finds_largest<T>(Terms));

  /// The most additions that a term of a row goes through: one a turn, and five to join.
  static constexpr int depth_of_row(int count) { return count / size + 6; }

  HWY_INLINE Strip() {
    for (int i = 0; i < chains; ++i) head_[i] = tail_[i] = hn::Zero(Tag<f64>());
    for (int i = 0; i < operands * vectors; ++i) {
      largest_[i] = joined_[i] = hn::Zero(Whole());
      smallest_[i] = hn::Not(largest_[i]);
    }
  }

  HWY_INLINE void load(const RunningSums<T>& sums, int lane) {
    for (int i = 0; i < chains; ++i) {
      head_[i] = whole_vector(sums.head + lane, i);
      if (has_tail) tail_[i] = whole_vector(sums.tail + lane, i);
    }
    for (int i = 0; i < operands * vectors; ++i) {
      const Occupied<T>& operand = sums.operand[i / vectors];
      largest_[i] = whole_vector(operand.largest + lane, i % vectors);
      if (finds_unit(Terms)) smallest_[i] = whole_vector(operand.smallest + lane, i % vectors);
      if (joins_bits(Terms)) joined_[i] = whole_vector(operand.joined + lane, i % vectors);
    }
  }

  /// The elements of `OneRow` share their words, or AVX2 would run out of registers.
  template <bool OneRow = false>
  HWY_INLINE void add(const Group<T>& group) {
    for (int i = 0; i < chains; ++i) {
      const Vec<f64> x = widened(group.x, i);
      const Vec<f64> y = Terms == Work::products ? widened(group.y, i) : x;
      if (!has_tail) {
        head_[i] = Terms == Work::sum ? add_on_multiplier(head_[i], x) : hn::MulAdd(x, y, head_[i]);
      } else if (Terms == Work::sum) {
        tail_[i] = add_on_multiplier(tail_[i], add_exactly(head_[i], x));
      } else {
        const Vec<f64> product = hn::Mul(x, y);
        tail_[i] = hn::Add(tail_[i], hn::Add(add_exactly(head_[i], product), product_error(x, y, product)));
      }
    }
    for (int i = 0; i < operands * vectors; ++i) {
      const auto bits = hn::BitCast(Whole(), hn::Abs(whole_vector(i < vectors ? group.x : group.y, i % vectors)));
      const int k = OneRow ? i - i % vectors : i;
      largest_[k] = by_words<Larger>(largest_[k], bits);
      if (finds_unit(Terms)) smallest_[k] = by_words<Smaller>(smallest_[k], hn::Sub(bits, hn::Set(Whole(), 1)));
      if (joins_bits(Terms)) joined_[k] = hn::Or(joined_[k], bits);
    }
  }

  template <class Given>
  HWY_INLINE void add_row(Block& row) {
    static_assert(same_type<Given, T>);
    struct {
      HWY_INLINE void add(const Turn& group) { strip.template add<true>(group); }
      Strip& strip;
    } adder{*this};
    sweep<T>(row, adder);
  }

  /// Adds some rows in a third of the operations, unless a head would double. Then each step from one head to the next
  /// is exact, and the square less its step is what the head rounded away, itself rounded once. The elements are then
  /// finite, and others before them were not all zero, which is all that a norm asks of the largest.
  HWY_INLINE bool add_small_squares(const auto& each_row)
    requires(Terms == Work::squares && HWY_NATIVE_FMA != 0)
  {
    Strip next = *this;
    each_row([&](const Turn& group) HWY_ATTR {
      for (int i = 0; i < chains; ++i) {
        const Vec<f64> x = widened(group.x, i);
        const Vec<f64> before = next.head_[i];
        next.head_[i] = hn::MulAdd(x, x, before);
        next.tail_[i] = hn::Add(next.tail_[i], hn::MulSub(x, x, hn::Sub(next.head_[i], before)));
      }
    });
    for (int i = 0; i < chains; ++i) {
      if (!hn::AllTrue(Tag<f64>(), hn::Lt(next.head_[i], hn::Add(head_[i], head_[i])))) return false;
    }
    *this = next;
    return true;
  }

  HWY_INLINE void store(RunningSums<T>& sums, int lane) const {
    for (int i = 0; i < chains; ++i) {
      hn::StoreU(head_[i], Tag<f64>(), sums.head + lane + i * lanes<f64>);
      if (has_tail) hn::StoreU(tail_[i], Tag<f64>(), sums.tail + lane + i * lanes<f64>);
    }
    for (int i = 0; i < operands * vectors; ++i) {
      Occupied<T>& operand = sums.operand[i / vectors];
      const int place = lane + i % vectors * lanes<T>;
      hn::StoreU(largest_[i], Whole(), operand.largest + place);
      if (finds_unit(Terms)) hn::StoreU(smallest_[i], Whole(), operand.smallest + place);
      if (joins_bits(Terms)) hn::StoreU(joined_[i], Whole(), operand.joined + place);
    }
  }

  /// After a row.
  HWY_INLINE void store_joined(RunningSums<T>& sums, int lane) {
    if constexpr (has_tail) {
      static_assert(chains == 2);
      const Vec<f64> lost = add_exactly(head_[0], head_[1]);
      store_joined(head_[0], hn::Add(joined<2>(tail_), lost), sums, lane);
    } else {
      sums.head[lane] = sum_of(head_);
    }
    for (int first = 0; first < operands * vectors; first += vectors) {
      Occupied<T>& operand = sums.operand[first / vectors];
      operand.largest[lane] = across<Larger>(largest_[first]);
      if (finds_unit(Terms)) operand.smallest[lane] = across<Smaller>(smallest_[first]);
      if (joins_bits(Terms)) operand.joined[lane] = across<Either>(joined_[first]);
    }
  }

 private:
  using Whole = Tag<Bits<T>>;
  static constexpr int chains = Group<T>::chains;
  static constexpr int vectors = Group<T>::vectors;
  static constexpr int operands = Terms == Work::products ? 2 : 1;
  static constexpr int words = operands * vectors;
  static constexpr bool has_tail = same_type<T, f64>;

  template <class V>
  static HWY_INLINE void store_joined(V head, V tail, RunningSums<T>& sums, int lane) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (hn::MaxLanes(hn::DFromV<V>()) > 1) {
      const hn::Half<hn::DFromV<V>> half;
      auto lower = hn::LowerHalf(half, head);
      const auto lost = add_exactly(lower, hn::UpperHalf(half, head));
      return store_joined(lower, hn::Add(hn::Add(hn::LowerHalf(half, tail), hn::UpperHalf(half, tail)), lost), sums,
                          lane);
    }
#endif
    sums.head[lane] = hn::GetLane(head);
    sums.tail[lane] = hn::GetLane(tail);
  }

  Vec<f64> head_[chains];
  Vec<f64> tail_[chains];
  hn::Vec<Whole> largest_[words];
  hn::Vec<Whole> smallest_[words];
  hn::Vec<Whole> joined_[words];
};

/// The bytes from an element to one that will soon be read: further along a wide row, or else in the next panel.
template <class T>
i64 ahead_of(const Panel& panel, i64 pitch) {
  return panel.count > tuning::few_lanes ? tuning::column_prefetch_bytes : panel.rows * pitch * i64{sizeof(T)};
}

/// Adds each column to what its lane held `before`, or to nothing if that is null. It may be `sums` itself.
/// Here and below, T is a wide type or one that a `Stage` takes.
template <class T, Work Terms, template <class, Work> class Kind, class Sums>
HWY_NOINLINE void sum_columns(Panel panel, const Sums* before, Sums& sums) {
  using Part = Kind<WideOf<T>, Terms>;
  HWY_ALIGN T padded[2][tuning::most_panel_rows * Part::size];
  if (panel.count < Part::size) {
    for (int i = 0; i < 2; ++i) {
      std::fill_n(padded[i], panel.rows * Part::size, T{});
      for (int row = 0; row < panel.rows; ++row) {
        std::copy_n(static_cast<const T*>(i == 0 ? panel.x : panel.y) + row * (i == 0 ? panel.x_pitch : panel.y_pitch),
                    panel.count, padded[i] + row * Part::size);
      }
    }
    panel = {padded[0], padded[1], Part::size, Part::size, nullptr, panel.rows, Part::size};
  }
  // The last strip is moved back to fit. It starts from what its lanes held at first, and so repeats its neighbour's
  // work in those that they share.
  const int last = panel.count - Part::size;
  Part last_strip;
  if (before != nullptr) last_strip.load(*before, last);
  const i64 x_ahead = ahead_of<T>(panel, panel.x_pitch);
  const i64 y_ahead = ahead_of<T>(panel, panel.y_pitch);
  constexpr bool is_staged = !is_real<T>;
  [[maybe_unused]] Stage<T, typename Part::Turn, Terms == Work::products>
      stages[is_staged ? tuning::most_panel_rows : 1];
  if constexpr (is_staged) {
    for (int row = 0; row < panel.rows; ++row) {
      stages[row].fill(static_cast<const T*>(panel.x) + row * panel.x_pitch,
                       static_cast<const T*>(panel.y) + row * panel.y_pitch);
    }
  }
  for (int next = 0; next < panel.count; next += Part::size) {
    const int lane = lesser(next, last);
    Part strip;
    if (lane == last) {
      strip = last_strip;
    } else if (before != nullptr) {
      strip.load(*before, lane);
    }
    const T* x = static_cast<const T*>(panel.x) + lane;
    const T* y = static_cast<const T*>(panel.y) + lane;
    const auto each_row = [&](const auto& add) HWY_ATTR __attribute__((always_inline)) {
      for (int row = 0; row < panel.rows; ++row) {
        const T* const own_x = x + row * panel.x_pitch;
        const T* const own_y = y + row * panel.y_pitch;
        prefetch<Part::size * sizeof(T)>(reinterpret_cast<std::uintptr_t>(own_x) + x_ahead);
        if (Terms == Work::products)
          prefetch<Part::size * sizeof(T)>(reinterpret_cast<std::uintptr_t>(own_y) + y_ahead);
        if constexpr (is_staged) {
          const int onward = lesser(lane + Part::size, last) - lane;
          add(stages[row].turn());
          if (onward > 0) stages[row].fill(own_x + onward, own_y + onward);
        } else {
          add({own_x, own_y, nullptr});
        }
      }
    };
    bool done = false;
    if constexpr (requires { strip.add_small_squares(each_row); })
      done = before != nullptr && strip.add_small_squares(each_row);
    if (!done) each_row([&](const typename Part::Turn& group) HWY_ATTR { strip.add(group); });
    strip.store(sums, lane);
  }
}

/// Sums each row into a lane, and gives the depth of those sums.
template <class T, Work Terms, template <class, Work> class Kind, class Sums>
HWY_NOINLINE int sum_rows(Panel panel, Sums& sums) {
  const i64 lead = tuning::prefetch_bytes();
  const i64 ahead =
      panel.x_pitch == panel.count ? lead : divide_up(lead, panel.count * sizeof(T)) * panel.x_pitch * sizeof(T);
  for (int row = 0; row < panel.rows; ++row) {
    const T* x = static_cast<const T*>(panel.x) + row * panel.x_pitch;
    const T* y = Terms == Work::products ? static_cast<const T*>(panel.y) + row * panel.y_pitch : x;
    const auto address = reinterpret_cast<std::uintptr_t>(x);
    Block block{x, y, panel.count, address + ahead, reinterpret_cast<std::uintptr_t>(y) - address, 1, nullptr};
    Kind<WideOf<T>, Terms> strip;
    strip.template add_row<T>(block);
    strip.store_joined(sums, row);
  }
  return Kind<WideOf<T>, Terms>::depth_of_row(panel.count);
}

/// What has gone into each lane of a `RunningSums`.
struct Load {
  int lanes;
  /// The lane of the findings that the first of them goes to.
  int first;
  /// At most so many terms, none of which went through more than `depth` additions to a head.
  int terms;
  int depth;
  /// No element has a finer unit: 1 for integers, and otherwise 0.
  f64 least_unit;
};

/// Bounds each lane's error, and sets `sums` to it or adds it to them.
///
/// Let u be the unit roundoff, and the mass be at least the sum of the terms' magnitudes. f32 terms are exact in f64,
/// and their sum errs by depth * u * mass. For f64 the head's errors, and those of the products, are known exactly;
/// together they have a mass of (depth + 1) * u times the terms', and go into the tail through 2 * depth roundings.
/// Underflows, in a product's error or in these bounds, cost less than the 2^-1000 that is added.
///
/// Every term is a multiple of the unit. Rounding a multiple of a power of two gives another, so every sum and every
/// error is one too. If what is summed with rounding has a mass below 2^53 units, each partial sum fits an f64, and
/// nothing was lost. A sum of squares is its own mass: its first inexact partial sum would have been 2^53 units or
/// more, and it never falls. The tail's mass is known only to first order, and so gets a factor of 2 to spare. A unit
/// that underflows is 0, and proves nothing; one that does not keeps the products' errors from underflowing.
template <class T, Work Terms, bool First>
HWY_NOINLINE void bound_sums(const RunningSums<T>& __restrict running, Load load, LaneSums& __restrict sums) {
  const Occupied<T>& x = running.operand[0];
  const Occupied<T>& y = running.operand[Terms == Work::products ? 1 : 0];
  const f64 terms = load.terms;
  const f64 depth = load.depth;
  for (int lane = 0; lane < load.lanes; ++lane) {
    f64 mass = are_squares(Terms) ? running.head[lane] : x.largest_at(lane) * terms;
    f64 largest = finds_largest<T>(Terms) ? x.reported_at(lane) : unless_finite(mass);
    f64 unit = (finds_largest<T>(Terms) ? x.largest[lane] == 0 : mass == 0) ? std::numeric_limits<f64>::infinity() : 0;
    if (finds_unit(Terms)) unit = x.template unit_at<joins_bits(Terms)>(lane);
    if (joins_bits(Terms)) unit *= y.template unit_at<true>(lane);
    if (Terms == Work::products) {
      mass *= y.largest_at(lane);
      largest = larger(largest, y.reported_at(lane));
    }
    unit = greater_of(unit, load.least_unit);
    if (same_type<T, f64>) mass *= 2 * (depth + 1) * unit_roundoff;
    const f64 error = mass < unit * 0x1p53 ? 0 : mass * (depth * unit_roundoff) + 0x1p-1000;
    sums.add<First>(load.first + lane, {running.head[lane], same_type<T, f64> ? running.tail[lane] : 0, error},
                    largest);
  }
}

/// The same for sums that have no error.
template <class T, bool First>
HWY_NOINLINE void pass_on(const PlainSums& __restrict running, Load load, LaneSums& __restrict sums) {
  for (int lane = 0; lane < load.lanes; ++lane) {
    sums.add<First>(load.first + lane, PlainSum<T, Work::sum>::exact_at(running, lane),
                    unless_finite(running.head[lane]));
  }
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
