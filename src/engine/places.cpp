#include "engine/places.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "core/operation.hpp"
#include "core/steps.hpp"
#include "engine/one.hpp"

namespace vexact::detail {
namespace {

Scalar reduced(Reduction reduction, const Graph& x, const RunOptions& options) {
  return reduce(reduction, std::span(&x, 1), std::nullopt, {.stream = options.stream, .threads = options.threads});
}

/// The first place, in C order, at which a condition holds. It seldom does, and a sum is the quicker pass.
std::optional<i64> first_place(const Graph& condition, const RunOptions& options) {
  if (reduced(Reduction::sum, condition, options).bits == 0) return std::nullopt;
  return reduced(Reduction::argmax, condition, options).as<i64>();
}

Scalar element_at(const Graph& array, i64 place, const RunOptions& options) {
  const Layout layout = array.node()->layout;
  const Array element{layout.address_at(offset_at(layout.axes, place)), 1, 1, layout.type,
                      array.device().value_or(Device::cpu())};
  return reduced(Reduction::sum, Graph(element), options);
}

/// As in "7 at place 2", or "7 at place (0, 2)".
std::string cited(const Graph& array, i64 place, const RunOptions& options) {
  const Scalar value = element_at(array, place, options);
  return (is_unsigned(value.type) ? std::to_string(value.bits) : std::to_string(value.as<i64>())) + " at place " +
         (array.shape().size() > 1 ? text_of(position_at(array.shape(), place)) : std::to_string(place));
}

/// A cast saturates, so a u64 that is too large stays so.
Graph outside(const Graph& integers, i64 last) {
  const Graph wide = integers.cast(Type::i64);
  return step(Op::logical_or, step(Op::less, wide, number(0)), step(Op::greater, wide, number(last)));
}

/// The usual case, in a quicker pass than that.
bool all_within(const Graph& integers, i64 first, i64 last, const RunOptions& options) {
  if (integers.size() == 0) return true;
  const auto [least, most] = find_range(integers, {.stream = options.stream, .threads = options.threads});
  return least.as<i64>() >= first && most.as<i64>() <= last;
}

}  // namespace

void check_keys(const Graph& keys, i64 groups, const RunOptions& options) {
  if (all_within(keys, lowest<i64>, groups - 1, options)) return;
  if (const auto place = first_place(step(Op::greater_equal, keys.cast(Type::i64), number(groups)), options)) {
    throw ValueError("the key " + cited(keys, *place, options) + " is out of range for " + std::to_string(groups) +
                     (groups == 1 ? " group" : " groups"));
  }
}

void check_offsets(const Array& offsets, i64 length, const RunOptions& options) {
  // Each is compared with the one before it. A lone one stands in for that itself.
  Array earlier = offsets;
  earlier.size = std::max<i64>(offsets.size - 1, 1);
  Array later = earlier;
  later.data = Layout::of(offsets).address_at((offsets.size - earlier.size) * offsets.stride);
  const Graph falls = step(Op::less, Graph(later).cast(Type::i64), Graph(earlier).cast(Type::i64));
  const Graph beyond = step(Op::logical_or, outside(Graph(earlier), length), outside(Graph(later), length));
  const std::optional<i64> place = first_place(step(Op::logical_or, falls, beyond), options);
  if (!place) return;
  const Graph all(offsets);
  for (const i64 each : {*place, *place + 1}) {
    if (const auto value = element_at(all, each, options).as<i64>(); value >= 0 && value <= length) continue;
    throw ValueError("the offset " + cited(all, each, options) + " is out of range for an axis of " +
                     std::to_string(length) + " places");
  }
  throw ValueError("the offsets fall, from " + cited(all, *place, options) + " to " + cited(all, *place + 1, options));
}

void check_indices(const Graph& indices, i64 length, const RunOptions& options) {
  if (all_within(indices, 0, length - 1, options)) return;
  if (const std::optional<i64> place = first_place(outside(indices, length - 1), options)) {
    throw ValueError("take: the index " + cited(indices, *place, options) + " is out of range for an axis of " +
                     std::to_string(length) + " places");
  }
}

Grouping by_keys(const Graph& keys, std::optional<i64> count, const RunOptions& options) {
  operation("by", [&] {
    check_integers(keys, "keys");
    if (count && *count < 0) throw ValueError("groups is " + std::to_string(*count) + ", and must not be negative");
  });
  if (count || keys.size() == 0) return {Grouping::Form::keys, keys, count.value_or(0)};
  const std::array<Scalar, 2> largest = find_largest(keys, {.stream = options.stream, .threads = options.threads});
  return {Grouping::Form::keys, keys, std::clamp<i64>(largest[0].as<i64>(), -1, largest_i64 - 1) + 1,
          largest[1].as<i64>()};
}

}  // namespace vexact::detail
