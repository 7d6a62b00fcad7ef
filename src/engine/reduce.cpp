// Enclose, round, and if that fails go over the data again exactly: once, for all devices.

#include <cstring>
#include <string>

#include "core/operation.hpp"
#include "engine/answers.hpp"
#include "engine/backends.hpp"
#include "engine/differences.hpp"
#include "engine/task.hpp"

namespace vexact::detail {
namespace {

Task task_for(Reduction reduction, std::span<const Graph> operands, const Options& options) {
  const std::size_t wanted = reduction >= Reduction::dot ? 2 : 1;
  if (operands.size() != wanted) {
    throw TypeError("it takes " + std::to_string(wanted) + " operands, not " + std::to_string(operands.size()));
  }
  check_ddof(options.ddof);
  return {operands, options.skip_nan, {options.stream, options.threads}};
}

MinMax extremes_of(const Task& task, const Extremes& extremes, i64 first_nan = no_index) {
  return MinMax::of(extremes, first_nan, task.job().x_lane(), task.x_type());
}

Moments moments_of(const Task& task, const Bounds& bounds) {
  const auto& [inverted_min, max] = bounds.extremes;
  if (!max.found() || max.value != ~inverted_min.value) return {task.job().size, bounds};
  // No bounds could settle a variance of zero, but equal extremes give the sums exactly.
  const Dyadic value(
      term_of(task.job().x_lane() == Type::f32 ? value_of_key<f32>(max.value) : value_of_key<f64>(max.value)));
  Dyadic sum;
  Dyadic squares;
  sum.set_product(value, Dyadic(term_of(task.job().size)));
  squares.set_product(value, sum);
  return {task.job().size, sum, squares, 0};
}

Moments moments_of(const Task& task, const Totals& totals) {
  return {task.job().size - totals.specials.skipped, totals.sum, totals.products, totals.specials.kinds};
}

Scalar run(const Task& task, Reduction reduction, Type type, i64 ddof) {
  const Work work = work_for(reduction);
  if (task.worth_enclosing(work, type)) {
    if (const Bounds bounds = task.enclose(work); bounds.hold()) {
      if (work == Work::extremes) return extremes_of(task, bounds.extremes).answer(reduction);
      if (reduction == Reduction::sum || reduction == Reduction::dot || reduction == Reduction::norm) {
        const Enclosure& value = work == Work::sum ? bounds.sum : bounds.products;
        const Rounding quick =
            (type == Type::f32 ? round_in_hardware<f32> : round_in_hardware<f64>)(value, work == Work::squares);
        if (quick.decided) return {type, quick.bits};
      }
      if (const auto answer = moments_of(task, bounds).answer(reduction, type, ddof)) return *answer;
    }
  }
  Totals totals;
  task.total(work, totals);
  if (work == Work::extremes) return extremes_of(task, totals.extremes, totals.specials.first_nan).answer(reduction);
  return moments_of(task, totals).exact_answer(reduction, type, ddof);
}

}  // namespace

Scalar reduce(Reduction reduction, std::span<const Graph> operands, std::optional<Type> as, const Options& options) {
  return operation(name_of(reduction), [&] {
    const Task task = task_for(reduction, operands, options);
    if (reduction == Reduction::max_abs_diff) return largest_difference(task);
    return run(task, reduction, result_type(reduction, task.x_type(), task.y_type(), as), options.ddof);
  });
}

Summary summarize(const Graph& x, std::optional<Type> as, const Options& options) {
  return operation("stats", [&] {
    const Task task = task_for(Reduction::mean, std::span(&x, 1), options);
    const Type type = result_type(Reduction::mean, x.type(), x.type(), as);
    Summary summary{.count = task.job().size};
    Unsettled unsettled;
    if (task.worth_enclosing(Work::stats, type)) {
      if (const Bounds bounds = task.enclose(Work::stats); bounds.hold()) {
        Moments moments = moments_of(task, bounds);
        unsettled.settle(summary, moments, type, options.ddof);
        extremes_of(task, bounds.extremes).fill(summary);
        if (!unsettled.sums && !unsettled.squares) return summary;
      }
    }
    // Centred data leaves only its sum in doubt, and that is the cheaper pass.
    Totals totals;
    task.total(unsettled.squares ? Work::stats : Work::sum, totals);
    if (unsettled.squares) extremes_of(task, totals.extremes, totals.specials.first_nan).fill(summary);
    summary.skipped = totals.specials.skipped;
    summary.count -= summary.skipped;
    Moments moments = moments_of(task, totals);
    unsettled.settle(summary, moments, type, options.ddof);
    return summary;
  });
}

void reduce_into(Reduction reduction, const Graph& output, std::span<const Graph> operands, const Options& options) {
  operation(std::string(name_of(reduction)) + "_into", [&] {
    if (reduction != Reduction::sum && reduction != Reduction::dot && reduction != Reduction::norm) {
      throw ValueError("only sum, dot and norm can leave their result on a device");
    }
    const Array* result = output.plain();
    if (result == nullptr || (result->type != Type::f32 && result->type != Type::f64)) {
      throw TypeError("the output must be an array of f32 or f64");
    }
    if (result->size != 1) throw ValueError("the output has " + std::to_string(result->size) + " elements, not 1");
    const Task task = task_for(reduction, operands, options);
    if (const Extent input = Extent::of(operands); input.has_device && input.device != result->device) {
      throw ValueError("mixed devices: the output is on " + result->device.name() + " and the input on " +
                       input.device.name());
    }
    if (!result->device.is_cuda()) {
      const Scalar value = run(task, reduction, result->type, 0);
      std::memcpy(result->data, &value.bits, size_of(value.type));
      return;
    }
    Job job = task.job();
    job.device = result->device;
    const Work work = work_for(reduction);
    cuda::backend().reduce_into(*result, job, work, task.worth_enclosing(work, result->type));
  });
}

}  // namespace vexact::detail
