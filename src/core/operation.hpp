#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "core/float_environment.hpp"
#include "vexact/error.hpp"

namespace vexact::detail {

/// Runs the body of a public call: in the default floating-point mode, and with `name` put before any error's cause.
template <class Body>
decltype(auto) operation(std::string_view name, const Body& body) {
  const FloatEnvironment environment;
  try {
    return body();
  } catch (Error& error) {
    static_cast<std::runtime_error&>(error) = std::runtime_error(std::string(name) + ": " + error.what());
    throw;
  }
}

}  // namespace vexact::detail
