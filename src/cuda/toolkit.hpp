#pragma once

// The toolkit's libraries that are loaded on first use.

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <string>

#include "cuda/embedded.hpp"
#include "cuda/text.hpp"

namespace vexact::detail::cuda {

inline std::string toolkit_version() { return std::to_string(CUDART_VERSION / 1000); }

/// From "nvrtc", "libnvrtc.so.13".
inline std::string toolkit_file(const std::string& name) {
  return Text().add("lib", name, ".so.", toolkit_version()).text;
}

/// From the loader's path, or else from the toolkit of the build. If it gives null, `dlerror` says why.
inline void* open_toolkit_library(const std::string& name) {
  void* const library = dlopen(toolkit_file(name).c_str(), RTLD_LAZY);
  return library != nullptr
             ? library
             : dlopen(Text().add(toolkit_library_folder, "/", toolkit_file(name)).text.c_str(), RTLD_LAZY);
}

}  // namespace vexact::detail::cuda
