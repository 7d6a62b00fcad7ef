#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

#include "command.hpp"
#include "vexact/options.hpp"

namespace vexact::cli {

/// The options of every subcommand that computes.
struct Common {
  std::string device_name = "cpu";
  std::int64_t threads = 0;
  bool json = false;

  void declare(const Command& command) {
    command.option("--device NAME", &device_name, "cpu, cuda or cuda:N; the default is " + device_name);
    command.option("--threads N", &threads, "CPU threads; the default is all that the process may use");
    command.option("--json", &json, "Print the result as JSON");
  }

  /// Throws if a GPU is asked for and missing.
  [[nodiscard]] Device device() const { return Device::named(device_name); }
  [[nodiscard]] RunOptions run_options() const {
    return {.threads = static_cast<int>(std::min<std::int64_t>(threads, std::numeric_limits<int>::max()))};
  }
};

}  // namespace vexact::cli
