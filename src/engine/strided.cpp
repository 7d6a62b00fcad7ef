#include "vexact/detail/strided.hpp"

#include <algorithm>
#include <string>

#include "core/operation.hpp"
#include "core/shape.hpp"

namespace vexact::detail {
namespace {

std::string layout_text(const Strided& array) {
  return "the shape " + text_of(array.shape()) + " with strides " + text_of(array.strides());
}

std::size_t place_of(i64 axis, const Shape& shape) { return places_of(std::span(&axis, 1), shape)[0]; }

std::string axis_text(std::size_t axis, const Shape& shape) {
  return "axis " + std::to_string(axis) + " of the shape " + text_of(shape);
}

/// The caller has checked the range.
Strided part_of(Strided array, std::size_t along, i64 first, i64 count, i64 step) {
  Axis& axis = array.axes[along];
  axis.size = count;
  // Nothing bounds the strides of an empty array.
  if (array.size() == 0) return array;
  array.data = static_cast<std::byte*>(array.data) + first * axis.stride * size_of(array.type);
  if (count > 1) axis.stride *= step;
  return array;
}

/// `wanted` with a size in place of its -1. Throws unless it then has as many elements as `shape`.
Shape completed(std::span<const i64> wanted, const Shape& shape) {
  Shape full(wanted.begin(), wanted.end());
  const i64 size = element_count(shape);
  const auto open = std::ranges::find(full, -1);
  if (open != full.end()) *open = 1;
  if (std::ranges::all_of(full, [](i64 each) { return each >= 0; })) {
    const i64 given = element_count(full);
    if (open != full.end() && given > 0) *open = size / given;
    if (element_count(full) == size && (open == full.end() || given > 0)) return full;
  }
  throw ValueError("the " + std::to_string(size) + " elements of the shape " + text_of(shape) +
                   " do not make the shape " + text_of(wanted));
}

/// Whether its strides, if they count bytes, lay its elements end to end from `data`, as `size()` then suggests.
bool fills_its_bytes(Strided array) {
  std::ranges::sort(array.axes, std::greater(), &Axis::stride);
  const std::vector<Axis> runs = merged(array.axes);
  return runs.size() == 1 && runs[0].stride == size_of(array.type);
}

}  // namespace

Strided Strided::dense(void* data, Type type, Device device, std::span<const i64> shape) {
  operation("view", [&] { element_count(shape); });
  return {data, type, device, dense_axes(shape)};
}

Strided Strided::of(void* data, Type type, Device device, std::span<const i64> shape, std::span<const i64> strides) {
  if (strides.size() != shape.size()) {
    throw ValueError("view: the strides " + text_of(strides) + " are not one for each axis of the shape " +
                     text_of(shape));
  }
  Strided array = dense(data, type, device, shape);
  for (std::size_t i = 0; i < strides.size(); ++i) array.axes[i].stride = strides[i];
  return array;
}

Shape Strided::shape() const {
  Shape sizes(axes.size());
  std::ranges::transform(axes, sizes.begin(), &Axis::size);
  return sizes;
}

std::vector<i64> Strided::strides() const {
  std::vector<i64> each(axes.size());
  std::ranges::transform(axes, each.begin(), &Axis::stride);
  return each;
}

i64 Strided::size() const { return element_count(shape()); }

Array Strided::flat() const {
  const std::vector<Axis> runs = merged(axes);
  if (runs.size() == 1) return {data, runs[0].size, runs[0].stride, type, device};
  throw ValueError("view: this takes one axis, and " + layout_text(*this) + " is not one stride apart in C order");
}

Strided Strided::slice(i64 axis, i64 first, i64 count, i64 step) const {
  return operation("slice", [&] {
    const std::size_t along = place_of(axis, shape());
    if (lies_within(axes[along].size, first, count, step)) return part_of(*this, along, first, count, step);
    throw ValueError(std::to_string(count) + " places from " + std::to_string(first) + " in steps of " +
                     std::to_string(step) + " do not lie within " + axis_text(along, shape()));
  });
}

Strided Strided::select(i64 axis, i64 index) const {
  return operation("select", [&] {
    const std::size_t along = place_of(axis, shape());
    if (!lies_within(axes[along].size, index, 1, 1)) {
      throw ValueError("the index " + std::to_string(index) + " does not lie within " + axis_text(along, shape()));
    }
    Strided part = part_of(*this, along, index, 1, 1);
    part.axes.erase(part.axes.begin() + static_cast<std::ptrdiff_t>(along));
    return part;
  });
}

Strided Strided::transpose() const { return {data, type, device, {axes.rbegin(), axes.rend()}}; }

Strided Strided::transpose(std::span<const i64> order) const {
  return operation("transpose", [&] {
    if (order.size() != axes.size()) {
      throw ValueError("the order " + text_of(order) + " does not name each axis of the shape " + text_of(shape()));
    }
    Strided turned = *this;
    std::ranges::transform(places_of(order, shape()), turned.axes.begin(), [&](std::size_t i) { return axes[i]; });
    return turned;
  });
}

Strided Strided::reshape(std::span<const i64> wanted) const {
  return operation("reshape", [&] {
    Strided reshaped{data, type, device, dense_axes(completed(wanted, shape()))};
    if (size() == 0) return reshaped;
    // From the innermost out, the new axes divide up each run of evenly spaced elements.
    std::vector<Axis> runs = merged(axes);
    for (auto axis = reshaped.axes.rbegin(); axis != reshaped.axes.rend(); ++axis) {
      if (runs.back().size == 1 && runs.size() > 1) runs.pop_back();
      Axis& run = runs.back();
      if (run.size % axis->size != 0) {
        throw ValueError(layout_text(*this) + " cannot become the shape " + text_of(wanted) +
                         " without moving elements: copy it to a Tensor first");
      }
      axis->stride = run.stride;
      run = {run.size / axis->size, run.stride * axis->size};
    }
    return reshaped;
  });
}

void convert_strides(Strided& array, StrideUnit unit) {
  if (unit == StrideUnit::elements) return;
  const i64 width = size_of(array.type);
  const auto moves = [](const Axis& axis) { return axis.size > 1 && axis.stride != 0; };
  if (width == 1 || array.size() == 0 || std::ranges::none_of(array.axes, moves)) return;
  const bool whole =
      std::ranges::all_of(array.axes, [&](const Axis& axis) { return !moves(axis) || axis.stride % width == 0; });
  if (unit == StrideUnit::unknown && whole && fills_its_bytes(array)) unit = StrideUnit::bytes;
  if (whole != (unit == StrideUnit::bytes)) {
    throw ValueError("view: " + layout_text(array) +
                     (whole ? " may count bytes or elements: pass its pointer, shape and strides to vx::view"
                            : ", in bytes, is not aligned for " + std::string(name_of(array.type))));
  }
  if (!whole) return;
  for (Axis& axis : array.axes) axis.stride /= width;
}

void pair_by_position(std::span<Graph> operands, std::span<const bool> willing) {
  const auto vector = std::ranges::find_if(operands, [](const Graph& each) { return each.shape().size() == 1; });
  if (vector == operands.end()) return;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Graph& operand = operands[i];
    if (operand.size() == any_size) continue;
    if (operand.size() != vector->size() || (operand.shape().size() != 1 && !(willing[i] && operand.flat()))) return;
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (const std::optional<Array> flat = operands[i].flat(); flat && willing[i]) operands[i] = Graph(*flat);
  }
}

}  // namespace vexact::detail
