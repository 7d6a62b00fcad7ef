// Sums in digits over many processes: they agree on a window, and then add their planes as ordinary integers.

#include "engine/digits/ranks.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <limits>
#include <string>

#include "core/checks.hpp"
#include "core/checksum.hpp"
#include "core/operation.hpp"
#include "cpu/uninterrupted.hpp"
#include "engine/backends.hpp"
#include "engine/digits/sums.hpp"
#include "engine/outcome.hpp"

namespace vexact::detail {
namespace {

using digits::Window;

/// It changes no maximum.
constexpr i64 least = std::numeric_limits<i64>::min();

/// The words of one message of `all_reduce_elements`. The host's should stay in its cache between the steps. A GPU's
/// must outlast their launches and waits.
constexpr i64 host_bucket = i64{1} << 20;
constexpr i64 gpu_bucket = i64{1} << 24;

template <class Words>
void take_maximum(Words& words, const Ranks& ranks) {
  ranks.combine({&words, sizeof words / sizeof(i64), 1, Type::i64}, Combine::max);
}

/// What all ranks must have in common.
struct Subject {
  [[nodiscard]] i64 hash() const {
    const u64 of_texts = checksum(std::as_bytes(std::span(call))) * 3 + checksum(std::as_bytes(std::span(kind)));
    return static_cast<i64>(of_texts * 3 + checksum(std::as_bytes(shape)));
  }

  [[nodiscard]] std::string text() const {
    return std::string(call) + " of " + std::string(kind) + " with shape " + text_of(shape);
  }

  std::string_view call;
  std::string_view kind;
  std::span<const i64> shape;
};

/// The first collective, of a fixed size, so that no rank can hang in it. If it shows that something is wrong, the
/// second one tells every rank what.
class Agreement {
 public:
  Agreement(std::string_view name, const Ranks& ranks) : name_(name), ranks_(ranks) {}

  /// Does this rank's own work, which ends with `offer`, and then meets the others.
  template <class Prepare>
  void reach(const Prepare& prepare) {
    // What is not the library's own, such as a signal handler's request to exit, must reach its rank as it is.
    std::exception_ptr foreign;
    try {
      if (ranks_.count > digits::most_load) throw ValueError("there are more than 2^22 ranks");
      prepare();
    } catch (Error& error) {
      static_cast<std::runtime_error&>(error) = std::runtime_error(origin() + error.what());
      note(error);
    } catch (const std::exception& error) {
      note(Error(origin() + error.what()));
      foreign = std::current_exception();
    }
    take_maximum(words_, ranks_);
    if (words_.negated_failure != least) {
      const Outcome lowest = tell(words_.negated_failure == -ranks_.rank, false)[0];
      if (foreign) std::rethrow_exception(foreign);
      lowest.raise();
    }
    if (words_.hash == ~words_.inverted_hash) return;
    own_ = Outcome::of(Error(subject_.text()));
    const auto [one, another] = tell(subject_.hash() == words_.hash, subject_.hash() == ~words_.inverted_hash);
    const auto [first, second] = std::minmax({std::string(one.cause.data()), std::string(another.cause.data())});
    throw ValueError(std::string(name_) + ": the ranks disagree: one wants " + first + ", and another " + second);
  }

  /// The subject's parts must outlive `reach`.
  void offer(const Subject& subject, const Window& window) {
    subject_ = subject;
    const i64 hash = subject.hash();
    words_ = {least,           hash,          ~hash, window.digits() > 0 ? -window.first : least, window.end,
              window.specials, window.skipped};
  }

  [[nodiscard]] Window window() const {
    Window all{0, 0, words_.specials != 0, words_.skipped != 0};
    if (words_.negated_first != least)
      all.merge({static_cast<int>(-words_.negated_first), static_cast<int>(words_.end)});
    return all;
  }

 private:
  struct Words {
    i64 negated_failure = least;
    i64 hash = 0;
    i64 inverted_hash = 0;
    i64 negated_first = 0;
    i64 end = 0;
    i64 specials = 0;
    i64 skipped = 0;
  };

  [[nodiscard]] std::string origin() const {
    return std::string(name_) + " on rank " + std::to_string(ranks_.rank) + ": ";
  }

  void note(const std::exception& error) {
    own_ = Outcome::of(error);
    words_.negated_failure = -ranks_.rank;
  }

  /// Two outcomes, each from the ranks that say so, which all have the same.
  [[nodiscard]] std::array<Outcome, 2> tell(bool first, bool second) const {
    using Bytes = std::array<u8, 2 * sizeof(Outcome)>;
    auto bytes = std::bit_cast<Bytes>(std::array{first ? own_ : Outcome(), second ? own_ : Outcome()});
    std::array<i64, sizeof bytes> words{};
    std::ranges::copy(bytes, words.begin());
    take_maximum(words, ranks_);
    std::ranges::transform(words, bytes.begin(), [](i64 word) { return static_cast<u8>(word); });
    return std::bit_cast<std::array<Outcome, 2>>(bytes);
  }

  std::string_view name_;
  const Ranks& ranks_;
  Subject subject_;
  Outcome own_;
  Words words_;
};

/// Readies a rank's own sums, which are on the ranks' device, for those of all the others.
void offer_sums(ArraySums& sums, std::string_view call, std::string_view kind, Agreement& agreement, const Ranks& ranks,
                const RunOptions& run) {
  sums.lighten(digits::most_load / ranks.count, run);
  agreement.offer({call, kind, sums.shape}, sums.store.window());
}

/// The second collective. The spare words carry the length, in halves so that its sum cannot wrap, the load, and a
/// count of each type.
void add_all(ArraySums& sums, const Window& window, const Ranks& ranks, const RunOptions& run) {
  constexpr int type_bits = 24;
  static_assert(digits::most_load < i64{1} << type_bits && TypesSeen::all == 15);
  const auto spread = [](i64 two) { return (two & 1) | (two >> 1 & 1) << type_bits; };
  const auto gathered = [](i64 counts) {
    return (counts % (1 << type_bits) != 0 ? 1 : 0) | (counts >> type_bits != 0 ? 2 : 0);
  };

  if (!sums.store.has_memory() || !sums.store.window().covers(window)) {
    sums.store = sums.store.copy(window, ranks.device, run);
  }
  std::array<i64, digits::Store::spare_words> spare{sums.length & 0xffffffff, sums.length >> 32, sums.load,
                                                    spread(sums.types.bits()), spread(sums.types.bits() >> 2)};
  const Array on_host{spare.data(), spare.size(), 1, Type::i64};
  digits::copy_words(sums.store.spare(), on_host, run);
  ranks.combine(sums.store.words(), Combine::sum);
  digits::copy_words(on_host, sums.store.spare(), run);
  ranks.device.synchronize(run.stream);
  sums.length = joined_length(spare[0] + (i128{spare[1]} << 32));
  sums.load = spare[2];
  sums.types = TypesSeen(static_cast<u8>(gathered(spare[3]) | gathered(spare[4]) << 2));
}

/// The sums that have been begun. Their memory must outlive them, even if the call fails.
struct Travelling {
  explicit Travelling(const std::function<void()>& wait) : wait(wait) {}
  Travelling(const Travelling&) = delete;
  Travelling& operator=(const Travelling&) = delete;

  ~Travelling() {
    while (count > 0) {
      try {
        wait_for_one();
      } catch (...) {  // NOLINT(bugprone-empty-catch): an earlier error is on its way
      }
    }
  }

  void wait_for_one() {
    if (count == 0) return;
    --count;
    wait();
  }

  const std::function<void()>& wait;
  int count = 0;
};

/// One term for each sum.
digits::Terms terms_of(const Array& array, const RunOptions& run) {
  const Graph x = Graph(array).cast(rounded_type(array.type, array.type));
  return {x, std::nullopt, false, {false}, array.size, 1, array.device, run};
}

}  // namespace

Graph reduce_along(Reduction reduction, const std::function<Along()>& arguments, const Ranks& ranks) {
  const FloatEnvironment environment;
  const std::string_view name = reduction == Reduction::mean ? "mpi::mean" : "mpi::sum";
  std::optional<ArraySums> own;
  Type type{};
  Device home;
  RunOptions run;
  Agreement agreement(name, ranks);
  agreement.reach([&] {
    if (reduction != Reduction::sum && reduction != Reduction::mean) {
      throw ValueError("only sum and mean take axes, not " + std::string(name_of(reduction)));
    }
    const Along along = arguments();
    type = result_type(reduction, along.x.type(), along.x.type(), along.as);
    run = {along.options.stream, along.options.threads};
    ArraySums& sums = own.emplace(along.x, along.selection, along.options);
    home = sums.store.device();
    sums.widen({}, ranks.device, run);
    offer_sums(sums, name, name_of(type), agreement, ranks, run);
  });
  return operation(name, [&] {
    ArraySums& sums = own.value();  // NOLINT(bugprone-unchecked-optional-access): or `reach` has thrown
    add_all(sums, agreement.window(), ranks, run);
    return sums.result(reduction, type, home, run);
  });
}

void all_reduce(const std::function<ArrayAccumulator&()>& accumulator, const Ranks& ranks, const RunOptions& options,
                std::string_view name) {
  const FloatEnvironment environment;
  ArraySums* target = nullptr;
  ArraySums sums({0});
  Agreement agreement(name, ranks);
  agreement.reach([&] {
    check_threads(options.threads);
    target = &sums_of(accumulator());
    sums = target->copy(ranks.device, options);
    offer_sums(sums, "all_reduce", "an accumulator", agreement, ranks, options);
  });
  operation(name, [&] {
    const cpu::Uninterrupted uninterrupted;
    add_all(sums, agreement.window(), ranks, options);
    // With nothing added, it has no device of its own yet.
    if (target->types.bits() != 0) sums.widen({}, target->store.device(), options);
    *target = std::move(sums);
  });
}

void all_reduce_elements(Reduction reduction, const std::function<Graph()>& array, const Ranks& ranks,
                         const std::function<void()>& wait, const RunOptions& options, std::string_view name) {
  const FloatEnvironment environment;
  Array all;
  Shape shape;
  std::string kind;
  std::shared_ptr<void> memory;
  i64 words = 0;
  Agreement agreement(name, ranks);
  agreement.reach([&] {
    check_threads(options.threads);
    const Graph x = array();
    if (!has_format(x.type())) throw TypeError("it takes f16, bf16, f32 or f64, not " + std::string(name_of(x.type())));
    const std::optional<Array> flat = x.flat();
    if (!flat || !is_contiguous(*flat)) throw ValueError("the array must be contiguous");
    all = *flat;
    shape.assign(x.shape().begin(), x.shape().end());
    kind = std::string(name_of(all.type)) + (all.device.is_cuda() ? " on a GPU" : " on the CPU");
    const Backend& backend = backend_of(all.device);
    // Whatever the window, so that no rank can run out of memory once the others count on it.
    words = std::min(all.device.is_cuda() ? gpu_bucket : host_bucket, (std::min(all.size, gpu_bucket) + 4) * 64);
    memory = backend.scratch(2 * words * sizeof(u64), all.device, options.stream);
    agreement.offer({name_of(reduction), kind, shape},
                    all.size > 0 ? backend.digits().add(terms_of(all, options), {}, false) : Window());
  });
  operation(name, [&] {
    const cpu::Uninterrupted uninterrupted;
    const DigitKernels& kernels = backend_of(all.device).digits();
    const Window window = agreement.window();
    const i64 most = words / std::max(window.planes(), 1) / digits::plane_alignment * digits::plane_alignment;
    const auto bucket = [&](i64 number) {
      const i64 first = number * most;
      const Array part{Layout::of(all).address_at(first), std::min(most, all.size - first), 1, all.type, all.device};
      u64* const own = static_cast<u64*>(memory.get()) + number % 2 * words;
      return std::pair(part, digits::Planes{own, digits::pitch_for(part.size), window});
    };
    // One bucket travels while the one before it is rounded, and the one after it cut.
    Travelling travelling(wait);
    for (i64 number = 0, buckets = divide_up(all.size, most); number <= buckets; ++number) {
      if (number < buckets && window.planes() > 0) {
        const auto [part, planes] = bucket(number);
        const Array message{planes.data, window.planes() * planes.pitch, 1, Type::i64, all.device};
        digits::clear_words(message, options);
        std::ignore = kernels.add(terms_of(part, options), planes, false);
        ranks.combine(message, Combine::sum);
        ++travelling.count;
      }
      if (number == 0) continue;
      travelling.wait_for_one();
      const auto [part, planes] = bucket(number - 1);
      std::ignore = kernels.finish(planes, ranks.count, reduction, part, options);
    }
  });
}

}  // namespace vexact::detail
