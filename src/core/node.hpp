#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/shape.hpp"

namespace vexact::detail {

/// A `take` becomes a `gather` once what it picks from is in memory, and its indices have been checked. Only a program
/// has a `spread`, which gives each element its row's value.
enum class Kind : u8 { load, constant, iota, cast, apply, reduce, take, gather, spread, routine };

/// Whether a node of this kind needs work of its own before the steps that use it can run.
constexpr bool is_stage(Kind kind) { return kind == Kind::reduce || kind == Kind::take || kind == Kind::routine; }

class Routine;

/// How a node of `Kind::reduce` treats its operands, which broadcast to `shape`.
struct Reducing {
  Shape shape;
  /// For each axis of that shape.
  std::vector<bool> reduced;
  i64 ddof = 0;
  bool skip_nan = false;
  /// With groups, one axis is reduced.
  std::optional<Grouping::Form> form = std::nullopt;
  i64 groups = 0;

  [[nodiscard]] std::size_t first_axis() const { return std::ranges::find(reduced, true) - reduced.begin(); }

  friend bool operator==(const Reducing&, const Reducing&) = default;
};

/// What a node holds of its operands. Letting go of a long chain of them takes no more stack than a short one.
struct Operands : std::array<std::shared_ptr<const Node>, 4> {
  Operands() = default;
  Operands(const Operands&) = default;
  Operands& operator=(const Operands&) = default;
  ~Operands();
};

/// One step of a `Graph`. The operands of an `apply` already have the type that it is computed in. Those of a `reduce`
/// are x, y, the condition, and the keys or offsets, of which all but x may be null. A `take` has x and the indices. A
/// `gather` has its indices as i64 and, if its array has other axes, the offset along those.
struct Node {
  Kind kind = Kind::load;
  Type type = Type::f64;
  /// Absent if it takes the shape of whatever it meets.
  std::optional<Shape> shape = std::nullopt;
  std::optional<Device> device = std::nullopt;
  Operands operands = {};

  Op op = Op::add;

  /// For a reduction over windows, their width.
  u64 constant = 0;
  /// A constant that has not yet met a vector and taken its type.
  bool is_host_scalar = false;

  /// What a `load` or a `gather` reads.
  Layout layout = {};
  std::shared_ptr<const void> owner = nullptr;

  Reduction reduction = Reduction::sum;
  std::shared_ptr<const Reducing> reducing = nullptr;

  /// What writes a node of `Kind::routine`, and knows what its operands mean. See engine/routine.hpp.
  std::shared_ptr<const Routine> routine = nullptr;

  /// That a `take` or a `gather` picks along.
  std::size_t axis = 0;

  // `graph_of` works these out from the operands.
  int depth = 1;
  bool has_stages = false;
  /// It has no shape, and an iota in it waits for one.
  bool counts = false;
};

/// Throws if the expression is too deep.
Graph graph_of(Node node);

/// An array with `count` more axes, of size 1, after its own.
Graph with_axes_after(const Graph& array, std::size_t count);

/// Throws unless there are `wanted` operands.
void check_count(std::span<const Graph> operands, int wanted);

/// Throws unless it has a shape.
void check_has_shape(const Graph& x);

/// Throws unless the type is bool or u8.
void check_condition(Type type);

/// Throws unless they are integers, with a shape. `what` is a plural, such as "keys".
void check_integers(const Graph& integers, const std::string& what);

[[noreturn]] void refuse_devices(Device one, Device another);

/// Notes the device of one more operand, if it has one. Throws if that is a second device.
inline void share_device(std::optional<Device>& shared, std::optional<Device> another) {
  if (!another) return;
  if (shared.value_or(*another) != *another) refuse_devices(shared.value_or(*another), *another);
  shared = another;
}

/// The device of the operands that have one. Throws if there are two.
std::optional<Device> common_device(std::span<const Graph> operands);

/// Throws unless the operands that have a shape have the same one.
void check_equal_shapes(const Graph& x, const Graph& y);

/// Throws unless the condition can choose among elements of this shape.
void check_where(const Graph& where, std::span<const i64> shape);

/// The shape that the operands broadcast to; nothing if none has one. Throws if they do not go together.
std::optional<Shape> common_shape(std::span<const Graph> operands);

}  // namespace vexact::detail
