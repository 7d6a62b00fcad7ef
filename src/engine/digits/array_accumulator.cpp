#include "vexact/array_accumulator.hpp"

#include <string>

#include "core/operation.hpp"
#include "engine/digits/format.hpp"

namespace vexact {

using detail::ArraySums;
using detail::operation;
using detail::sums_of;

ArraySums& detail::sums_of(ArrayAccumulator& accumulator) {
  std::unique_ptr<ArraySums>& state = Access::state(accumulator);
  if (!state) state = std::make_unique<ArraySums>(Shape{0});
  return *state;
}

const ArraySums& detail::sums_of(const ArrayAccumulator& accumulator) {
  static const ArraySums moved_from(Shape{0});
  return Access::state(accumulator) ? *Access::state(accumulator) : moved_from;
}

ArrayAccumulator::ArrayAccumulator(const Shape& shape)
    : state_(operation("ArrayAccumulator",
                       [&] { return std::make_unique<ArraySums>(detail::Shape(shape.begin(), shape.end())); })) {}

ArrayAccumulator::ArrayAccumulator(const ArrayAccumulator& other)
    : state_(operation("ArrayAccumulator",
                       [&] { return std::make_unique<ArraySums>(sums_of(other).copy(other.device(), {})); })) {}

ArrayAccumulator::ArrayAccumulator(ArrayAccumulator&& other) noexcept = default;
ArrayAccumulator::~ArrayAccumulator() = default;

ArrayAccumulator& ArrayAccumulator::operator=(ArrayAccumulator other) noexcept {
  state_.swap(other.state_);
  return *this;
}

void ArrayAccumulator::merge(const ArrayAccumulator& other, const RunOptions& options) {
  operation("ArrayAccumulator::merge", [&] { sums_of(*this).merge(sums_of(other), options); });
}

void ArrayAccumulator::clear() {
  operation("ArrayAccumulator::clear", [&] { sums_of(*this).clear(); });
}

Shape ArrayAccumulator::shape() const { return sums_of(*this).shape; }

Device ArrayAccumulator::device() const { return sums_of(*this).store.device(); }

std::int64_t ArrayAccumulator::memory_bytes() const {
  const detail::digits::Store& store = sums_of(*this).store;
  return store.has_memory() ? store.words().size * std::int64_t{sizeof(std::int64_t)} : 0;
}

std::vector<std::byte> ArrayAccumulator::to_bytes() const {
  return operation("ArrayAccumulator::to_bytes", [&] { return detail::digits::encode(sums_of(*this)); });
}

ArrayAccumulator ArrayAccumulator::from_bytes(std::span<const std::byte> bytes) {
  ArrayAccumulator accumulator({0});
  sums_of(accumulator) = operation("ArrayAccumulator::from_bytes", [&] { return detail::digits::decode(bytes); });
  return accumulator;
}

namespace detail {
namespace {

std::string name_of_call(Reduction reduction) { return "ArrayAccumulator::" + std::string(name_of(reduction)); }

}  // namespace

void accumulate(ArrayAccumulator& accumulator, const Graph& x, const Selection& selection, const Options& options) {
  operation("ArrayAccumulator::add", [&] { sums_of(accumulator).add(x, selection, options); });
}

Type result_type(Reduction reduction, const ArrayAccumulator& accumulator, std::optional<Type> as) {
  return operation(name_of_call(reduction), [&] { return sums_of(accumulator).type_of(reduction, as); });
}

Graph reduce(Reduction reduction, const ArrayAccumulator& accumulator, std::optional<Type> as,
             const RunOptions& options) {
  return operation(name_of_call(reduction), [&] {
    const ArraySums& sums = sums_of(accumulator);
    return sums.result(reduction, sums.type_of(reduction, as), sums.store.device(), options);
  });
}

void reduce_into(Reduction reduction, const Graph& output, const ArrayAccumulator& accumulator,
                 const RunOptions& options) {
  operation(name_of_call(reduction), [&] { sums_of(accumulator).write(reduction, output, options); });
}

}  // namespace detail

}  // namespace vexact
