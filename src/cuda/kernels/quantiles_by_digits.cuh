#pragma once

// Quantiles of long results, by radix selection. Each pass counts the next digit of the keys that begin as a target's
// does, and that says which digit the target has. No data can take more passes than its keys have digits.
//
// Result `blockIdx.x` belongs to one block, which makes all the passes; or it is `Shared` by the blocks along y, and
// each pass is a launch whose last block finds the digits.

#include "cuda/kernels/quantiles_output.cuh"
#include "cuda/kernels/sweep.cuh"

namespace vexact::detail::cuda {

/// Thread t has target t, and targets 2 i and 2 i + 1 are the two ranks of quantile i. Keys are unsigned here.
template <class Source, int Targets, bool Shared>
class Narrowing {
 public:
  using Key = Bits<typename Source::X>;

  VEXACT_DEVICE Narrowing(const Source& source, const QuantileLaunch& launch)
      : source_(source), launch_(launch), start_(source.start_of(blockIdx.x)) {}

  VEXACT_DEVICE void run() {
    if constexpr (Shared) {
      Narrowed& narrowed = launch_.narrowed[blockIdx.x];
      Kept& own = launch_.kept[i64{blockIdx.x} * gridDim.y + blockIdx.y];
      open_bits_ = launch_.open_bits;
      kept_ = reinterpret_cast<Key*>(own.keys);
      if (!is_first()) {
        count_ = narrowed.count;
        if (count_ == 0) return;
        target_ = narrowed.targets[thread() % Targets];
        kept_size_ = static_cast<u32>(own.size);
      }
      count_digits();
      if (thread() == 0) own.size = kept_size_;
      if (!merge_into(narrowed)) return;
      narrow([&](int bin) { return __ldcg(&narrowed.bins[bin]); });
      __syncthreads();
      for (int bin = thread(); bin < digit_bins; bin += digit_threads) narrowed.bins[bin] = 0;
      if (thread() < Targets) narrowed.targets[thread()] = target_;
      if (thread() == 0) narrowed.count = count_;
    } else {
      __shared__ Key kept[kept_keys];
      kept_ = kept;
#pragma unroll 1
      do {
        count_digits();
        narrow([](int bin) { return storage().bins[bin]; });
      } while (!is_done());
    }
    if (is_done()) write();
  }

 private:
  static constexpr int key_bits = 8 * sizeof(Key);
  static constexpr Key sign = Key{1} << (key_bits - 1);
  static constexpr int slot_bits = bits_for_pass(Targets);
  static constexpr int bins_for_thread = digit_bins / digit_threads;
  /// So few prefixes stay in registers.
  static constexpr bool has_few = Targets <= 8;

  using Count = Choose<Shared, u64, u32>;

  struct Storage {
    /// The first pass has one histogram. Later, a prefix has the slot of its first place in `sorted`.
    alignas(16) u32 bins[digit_bins];
    Key prefixes[Targets];
    Key sorted[Targets];
    /// The total of the bins up to the end of each thread's.
    Count through[digit_threads];
    Count of_warp[digit_threads / warp_threads];
    u32 kept_size;
  };

  static VEXACT_DEVICE Storage& storage() {
    __shared__ Storage shared;
    return shared;
  }

  static VEXACT_DEVICE int thread() { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] VEXACT_DEVICE bool is_first() const { return open_bits_ == key_bits; }
  [[nodiscard]] VEXACT_DEVICE bool is_done() const { return count_ == 0 || open_bits_ == launch_.unused_bits; }
  /// The bits that are open after this pass.
  [[nodiscard]] VEXACT_DEVICE int shift() const {
    return greater_of(open_bits_ - (is_first() ? digit_bits : slot_bits), launch_.unused_bits);
  }

  /// A visitor for `sweep`, which hands on the keys that are present.
  template <class Take>
  struct Keys {
    static constexpr bool is_slow = false;

    template <int Width, class Loaded>
    VEXACT_DEVICE void take(const Source& source, const Loaded& loaded, const typename Source::At&, bool) {
#pragma unroll
      for (int k = 0; k < Width; ++k) {
        const auto item = source.item(loaded, k);
        if (item.present) each(static_cast<Key>(key_of(item.x)) ^ sign, is_nan(item.x));
      }
    }

    const Take& each;
  };

  template <class Take>
  VEXACT_DEVICE void for_each_key(const Take& each) const {
    Keys<Take> visitor{each};
    sweep(source_, launch_.common.sweep, start_, {thread(), digit_threads, blockIdx.y, gridDim.y}, visitor);
  }

  /// Fills the block's bins, and ends with a barrier.
  VEXACT_DEVICE void count_digits() {
    Storage& shared = storage();
    if (thread() < Targets) shared.prefixes[thread()] = static_cast<Key>(target_.prefix);
    __syncthreads();
    for (int i = thread(); i < digit_bins / 4; i += digit_threads) reinterpret_cast<Pack<u32, 4>*>(shared.bins)[i] = {};
    if (thread() == 0) shared.kept_size = 0;
    if (!is_first() && thread() < Targets) sort_prefixes();
    __syncthreads();
    if (!is_first()) return count_later_digits();

    // Every type has at least `digit_bits` in use.
    bool has_nan = false;
    for_each_key([&](Key key, bool nan) {
      atomicAdd(&shared.bins[key >> (key_bits - digit_bits)], 1U);
      has_nan |= nan;
    });
    has_nan_ = __syncthreads_or(has_nan) != 0;
  }

  VEXACT_DEVICE void sort_prefixes() {
    const auto own = static_cast<Key>(target_.prefix);
    int equals_before = 0;
    slot_ = 0;
    for (int other = 0; other < Targets; ++other) {
      slot_ += storage().prefixes[other] < own;
      equals_before += (storage().prefixes[other] == own) & (other < thread());
    }
    storage().sorted[slot_ + equals_before] = own;
  }

  VEXACT_DEVICE void count_later_digits() {
    Storage& shared = storage();
    const int open_bits = open_bits_;
    const int after = shift();
    const u32 mask = (1U << (open_bits - after)) - 1;
    Key few[has_few ? Targets : 1];
#pragma unroll
    for (int i = 0; i < (has_few ? Targets : 1); ++i) few[i] = shared.sorted[i];

    // Says whether the key is still in question.
    const auto count = [&](Key key) {
      const Key prefix = key >> open_bits;
      int slot = 0;
      if constexpr (has_few) {
        bool matches = false;
#pragma unroll
        for (const Key each : few) matches |= each == prefix;
        if (!matches) return false;
#pragma unroll
        for (int i = 0; i < Targets - 1; ++i) slot += few[i] < prefix;
      } else {
#pragma unroll
        for (int step = Targets / 2; step > 0; step /= 2) slot += shared.sorted[slot + step - 1] < prefix ? step : 0;
        if (shared.sorted[slot] != prefix) return false;
      }
      atomicAdd(&shared.bins[(slot << slot_bits) + (static_cast<u32>(key >> after) & mask)], 1U);
      return true;
    };

    if (kept_size_ <= kept_keys) {
#pragma unroll 1
      for (u32 i = thread(); i < kept_size_; i += digit_threads) count(kept_[i]);
      return __syncthreads();
    }
    // A thread that finds the list full stops trying, so too many keys cost no more than enough.
    bool keeps = after > launch_.unused_bits;
    for_each_key([&](Key key, bool) {
      if (!count(key) || !keeps) return;
      const u32 place = atomicAdd(&shared.kept_size, 1U);
      keeps = place < kept_keys;
      if (keeps) kept_[place] = key;
    });
    __syncthreads();
    kept_size_ = shared.kept_size;
  }

  /// True in the last block to get here, which then sees what all have counted.
  VEXACT_DEVICE bool merge_into(Narrowed& narrowed) {
    for (int bin = thread(); bin < digit_bins; bin += digit_threads) {
      if (const u32 own = storage().bins[bin]; own != 0)
        atomicAdd(reinterpret_cast<unsigned long long*>(&narrowed.bins[bin]), own);
    }
    if (has_nan_ && thread() == 0) atomicOr(&narrowed.has_nan, 1U);
    __threadfence();
    __syncthreads();
    // Wraps to zero on the last arrival.
    const bool last = thread() == 0 && atomicInc(&narrowed.arrivals, gridDim.y - 1) == gridDim.y - 1;
    if (__syncthreads_or(last) == 0) return false;
    __threadfence();
    has_nan_ = __ldcg(&narrowed.has_nan) != 0;
    return true;
  }

  /// Sets `through`, and ends with a barrier.
  template <class Bins>
  static VEXACT_DEVICE void add_up(const Bins& bins) {
    Storage& shared = storage();
    const int lane = thread() % warp_threads;
    Count total = 0;
#pragma unroll
    for (int i = 0; i < bins_for_thread; ++i) {
      // Each lane begins at another of its bins, and so in another bank.
      total += bins(thread() * bins_for_thread + (i ^ lane / 2));
    }
#pragma unroll
    for (int distance = 1; distance < warp_threads; distance *= 2) {
      const Count before = __shfl_up_sync(~0U, total, distance);
      total += lane >= distance ? before : 0;
    }
    if (lane == warp_threads - 1) shared.of_warp[thread() / warp_threads] = total;
    __syncthreads();
    for (int warp = 0; warp < thread() / warp_threads; ++warp) total += shared.of_warp[warp];
    shared.through[thread()] = total;
    __syncthreads();
  }

  /// Gives each target its next digit.
  template <class Bins>
  VEXACT_DEVICE void narrow(const Bins& bins) {
    add_up(bins);
    const auto before = [](int owner) { return owner > 0 ? storage().through[owner - 1] : 0; };
    if (is_first()) count_ = has_nan_ ? 0 : static_cast<i64>(before(digit_threads));
    if (count_ > 0 && thread() < Targets) {
      if (is_first()) {
        const Ranks ranks = Ranks::of(launch_.q[thread() / 2], count_);
        target_.rank = thread() % 2 == 0 ? ranks.low : ranks.high;
      }
      const int first_bin = slot_ << slot_bits;
      const Count place = before(first_bin / bins_for_thread) + static_cast<Count>(target_.rank);
      int owner = 0;
#pragma unroll
      for (int step = digit_threads / 2; step > 0; step /= 2) owner += before(owner + step) <= place ? step : 0;
      Count passed = before(owner);
      Count total = passed;
      int bin = owner * bins_for_thread;
#pragma unroll
      for (int i = 0; i < bins_for_thread; ++i) {
        total += bins(owner * bins_for_thread + i);
        bin += total <= place;
        passed = total <= place ? total : passed;
      }
      target_ = {target_.prefix << (open_bits_ - shift()) | (bin - first_bin), static_cast<i64>(place - passed)};
    }
    open_bits_ = shift();
  }

  VEXACT_DEVICE void write() const {
    // The key of a negative float is its complement, so there the unused bits are ones.
    Key key = static_cast<Key>(target_.prefix) << open_bits_;
    if (key < sign) key |= (Key{1} << open_bits_) - 1;
    const auto low = static_cast<SignedBits<Key>>(key ^ sign);
    const auto high = __shfl_down_sync(~0U, low, 1);
    if (thread() % 2 == 0 && thread() / 2 < launch_.count)
      write_quantile<Source>(launch_, start_, thread() / 2, count_, low, high);
  }

  const Source& source_;
  const QuantileLaunch& launch_;
  typename Source::At start_;
  int open_bits_ = key_bits;
  /// As in `Narrowed`.
  i64 count_ = 0;
  bool has_nan_ = false;
  Target target_{};
  int slot_ = 0;
  /// As in `Kept`.
  Key* kept_ = nullptr;
  u32 kept_size_ = kept_keys + 1;
};

template <int Targets, bool Shared>
struct ByDigits {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const QuantileLaunch& launch) {
    Narrowing<Source, Targets, Shared>(source, launch).run();
  }
};

}  // namespace vexact::detail::cuda
