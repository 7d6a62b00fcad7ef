#include "engine/tally.hpp"

#include <map>
#include <utility>
#include <vector>

#include "core/checks.hpp"
#include "core/pairs.hpp"
#include "cuda/chain.hpp"
#include "engine/backends.hpp"
#include "engine/failures.hpp"
#include "vexact/error.hpp"

namespace vexact::detail {
namespace {

Term term_of(const Scalar& value) {
  if (is_float(value.type)) return detail::term_of(value.as<f64>());
  return is_unsigned(value.type) ? detail::term_of(value.as<u64>()) : detail::term_of(value.as<i64>());
}

bool is_below(const Scalar& a, const Scalar& b) {
  // Rounding keeps the order, so only integers beyond 2^53 need more than their f64 keys.
  const i64 a_key = key_of(a.as<f64>());
  const i64 b_key = key_of(b.as<f64>());
  if (a_key != b_key || !is_finite(a.as<f64>())) return a_key < b_key;
  Dyadic difference(term_of(a));
  difference.subtract(Dyadic(term_of(b)));
  return difference.is_negative();
}

/// A NaN beats any number.
bool beats(const Scalar& a, const Scalar& b, bool is_min) {
  if (is_nan(a.as<f64>()) || is_nan(b.as<f64>())) return !is_nan(b.as<f64>());
  return is_min ? is_below(a, b) : is_below(b, a);
}

/// The lower index wins a tie.
void merge_extreme(Extreme& best, const Extreme& other, i64 offset, bool is_min) {
  if (!other.found()) return;
  const Extreme moved{other.value, other.index + offset};
  if (!best.found() ||
      (moved.index < best.index ? !beats(best.value, moved.value, is_min) : beats(moved.value, best.value, is_min))) {
    best = moved;
  }
}

bool can_join(const Series& a, const Series& b) {
  return i128{a.count} + a.skipped + b.count + b.skipped < largest_i64;
}

void merge_series(Series& series, const Series& later) {
  series.count += later.count;
  series.skipped += later.skipped;
  series.special_kinds |= later.special_kinds;
  series.types.merge(later.types);
  series.sum.add(later.sum);
}

/// What one MPI rank sends another for a sum has no squares.
void refuse_negative_spread(const Totals& sums) {
  if (sums.holds_spread && sums.products.is_negative()) {
    throw ValueError("the accumulator was read from bytes that hold a sum without its squares, so it has no variance");
  }
}

Finish finish_of(const Series& series, i64 ddof) { return {Type::f64, series.count + series.skipped, ddof}; }

Tally tally_of(const Request& request, Totals& totals) {
  Tally tally;
  Series& series = request.is_pair() ? tally.products : tally.elements;
  series.skipped = totals.skipped;
  series.count = request.finish.length - totals.skipped;
  series.special_kinds = totals.specials;
  series.types.add(request.x_type);
  series.types.add(request.y_type);
  tally.elements.sum.add(totals.sum);
  (request.is_pair() ? tally.products.sum : tally.squares).add(totals.products);
  if (!totals.extremes.max.found()) return tally;
  const auto extreme = [&](Reduction reduction, i64 index) {
    return Extreme{scalar_of(request.finish.from(totals, {reduction, finished_type(request.x_type)}), request.x_type),
                   index};
  };
  tally.extremes = {extreme(Reduction::min, totals.extremes.inverted_min.index),
                    extreme(Reduction::max, totals.extremes.max.index)};
  return tally;
}

[[noreturn]] void refuse_count() { throw OverflowError("the count of elements does not fit i64"); }

/// `offset` is added to the other's indices.
void join(Tally& tally, const Tally& other, i64 offset) {
  if (!can_join(tally.elements, other.elements) || !can_join(tally.products, other.products)) refuse_count();
  merge_extreme(tally.extremes.min, other.extremes.min, offset, true);
  merge_extreme(tally.extremes.max, other.extremes.max, offset, false);
  merge_series(tally.elements, other.elements);
  merge_series(tally.products, other.products);
  tally.squares.add(other.squares);
}

}  // namespace

void TypesSeen::add(Type type) {
  if (is_float(type)) {
    bits_ |= type == Type::f64 ? wide_float : narrow_float;
  } else {
    bits_ |= is_unsigned(type) ? unsigned_integer : signed_integer;
  }
}

Type TypesSeen::representative() const {
  if (bits_ == narrow_float) return Type::f32;
  if (bits_ == 0 || has_floats()) return Type::f64;
  return bits_ == unsigned_integer ? Type::u64 : Type::i64;
}

Tally Tally::of(const Request& request) {
  Totals totals;
  if (request.finish.length > 0) backend_of(request.device).total(request, request.work, totals);
  return tally_of(request, totals);
}

Tally Tally::of_all(std::span<const Graph> arrays, const Options& options) {
  check_threads(options.threads);
  struct Chain {
    Array first;
    std::vector<cuda::Chained> arrays = {};
    i64 length = 0;
  };
  std::map<std::pair<int, Type>, Chain> chains;
  Tally all;
  i64 index = 0;
  for (const Graph& each : arrays) {
    if (each.size() >= largest_i64 - index) refuse_count();
    const std::optional<Array> flat = each.flat();
    if (flat && flat->device.is_cuda() && flat->size > 0 && is_contiguous(*flat)) {
      Chain& chain = chains.try_emplace({flat->device.index(), flat->type}, Chain{*flat}).first->second;
      chain.arrays.push_back({flat->data, flat->size, index});
      chain.length += flat->size;
    } else {
      join(all, of(request_for(std::span(&each, 1), nullptr, Work::stats, true, options)), index);
    }
    index += each.size();
  }
  for (const auto& [key, chain] : chains) {
    Request request(std::array{Graph(chain.first)}, nullptr, Work::stats, true, options);
    request.finish.length = chain.length;
    Totals totals;
    cuda::total_of_chain(request, chain.arrays, totals);
    join(all, tally_of(request, totals), 0);
  }
  return all;
}

void Tally::merge(const Tally& later) { join(*this, later, elements.count + elements.skipped); }

Totals Tally::totals(const Series& series) const {
  Totals sums;
  sums.sum.add(elements.sum);
  sums.products.add(&series == &products ? products.sum : squares);
  sums.skipped = series.skipped;
  sums.specials = series.special_kinds;
  return sums;
}

Scalar Tally::answer(Reduction reduction, std::optional<Type> as, i64 ddof) const {
  check_ddof(ddof);
  if (reduction == Reduction::max_abs_diff) throw ValueError("an accumulator does not keep differences");
  if (work_for(reduction) == Work::extremes) {
    const Extreme& extreme =
        reduction == Reduction::min || reduction == Reduction::argmin ? extremes.min : extremes.max;
    if (!extreme.found()) fail(Verdict::empty, Type::i64);
    return gives_index(reduction) ? Scalar::of(extreme.index) : extreme.value;
  }

  const Series& series = reduction == Reduction::dot ? products : elements;
  const bool whole = traits_of(reduction).yields == Yields::total && (as == Type::i64 || as == Type::u64);
  if (whole && series.types.has_floats())
    throw TypeError("floats were added, so the result cannot be an exact integer");
  const Type seen = series.types.representative();
  const Type type = whole && as ? *as : result_type(reduction, seen, seen, as);
  Totals sums = totals(series);
  const Finished result = finish_of(series, ddof).from(sums, {reduction, type});
  refuse_negative_spread(sums);
  return scalar_of(result, type);
}

Scalar Tally::answer_with(const Tally& y, Reduction reduction, std::optional<Type> as, i64 ddof) const {
  check_ddof(ddof);
  const Type type = result_type(reduction, elements.types.representative(), y.elements.types.representative(), as);
  PairTotals sums;
  static_cast<Sides<Totals>&>(sums) = {totals(products), totals(elements), y.totals(y.elements)};
  const Wanted wanted{with_operands(reduction, 2), type};
  return scalar_of(detail::finish_of<Work::correlation>(finish_of(products, ddof), sums, wanted), type);
}

Summary Tally::summary(std::optional<Type> as, i64 ddof) const {
  check_ddof(ddof);
  const Type seen = elements.types.representative();
  const Type rounded = result_type(Reduction::mean, seen, seen, as);
  Totals sums = totals(elements);
  const std::array wanted = wanted_by_stats(rounded, seen);
  std::array<Finished, most_wanted> results;
  for (std::size_t i = 0; i < wanted.size(); ++i) results[i] = finish_of(elements, ddof).from(sums, wanted[i]);
  refuse_negative_spread(sums);
  // The extremes are kept apart from the sums, since they may be of two types.
  Summary summary = summary_of(results, rounded, seen);
  if (!extremes.min.found()) return summary;
  summary.min = extremes.min.value;
  summary.max = extremes.max.value;
  summary.argmin = extremes.min.index;
  summary.argmax = extremes.max.index;
  return summary;
}

}  // namespace vexact::detail
