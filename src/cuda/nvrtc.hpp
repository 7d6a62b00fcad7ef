#pragma once

// NVRTC, loaded on first use. Compiling needs no GPU.

#include <string>

namespace vexact::detail::cuda {

/// Machine code for an architecture such as 90, or PTX if it is newer than NVRTC. Throws a `DeviceError` that says
/// what to install if NVRTC is missing.
std::string compile(const std::string& source, int architecture);

/// All that `compile`'s result depends on, the source aside.
std::string compiler_identity(int architecture);

}  // namespace vexact::detail::cuda
