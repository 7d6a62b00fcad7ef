#pragma once

// Selection from more keys than are worth copying, after Floyd and Rivest. A sample suggests narrow brackets round the
// quantiles, and one pass counts what is below each and keeps what is inside. The counts are exact, so a misleading
// sample can only make a rank fall outside its bracket, which is seen.

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <vector>

#include "core/quantiles/portable_ranks.hpp"
#include "cpu/quantiles/keys.hpp"
#include "cpu/quantiles/tuning.hpp"

namespace vexact::detail::cpu {

/// Where a result's `which`-th sampled element is: anywhere in its own stretch, so that no period in the data misleads.
inline i64 sampled_place(i64 which, i64 samples, i64 length) {
  return which * (length / samples) + scrambled(which, length / samples);
}

template <class Key>
class Sieve {
 public:
  /// The sample is sorted and has no absent element, and each of its keys `stands_for` so many to come. The `q` rise.
  /// With enough `deviations` nothing can be missed.
  Sieve(std::span<const Key> sample, std::span<const f64> q, f64 deviations, i64 stands_for) {
    const auto size = static_cast<f64>(sample.size());
    for (const f64 each : q) {
      // The sample's keys below a quantile are binomial. The second term is for the long tail of a rare event.
      const f64 reach = deviations * std::sqrt(size * each * (1 - each)) + deviations * deviations / 2;
      const f64 first = size * each - reach;
      const f64 last = size * each + reach;
      Key low = first < 0 ? lowest<Key> : sample[static_cast<std::size_t>(first)];
      Key high = last >= size ? highest<Key> : sample[static_cast<std::size_t>(last)];
      for (; !brackets_.empty() && brackets_.back().high >= low; brackets_.pop_back()) {
        low = lesser(low, brackets_.back().low);
        high = greater_of(high, brackets_.back().high);
      }
      brackets_.push_back({low, high});
    }
    // Growing would touch twice as many new pages, which cost more than sifting. A quarter more is usually enough.
    for (Bracket& bracket : brackets_) {
      const i64 inside = std::ranges::lower_bound(sample, bracket.high) - std::ranges::upper_bound(sample, bracket.low);
      bracket.kept.reserve(greater_of<i64>(inside + inside / 4, 0) * stands_for);
    }
  }

  /// At most `key_tile` of them.
  void add(std::span<const Key> keys) {
    std::array<Key, tuning::key_tile> inside;
    for (Bracket& bracket : brackets_) {
      const Sifted closed = sift(keys.data(), static_cast<int>(keys.size()), bracket.low, bracket.high, inside.data());
      // Keys that equal an end are only counted, so many equal values take no memory.
      const Sifted open = bracket.low == bracket.high
                              ? Sifted{closed.inside, 0}
                              : sift(inside.data(), closed.inside, bracket.low + 1, bracket.high - 1, inside.data());
      bracket.below += closed.below;
      bracket.within += closed.inside;
      bracket.at_low += open.below;
      bracket.kept.insert(bracket.kept.end(), inside.begin(), inside.begin() + open.inside);
    }
  }

  /// Takes over what a copy of this sieve has seen of other keys.
  void merge(Sieve other) {
    for (std::size_t i = 0; i < brackets_.size(); ++i) {
      Bracket& own = brackets_[i];
      const Bracket& more = other.brackets_[i];
      own.below += more.below;
      own.within += more.within;
      own.at_low += more.at_low;
      own.kept.insert(own.kept.end(), more.kept.begin(), more.kept.end());
    }
  }

  /// Finds the keys of these ranks, which rise. False if one is in no bracket.
  bool find(std::span<const i64> ranks, Key* found) {
    auto rank = ranks.begin();
    for (Bracket& bracket : brackets_) {
      if (rank != ranks.end() && *rank < bracket.below) return false;
      const auto has_rank_below = [&](i64 end) { return rank != ranks.end() && *rank < end; };
      const i64 first_kept = bracket.below + bracket.at_low;
      for (; has_rank_below(first_kept); ++rank) *found++ = bracket.low;
      std::vector<i64> among_kept;
      for (; has_rank_below(first_kept + std::ssize(bracket.kept)); ++rank) among_kept.push_back(*rank - first_kept);
      select(bracket.kept, std::make_unique_for_overwrite<Key[]>(bracket.kept.size()).get(), among_kept, found);
      found += among_kept.size();
      for (; has_rank_below(bracket.below + bracket.within); ++rank) *found++ = bracket.high;
    }
    return rank == ranks.end();
  }

 private:
  struct Bracket {
    Key low;
    Key high;
    i64 below = 0;
    /// With both ends.
    i64 within = 0;
    i64 at_low = 0;
    /// With neither.
    std::vector<Key> kept = {};
  };

  /// They rise, and do not meet.
  std::vector<Bracket> brackets_;
};

}  // namespace vexact::detail::cpu
