#include "engine/answers.hpp"

#include <array>
#include <string>

#include "core/exact/certify.hpp"
#include "core/exact/round.hpp"
#include "core/visit.hpp"
#include "vexact/error.hpp"

namespace vexact::detail {
namespace {

Format format_of(Type type) { return type == Type::f32 ? detail::format_of<f32>() : detail::format_of<f64>(); }

Scalar whole_number(const Dyadic& value, Type type) {
  const u64 size = value.word_at(0);
  const u64 limit =
      type == Type::u64 ? (value.is_negative() ? 0 : largest_u64) : u64{largest_i64} + (value.is_negative() ? 1 : 0);
  if (!value.is_zero() && (value.top() > 64 || size > limit)) {
    throw OverflowError("the exact result does not fit " + std::string(name_of(type)) +
                        "; ask for f64 to have it rounded");
  }
  return {type, value.is_negative() ? -size : size};
}

/// The variance or, with `root`, the stdev.
Scalar deviation(const Moments& moments, const Dyadic& spread, bool root, Type type, i64 ddof) {
  if (moments.count <= ddof || moments.special_kinds != 0) return {type, format_of(type).nan()};
  const u128 divisor = static_cast<u128>(moments.count) * static_cast<u128>(moments.count - ddof);
  return {type, round(spread, {divisor, root}, format_of(type))};
}

/// The first pass is used only on counts that an f64 holds exactly.
template <class T>
[[gnu::always_inline]] inline Certified certified(const BoundedMoments& moments, Reduction reduction, i64 ddof) {
  const Bounds& bounds = moments.bounds;
  const auto count = static_cast<f64>(moments.count);
  if (reduction == Reduction::sum) return certify<T>(bounds.sum);
  if (reduction == Reduction::dot) return certify<T>(bounds.products);
  if (reduction == Reduction::norm) return certify_root<T>(bounds.products);
  if (reduction == Reduction::mean) return certify_mean<T>(bounds.sum, count);
  if (moments.count <= ddof) return {true, detail::format_of<T>().nan()};
  const Ball variance = variance_of(bounds.sum, bounds.products, count, static_cast<f64>(moments.count - ddof));
  return certify<T>((reduction == Reduction::stdev ? variance.root() : variance).enclosure());
}

/// Inlined, so that results which are wanted together share their arithmetic.
[[gnu::always_inline]] inline bool settle(Scalar& result, const BoundedMoments& moments, Reduction reduction, Type type,
                                          i64 ddof = 0) {
  const Certified found =
      type == Type::f32 ? certified<f32>(moments, reduction, ddof) : certified<f64>(moments, reduction, ddof);
  result = {type, found.bits};
  return found.decided;
}

}  // namespace

std::string_view name_of(Reduction reduction) {
  static constexpr std::array<std::string_view, 11> names{"sum", "mean",   "norm",   "variance", "stdev",       "min",
                                                          "max", "argmin", "argmax", "dot",      "max_abs_diff"};
  return names[static_cast<std::size_t>(reduction)];
}

Work work_for(Reduction reduction) {
  if (reduction <= Reduction::mean) return Work::sum;
  if (reduction == Reduction::norm) return Work::squares;
  if (reduction <= Reduction::stdev) return Work::stats;
  return reduction <= Reduction::argmax ? Work::extremes : Work::products;
}

Type result_type(Reduction reduction, Type x, Type y, std::optional<Type> as) {
  if (as && as != Type::f32 && as != Type::f64) {
    throw TypeError("a result can be asked for as f32 or f64, not " + std::string(name_of(*as)));
  }
  return as.value_or(reduction == Reduction::sum || reduction == Reduction::dot ? total_type(x, y)
                                                                                : rounded_type(x, y));
}

Dyadic Moments::spread() const {
  Dyadic result;
  Dyadic square;
  result.set_product(Dyadic(term_of(count)), products);
  square.set_product(sum, sum);
  result.subtract(square);
  return result;
}

Scalar Moments::answer(Reduction reduction, Type type, i64 ddof) const {
  const Dyadic& value = reduction <= Reduction::mean ? sum : products;
  if (!is_float(type)) return whole_number(value, type);

  const Format format = format_of(type);
  const bool root = reduction == Reduction::norm || reduction == Reduction::stdev;
  if (reduction == Reduction::variance || reduction == Reduction::stdev) {
    return deviation(*this, spread(), root, type, ddof);
  }
  if (special_kinds != 0) return {type, special::result(special_kinds, root, format)};
  const auto divisor = static_cast<u128>(reduction == Reduction::mean ? count : 1);
  return {type, divisor == 0 ? format.nan() : round(value, {divisor, root}, format)};
}

void Moments::fill_sums(Summary& summary, Type type) const {
  summary.sum = answer(Reduction::sum, type, 0);
  summary.mean = answer(Reduction::mean, type, 0);
}

void Moments::fill_squares(Summary& summary, Type type, i64 ddof) const {
  summary.norm = answer(Reduction::norm, type, 0);
  const Dyadic shared = spread();
  summary.variance = deviation(*this, shared, false, type, ddof);
  summary.stdev = deviation(*this, shared, true, type, ddof);
}

std::optional<Scalar> BoundedMoments::answer(Reduction reduction, Type type, i64 ddof) const {
  Scalar result;
  return settle(result, *this, reduction, type, ddof) ? std::optional(result) : std::nullopt;
}

bool BoundedMoments::fill_sums(Summary& summary, Type type) const {
  return settle(summary.sum, *this, Reduction::sum, type) && settle(summary.mean, *this, Reduction::mean, type);
}

bool BoundedMoments::fill_squares(Summary& summary, Type type, i64 ddof) const {
  return settle(summary.variance, *this, Reduction::variance, type, ddof) &&
         settle(summary.stdev, *this, Reduction::stdev, type, ddof) &&
         settle(summary.norm, *this, Reduction::norm, type);
}

MinMax MinMax::of(const Extremes& extremes, i64 first_nan, Type lane, Type element) {
  if (first_nan != no_index) {
    const Extreme nan{Scalar{Type::f32, detail::format_of<f32>().nan()}.cast(element), first_nan};
    return {nan, nan};
  }
  const auto extreme = [&](i64 key, i64 index) {
    const Scalar value = visit_lanes(lane, lane, [&]<class T>(T, auto) { return Scalar::of(value_of_key<T>(key)); });
    return Extreme{lane == element ? value : value.cast(element), index};
  };
  return {extreme(~extremes.inverted_min.value, extremes.inverted_min.index),
          extreme(extremes.max.value, extremes.max.index)};
}

Scalar MinMax::answer(Reduction reduction) const {
  const Extreme& extreme = reduction == Reduction::min || reduction == Reduction::argmin ? min : max;
  if (!extreme.found()) throw ValueError("there is nothing to reduce: the input is empty, or all of it was skipped");
  return reduction <= Reduction::max ? extreme.value : Scalar::of(extreme.index);
}

void MinMax::fill(Summary& summary) const {
  if (!min.found()) return;
  summary.min = min.value;
  summary.max = max.value;
  summary.argmin = min.index;
  summary.argmax = max.index;
}

}  // namespace vexact::detail
