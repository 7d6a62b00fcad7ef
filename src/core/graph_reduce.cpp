// Reductions as steps of an expression.

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/checks.hpp"
#include "core/convert.hpp"
#include "core/distance.hpp"
#include "core/node.hpp"
#include "core/operation.hpp"
#include "core/steps.hpp"
#include "vexact/detail/engine.hpp"

namespace vexact::detail {
namespace {

std::vector<bool> reduced_axes(const Selection& selection, const Shape& shape) {
  std::vector<bool> reduced(shape.size(), !selection.axes && !selection.groups);
  if (!selection.axes && !selection.groups) return reduced;
  const Shape axes = selection.axes.value_or(Shape{0});
  if (selection.groups && axes.size() != 1) {
    throw ValueError((selection.groups->form == Grouping::Form::window ? "a window lies" : "groups lie") +
                     std::string(" along one axis, not ") + std::to_string(axes.size()));
  }
  for (const std::size_t axis : places_of(axes, shape)) reduced[axis] = true;
  return reduced;
}

/// A key that was not meant as one, such as a hash or a sentinel, must not make a call try for terabytes.
void refuse_stray_key(i64 groups, i64 place, i64 length, i64 elements) {
  constexpr i64 always_allowed = i64{1} << 26;
  if (i128{groups} * std::max<i64>(elements / length, 1) <= always_allowed + i128{elements} * 16) return;
  throw ValueError("the largest key, at place " + std::to_string(place) + ", makes " +
                   (groups == largest_i64 ? "at least " : "") + std::to_string(groups) + " groups of only " +
                   std::to_string(length) + " keys: number the keys from 0, or give groups if that is meant");
}

i64 count_windows(i64 width, i64 length) {
  if (width < 1) throw ValueError("the window is " + std::to_string(width) + ", and must be at least 1");
  return std::max<i64>(length - width + 1, 0);
}

/// How many groups there are. Throws unless their keys or offsets suit the axis.
i64 count_groups(const Grouping& groups, const Shape& shape, std::size_t axis) {
  const bool by_keys = groups.form == Grouping::Form::keys;
  const std::string what = by_keys ? "keys" : "offsets";
  check_integers(groups.integers, what);
  if (!by_keys && groups.integers.type() == Type::boolean) throw TypeError("the offsets must be integers, not bool");
  if (groups.integers.shape().size() != 1) {
    throw ValueError("the " + what + " must have one axis, not the shape " + text_of(groups.integers.shape()));
  }
  const i64 size = groups.integers.size();
  if (!by_keys && size == 0) throw ValueError("there are no offsets: there must be one more than there are groups");
  if (!by_keys) return size - 1;
  if (size != shape[axis]) {
    throw ValueError("unequal lengths: there are " + std::to_string(size) + " keys, and axis " + std::to_string(axis) +
                     " of the shape " + text_of(shape) + " has " + std::to_string(shape[axis]) + " places");
  }
  if (groups.counted_from) refuse_stray_key(groups.count, *groups.counted_from, size, element_count(shape));
  return groups.count;
}

Shape shape_of_results(const Reducing& reducing, bool keep) {
  Shape results;
  for (std::size_t axis = 0; axis < reducing.shape.size(); ++axis) {
    if (!reducing.reduced[axis]) {
      results.push_back(reducing.shape[axis]);
    } else if (reducing.form || keep) {
      results.push_back(reducing.form ? reducing.groups : 1);
    }
  }
  return results;
}

Graph gap_between(const Graph& a, const Graph& b) {
  return step(Op::subtract, step(Op::maximum, a, b), step(Op::minimum, a, b));
}

/// How far an integer is below zero, as u64. A cast to u64 saturates, and so says how far it is above.
Graph depth_of(const Graph& x) {
  if (is_unsigned(x.type())) return number(0).cast(Type::u64);
  const Graph wide = x.cast(Type::i64);
  return step(Op::add, step(Op::subtract, number(-1), wide).cast(Type::u64), step(Op::less, wide, number(0)));
}

/// `distance_between`, but for integers in a type that is no wider than it has to be, and in as few steps.
Graph narrow_distance(const Graph& x, const Graph& y) {
  const auto size_of_gap = [&](Type type) { return step(Op::abs, step(Op::subtract, x.cast(type), y.cast(type))); };
  if (is_float(x.type()) || is_float(y.type())) return size_of_gap(distance_type(x.type(), y.type()));
  if (x.type() == Type::boolean && y.type() == Type::boolean) return step(Op::not_equal, x, y).cast(Type::u8);
  const int width = std::max(size_of(x.type()), size_of(y.type()));
  const auto gap_in = [&](Type type) { return gap_between(x.cast(type), y.cast(type)); };
  if (is_unsigned(x.type()) && is_unsigned(y.type())) return gap_in(integer_type(width, false));
  if (width < 8) return size_of_gap(integer_type(2 * width, true));
  if (x.type() == Type::u64 || y.type() == Type::u64) {
    return step(Op::add, gap_in(Type::u64), gap_between(depth_of(x), depth_of(y)));
  }
  // From 2^63 on it has wrapped round, and a cast would saturate.
  const Graph gap = gap_in(Type::i64);
  const Graph beyond = step(Op::subtract, gap, number(lowest<i64>)).cast(Type::u64);
  return step(Op::where, step(Op::less, gap, number(0)), step(Op::add, beyond, number(u64{1} << 63)),
              gap.cast(Type::u64));
}

/// The largest distances, made to fail if one has wrapped round: by adding a dot product that is 0, or else too large.
Graph refusing_wraps(const Graph& largest, const Graph& x, const Graph& y, const Selection& selection) {
  const Graph& other = x.type() == Type::u64 ? y : x;
  if ((x.type() != Type::u64 && y.type() != Type::u64) || is_unsigned(other.type()) || is_float(other.type())) {
    return largest;
  }
  const Graph wraps = step(Op::less, distance_between(x, y), depth_of(other));
  const Graph root = step(Op::multiply, wraps.cast(Type::u64), number(u64{1} << 32));
  return step(Op::add, largest, Graph::reduce(Reduction::dot, std::array{root, root}, selection, {}, {}));
}

/// Makes a `max_abs_diff` the maximum of the distances, in which absent pairs count as 0.
void as_maximum(Node& node, const Graph& x, const Graph& y, std::optional<Graph> present, Reducing& reducing) {
  if (std::exchange(reducing.skip_nan, false)) {
    const Graph numbers = step(Op::logical_not, step(Op::logical_or, step(Op::isnan, x), step(Op::isnan, y)));
    present = present ? step(Op::logical_and, *present, numbers) : numbers;
  }
  const Graph distance = narrow_distance(x, y);
  if (!is_float(node.type)) node.type = distance.type();
  node.reduction = reducing.form ? Reduction::farthest : Reduction::max;
  node.operands[1] = node.operands[2] = nullptr;
  node.operands[0] = (present ? step(Op::where, *present, distance, number(0)) : distance).node();
}

Graph reduction_of(Reduction reduction, std::span<const Graph> operands, const Selection& selection,
                   std::optional<Type> as, const Options& options) {
  reduction = with_operands(reduction, operands.size());
  check_count(operands, traits_of(reduction).operands);
  check_ddof(options.ddof);
  const Graph& x = operands.front();
  const Graph& y = operands.back();
  if ((!selection.axes && !selection.groups) || reduction == Reduction::max_abs_diff) check_equal_shapes(x, y);
  const std::optional<Shape> shape = common_shape(operands);
  if (!shape) throw ValueError("the expression has no shape: it needs an array, or iota with a size");
  Reducing reducing{*shape, reduced_axes(selection, *shape), options.ddof,
                    options.skip_nan && (is_float(x.type()) || is_float(y.type()))};

  Node node{.kind = Kind::reduce, .type = result_type(reduction, x.type(), y.type(), as), .reduction = reduction};
  if (selection.groups) reducing.form = selection.groups->form;
  if (selection.groups && reducing.form == Grouping::Form::window) {
    reducing.groups = count_windows(selection.groups->count, (*shape)[reducing.first_axis()]);
    node.constant = selection.groups->count;
  } else if (selection.groups) {
    reducing.groups = count_groups(*selection.groups, *shape, reducing.first_axis());
    node.device = selection.groups->integers.device();
    node.operands[3] = selection.groups->integers.node();
  }
  node.shape = shape_of_results(reducing, selection.keep);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    share_device(node.device, operands[i].device());
    node.operands[i] = operands[i].node();
  }
  if (selection.where) {
    check_where(*selection.where, *shape);
    share_device(node.device, selection.where->device());
    node.operands[2] = selection.where->node();
  }

  // What is known without reading an element.
  i64 length = 1;
  for (std::size_t axis = 0; axis < shape->size(); ++axis) length *= reducing.reduced[axis] ? (*shape)[axis] : 1;
  const bool counts_all = reduction == Reduction::count && !selection.where && !reducing.skip_nan;
  if (!reducing.form && (counts_all || (reduction == Reduction::max_abs_diff && length == 0))) {
    return graph_of({.kind = Kind::constant,
                     .type = node.type,
                     .shape = node.shape,
                     .device = node.device,
                     .constant = static_cast<u64>(length)});
  }
  const Type type = node.type;
  if (reduction == Reduction::max_abs_diff) as_maximum(node, x, y, selection.where, reducing);
  node.reducing = std::make_shared<const Reducing>(std::move(reducing));
  node.type = finished_type(node.type);
  const Graph reduced = graph_of(std::move(node)).cast(type);
  return reduction == Reduction::max_abs_diff ? refusing_wraps(reduced, x, y, selection) : reduced;
}

}  // namespace

Graph distance_between(const Graph& x, const Graph& y) {
  return narrow_distance(x, y).cast(distance_type(x.type(), y.type()));
}

Graph Graph::reduce(Reduction reduction, std::span<const Graph> operands, const Selection& selection,
                    std::optional<Type> as, const Options& options) {
  return operation(name_of(reduction), [&] { return reduction_of(reduction, operands, selection, as, options); });
}

std::vector<Graph> summarize(const Graph& x, const Selection& selection, std::optional<Type> as,
                             const Options& options) {
  return operation("stats", [&] {
    using enum Reduction;
    std::vector<Graph> fields;
    for (const Reduction each : {count, skipped, sum, mean, variance, stdev, norm, min, max, argmin, argmax}) {
      fields.push_back(reduction_of(each, std::span(&x, 1), selection, as, options));
    }
    return fields;
  });
}

}  // namespace vexact::detail
