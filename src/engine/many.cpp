#include "engine/many.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "core/overlap.hpp"
#include "core/scans/windows.hpp"
#include "engine/assign.hpp"
#include "engine/backends.hpp"
#include "engine/centring.hpp"
#include "engine/failures.hpp"

namespace vexact::detail {
namespace {

bool same_operand(const std::shared_ptr<const Node>& a, const std::shared_ptr<const Node>& b) {
  return a == b || (a && b && a->kind == Kind::load && b->kind == Kind::load && a->layout == b->layout);
}

/// No element of an integer type has a greater magnitude.
f64 reach_of(Type type) {
  return type == Type::boolean ? 1 : std::ldexp(1, 8 * size_of(type) - (is_unsigned(type) ? 0 : 1));
}

/// Whether some data would make an integer result an error.
bool could_fail(const Request& request, Wanted wanted) {
  if (is_float(wanted.type)) return false;
  const Yields yields = traits_of(wanted.reduction).yields;
  if (yields == Yields::element)
    return request.masked || (request.groups && !has_windows(request)) || request.finish.length == 0;
  const f64 term = reach_of(request.x_type) * (request.is_pair() ? reach_of(request.y_type) : 1);
  return yields == Yields::total && static_cast<f64>(request.finish.length) * term >= reach_of(wanted.type) &&
         (request.is_pair() || request.finish.length > 1);
}

void refuse_overlaps(const Request& request, const Node& reduction, std::span<const Layout> outputs) {
  const Plan& plan = request.planned();
  const bool has_offsets = request.groups && request.groups->form == Grouping::Form::offsets;
  for (const Layout& output : outputs) {
    const auto meets = [&](const Layout& input) { return !input.is_index && overlap(output, input); };
    if ((plan.length > 0 && (std::ranges::any_of(plan.program.inputs, meets) || picks_from(plan.program, output))) ||
        (has_offsets && meets(reduction.operands[3]->layout))) {
      refuse_overlap("the output of a reduction overlaps its input", output, std::array{graph_of(reduction)});
    }
  }
}

}  // namespace

bool needs_checking(const Request& request, std::span<const Wanted> wanted, const Stages& stages) {
  const auto fallible = std::ranges::find_if(wanted, [&](Wanted each) { return could_fail(request, each); });
  if (fallible == wanted.end()) return false;
  if (stages.checks()) return true;
  throw ValueError("work on a stream cannot report an error in its data, and this " +
                   std::string(has_prefixes(request) ? "cumsum" : name_of(fallible->reduction)) + " of integers " +
                   (work_for(fallible->reduction) == Work::extremes ? "may have no element: cast them to a float type"
                                                                    : "may overflow: ask for f64") +
                   ", or give no stream");
}

bool fold_alike(const Node& a, const Node& b) {
  return a.shape == b.shape && a.constant == b.constant && *a.reducing == *b.reducing &&
         std::ranges::equal(a.operands, b.operands, same_operand);
}

void reduce_to(std::span<const Node* const> reductions, std::span<const Layout> outputs, const Stages& stages) {
  const Node first = ready_to_reduce(centred(reductions), stages);
  if (std::ranges::any_of(outputs[0].axes, [](const Axis& axis) { return axis.size == 0; })) return;
  std::vector<std::size_t> order(reductions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return reductions[i]->reduction; });
  std::vector<Wanted> wanted;
  std::vector<Layout> layouts;
  for (const std::size_t i : order) {
    wanted.push_back({reductions[i]->reduction, reductions[i]->type});
    layouts.push_back(outputs[i]);
  }

  const Request request(first, wanted, layouts, stages.device, stages.run);
  refuse_overlaps(request, first, layouts);
  const Verdict verdict =
      backend_of(stages.device)
          .reduce(request, wanted, request.planned().outputs, needs_checking(request, wanted, stages));
  if (verdict != Verdict::settled) fail(verdict, total_type(request.x_type, request.y_type), true);
}

}  // namespace vexact::detail
