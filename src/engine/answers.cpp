#include "engine/answers.hpp"

#include <array>
#include <string>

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

}  // namespace

const char* name_of(Reduction reduction) {
  constexpr std::array names{"sum", "mean",   "norm",   "variance", "stdev",       "min",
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

void check_ddof(i64 ddof) {
  if (ddof < 0) throw ValueError("ddof is " + std::to_string(ddof) + ", and must not be negative");
}

Moments::Moments(i64 count, const Bounds& bounds) : count_(count) {
  sum_.add(bounds.sum);
  products_.add(bounds.products);
}

Moments::Moments(i64 count, const Dyadic& sum, const Dyadic& products, u32 special_kinds)
    : count_(count), special_kinds_(special_kinds) {
  sum_.add(sum);
  products_.add(products);
}

const Interval& Moments::spread() {
  if (knows_spread_) return spread_;
  knows_spread_ = true;
  const Dyadic count(term_of(count_));
  spread_.low.set_product(count, products_.low);
  spread_.high.set_product(count, products_.high);

  const bool negative = sum_.high.is_negative();
  Dyadic square;
  square.set_product(negative ? sum_.low : sum_.high, negative ? sum_.low : sum_.high);
  spread_.low.subtract(square);
  const Dyadic& other_end = negative ? sum_.high : sum_.low;
  square.set_product(other_end, other_end);
  // If the sum may be zero, its square lies between zero and that of either end, and so below the two added.
  (sum_.low.is_negative() != negative ? spread_.low : spread_.high).subtract(square);
  return spread_;
}

std::optional<Scalar> Moments::answer(Reduction reduction, Type type, i64 ddof) {
  const Interval* value = reduction <= Reduction::mean ? &sum_ : &products_;
  if (!is_float(type)) return whole_number(value->low, type);

  const Format format = format_of(type);
  Quotient quotient{.root = reduction == Reduction::norm || reduction == Reduction::stdev};
  if (reduction == Reduction::variance || reduction == Reduction::stdev) {
    if (count_ <= ddof || special_kinds_ != 0) return Scalar{type, format.nan()};
    quotient.divisor = static_cast<u128>(count_) * static_cast<u128>(count_ - ddof);
    value = &spread();
  } else if (special_kinds_ != 0) {
    return Scalar{type, special::result(special_kinds_, quotient.root, format)};
  } else if (reduction == Reduction::mean) {
    if (count_ == 0) return Scalar{type, format.nan()};
    quotient.divisor = static_cast<u128>(count_);
  }
  const Rounding rounding = round(*value, quotient, format);
  return rounding.decided ? std::optional(Scalar{type, rounding.bits}) : std::nullopt;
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

void Unsettled::settle(Summary& summary, Moments& moments, Type type, i64 ddof) {
  const auto found = [&](Reduction reduction, Scalar& field) {
    const std::optional<Scalar> answer = moments.answer(reduction, type, ddof);
    if (answer) field = *answer;
    return answer.has_value();
  };
  sums = sums && !(found(Reduction::sum, summary.sum) && found(Reduction::mean, summary.mean));
  squares = squares && !(found(Reduction::variance, summary.variance) && found(Reduction::stdev, summary.stdev) &&
                         found(Reduction::norm, summary.norm));
}

}  // namespace vexact::detail
