#include "vexact/accumulator.hpp"

#include <new>
#include <type_traits>

#include "core/operation.hpp"
#include "engine/tally_format.hpp"

namespace vexact {

using detail::operation;
using detail::Tally;

struct detail::AccumulatorAccess {
  // An accumulator is copied as bytes.
  static_assert(std::is_trivially_copyable_v<Tally> && sizeof(Tally) <= sizeof(Accumulator) &&
                alignof(Tally) <= alignof(Accumulator));

  static Tally& tally(Accumulator& accumulator) {
    return *std::launder(reinterpret_cast<Tally*>(accumulator.state_.data()));
  }

  static const Tally& tally(const Accumulator& accumulator) {
    return *std::launder(reinterpret_cast<const Tally*>(accumulator.state_.data()));
  }
};

using Access = detail::AccumulatorAccess;

Accumulator::Accumulator() : state_{} { new (state_.data()) Tally; }

void Accumulator::merge(const Accumulator& later) {
  // A copy, since `later` may be this accumulator.
  operation("Accumulator::merge", [&] { Access::tally(*this).merge(Tally(Access::tally(later))); });
}

std::int64_t Accumulator::count() const { return Access::tally(*this).elements.count; }

std::int64_t Accumulator::skipped() const { return Access::tally(*this).elements.skipped; }

std::vector<std::byte> Accumulator::to_bytes() const { return detail::encode(Access::tally(*this)); }

Accumulator Accumulator::from_bytes(std::span<const std::byte> bytes) {
  Accumulator accumulator;
  Access::tally(accumulator) = operation("Accumulator::from_bytes", [&] { return detail::decode(bytes); });
  return accumulator;
}

void detail::accumulate(Accumulator& accumulator, std::span<const Graph> operands, const Options& options) {
  operation("Accumulator::add", [&] {
    if (operands.empty() || operands.size() > 2) throw TypeError("it takes one operand, or two for products");
    const Task task(operands, options.skip_nan, {options.stream, options.threads});
    Access::tally(accumulator).merge(Tally::of(task, operands.size() == 2 ? Work::products : Work::stats));
  });
}

detail::Scalar detail::reduce(Reduction reduction, const Accumulator& accumulator, std::optional<Type> as,
                              std::int64_t ddof) {
  return operation(name_of(reduction), [&] { return Access::tally(accumulator).answer(reduction, as, ddof); });
}

detail::Summary detail::summarize(const Accumulator& accumulator, std::optional<Type> as, std::int64_t ddof) {
  return operation("stats", [&] { return Access::tally(accumulator).summary(as, ddof); });
}

}  // namespace vexact
