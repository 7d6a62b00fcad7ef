#include "core/request.hpp"

#include <algorithm>

#include "core/checks.hpp"

namespace vexact::detail {
namespace {

/// The wide type for an operand of type `own` that is paired with one of type `other`. For all but a sum, narrow
/// integers go in a float type that holds them exactly. So only an integer paired with a float can be changed.
Type wide_type(Type own, Type other, Work work) {
  if (is_float(own) || is_float(other)) return rounded_type(own, other);
  const int widest = greater_of(size_of(own), size_of(other));
  if (widest == 8 || work == Work::sum) return is_unsigned(own) ? Type::u64 : Type::i64;
  return widest == 4 ? Type::f64 : Type::f32;
}

/// An input that a plan has left with one axis, or nothing.
std::optional<Array> array_of(const Plan& plan, int result, Device device) {
  const Layout* layout = plan.program.array_of(result);
  if (layout == nullptr || layout->axes.size() != 1) return std::nullopt;
  return Array{layout->data, plan.length, plan.length > 1 ? layout->axes[0].stride : 1, layout->type, device};
}

/// Sets `array`, if the operand is one that runs forwards.
bool read_as_it_is(const Graph& operand, Array& array) {
  if (const Array* const plain = operand.plain()) {
    array = *plain;
    return plain->stride >= 0;
  }
  const std::optional<Array> flat = operand.flat();
  if (flat) array = *flat;
  return flat && flat->stride == 1;
}

}  // namespace

Type wide_type_of_many(Type own, Type other, std::span<const Wanted> wanted) {
  Work work = Work::count;
  for (const Wanted& each : wanted) work = joined(work, work_for(each.reduction));
  const Type wide = wide_type(own, other, work);
  // One result can go straight to the exact pass, but many need a first pass that is wide enough.
  return wide == Type::f32 && std::ranges::count(wanted, Type::f64, &Wanted::type) > 0 ? Type::f64 : wide;
}

Request::Request(std::span<const Graph> operands, const Graph* where, Work work, bool indexed, const Options& options,
                 const Device* home, std::vector<Graph> held)
    : work(work),
      skip_nan(options.skip_nan),
      masked(where != nullptr),
      run{options.stream, options.threads},
      held_(std::move(held)) {
  check_count(operands, is_pair() ? 2 : 1);
  check_ddof(options.ddof);
  check_threads(options.threads);
  const Graph& x = operands.front();
  const Graph& y = operands.back();
  if (is_pair() && (x.plain() == nullptr || y.plain() == nullptr || x.size() != y.size())) check_equal_shapes(x, y);
  const Graph& shaped = x.size() != any_size ? x : y;
  if (shaped.size() == any_size) {
    throw ValueError("the expression has no length: it needs a vector, or iota with a size");
  }
  if (where != nullptr) check_where(*where, shaped.shape());
  // Not `share_device`: an optional that is built up in memory stalls a short call for a tenth of its time.
  const Graph& placed = x.device() ? x : (y.device() || where == nullptr ? y : *where);
  const Device found = placed.device().value_or(home != nullptr ? *home : Device::cpu());
  for (const Graph* each : {&y, where}) {
    if (each != nullptr && each->device().value_or(found) != found)
      refuse_devices(found, each->device().value_or(found));
  }
  if (home != nullptr && found != *home) {
    throw ValueError("mixed devices: the output is on " + home->name() + " and the input on " + found.name());
  }
  device = found;
  finish.ddof = options.ddof;
  finish.length = shaped.size();
  choose_types(operands);

  // Planning would find the same, but take as long as a short call.
  if (!masked && x.type() == x_wide && y.type() == y_wide && read_as_it_is(x, arrays[0])) {
    arrays[1] = arrays[0];
    if (!is_pair() || read_as_it_is(y, arrays[1])) return;
  }
  plan.emplace(widened(operands, where), std::span<const Layout>(), shaped.shape(), Plan::Wishes{.indexed = indexed});
  if (masked) return;
  const std::optional<Array> first = array_of(*plan, plan->program.results.front(), device);
  const std::optional<Array> second = array_of(*plan, plan->program.results.back(), device);
  if (!first || !second) return;
  arrays = {*first, *second};
  plan.reset();
}

Request::Request(const Node& reduction, std::span<const Wanted> wanted, std::span<const Layout> outputs, Device device,
                 const RunOptions& options)
    : work(Work::count), masked(reduction.operands[2] != nullptr), counts_kept(false), device(device), run(options) {
  const Reducing& reducing = *reduction.reducing;
  std::vector<Graph> operands{Graph(reduction.operands[0])};
  if (reduction.operands[1]) operands.emplace_back(reduction.operands[1]);
  const std::optional<Graph> where = masked ? std::optional(Graph(reduction.operands[2])) : std::nullopt;
  for (const Wanted& each : wanted) {
    work = joined(work, work_for(each.reduction));
    counts_skipped = counts_skipped || each.reduction == Reduction::skipped;
    counts_kept = counts_kept || each.reduction != Reduction::sum;
  }
  if (wanted.size() == 1) only_wanted = wanted[0];
  skip_nan = reducing.skip_nan;
  choose_types(operands);
  finish.wide = x_wide = wide_type_of_many(x_type, y_type, wanted);
  y_wide = wide_type_of_many(y_type, x_type, wanted);

  std::vector<Layout> spread = with_reduced_axes(outputs, reducing.reduced);
  std::vector<Graph> expressions = widened(operands, where ? &*where : nullptr);
  if (reducing.form) {
    const std::size_t axis = reducing.first_axis();
    const Graph integers = reduction.operands[3] ? Graph(reduction.operands[3]) : Graph(Array());
    groups = {*reducing.form, integers.flat().value_or(Array()), reducing.groups, outputs[0].axes[axis].stride};
    for (Layout& layout : spread) layout.axes[axis] = {1, 0};
    if (has_keys()) expressions.push_back(with_axes_after(integers, reducing.shape.size() - 1 - axis).cast(Type::i64));
  }
  // An index also keeps the places of groups in their order.
  const bool indexed =
      groups || std::ranges::any_of(wanted, [](const Wanted& each) { return gives_index(each.reduction); });
  plan.emplace(expressions, spread, reducing.shape, Plan::Wishes{reducing.reduced, indexed});
  finish.length = reducing.form == Grouping::Form::window ? static_cast<i64>(reduction.constant) : plan->length;
  finish.ddof = reducing.ddof;
}

Plan Request::plan_of_arrays() const {
  const std::array operands{Graph(arrays[0]), Graph(arrays[1])};
  return {operands, {}, operands[0].shape(), {.indexed = true}};
}

void Request::choose_types(std::span<const Graph> operands) {
  x_type = operands.front().type();
  y_type = operands.back().type();
  finish.wide = x_wide = wide_type(x_type, y_type, work);
  y_wide = wide_type(y_type, x_type, work);
  skip_nan = skip_nan && (is_float(x_type) || is_float(y_type));
}

std::vector<Graph> Request::widened(std::span<const Graph> operands, const Graph* where) const {
  std::vector<Graph> expressions{operands.front().cast(x_wide)};
  if (is_pair()) expressions.push_back(operands.back().cast(y_wide));
  if (where != nullptr) expressions.push_back(*where);
  return expressions;
}

}  // namespace vexact::detail
