#pragma once

// Values and expressions whose types are known only at run time.

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "vexact/detail/api.hpp"
#include "vexact/detail/promotion.hpp"
#include "vexact/detail/type.hpp"
#include "vexact/device.hpp"

namespace vexact::detail {

/// One value, held as the bits of its type so that no floating-point mode can touch it on the way.
struct VEXACT_API Scalar {
  Type type = Type::f64;
  std::uint64_t bits = 0;

  template <Element T>
  static Scalar of(T value) {
    Scalar scalar{type_of<T>};
    std::memcpy(&scalar.bits, &value, sizeof value);
    return scalar;
  }

  /// The value, converted as `cast` does.
  template <Element T>
  [[nodiscard]] T as() const {
    const std::uint64_t converted = type == type_of<T> ? bits : cast(type_of<T>).bits;
    T value;
    std::memcpy(static_cast<void*>(&value), &converted, sizeof value);
    return value;
  }

  [[nodiscard]] Scalar cast(Type to) const;

  friend bool operator==(const Scalar&, const Scalar&) = default;
};

/// Element i is at `data` + i * `stride` elements.
struct Array {
  void* data = nullptr;
  std::int64_t size = 0;
  std::int64_t stride = 1;
  Type type = Type::f64;
  Device device = Device::cpu();
};

/// One dimension of an array. The stride counts elements.
struct Axis {
  std::int64_t size;
  std::int64_t stride;

  friend bool operator==(const Axis&, const Axis&) = default;
};

/// The size of an expression that takes its length from whatever it is combined with.
inline constexpr std::int64_t any_size = -1;
/// The most steps, and so the greatest depth, of an expression. Arrays and scalars count as steps.
inline constexpr int max_steps = 4096;

struct Node;

/// An immutable expression. A plain array is held in place, so wrapping one allocates nothing.
class VEXACT_API Graph {
 public:
  /// `owner` is kept alive for as long as any expression reads the array.
  explicit Graph(const Array& array, std::shared_ptr<const void> owner = nullptr)
      : array_{array.data, array.size, array.stride, array.type, array.device},
        // An empty Thrust vector has a null pointer, which tells nothing of its device.
        has_device_(array.data != nullptr || array.device.is_cuda()),
        owner_(std::move(owner)) {}
  explicit Graph(std::shared_ptr<const Node> node);

  /// An array of any shape, as its elements in C order. It is plain if its axes merge into one stride.
  static Graph shaped(void* data, Type type, Device device, std::span<const Axis> axes,
                      std::shared_ptr<const void> owner = nullptr);
  /// A host scalar, which takes the type of the vector that it meets.
  static Graph constant(Scalar value);
  /// 0, 1, 2, ... as i64.
  static Graph iota(std::optional<std::int64_t> size = std::nullopt);
  /// Throws if the operands' types, lengths or devices do not go together.
  static Graph apply(Op op, std::span<const Graph> operands);

  [[nodiscard]] Graph cast(Type to) const;
  /// This one-element array as a scalar that is read when the work runs.
  [[nodiscard]] Graph broadcast() const;

  [[nodiscard]] Type type() const { return array_.type; }
  [[nodiscard]] std::int64_t size() const { return array_.size; }
  /// Absent when the expression reads no memory, and so can run anywhere.
  [[nodiscard]] std::optional<Device> device() const {
    return has_device_ ? std::optional(array_.device) : std::nullopt;
  }
  /// The array, if the expression is nothing more than one with a single stride.
  [[nodiscard]] const Array* plain() const { return node_ ? nullptr : &array_; }
  [[nodiscard]] std::shared_ptr<const Node> node() const;

 private:
  Array array_;  // with a node, only the type, size and device are set
  bool has_device_;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const Node> node_;
};

}  // namespace vexact::detail
