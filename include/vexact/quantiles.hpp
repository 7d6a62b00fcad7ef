#pragma once

// With the n elements sorted, h = (n - 1) q rounded to f64, and g = h - floor(h), the quantile q is x[floor(h)] if g is
// 0, and otherwise (1 - g) x[floor(h)] + g x[floor(h) + 1], exactly, rounded once. The elements are found by selection,
// and the operand is left as it was.
//
// `R`, NaNs, `where(mask)` and `axes(...)` are as for `mean`, and of no elements the result is NaN. A q that is not
// from 0 to 1 is a `ValueError`.

#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "vexact/detail/quantiles.hpp"
#include "vexact/reductions.hpp"

namespace vexact {

namespace detail {

template <class S>
inline constexpr bool is_axes_or_where = std::is_same_v<S, Axes> || std::is_same_v<S, Where>;

template <class S>
concept AxesOrWhere = is_axes_or_where<S>;

template <class T>
std::vector<T> quantiles_as(const Graph& x, const WhichQuantiles& which, const Options& options,
                            const Graph* where = nullptr) {
  std::vector<T> results;
  for (const Scalar& each : quantiles_of_all(x, which, type_of<T>, options, where)) results.push_back(each.as<T>());
  return results;
}

template <class T, bool Listed, class E, class S>
auto quantiles_over(E&& x, const WhichQuantiles& which, const S& selector, const OptionsFor<S>& options) {
  if constexpr (std::is_same_v<S, Axes>) {
    return Access::make<Expression<T>>(
        quantiles(detail::held<E>(x), which, Access::selection(selector), type_of<T>, options.skip_nan));
  } else if constexpr (Listed) {
    return quantiles_as<T>(detail::graph_of(x), which, options, mask_of(selector));
  } else {
    return T{quantiles_as<T>(detail::graph_of(x), which, options, mask_of(selector)).front()};
  }
}

}  // namespace detail

/// The quantile 0.5.
template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> median(const E& x, const Options& options = {}) {
  return detail::quantiles_as<detail::Rounded<R, E>>(detail::graph_of(x), detail::the_median, options).front();
}

template <detail::Requestable R = void, Operand E, detail::AxesOrWhere S>
detail::Selected<S, detail::Rounded<R, E>> median(E&& x, const S& selector, const detail::OptionsFor<S>& options = {}) {
  return detail::quantiles_over<detail::Rounded<R, E>, false>(std::forward<E>(x), detail::the_median, selector,
                                                              options);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> quantile(const E& x, double q, const Options& options = {}) {
  return detail::quantiles_as<detail::Rounded<R, E>>(detail::graph_of(x), {"quantile", {&q, 1}}, options).front();
}

template <detail::Requestable R = void, Operand E, detail::AxesOrWhere S>
detail::Selected<S, detail::Rounded<R, E>> quantile(E&& x, double q, const S& selector,
                                                    const detail::OptionsFor<S>& options = {}) {
  return detail::quantiles_over<detail::Rounded<R, E>, false>(std::forward<E>(x), {"quantile", {&q, 1}}, selector,
                                                              options);
}

/// One for each q, in their order, from the same passes over the data.
template <detail::Requestable R = void, Operand E>
std::vector<detail::Rounded<R, E>> quantiles(const E& x, const std::vector<double>& q, const Options& options = {}) {
  return detail::quantiles_as<detail::Rounded<R, E>>(detail::graph_of(x), {"quantiles", q, true}, options);
}

/// With axes, the q make the first axis of an `Expression`.
template <detail::Requestable R = void, Operand E, detail::AxesOrWhere S>
std::conditional_t<std::is_same_v<S, Where>, std::vector<detail::Rounded<R, E>>, Expression<detail::Rounded<R, E>>>
quantiles(E&& x, const std::vector<double>& q, const S& selector, const detail::OptionsFor<S>& options = {}) {
  return detail::quantiles_over<detail::Rounded<R, E>, true>(std::forward<E>(x), {"quantiles", q, true}, selector,
                                                             options);
}

}  // namespace vexact
