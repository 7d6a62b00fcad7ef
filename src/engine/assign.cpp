#include "engine/assign.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "core/checks.hpp"
#include "core/operation.hpp"
#include "core/overlap.hpp"
#include "core/rows.hpp"
#include "engine/backends.hpp"
#include "engine/many.hpp"
#include "vexact/detail/strided.hpp"

namespace vexact::detail {
namespace {

std::string output_name(std::size_t index, std::size_t outputs) {
  return outputs == 1 ? "the output" : "output " + std::to_string(index);
}

[[noreturn]] void refuse_value(const std::string& output, std::span<const i64> shape, std::span<const i64> value) {
  if (shape.size() == 1 && value.size() == 1) {
    throw ValueError("unequal lengths: " + output + " has " + std::to_string(shape[0]) +
                     " elements and its value has " + std::to_string(value[0]));
  }
  throw ValueError(output + " has shape " + text_of(shape) + ", to which its value's shape " + text_of(value) +
                   " does not broadcast");
}

std::string shape_text(const Layout& layout) { return text_of(Strided{.axes = layout.axes}.shape()); }

/// Element i of one is element i of the other, so reading it before writing it is safe in any order.
bool coincide(const Layout& output, const Layout& input) {
  return output.data == input.data && size_of(output.type) == size_of(input.type) && output.axes == input.axes;
}

bool meets(const Layout& output, const Layout& input) {
  return !input.is_index && std::ranges::count(input.axes, 0, &Axis::size) == 0 && overlap(output, input);
}

/// The arrays that the values read, and that may share a byte with the output.
std::vector<Layout> inputs_meeting(const Layout& output, std::span<const Graph> values) {
  std::vector<std::shared_ptr<const Node>> pending(values.size());
  std::ranges::transform(values, pending.begin(), &Graph::node);
  std::set<const Node*> seen;
  std::vector<Layout> inputs;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const std::shared_ptr<const Node> node = pending[i];
    if ((node->kind == Kind::load || node->kind == Kind::gather) && meets(output, node->layout))
      inputs.push_back(node->layout);
    for (const auto& operand : node->operands) {
      if (operand && seen.insert(operand.get()).second) pending.push_back(operand);
    }
  }
  return inputs;
}

void refuse_overlapping_outputs(std::span<const Layout> outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    refuse_self_overlap(outputs[i], i, outputs.size());
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (overlap(outputs[i], outputs[earlier])) {
        throw ValueError("outputs " + std::to_string(earlier) + " and " + std::to_string(i) +
                         " overlap: both have shape " + shape_text(outputs[i]));
      }
    }
  }
}

void assign_elements(std::span<const Layout> outputs, std::span<const Graph> values, std::span<const i64> shape,
                     Device device, const RunOptions& options) {
  const Plan plan(values, outputs, shape, {});
  if (plan.length == 0) return;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (picks_from(plan.program, outputs[i])) {
      refuse_overlap(output_name(i, outputs.size()) + " overlaps an array that take picks from", outputs[i], values);
    }
    for (const Layout& input : plan.program.inputs) {
      if (!input.is_index && !coincide(plan.outputs[i], input) && overlap(plan.outputs[i], input)) {
        refuse_overlap(output_name(i, outputs.size()) + " overlaps an input without being exactly that input",
                       outputs[i], values);
      }
    }
  }
  backend_of(device).assign(plan, device, options);
}

/// False if the values are not to be fused. Those that read what they write in any way but element for element are not,
/// since with temporaries that may be sound.
bool assign_rows(std::span<const Layout> outputs, std::span<const Graph> values, std::span<const i64> shape,
                 Device device, const RunOptions& options) {
  const std::optional<Plan> plan = plan_rows(values, outputs, shape);
  if (!plan || !backend_of(device).holds_rows(*plan, device)) return false;
  for (const Layout& output : plan->outputs) {
    for (const Layout& input : plan->program.inputs) {
      if (meets(output, input) && (gives_rows(*plan) || !coincide(output, input))) return false;
    }
  }
  backend_of(device).assign(*plan, device, options);
  return true;
}

/// Lets reductions write their own outputs, if they can share one pass and any other values are constants. Only those
/// are then left.
void reduce_in_place(std::vector<Layout>& outputs, std::vector<Graph>& values, std::span<const i64> shape,
                     const Stages& stages) {
  std::vector<const Node*> reductions;
  std::vector<Layout> written;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::shared_ptr<const Node> value = values[i].node();
    if (value->kind == Kind::constant) continue;
    if (value->kind != Kind::reduce || !std::ranges::equal(values[i].shape(), shape)) return;
    reductions.push_back(value.get());
    written.push_back(outputs[i].broadcast_to(shape));
    if (written.size() > most_wanted || written.back().axes != written[0].axes || !fold_alike(*reductions[0], *value)) {
      return;
    }
  }
  reduce_to(reductions, written, stages);
  for (auto i = std::ssize(values); i-- > 0;) {
    if (!values[i].has_stages()) continue;
    values.erase(values.begin() + i);
    outputs.erase(outputs.begin() + i);
  }
}

/// False unless the one value is a routine that can write the output itself.
bool run_in_place(std::span<const Layout> outputs, std::span<const Graph> values, std::span<const i64> shape,
                  const Stages& stages) {
  const std::shared_ptr<const Node> value = values[0].node();
  if (values.size() > 1 || value->kind != Kind::routine || !std::ranges::equal(values[0].shape(), shape) ||
      values[0].size() == 0 || !inputs_meeting(outputs[0], values).empty()) {
    return false;
  }
  run_routine(*value, outputs[0], stages);
  return true;
}

}  // namespace

void refuse_self_overlap(const Layout& output, std::size_t index, std::size_t outputs) {
  if (overlaps_itself(output))
    throw ValueError(output_name(index, outputs) + " overlaps itself, as with a stride of zero: it has shape " +
                     shape_text(output) + " and strides " + text_of(Strided{.axes = output.axes}.strides()));
}

bool picks_from(const Program& program, const Layout& output) {
  return std::ranges::any_of(program.tables, [&](const Table& table) { return meets(output, table.array); });
}

void refuse_overlap(const std::string& cause, const Layout& output, std::span<const Graph> values) {
  // An input that is exactly the output is to blame only if there is no other.
  Layout input = output;
  for (const Layout& each : inputs_meeting(output, values)) {
    if (input == output) input = each;
  }
  throw ValueError(cause + ": one operand has shape " + shape_text(input) + " and the output has shape " +
                   shape_text(output));
}

void assign_unnamed(std::span<const Graph> outputs, std::span<const Graph> values, const RunOptions& options) {
  check_threads(options.threads);
  if (outputs.size() != values.size()) {
    throw ValueError("there are " + std::to_string(outputs.size()) + " outputs for " + std::to_string(values.size()) +
                     " values");
  }
  if (outputs.empty()) return;
  const std::span<const i64> shape = outputs[0].shape();
  std::optional<Device> home;
  std::vector<Layout> layouts;
  std::vector<Graph> cast;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::shared_ptr<const Node> output = outputs[i].node();
    if (output->kind != Kind::load || !output->shape) {
      throw TypeError(output_name(i, outputs.size()) + " is an expression, not an array");
    }
    check_equal_shapes(outputs[0], outputs[i]);
    if (!broadcasts_to(values[i].shape(), shape))
      refuse_value(output_name(i, outputs.size()), shape, values[i].shape());
    share_device(home, outputs[i].device());
    share_device(home, values[i].device());
    layouts.push_back(output->layout);
    cast.push_back(values[i].cast(output->type));
  }
  if (outputs[0].size() > 0) refuse_overlapping_outputs(layouts);

  const Device device = home.value_or(Device::cpu());
  if (std::ranges::any_of(cast, &Graph::has_stages)) {
    if (run_in_place(layouts, cast, shape, {device, options})) return;
    reduce_in_place(layouts, cast, shape, {device, options});
    if (cast.empty()) return;
    if (std::ranges::any_of(cast, &Graph::has_stages) && assign_rows(layouts, cast, shape, device, options)) return;
    cast = after_stages(cast, {device, options});
  }
  assign_elements(layouts, cast, shape, device, options);
}

void assign(std::span<const Graph> outputs, std::span<const Graph> values, const RunOptions& options) {
  operation("assign", [&] { assign_unnamed(outputs, values, options); });
}

}  // namespace vexact::detail
