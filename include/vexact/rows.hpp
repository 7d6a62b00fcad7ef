#pragma once

// Formulas over rows. Each is an `Expression`: its steps are rounded in the operands' type (f32 at least, and f64 for
// integers) and its reductions are exact, so a row has the same bits on any device and in any batch. For another type,
// `cast` it or assign it to one.

#include <array>
#include <optional>

#include "vexact/detail/formulas.hpp"
#include "vexact/selection.hpp"

namespace vexact {

/// Options of `rms_norm` and `layer_norm`.
struct NormalizeOptions {
  /// By default 1e-6 for `rms_norm`, and 1e-5 for `layer_norm`. It must not be negative.
  std::optional<double> eps = std::nullopt;
};

namespace detail {

/// The type of a formula over x, once it has met the other operands.
template <class X, class... Others>
using Formula = Expression<
    Native<compute_type(Op::add, std::array{OperandType{rounded_type(element_type<X>, element_type<X>), false},
                                            OperandType{element_type<Others>, false}...})
               .value_or(Type::f64)>>;

}  // namespace detail

/// t / sum(t), where t = exp(x - max(x)).
template <detail::Holdable X>
detail::Formula<X> softmax(X&& x, const Axes& along = axes(-1)) {
  return detail::Access::make<detail::Formula<X>>(
      detail::softmax(detail::graph_with_axes(x), detail::Access::selection(along)));
}

/// (x - max(x)) - log1p(r), where r is sum(t) - 1, rounded once.
template <detail::Holdable X>
detail::Formula<X> log_softmax(X&& x, const Axes& along = axes(-1)) {
  return detail::Access::make<detail::Formula<X>>(
      detail::log_softmax(detail::graph_with_axes(x), detail::Access::selection(along)));
}

/// max(x) + log1p(r), or max(x) itself if that is infinite. The axes go, unless they are kept.
template <detail::Holdable X>
detail::Formula<X> logsumexp(X&& x, const Axes& along = axes(-1)) {
  return detail::Access::make<detail::Formula<X>>(
      detail::logsumexp(detail::graph_with_axes(x), detail::Access::selection(along)));
}

/// x * rsqrt(dot(x, x) / n + eps) * weight, over the last axis. The weight, if any, has just that axis.
template <detail::Holdable X, detail::Holdable W>
detail::Formula<X, W> rms_norm(X&& x, W&& weight, const NormalizeOptions& options = {}) {
  return detail::Access::make<detail::Formula<X, W>>(detail::rms_norm(
      detail::graph_with_axes(x), detail::graph_of(weight), options.eps.value_or(detail::rms_norm_eps)));
}

template <detail::Holdable X>
detail::Formula<X> rms_norm(X&& x, const NormalizeOptions& options = {}) {
  return detail::Access::make<detail::Formula<X>>(
      detail::rms_norm(detail::graph_with_axes(x), std::nullopt, options.eps.value_or(detail::rms_norm_eps)));
}

/// (x - mean(x)) * rsqrt(variance(x) + eps) * weight + bias, over the last axis.
template <detail::Holdable X, detail::Holdable W, detail::Holdable B>
detail::Formula<X, W, B> layer_norm(X&& x, W&& weight, B&& bias, const NormalizeOptions& options = {}) {
  return detail::Access::make<detail::Formula<X, W, B>>(
      detail::layer_norm(detail::graph_with_axes(x), detail::graph_of(weight), detail::graph_of(bias),
                         options.eps.value_or(detail::layer_norm_eps)));
}

template <detail::Holdable X, detail::Holdable W>
detail::Formula<X, W> layer_norm(X&& x, W&& weight, const NormalizeOptions& options = {}) {
  return detail::Access::make<detail::Formula<X, W>>(detail::layer_norm(detail::graph_with_axes(x),
                                                                        detail::graph_of(weight), std::nullopt,
                                                                        options.eps.value_or(detail::layer_norm_eps)));
}

template <detail::Holdable X>
detail::Formula<X> layer_norm(X&& x, const NormalizeOptions& options = {}) {
  return detail::Access::make<detail::Formula<X>>(detail::layer_norm(
      detail::graph_with_axes(x), std::nullopt, std::nullopt, options.eps.value_or(detail::layer_norm_eps)));
}

}  // namespace vexact
