#include "engine/assign.hpp"

#include <string>
#include <vector>

#include "core/operation.hpp"
#include "core/overlap.hpp"
#include "engine/backends.hpp"
#include "engine/checks.hpp"

namespace vexact::detail {
namespace {

std::string output_name(std::size_t index, std::size_t outputs) {
  return outputs == 1 ? "the output" : "output " + std::to_string(index);
}

/// Element i of one is element i of the other, so reading it before writing it is safe in any order.
bool coincide(const Layout& output, const Layout& input, i64 size) {
  return output.data == input.data && size_of(output.type) == size_of(input.type) &&
         (size == 1 || output.axes == input.axes);
}

void check_overlaps(std::span<const Layout> outputs, std::span<const Layout> inputs, i64 size) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    refuse_self_overlap(outputs[i], i, outputs.size());
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (overlap(outputs[i], outputs[earlier])) {
        throw ValueError("outputs " + std::to_string(earlier) + " and " + std::to_string(i) + " overlap");
      }
    }
    for (const Layout& input : inputs) {
      if (!coincide(outputs[i], input, size) && overlap(outputs[i], input)) {
        throw ValueError(output_name(i, outputs.size()) + " overlaps an input without being exactly that input");
      }
    }
  }
}

}  // namespace

void refuse_self_overlap(const Layout& output, std::size_t index, std::size_t outputs) {
  if (overlaps_itself(output))
    throw ValueError(output_name(index, outputs) + " overlaps itself, as with a stride of zero");
}

void assign_unnamed(std::span<const Graph> outputs, std::span<const Graph> values, const RunOptions& options) {
  check_threads(options.threads);
  if (outputs.size() != values.size()) {
    throw ValueError("there are " + std::to_string(outputs.size()) + " outputs for " + std::to_string(values.size()) +
                     " values");
  }
  std::vector<Graph> all(outputs.begin(), outputs.end());
  std::vector<Layout> layouts;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::shared_ptr<const Node> output = outputs[i].node();
    if (output->kind != Kind::load || output->size == any_size) {
      throw TypeError(output_name(i, outputs.size()) + " is an expression, not an array");
    }
    layouts.push_back(output->layout);
    all.push_back(values[i].cast(output->type));
  }
  const Extent extent = Extent::of(all);
  const Program program{std::span(all).subspan(outputs.size())};
  if (extent.size <= 0) return;
  check_overlaps(layouts, program.inputs, extent.size);
  backend_of(extent.device).assign(program, layouts, extent.size, extent.device, options);
}

void assign(std::span<const Graph> outputs, std::span<const Graph> values, const RunOptions& options) {
  operation("assign", [&] { assign_unnamed(outputs, values, options); });
}

}  // namespace vexact::detail
