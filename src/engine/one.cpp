#include "engine/one.hpp"

#include <string>
#include <tuple>
#include <vector>

#include "core/checks.hpp"
#include "core/operation.hpp"
#include "core/settle.hpp"
#include "engine/backends.hpp"
#include "engine/failures.hpp"
#include "engine/stages.hpp"

namespace vexact::detail {
namespace {

template <std::size_t Count>
[[gnu::always_inline]] inline std::array<Finished, Count> settled(const Request& request,
                                                                  const std::array<Wanted, Count>& wanted) {
  const Backend& backend = backend_of(request.device);
  std::array<Finished, Count> results;
  settle(
      request, request.finish, std::span(wanted), results.data(), [&] { return backend.enclose(request); },
      [&](Work work, Totals& totals) { backend.total(request, work, totals); });
  return results;
}

/// Paired work has no reply for the host, so its one result goes through memory.
Scalar reduce_pair(Reduction reduction, std::span<const Graph> operands, std::optional<Type> as, const Options& options,
                   const Graph* where) {
  const Selection all{.where = where != nullptr ? std::optional(*where) : std::nullopt};
  const Graph lazy = Graph::reduce(reduction, operands, all, as, options);
  return operation(name_of(reduction), [&] {
    check_threads(options.threads);
    const Stages stages{lazy.device().value_or(Device::cpu()), {options.stream, options.threads}, true};
    const Graph result = after_stages(std::span(&lazy, 1), stages)[0];
    Scalar value{result.type()};
    copy(Array{&value.bits, 1, 1, value.type}, result.flat().value_or(Array()), stages.run);
    return value;
  });
}

}  // namespace

Request request_after_stages(std::span<const Graph> operands, const Graph* where, Work work, bool indexed,
                             const Options& options, const Device* home) {
  check_threads(options.threads);
  std::vector<Graph> all(operands.begin(), operands.end());
  if (where != nullptr) all.push_back(*where);
  const Device device = common_device(all).value_or(home != nullptr ? *home : Device::cpu());
  all = after_stages(all, {device, {options.stream, options.threads}, home == nullptr});
  const std::span done(all.data(), operands.size());
  const Graph* const condition = where != nullptr ? &all.back() : nullptr;
  return {done, condition, work, indexed, options, home, std::move(all)};
}

Scalar scalar_of(Finished finished, Type type) {
  if (finished.verdict != Verdict::settled) fail(finished.verdict, type);
  if (is_fp8(type)) return scalar_of(finished, finished_type(type)).cast(type);
  return {type, finished.bits & largest_u64 >> (64 - 8 * size_of(type))};
}

Summary summary_of(const std::array<Finished, most_wanted>& results, Type rounded, Type element) {
  const auto& [sum, mean, norm, variance, stdev, min, max, argmin, argmax, count, skipped] = results;
  Summary summary{.count = static_cast<i64>(count.bits),
                  .skipped = static_cast<i64>(skipped.bits),
                  .sum = {rounded, sum.bits},
                  .mean = {rounded, mean.bits},
                  .variance = {rounded, variance.bits},
                  .stdev = {rounded, stdev.bits},
                  .norm = {rounded, norm.bits}};
  if (min.verdict == Verdict::empty) return summary;
  summary.min = scalar_of(min, element);
  summary.max = scalar_of(max, element);
  summary.argmin = static_cast<i64>(argmin.bits);
  summary.argmax = static_cast<i64>(argmax.bits);
  return summary;
}

Scalar reduce(Reduction reduction, std::span<const Graph> operands, std::optional<Type> as, const Options& options,
              const Graph* where) {
  if (is_paired(work_for(with_operands(reduction, operands.size())))) [[unlikely]] {
    return reduce_pair(reduction, operands, as, options, where);
  }
  return operation(name_of(reduction), [&] {
    Request request = request_for(operands, where, work_for(reduction), gives_index(reduction), options);
    request.counts_kept = reduction != Reduction::sum;
    if (reduction == Reduction::max_abs_diff) return largest_difference(request);
    if (request.work == Work::count && !request.masked && !request.skip_nan) {
      return Scalar::of(reduction == Reduction::count ? request.finish.length : 0);
    }
    const Type type = result_type(reduction, request.x_type, request.y_type, as);
    return scalar_of(settled(request, std::array{Wanted{reduction, finished_type(type)}})[0], type);
  });
}

std::array<Scalar, 2> find_largest(const Graph& x, const Options& options) {
  const Request request = request_for(std::span(&x, 1), nullptr, Work::extremes, true, options);
  const auto [value, place] = settled(
      request, std::array{Wanted{Reduction::max, finished_type(x.type())}, Wanted{Reduction::argmax, Type::i64}});
  return {scalar_of(value, x.type()), scalar_of(place, Type::i64)};
}

std::array<Scalar, 2> find_range(const Graph& x, const Options& options) {
  const Request request = request_for(std::span(&x, 1), nullptr, Work::extremes, false, options);
  const auto [least, most] =
      settled(request, std::array{Wanted{Reduction::min, x.type()}, Wanted{Reduction::max, x.type()}});
  return {scalar_of(least, x.type()), scalar_of(most, x.type())};
}

Summary summarize(const Graph& x, std::optional<Type> as, const Options& options, const Graph* where) {
  return operation("stats", [&] {
    const Request request = request_for(std::span(&x, 1), where, Work::stats, true, options);
    const Type rounded = result_type(Reduction::mean, x.type(), x.type(), as);
    return summary_of(settled(request, wanted_by_stats(rounded, finished_type(x.type()))), rounded, x.type());
  });
}

void reduce_into(Reduction reduction, const Graph& output, std::span<const Graph> operands, const Options& options,
                 const Graph* where) {
  operation(std::string(name_of(reduction)) + "_into", [&] {
    if (reduction != Reduction::sum && reduction != Reduction::dot && reduction != Reduction::norm) {
      throw ValueError("only sum, dot and norm can leave their result on a device");
    }
    const std::optional<Array> result = output.flat();
    if (output.size() != 1 && output.size() != any_size) {
      throw ValueError("the output has " + std::to_string(output.size()) + " elements, not 1");
    }
    if (!result || !has_format(result->type)) {
      throw TypeError("the output must be an array of f16, bf16, f32 or f64");
    }
    const Request request = request_for(operands, where, work_for(reduction), false, options, &result->device);
    const Wanted wanted{reduction, result->type};
    const Layout layout{result->data, result->type, {}};
    std::ignore = backend_of(request.device).reduce(request, std::span(&wanted, 1), std::span(&layout, 1), false);
  });
}

}  // namespace vexact::detail
