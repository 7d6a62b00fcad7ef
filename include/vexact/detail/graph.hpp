#pragma once

// Values and expressions whose types are known only at run time.

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "vexact/detail/api.hpp"
#include "vexact/detail/promotion.hpp"
#include "vexact/detail/type.hpp"
#include "vexact/device.hpp"
#include "vexact/options.hpp"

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

/// Outermost first.
using Shape = std::vector<std::int64_t>;

/// The size of an expression that has no shape, and takes that of whatever it is combined with.
inline constexpr std::int64_t any_size = -1;
/// The most steps, and so the greatest depth, of an expression. Arrays and scalars count as steps.
inline constexpr int max_steps = 4096;

struct Node;
struct Selection;

/// An immutable expression. A plain array, which has one axis, is held in place, so wrapping one allocates nothing.
class VEXACT_API Graph {
 public:
  /// `owner` is kept alive for as long as any expression reads the array.
  explicit Graph(const Array& array, std::shared_ptr<const void> owner = nullptr)
      : array_{array.data, array.size, array.stride, array.type, array.device}, owner_(std::move(owner)) {
    // An empty Thrust vector has a null pointer, which tells nothing of its device.
    if (array.data != nullptr || array.device.is_cuda()) device_.emplace(array.device);
  }
  explicit Graph(std::shared_ptr<const Node> node);

  /// An array with any number of axes.
  static Graph shaped(void* data, Type type, Device device, std::span<const Axis> axes,
                      std::shared_ptr<const void> owner = nullptr);
  /// An array whose elements lie next to each other, in C order.
  static Graph dense(void* data, Type type, Device device, std::span<const std::int64_t> shape,
                     std::shared_ptr<const void> owner = nullptr);
  /// A host scalar, which takes the type of the vector that it meets.
  static Graph constant(Scalar value);
  /// 0, 1, 2, ... as i64. With no size, it counts in C order through the first shape that it meets.
  static Graph iota(std::optional<std::int64_t> size = std::nullopt);
  /// The operands broadcast as NumPy's do. Throws if their types, shapes or devices do not go together.
  static Graph apply(Op op, std::span<const Graph> operands);
  /// An array of reductions, each of which is what `detail::reduce` gives on that result's own elements. But a result
  /// with no element is an error only if it is an integer extreme: float extremes are NaN, and indices -1. `as` is a
  /// float type, and bears on the results that are rounded. Of the options, only `ddof` and `skip_nan` count.
  static Graph reduce(Reduction reduction, std::span<const Graph> operands, const Selection& selection,
                      std::optional<Type> as, const Options& options);

  /// The places of `x` along an axis that the integers in `indices` name, whose shape takes that axis's place. When it
  /// runs, an index that is negative or too large is an error; in work that only enqueues it gives NaN, or 0.
  static Graph take(const Graph& x, const Graph& indices, std::int64_t axis);

  [[nodiscard]] Graph cast(Type to) const;
  /// This one-element array as a scalar, with no shape, that is read when the work runs.
  [[nodiscard]] Graph as_scalar() const;

  [[nodiscard]] Type type() const { return array_.type; }
  /// How many elements it has, or `any_size`.
  [[nodiscard]] std::int64_t size() const { return array_.size; }
  /// Empty also when it has none. It points into this object.
  [[nodiscard]] std::span<const std::int64_t> shape() const {
    return node_ ? node_shape() : std::span(&array_.size, 1);
  }
  /// Absent when the expression reads no memory, and so can run anywhere. A copy would stall a short call.
  [[nodiscard]] const std::optional<Device>& device() const { return device_; }
  /// The array, if the expression is nothing more than one with one axis.
  [[nodiscard]] const Array* plain() const { return node_ ? nullptr : &array_; }
  /// The elements in C order, if the expression is nothing more than an array in which they lie one stride apart.
  [[nodiscard]] std::optional<Array> flat() const;
  [[nodiscard]] std::shared_ptr<const Node> node() const;
  /// Whether any of its steps, such as a reduction or a `take`, needs work of its own before the rest can run.
  [[nodiscard]] bool has_stages() const { return has_stages_; }

 private:
  [[nodiscard]] std::span<const std::int64_t> node_shape() const;

  Array array_;  // with a node, only the type, size and device are set
  std::optional<Device> device_;
  bool has_stages_ = false;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const Node> node_;
};

/// How the places along one axis are dealt into groups.
struct Grouping {
  enum class Form : std::uint8_t { keys, offsets, window };

  Form form;
  /// Integers with one axis: each place's key, or where each group begins and the last one ends. Windows have none.
  Graph integers;
  /// For keys: how many groups there are, and if that comes from the largest key, which may be a stray, its place.
  /// For windows: their width.
  std::int64_t count = 0;
  std::optional<std::int64_t> counted_from = std::nullopt;
};

/// Which elements make each result of a reduction.
struct Selection {
  /// Negative ones count from the end. Absent means all, and then two operands do not broadcast. With `groups` there is
  /// one, which is 0 if absent.
  std::optional<std::vector<std::int64_t>> axes = std::nullopt;
  /// The axes stay, with size 1.
  bool keep = false;
  /// A condition that broadcasts to the operands' shape. Elements where it is false are absent.
  std::optional<Graph> where = std::nullopt;
  /// The axis stays, with a result for each group.
  std::optional<Grouping> groups = std::nullopt;
};

}  // namespace vexact::detail
