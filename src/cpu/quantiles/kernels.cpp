#include "core/quantiles/kernels.hpp"

#include <numeric>

#include "core/visit.hpp"
#include "cpu/backend.hpp"
#include "cpu/evaluator.hpp"
#include "cpu/first_look.hpp"
#include "cpu/quantiles/sieve.hpp"
#include "cpu/select.hpp"

namespace vexact::detail::cpu {
namespace {

bool gives_nan(const Request& request, const Absent& absent) { return absent.nans > 0 && !request.skip_nan; }

void write_quantiles(const Plan& plan, const Quantiles& wanted, i64 result, const auto& bits_of) {
  const Layout& output = plan.outputs[0];
  const i64 offset = offset_at(plan.kept_axes(output), result);
  for (std::size_t i = 0; i < wanted.q.size(); ++i) {
    store_bits(output.address_at(offset + wanted.offsets[i]), bits_of(i), size_of(wanted.type));
  }
}

/// Reads the keys of a batch: a few neighbouring results, so that columns use whole cache lines and short rows share a
/// tile. It is one thread's.
template <class Key>
class KeyReader {
 public:
  explicit KeyReader(const Request& request)
      : request_(request),
        length_(request.planned().length),
        evaluator_(request.planned().program,
                   static_cast<int>(lesser<i64>(tuning::key_tile, length_ * request.results())), false) {}

  /// For each stretch of the places in each result, calls `take(row, place, keys)`. Once a result `gives_nan`, its keys
  /// and its count of absent elements mean nothing.
  template <class Take>
  void read(Range batch, Range places, Absent* absent, const Take& take) {
    const auto rows = static_cast<int>(batch.end - batch.begin);
    const i64 step = evaluator_.longest() / rows;
    for (i64 place = places.begin; place < places.end; place += step) {
      const Tile tile{batch.begin * length_ + place, static_cast<int>(lesser(step, places.end - place)), rows, length_};
      check_interrupt(batch.begin * length_ + place * rows, tile.size());
      evaluator_.run(tile);
      // Short rows are too many for a call each, unless some have absent elements to count, as those before them had.
      Absent in_tile;
      if (!had_absent_) convert(0, tile.size(), rows == 1 ? *absent : in_tile);
      const bool each_alone = std::exchange(had_absent_, false) || in_tile.masked + in_tile.nans > 0;
      for (int row = 0; row < rows; ++row) {
        if (each_alone && !finds_nan(row * tile.count, tile.count, absent[row])) {
          convert(row * tile.count, tile.count, absent[row]);
        }
        had_absent_ = had_absent_ || absent[row].masked + absent[row].nans > 0;
        take(row, place, std::span(keys_).subspan(row * tile.count, tile.count));
      }
    }
  }

 private:
  /// Whether the result is NaN, for what was seen before or is among these elements.
  bool finds_nan(int first, int count, Absent& absent) const {
    const bool worth_looking = !request_.skip_nan && !request_.masked && is_float(request_.x_wide) && absent.nans == 0;
    if (worth_looking && has_nan(static_cast<const Key*>(evaluator_.result(0)) + first, request_.x_wide, count)) {
      absent.nans = 1;
    }
    return gives_nan(request_, absent);
  }

  void convert(int first, int count, Absent& absent) {
    make_keys(&keys_[first], static_cast<const Key*>(evaluator_.result(0)) + first,
              request_.masked ? static_cast<const u8*>(evaluator_.result(1)) + first : nullptr, request_.x_wide, count,
              absent);
  }

  const Request& request_;
  i64 length_;
  Evaluator evaluator_;
  bool had_absent_ = false;
  alignas(64) std::array<Key, tuning::key_tile> keys_;
};

/// One thread's work on batches.
template <class Key>
class Selector {
 public:
  Selector(const Request& request, const Quantiles& wanted)
      : request_(request), plan_(request.planned()), wanted_(wanted), reader_(request), found_(2 * wanted.q.size()) {}

  /// Copies each result's keys, and selects among them.
  void by_copying(Range batch) {
    const i64 rows = batch.end - batch.begin;
    const i64 length = plan_.length;
    keys_.resize((rows + 1) * length);
    absent_.assign(rows, {});
    reader_.read(batch, {0, length}, absent_.data(), [&](i64 row, i64 place, std::span<Key> keys) {
      if (std::ssize(keys) < length) {
        std::ranges::copy(keys, &keys_[row * length + place]);
        if (place + std::ssize(keys) < length) return;
        keys = std::span(keys_).subspan(row * length, length);
      }
      select(keys, &keys_[rows * length], ranks_for(absent_[row]), found_.data());
      write(batch.begin + row);
    });
  }

  /// Keeps only the keys near the quantiles, with the help of other threads.
  void by_sieving(Range batch, int workers) {
    const std::vector<std::vector<Key>> samples = sample(batch);
    if (std::ranges::all_of(absent_, [&](const Absent& absent) { return gives_nan(request_, absent); })) {
      ranks_for(absent_[0]);
      for (i64 result = batch.begin; result < batch.end; ++result) write(result);
      return;
    }
    for (f64 reach = tuning::bracket_deviations; !sieve(batch, samples, reach, workers);) {
      reach *= tuning::bracket_deviations;
    }
  }

 private:
  /// What a thread has seen of each result.
  struct Share {
    std::vector<Sieve<Key>> sieves;
    std::vector<Absent> absent;
  };

  /// Sorted, and with no absent element.
  std::vector<std::vector<Key>> sample(Range batch) {
    const i64 rows = batch.end - batch.begin;
    const i64 size = tuning::sample_size(plan_.length, std::ssize(wanted_.q));
    std::vector<std::vector<Key>> samples(rows, std::vector<Key>(size));
    absent_.assign(rows, {});
    for (i64 i = 0; i < size; ++i) {
      const i64 place = sampled_place(i, size, plan_.length);
      reader_.read(batch, {place, place + 1}, absent_.data(),
                   [&](int row, i64, std::span<Key> keys) { samples[row][i] = keys[0]; });
    }
    // Selecting every rank is a sort, and several times as quick as the standard one.
    std::vector<i64> ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    keys_.resize(size);
    for (i64 row = 0; row < rows; ++row) {
      std::vector<Key> sorted(gives_nan(request_, absent_[row]) ? 0 : size - absent_[row].masked - absent_[row].nans);
      select(samples[row], keys_.data(), std::span(ranks).first(sorted.size()), sorted.data());
      samples[row] = std::move(sorted);
    }
    return samples;
  }

  /// False if a bracket has missed.
  bool sieve(Range batch, const std::vector<std::vector<Key>>& samples, f64 reach, int workers) {
    std::vector<Share> shares(workers);
    const i64 stands_for = plan_.length / tuning::sample_size(plan_.length, std::ssize(wanted_.q));
    run_workers(workers, [&](int worker) {
      Share own{{}, std::vector<Absent>(samples.size())};
      for (std::size_t row = 0; row < samples.size(); ++row)
        own.absent[row].nans = gives_nan(request_, absent_[row]) ? 1 : 0;
      // The first worker's sieves take over the others'.
      for (const std::vector<Key>& sample : samples)
        own.sieves.emplace_back(sample, wanted_.q, reach, worker == 0 ? stands_for : stands_for / workers);
      KeyReader<Key>(request_).read(batch, share_of(plan_.length, worker, workers, tuning::key_tile), own.absent.data(),
                                    [&](int row, i64, std::span<Key> keys) {
                                      if (!gives_nan(request_, own.absent[row])) own.sieves[row].add(keys);
                                    });
      shares[worker] = std::move(own);
    });
    for (std::size_t row = 0; row < samples.size(); ++row) {
      Sieve<Key> all = std::move(shares[0].sieves[row]);
      Absent absent = shares[0].absent[row];
      for (Share& share : std::span(shares).subspan(1)) {
        all.merge(std::move(share.sieves[row]));
        absent.masked += share.absent[row].masked;
        absent.nans += share.absent[row].nans;
      }
      if (!all.find(ranks_for(absent), found_.data())) return false;
      write(batch.begin + static_cast<i64>(row));
    }
    return true;
  }

  /// The different ranks that a result needs, rising. There are none if it is NaN.
  std::span<const i64> ranks_for(const Absent& absent) {
    const i64 count = gives_nan(request_, absent) ? 0 : plan_.length - absent.masked - absent.nans;
    if (std::exchange(count_, count) == count) return ranks_;
    ranks_.clear();
    pairs_.clear();
    for (const f64 q : wanted_.q.first(count > 0 ? wanted_.q.size() : 0)) {
      const Ranks own = Ranks::of(q, count);
      for (const i64 rank : {own.low, own.high}) {
        if (ranks_.empty() || rank > ranks_.back()) ranks_.push_back(rank);
      }
      const i64 low = std::ssize(ranks_) - 1 - (ranks_.back() - own.low);
      pairs_.push_back({low, low + own.high - own.low, own.fraction});
    }
    return ranks_;
  }

  void write(i64 result) const {
    write_quantiles(plan_, wanted_, result,
                    [&](std::size_t i) { return count_ > 0 ? between(pairs_[i]) : format_of(wanted_.type).nan(); });
  }

  [[nodiscard]] u64 between(const Ranks& pair) const {
    return visit_wide(request_.x_wide, request_.x_wide, [&]<class T>(T, auto) -> u64 {
      if constexpr (sizeof(T) == sizeof(Key)) {
        return interpolate(value_of_key<T>(found_[pair.low]), value_of_key<T>(found_[pair.high]), pair.fraction,
                           wanted_.type);
      }
      return 0;
    });
  }

  const Request& request_;
  const Plan& plan_;
  const Quantiles& wanted_;
  KeyReader<Key> reader_;
  std::vector<Key> keys_;
  std::vector<Absent> absent_;

  /// The elements that the last result had. Most have as many.
  i64 count_ = 0;
  std::vector<i64> ranks_;
  /// The key of each of those.
  std::vector<Key> found_;
  /// For each q, with places in `found_` for ranks.
  std::vector<Ranks> pairs_;
};

/// Writes results for as long as a first look finds a NaN in each, and says how many.
i64 pass_nans(const Request& request, const Quantiles& wanted) {
  const Plan& plan = request.planned();
  const FirstLook look(request, plan.program);
  const u64 nan = format_of(wanted.type).nan();
  i64 result = 0;
  for (; result < plan.results && look.finds_nan(result); ++result) {
    check_interrupt(result, 1);
    write_quantiles(plan, wanted, result, [&](std::size_t) { return nan; });
  }
  return result;
}

template <class Key>
void select_all(const Request& request, const Quantiles& wanted) {
  const Plan& plan = request.planned();
  const i64 rows = greater_of<i64>(plan.by_columns ? tuning::columns_together : 1, tuning::key_tile / plan.length);
  const i64 done = pass_nans(request, wanted);
  const i64 left = plan.results - done;
  if (left == 0) return;
  const i64 batches = divide_up(left, rows);
  const int workers = worker_count(left * plan.length, request.run.threads);
  const bool copies = plan.length <= tuning::longest_copied;
  // A few long results would not share out evenly, so all the threads take each together.
  const bool together = !copies && batches < i64{tuning::batches_for_worker} * workers;
  const int owners = together ? 1 : static_cast<int>(lesser<i64>(workers, batches));
  run_workers(owners, [&](int owner) {
    Selector<Key> selector(request, wanted);
    const Range own = share_of(left, owner, owners, rows);
    for (i64 first = done + own.begin; first < done + own.end; first += rows) {
      const Range batch{first, lesser(first + rows, done + own.end)};
      copies ? selector.by_copying(batch)
             : selector.by_sieving(batch, together ? worker_count((batch.end - first) * plan.length, workers) : 1);
    }
  });
}

class Kernels final : public QuantileKernels {
 public:
  void select(const Request& request, const Quantiles& wanted) const override {
    (request.x_wide == Type::f32 ? select_all<i32> : select_all<i64>)(request, wanted);
  }
};

}  // namespace

const QuantileKernels& quantile_kernels() {
  static constexpr Kernels instance;
  return instance;
}

}  // namespace vexact::detail::cpu
