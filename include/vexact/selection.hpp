#pragma once

// Which elements make each result of a reduction. No brace list converts to these types, so `sum(x, {1})` is ddof = 1.

#include <concepts>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "vexact/expression.hpp"

namespace vexact {

namespace detail {

template <class M>
inline constexpr bool has_elements_of_bool_or_u8 = is_condition(element_type<M>);

template <class M>
concept Mask = Holdable<M> && has_elements_of_bool_or_u8<M>;

template <class K>
inline constexpr bool has_integer_elements = !is_float(element_type<K>);

template <class K>
concept IntegerArray = Holdable<K> && has_integer_elements<K>;

}  // namespace detail

/// What `where(mask)` gives. It holds the mask as an expression does.
class Where {
 private:
  friend struct detail::Access;

  explicit Where(detail::Graph mask) : selection_{.where = std::move(mask)} {}

  [[nodiscard]] const detail::Selection& selection() const { return selection_; }

  detail::Selection selection_;
};

/// What `axes` gives: one result for each place along the other axes.
class VEXACT_API Axes {
 public:
  // With no move, one that was moved from is still whole.
  Axes(const Axes&) = default;
  Axes& operator=(const Axes&) = default;
  ~Axes();

  /// The reduced axes stay, with size 1, so that the result broadcasts against the operand.
  [[nodiscard]] Axes keep(bool kept = true) const;

  /// Only the elements where the mask is true, and every mask given before it.
  template <detail::Mask M>
  [[nodiscard]] Axes where(M&& mask) const {
    return masked(detail::graph_with_axes(mask));
  }

 private:
  friend struct detail::Access;

  explicit Axes(detail::Selection selection);

  [[nodiscard]] Axes masked(const detail::Graph& mask) const;
  [[nodiscard]] const detail::Selection& selection() const { return *selection_; }

  std::shared_ptr<const detail::Selection> selection_;
};

/// What `by` and `offsets` give: one result for each group of the places along an axis.
class VEXACT_API Groups {
 public:
  Groups(const Groups&) = default;
  Groups& operator=(const Groups&) = default;
  ~Groups();

  /// The axis whose places are grouped, which is otherwise 0. A negative one counts from the end.
  [[nodiscard]] Groups axis(std::int64_t which) const;

  /// Only the elements where the mask is true, and every mask given before it.
  template <detail::Mask M>
  [[nodiscard]] Groups where(M&& mask) const {
    return masked(detail::graph_with_axes(mask));
  }

 private:
  friend struct detail::Access;

  explicit Groups(detail::Grouping grouping);
  explicit Groups(detail::Selection selection);

  [[nodiscard]] Groups masked(const detail::Graph& mask) const;
  [[nodiscard]] const detail::Selection& selection() const { return *selection_; }

  std::shared_ptr<const detail::Selection> selection_;
};

/// What `weights` gives. It holds them as an expression does.
template <detail::Element T>
class Weights {
 private:
  friend struct detail::Access;

  explicit Weights(Expression<T> values) : values_(std::move(values)) {}

  Expression<T> values_;
};

/// Reduces only the elements where a mask of bool or u8, broadcast to the operand's shape, is not zero. The others may
/// hold anything, and keep their indices.
template <detail::Mask M>
Where where(M&& mask) {
  return detail::Access::make<Where>(detail::graph_of(mask));
}

/// Reduces along the axes in a range, which may be empty. A negative one counts from the end. The reduction throws a
/// `ValueError` if one is out of range or repeated.
VEXACT_API Axes axes(const Shape& list);

Axes axes(std::integral auto first, std::integral auto... rest) { return vexact::axes(Shape{first, rest...}); }

/// Reduces along every axis, however many there are: the one result, but lazy.
VEXACT_API Axes all_axes();

/// Result k is over the places whose key is k, for k from 0 to `groups` - 1. A negative key is left out. One that is
/// too large is a `ValueError` when the work runs, but on a GPU with a stream given it is left out too.
template <detail::IntegerArray K>
Groups by(K&& keys, std::integral auto groups) {
  return detail::Access::make<Groups>(detail::by_keys(detail::graph_of(keys), static_cast<std::int64_t>(groups), {}));
}

/// The same with one more group than the largest key, which it finds now, and waits for.
template <detail::IntegerArray K>
Groups by(K&& keys, const RunOptions& options = {}) {
  return detail::Access::make<Groups>(detail::by_keys(detail::graph_of(keys), std::nullopt, options));
}

/// Result k is over the places from `bounds[k]` to `bounds[k + 1] - 1`. Offsets that fall or pass an end are a
/// `ValueError` when the work runs. On a GPU with a stream given they spoil the results, but no other memory.
template <detail::IntegerArray K>
Groups offsets(K&& bounds) {
  return detail::Access::make<Groups>(detail::Grouping{detail::Grouping::Form::offsets, detail::graph_of(bounds)});
}

/// For `mean`.
template <detail::Holdable W>
Weights<detail::element_t<W>> weights(W&& values) {
  using T = detail::element_t<W>;
  return detail::Access::make<Weights<T>>(detail::Access::make<Expression<T>>(detail::graph_with_axes(values)));
}

namespace detail {

template <class S>
inline constexpr bool is_axes_groups_or_where =
    std::is_same_v<S, Axes> || std::is_same_v<S, vexact::Groups> || std::is_same_v<S, Where>;

template <class S>
concept Selector = is_axes_groups_or_where<S>;

/// What a reduction with results of type `T` returns, and the options that it takes.
template <class S, class T>
using Selected = std::conditional_t<std::is_same_v<S, Where>, T, Expression<T>>;

template <class S>
using OptionsFor = std::conditional_t<std::is_same_v<S, Where>, Options, LazyOptions>;

inline const Graph* mask_of(const Where& where) {
  const std::optional<Graph>& mask = Access::selection(where).where;
  return mask ? &*mask : nullptr;
}

}  // namespace detail

}  // namespace vexact
