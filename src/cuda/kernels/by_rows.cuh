#pragma once

// A fused assignment: a team of `Source::lanes` threads keeps a row in registers, `Source::packs` packs each, through
// every step. A team is part of a warp, a whole block, or a cluster of blocks. The source has `run(row)`, and says if
// the row `is_full`.

#include "core/division.hpp"
#include "cuda/kernels/by_teams.cuh"

namespace vexact::detail::cuda {

/// On every thread of a cluster. It orders what the first warps do with shared memory; the others spare the fence.
VEXACT_DEVICE void sync_cluster() {
  if (threadIdx.x < warp_threads) {
    asm volatile("barrier.cluster.arrive.release;" : : : "memory");
  } else {
    asm volatile("barrier.cluster.arrive.relaxed;" : : : "memory");
  }
  asm volatile("barrier.cluster.wait;" : : : "memory");
}

/// A shared variable, as one of the cluster's blocks has it.
template <class T>
VEXACT_DEVICE const T& in_block(const T& own, u32 rank) {
  const T* theirs = nullptr;
  asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(&own), "r"(rank));
  return *theirs;
}

/// Every thread of its blocks calls each of these. Each of several `Blocks` has a first lane of its own, and those all
/// come to the same results, and so to the same doubts.
template <int Lanes, int Blocks>
struct Team {
  static constexpr int warps = Lanes / Blocks / warp_threads;
  static_assert(Blocks == 1 || warps > 1);

  static VEXACT_DEVICE int lane() {
    return static_cast<int>(blockIdx.x % Blocks * (Lanes / Blocks) + threadIdx.x) & (Lanes - 1);
  }

  /// The first lane gets the result. `from_first` must come before the next call.
  template <class Partial>
  static VEXACT_DEVICE Partial merged(Partial own) {
    return merged_warps(merge_lanes<sizeof(Partial) <= 16 ? 5 : 1>(own, lesser(Lanes, warp_threads)));
  }

  /// The same for a key and its place in the row, which is -1 if the thread has no element.
  template <class Key>
  static VEXACT_DEVICE Greatest<i64> greatest(Key key, int place) {
    constexpr int lanes = lesser(Lanes, warp_threads);
    const Key best = greatest_among<lanes>(key);
    const u32 first = ~greatest_among<lanes>(key == best ? ~static_cast<u32>(place) : 0U);
    return merged_warps(Greatest<i64>{best, first == ~0U ? no_index : first});
  }

  /// The same once the first lane of each warp has its result.
  template <class Partial>
  static VEXACT_DEVICE Partial merged_warps(Partial own) {
    if constexpr (warps > 1) {
      __shared__ Words<Partial> of_warp[warps];
      if (threadIdx.x % warp_threads == 0) of_warp[threadIdx.x / warp_threads] = bit_cast<Words<Partial>>(own);
      __syncthreads();
      if (threadIdx.x < warp_threads) own = merge_lanes(bit_cast<Partial>(of_warp[threadIdx.x % warps]), warps);
    }
    if constexpr (Blocks > 1) {
      __shared__ Words<Partial> of_block;
      if (threadIdx.x == 0) of_block = bit_cast<Words<Partial>>(own);
      sync_cluster();
      if (threadIdx.x < warp_threads)
        own = merge_lanes(bit_cast<Partial>(in_block(of_block, threadIdx.x % Blocks)), Blocks);
      sync_cluster();
    }
    return own;
  }

  /// What `make()` gives on the first lane. A barrier must come before the next call.
  template <class Make>
  static VEXACT_DEVICE auto from_first(const Make& make) {
    using T = decltype(make());
    if constexpr (warps > 1) {
      __shared__ Words<T> room;
      if (threadIdx.x == 0) room = bit_cast<Words<T>>(make());
      __syncthreads();
      return bit_cast<T>(room);
    } else {
      const T own = lane() == 0 ? make() : T{};
      return Lanes == 1 ? own : from_lane(own, static_cast<int>(threadIdx.x) % warp_threads - lane());
    }
  }

  /// The first lane gets the sum of all the lanes' long numbers.
  template <template <class> class Sink, class Number>
  static VEXACT_DEVICE void merge_numbers(Sink<Number> own) {
    own.merge_warp(lesser(Lanes, warp_threads));
    if constexpr (warps > 1) {
      __shared__ Words<Number> room;
      auto& passed = reinterpret_cast<Number&>(room);
#pragma unroll 1
      for (u32 sender = warp_threads; sender < warps * warp_threads; sender += warp_threads) {
        if (threadIdx.x == sender) {
          passed.clear();
          passed.add(*own.number);
        }
        __syncthreads();
        if (threadIdx.x == 0) own.number->add(passed);
        __syncthreads();
      }
      if constexpr (Blocks > 1) {
        if (threadIdx.x == 0) {
          passed.clear();
          passed.add(*own.number);
        }
        sync_cluster();
#pragma unroll 1
        for (u32 step = 1; step < Blocks && threadIdx.x == 0; ++step)
          own.number->add(in_block(passed, (blockIdx.x + step) % Blocks));
        sync_cluster();
      }
    }
  }
};

/// `op::minimum` or `op::maximum`, but for which NaN it gives.
template <bool Least, class T>
VEXACT_DEVICE T better_of(T a, T b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (same_type<T, f32>) {
    if constexpr (Least) asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    if constexpr (!Least) asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  }
#endif
  return Least ? op::minimum(a, b) : op::maximum(a, b);
}

/// Divides a thread's elements by their row's value.
template <int Size>
VEXACT_DEVICE void divide_each(const f32 (&x)[Size], f32 divisor, f32 (&quotients)[Size]) {
  SharedDivisor shared(divisor);
#pragma unroll
  for (int k = 0; k < Size; ++k) quotients[k] = shared.divide(x[k]);
  if (__builtin_expect(shared.holds(), 1)) return;
#pragma unroll
  for (int k = 0; k < Size; ++k) quotients[k] = op::divide(x[k], divisor);
}

/// What is wanted of one fold, and then its results.
template <Wanted... Each>
struct Asked {};

template <int Count>
struct Answers {
  u64 bits[Count];
  u64 in_doubt;
};

/// The exact pass, in which absent elements are zeros. It is a call, so that only then do they go through the stack.
template <class Own, Work Kept, class T, Wanted... Each>
__device__ __noinline__ Answers<sizeof...(Each)> settle_row(const Launch& launch, const T* x, const T* y, int size,
                                                            Finish finish, i64 skipped, Asked<Each...>) {
  using Storage = ThreadStorage<T>;
  typename Storage::Totals totals;
  Unusual unusual;
  const Storage storage{&totals, &unusual};
  Exact<T, Kept, true, Storage> fold(storage, launch);
#pragma unroll 1
  for (int k = 0; k < size; ++k) fold.add(Item<T, T>{x[k], y[k], 0, true});
  const auto partial = fold.flush();
  if constexpr (needs_sum(Kept)) Own::merge_numbers(storage.sum());
  if constexpr (needs_products(Kept)) Own::merge_numbers(storage.products());
  const u64 specials = Own::merged(partial.unusual).specials;
  return Own::from_first([&] {
    totals.skipped = skipped;
    totals.specials = static_cast<u32>(specials);
    return Answers<sizeof...(Each)>{{finish.from<Kept>(totals, Each).bits...}, 0};
  });
}

/// One thread's part of a row. Its k-th element is in pack k / `width`, and a team's packs lie side by side.
template <class Source>
class Row {
  static constexpr int lanes = Source::lanes;
  static constexpr int width = Source::width;
  /// For `stride_of`, which then knows the strides if the source does.
  static constexpr int known = Source::has_adjacent ? 2 : 1;
  using Own = Team<lanes, Source::blocks>;

 public:
  static constexpr int size = Source::packs * width;

  /// A team past the last row takes that again, and writes nothing.
  VEXACT_DEVICE Row(const Source& source, const Launch& launch, i64 row)
      : source_(source),
        launch_(launch),
        first_(element_of<known, true>(source, source.start_of(lesser(row, launch.results - 1)), Own::lane() * width)),
        writes_(row < launch.results) {}

  template <int Walk, class T>
  VEXACT_DEVICE void load(u64 address, T (&values)[size]) const {
#pragma unroll
    for (int k = 0; k < size; k += width) {
      const Pack<T, width> pack = has(k) ? read<T, width, Walk>(source_, address, at(k)) : Pack<T, width>{};
#pragma unroll
      for (int i = 0; i < width; ++i) values[k + i] = pack.at[i];
    }
  }

  template <int Walk>
  [[nodiscard]] VEXACT_DEVICE i64 index(int k) const {
    return at(k).offset[Walk];
  }

  template <int Walk, class T>
  VEXACT_DEVICE void store(u64 address, const T (&values)[size]) const {
#pragma unroll
    for (int k = 0; k < size; k += width) {
      Pack<T, width> pack;
#pragma unroll
      for (int i = 0; i < width; ++i) pack.at[i] = values[k + i];
      if (writes_ && has(k)) write<T, width, Walk>(source_, address, at(k), pack);
    }
  }

  template <int Walk, class T>
  VEXACT_DEVICE void store_one(u64 address, T value) const {
    if (writes_ && Own::lane() == 0) global_pointer<T>(address)[first_.offset[Walk]] = value;
  }

  /// `present(k)` says whether an element counts, which it always does unless the fold `Thins`.
  template <Work Kept, bool Thins, class T, class Present, Wanted... Each>
  [[nodiscard]] VEXACT_DEVICE auto sums(const T (&x)[size], const T (&y)[size], const Present& present, i64 ddof,
                                        Asked<Each...> asked) const {
    Enclose<T, Kept, true, Thins> fold;
#pragma unroll
    for (int k = 0; k < size; ++k) {
      if (has(k)) fold.add(Item<T, T>{x[k], y[k], 0, present(k)});
    }
    const auto partial = Own::merged(fold.partial());
    const Finish finish = finish_for<T>(ddof);
    const auto answers = Own::from_first([&] { return finished<Kept>(finish, partial.reply(), asked); });
    if constexpr (Kept != Work::count) {
      if (__builtin_expect(lanes >= warp_threads ? answers.in_doubt != 0 : __any_sync(~0U, answers.in_doubt != 0) != 0,
                           0)) {
        T kept[2][size];
#pragma unroll
        for (int k = 0; k < size; ++k) {
          kept[0][k] = has(k) && present(k) ? x[k] : 0;
          if constexpr (Kept == Work::products) kept[1][k] = has(k) && present(k) ? y[k] : 0;
        }
        return settle_row<Own, Kept>(launch_, kept[0], kept[Kept == Work::products ? 1 : 0], size, finish,
                                     partial.reply().skipped, asked);
      }
    }
    return answers;
  }

  /// With every element at hand, finding the extreme first and then its place is far less work than `Limits`.
  template <bool Least, bool Indexed, class T, class Present, Wanted... Each>
  [[nodiscard]] VEXACT_DEVICE auto extreme(const T (&x)[size], const Present& present, Asked<Each...> asked) const {
    T best = bit_cast<T>(static_cast<Bits<T>>(format_of<T>().infinity | (Least ? 0 : format_of<T>().sign)));
#pragma unroll
    for (int k = 0; k < size; ++k) {
      if (has(k) && present(k)) best = better_of<Least>(best, x[k]);
    }
    int first = -1;
#pragma unroll
    for (int k = size - 1; k >= 0; --k) {
      const bool is_it = !Indexed || bit_cast<Bits<T>>(x[k]) == bit_cast<Bits<T>>(best) || is_nan(x[k]);
      if (has(k) && present(k) && is_it) first = Indexed ? place(k) : 0;
    }
    const Greatest<i64> all = Own::greatest(extreme_key<Least>(best), first < 0 ? first : first + Own::lane() * width);
    return Own::from_first([&] { return finished<Work::extremes>(finish_for<T>(0), {.extremes = {all, all}}, asked); });
  }

 private:
  /// Counted from the thread's first element.
  static VEXACT_DEVICE constexpr int place(int k) { return k / width * lanes * width + k % width; }

  [[nodiscard]] VEXACT_DEVICE bool has(int k) const {
    return Source::is_full || Own::lane() * width + place(k / width * width) < static_cast<int>(launch_.sweep.length);
  }

  [[nodiscard]] VEXACT_DEVICE typename Source::At at(int k) const {
    return element_of<known, true>(source_, first_, place(k));
  }

  template <class T>
  [[nodiscard]] VEXACT_DEVICE Finish finish_for(i64 ddof) const {
    return {same_type<T, f32> ? Type::f32 : Type::f64, Source::is_full ? lanes * size : launch_.sweep.length, ddof};
  }

  template <Work Kept, Wanted... Each>
  static VEXACT_DEVICE auto finished(const Finish& finish, const Bounds& bounds, Asked<Each...>) {
    Answers<sizeof...(Each)> answers{};
    const auto bits_of = [&](Finished result) {
      answers.in_doubt |= result.verdict == Verdict::in_doubt ? 1 : 0;
      return result.bits;
    };
    int i = 0;
    ((answers.bits[i++] = bits_of(finish.from<Kept>(bounds, Each))), ...);
    return answers;
  }

  const Source& source_;
  const Launch& launch_;
  typename Source::At first_;
  bool writes_;
};

struct ByRows {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const Launch& launch) {
    const i64 row = Source::blocks > 1
                        ? blockIdx.x / Source::blocks
                        : i64{blockIdx.x} * (Source::threads / Source::lanes) + threadIdx.x / Source::lanes;
    source.run(Row<Source>(source, launch, row));
  }
};

}  // namespace vexact::detail::cuda
