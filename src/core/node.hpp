#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/portable.hpp"
#include "vexact/detail/graph.hpp"

namespace vexact::detail {

/// Where the elements of an input or output are.
struct Layout {
  void* data = nullptr;
  Type type = Type::f64;
  /// Outermost first. None means one element that stands for all, and one means a plain stride.
  std::vector<Axis> axes;

  static Layout of(const Array& array) { return {array.data, array.type, {{array.size, array.stride}}}; }

  [[nodiscard]] bool is_contiguous() const { return axes.size() == 1 && axes[0].stride == 1; }
  [[nodiscard]] bool is_uniform() const { return axes.empty() || (axes.size() == 1 && axes[0].stride == 0); }

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// Whether an array can be handed to a kernel or to the driver as it is.
inline bool is_contiguous(const Array& array) { return array.stride == 1 || array.size <= 1; }

enum class Kind : u8 { load, constant, iota, cast, apply };

/// One step of a `Graph`. The operands of an `apply` already have the type that it is computed in.
struct Node {
  Kind kind = Kind::load;
  Type type = Type::f64;
  i64 size = any_size;
  std::optional<Device> device = std::nullopt;
  int depth = 1;

  Op op = Op::add;
  std::array<std::shared_ptr<const Node>, 3> operands = {};

  u64 constant = 0;
  /// A constant that has not yet met a vector and taken its type.
  bool is_host_scalar = false;

  Layout layout = {};
  std::shared_ptr<const void> owner = nullptr;
};

/// The name of a step's function, in `op` and in messages.
const char* name_of(Op op);

/// Throws unless there are `wanted` operands.
void check_count(std::span<const Graph> operands, std::size_t wanted);

/// The length and the device that some operands share.
struct Extent {
  i64 size = any_size;
  /// The CPU if no operand reads memory.
  Device device = Device::cpu();
  bool has_device = false;

  /// Throws if they have more than one of either.
  static Extent of(std::span<const Graph> operands) {
    Extent extent;
    for (const Graph& operand : operands) {
      if (operand.size() != any_size) {
        if (extent.size != any_size && extent.size != operand.size()) extent.refuse(operand.size());
        extent.size = operand.size();
      }
      if (const std::optional<Device> home = operand.device()) {
        if (extent.has_device && extent.device != *home) extent.refuse(*home);
        extent.device = *home;
        extent.has_device = true;
      }
    }
    return extent;
  }

  [[noreturn]] void refuse(i64 other_size) const;
  [[noreturn]] void refuse(Device other_device) const;
};

}  // namespace vexact::detail
