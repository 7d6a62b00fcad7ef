#include "vexact/accumulator.hpp"

#include <new>
#include <type_traits>

#include "core/operation.hpp"
#include "engine/tally_format.hpp"

namespace vexact {

using detail::operation;
using detail::Tally;

namespace {

// An accumulator is copied as bytes.
static_assert(std::is_trivially_copyable_v<Tally> && sizeof(Tally) <= sizeof(Accumulator) &&
              alignof(Tally) <= alignof(Accumulator));

Tally& tally_of(Accumulator& accumulator) {
  return *std::launder(reinterpret_cast<Tally*>(detail::Access::state(accumulator).data()));
}

const Tally& tally_of(const Accumulator& accumulator) {
  return *std::launder(reinterpret_cast<const Tally*>(detail::Access::state(accumulator).data()));
}

}  // namespace

Accumulator::Accumulator() : state_{} { new (state_.data()) Tally; }

void Accumulator::merge(const Accumulator& later) {
  // A copy, since `later` may be this accumulator.
  operation("Accumulator::merge", [&] { tally_of(*this).merge(Tally(tally_of(later))); });
}

std::int64_t Accumulator::count() const { return tally_of(*this).elements.count; }

std::int64_t Accumulator::skipped() const { return tally_of(*this).elements.skipped; }

std::vector<std::byte> Accumulator::to_bytes() const { return detail::encode(tally_of(*this)); }

Accumulator Accumulator::from_bytes(std::span<const std::byte> bytes) {
  Accumulator accumulator;
  tally_of(accumulator) = operation("Accumulator::from_bytes", [&] { return detail::decode(bytes); });
  return accumulator;
}

void detail::accumulate(Accumulator& accumulator, std::span<const Graph> operands, const Options& options,
                        const Graph* where) {
  operation("Accumulator::add", [&] {
    const bool is_pair = operands.size() == 2;
    tally_of(accumulator)
        .merge(Tally::of(request_for(operands, where, is_pair ? Work::products : Work::stats, !is_pair, options)));
  });
}

void detail::accumulate_all(Accumulator& accumulator, std::span<const Graph> arrays, const AddOptions& options) {
  operation("Accumulator::add_all", [&] {
    tally_of(accumulator).merge(Tally::of_all(arrays, {0, options.skip_nan, options.stream, options.threads}));
  });
}

detail::Scalar detail::reduce(Reduction reduction, const Accumulator& accumulator, std::optional<Type> as,
                              std::int64_t ddof) {
  return operation(name_of(reduction), [&] { return tally_of(accumulator).answer(reduction, as, ddof); });
}

detail::Scalar detail::reduce(Reduction reduction, const Accumulator& x, const Accumulator& y, std::optional<Type> as,
                              std::int64_t ddof) {
  return operation(name_of(reduction), [&] { return tally_of(x).answer_with(tally_of(y), reduction, as, ddof); });
}

detail::Summary detail::summarize(const Accumulator& accumulator, std::optional<Type> as, std::int64_t ddof) {
  return operation("stats", [&] { return tally_of(accumulator).summary(as, ddof); });
}

}  // namespace vexact
