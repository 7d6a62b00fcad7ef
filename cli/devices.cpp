#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/by_blas.hpp"
#include "format.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "vexact/error.hpp"

namespace vexact::cli {

namespace {

std::optional<std::string> why_no_gpu() {
  try {
    Device::cuda();
    return std::nullopt;
  } catch (const DeviceError& error) {
    return error.what();
  }
}

Status list_devices(bool json) {
  std::vector<std::vector<std::string>> rows{{"device", "description", "BLAS"}};
  std::vector<Json> devices;
  for (const Device device : Device::all()) {
    const detail::Blas* const in_use = detail::blas_in_use(device);
    const std::optional<std::string> blas = in_use != nullptr ? std::optional(in_use->name()) : std::nullopt;
    rows.push_back({device.name(), device.description(), blas.value_or("none")});
    devices.push_back(Json::object({{"name", device.name()}, {"description", device.description()}, {"blas", blas}}));
  }
  const std::optional<std::string> reason = why_no_gpu();
  if (reason) rows.push_back({"cuda", *reason, ""});
  if (json) {
    print_json({{"devices", devices}, {"no_gpu", reason}});
  } else {
    print(table(rows, 3));
  }
  return Status::done;
}

}  // namespace

void add_devices(const Command& vexact) {
  const Command command = vexact.subcommand("devices", "List the CPU and each GPU, with any BLAS in use",
                                            "  vexact devices\n  vexact devices --json");
  const auto json = std::make_shared<bool>();
  command.option("--json", json.get(), "Print the result as JSON");
  command.action([json] { return list_devices(*json); });
}

}  // namespace vexact::cli
