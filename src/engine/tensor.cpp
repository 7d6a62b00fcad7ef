// New arrays that own their memory.

#include <string_view>
#include <vector>

#include "core/operation.hpp"
#include "engine/assign.hpp"

namespace vexact::detail {
namespace {

/// Uninitialised.
Graph room_for(std::span<const i64> shape, Type type, Device device, std::string_view name) {
  const i64 size = operation(name, [&] { return element_count(shape); });
  const std::shared_ptr<void> memory = allocate(size, type, device, Memory::ordinary, name);
  return Graph::dense(memory.get(), type, device, shape, memory);
}

Graph filled(const Graph& value, std::span<const i64> shape, Type type, Device device) {
  Graph array = room_for(shape, type, device, "Tensor");
  initialize(array.flat().value_or(Array()), value, "Tensor");
  return array;
}

}  // namespace

Graph zeros(std::span<const i64> shape, Type type, Device device) {
  return filled(Graph::constant({type, 0}), shape, type, device);
}

Graph tensor_of(const Graph& value, Type type, std::optional<Device> device) {
  operation("Tensor", [&] { check_has_shape(value); });
  return filled(value, value.shape(), type, device.value_or(value.device().value_or(Device::cpu())));
}

std::vector<Graph> evaluate(std::span<const Graph> values) {
  const Device device = operation("evaluate", [&] {
    for (const Graph& value : values) {
      check_has_shape(value);
      check_equal_shapes(values[0], value);
    }
    return common_device(values).value_or(Device::cpu());
  });
  std::vector<Graph> arrays;
  for (const Graph& value : values) arrays.push_back(room_for(value.shape(), value.type(), device, "evaluate"));
  operation("evaluate", [&] {
    assign_unnamed(arrays, values, {});
    device.synchronize();
  });
  return arrays;
}

}  // namespace vexact::detail
