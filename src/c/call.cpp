#include "c/call.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <type_traits>

#include "core/checks.hpp"
#include "core/node.hpp"
#include "core/operation.hpp"
#include "vexact/detail/strided.hpp"

namespace vexact::detail::c {
namespace {

static_assert(VEXACT_BOOL == 1 + static_cast<int>(Type::boolean) && VEXACT_F8_E5M2 == type_count);

/// That of the first release. Later ones read a shorter structure as if its other fields were zero.
constexpr std::size_t least_options_size = offsetof(vexact_options, flags) + sizeof(u32);
static_assert(std::has_unique_object_representations_v<vexact_options>,
              "earlier releases would take padding for a field");
/// A larger size, or more axes, are taken for memory that was never set.
constexpr std::size_t most_options_size = 4096;
constexpr int most_axes = 64;

void check_axis_count(i64 count, std::string_view name) {
  if (count >= 0 && count <= most_axes) return;
  throw ValueError(std::string(name) + " is " + std::to_string(count) + ", not from 0 to " + std::to_string(most_axes));
}

Type type_numbered(int number) {
  if (number >= 1 && number <= type_count) return static_cast<Type>(number - 1);
  throw TypeError("its elements are not integers or floats of up to 64 bits: there is no type " +
                  std::to_string(number));
}

Device device_numbered(int number) {
  if (number < 0) throw ValueError("there is no device " + std::to_string(number));
  return number == VEXACT_CPU ? Device::cpu() : Device::cuda(number - VEXACT_CUDA(0));
}

}  // namespace

Reduction reduction_of(int number) {
  using enum Reduction;
  static constexpr std::array all{sum,    mean,   norm,  variance, stdev,      min,         max,
                                  argmin, argmax, count, dot,      covariance, correlation, max_abs_diff};
  static_assert(all.size() == VEXACT_MAX_ABS_DIFF);
  if (number < 1 || number > std::ssize(all)) throw ValueError("there is no reduction " + std::to_string(number));
  return all[number - 1];
}

void require(const void* pointer, std::string_view name) {
  if (pointer == nullptr) throw ValueError(std::string(name) + " is null");
}

void check_result_type(const Graph& out, Type result) {
  if (out.type() == result) return;
  throw TypeError("the output is " + std::string(name_of(out.type())) + " and the result " +
                  std::string(name_of(result)));
}

Call::Call(const vexact_options* given) noexcept {
  given_.size = given != nullptr ? given->size : sizeof given_;
  if (given == nullptr || given->size < least_options_size || given->size > most_options_size) return;
  std::memcpy(&given_, given, std::min(given->size, sizeof given_));
  const auto* const bytes = reinterpret_cast<const unsigned char*>(given);
  for (std::size_t i = sizeof given_; i < given->size; ++i) has_later_fields_ = has_later_fields_ || bytes[i] != 0;
}

void Call::check() const {
  if (given_.size < least_options_size || given_.size > most_options_size) {
    throw ValueError("the options' size is " + std::to_string(given_.size) + ": set it to sizeof(vexact_options)");
  }
  if (has_later_fields_ || (given_.flags & ~(VEXACT_SKIP_NAN | VEXACT_FORTRAN_ORDER)) != 0) {
    throw ValueError(std::string("the options use a field or flag that is not in release ") + vexact_version());
  }
  if (!has_axes() && given_.axis_count != 0) require(nullptr, "axis_count is not 0, but axes");
  check_axis_count(given_.axis_count, "axis_count");
  check_threads(given_.threads);
  check_ddof(given_.ddof);
}

Options Call::options() const {
  return {given_.ddof, (given_.flags & VEXACT_SKIP_NAN) != 0, static_cast<Stream>(given_.stream), given_.threads};
}

Shape Call::shape(int rank, const i64* sizes) const {
  check_axis_count(rank, "the rank");
  if (rank > 0) require(sizes, "the shape");
  Shape shape(sizes, sizes + rank);
  if (in_fortran_order()) std::ranges::reverse(shape);
  return shape;
}

Graph Call::array(const vexact_array* given, std::string_view name) const {
  require(given, name);
  return operation(name, [&] {
    const Type type = type_numbered(given->type);
    const Device device = device_numbered(given->device);
    const Shape sizes = shape(given->rank, given->shape);
    if (in_fortran_order() && !sizes.empty() && sizes.front() == -1) {
      throw ValueError("it is of assumed size, or an empty section such as x(3:1): pass x(1:n), with n of 0 or more");
    }
    const Strided array = given->strides == nullptr
                              ? Strided::dense(given->data, type, device, sizes)
                              : Strided::of(given->data, type, device, sizes, shape(given->rank, given->strides));
    validate(array);
    return array.graph();
  });
}

Selection Call::selection(std::size_t rank) const {
  Selection selection;
  if (has_mask()) {
    const Graph mask = array(given_.where, "the mask");
    selection.where = is_float(mask.type()) || is_condition(mask.type()) ? mask : mask.cast(Type::boolean);
  }
  if (!has_axes()) return selection;
  Shape axes(given_.axes, given_.axes + given_.axis_count);
  for (auto axis = axes.begin(); in_fortran_order() && axis != axes.end(); ++axis) {
    // The engine's message would number them in C order.
    const bool is_repeated = std::find(axis + 1, axes.end(), *axis) != axes.end();
    if (is_repeated || *axis < 1 || *axis > static_cast<i64>(rank)) {
      throw ValueError("dimension " + std::to_string(*axis) +
                       (is_repeated ? " is repeated" : " is not from 1 to " + std::to_string(rank)));
    }
    *axis = -*axis;
  }
  selection.axes = std::move(axes);
  return selection;
}

i64 Call::origin(Reduction reduction) const {
  return in_fortran_order() && (reduction == Reduction::argmin || reduction == Reduction::argmax) ? 1 : 0;
}

void Call::write(const Graph& out, Reduction reduction, Scalar value) const {
  value.bits += origin(reduction);
  value = value.cast(out.type());
  const Array target = out.flat().value_or(Array());
  if (!target.device.is_cuda()) {
    std::memcpy(target.data, &value.bits, size_of(value.type));
    return;
  }
  copy(target, Array{&value.bits, 1, 1, value.type}, run_options());
  target.device.synchronize(run_options().stream);
}

void Call::write(const Graph& out, const Graph& value) const {
  if (out.size() == 0) return;
  const RunOptions run = run_options();
  const Device there = out.device().value_or(Device::cpu());
  const Device here = value.device().value_or(there);
  const Layout layout = out.node()->layout;
  const Graph target = Strided{layout.data, layout.type, there, layout.axes}.reshape(value.shape()).graph();
  if (here == there) {
    assign(std::span(&target, 1), std::span(&value, 1), run);
    // A value that is an array is about to be freed.
    if (run.stream == nullptr || value.flat()) here.synchronize(run.stream);
    return;
  }
  std::shared_ptr<void> memory;
  Graph finished = value;
  if (!value.flat()) {
    memory = allocate(value.size(), value.type(), here, Memory::ordinary, "the results");
    finished = Graph::dense(memory.get(), value.type(), here, value.shape());
    // Without a stream, integer results that could fail are checked rather than refused.
    here.synchronize(run.stream);
    assign(std::span(&finished, 1), std::span(&value, 1), {nullptr, run.threads});
    here.synchronize();
  }
  copy(target, finished, run);
  (there.is_cuda() ? there : here).synchronize(run.stream);
}

}  // namespace vexact::detail::c
