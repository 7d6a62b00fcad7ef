#include "cuda/nvrtc.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include "cuda/embedded.hpp"
#include "cuda/toolkit.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::cuda {
namespace {

/// Contraction and flushing would make the GPU's bits differ from the CPU's.
constexpr std::array fixed_options{"--std=c++20",     "--fmad=false",     "--ftz=false",
                                   "--prec-div=true", "--prec-sqrt=true", "--device-int128"};

void* open_library() {
  const char* const setting = std::getenv("VEXACT_NVRTC");
  void* const library =
      setting != nullptr && *setting != '\0' ? dlopen(setting, RTLD_LAZY) : open_toolkit_library("nvrtc");
  if (library != nullptr) return library;
  const std::string cause = dlerror();
  throw DeviceError("expressions, and types other than f32 and f64, need NVRTC on the GPU (" + cause +
                    "). Install the CUDA " + toolkit_version() +
                    " toolkit or the PyPI package nvidia-cuda-nvrtc, and put " + toolkit_file("nvrtc") +
                    " on the library path or name it in VEXACT_NVRTC");
}

void* symbol(const char* name) {
  static void* const library = open_library();
  void* const found = dlsym(library, name);
  if (found == nullptr) throw DeviceError(std::string("the NVRTC library has no ") + name);
  return found;
}

#define VEXACT_NVRTC(function) reinterpret_cast<decltype(&(function))>(symbol(#function))

void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS)
    throw DeviceError(std::string("NVRTC failed: ") + VEXACT_NVRTC(nvrtcGetErrorString)(status));
}

/// Major and minor.
std::pair<int, int> version() {
  std::pair<int, int> found;
  check(VEXACT_NVRTC(nvrtcVersion)(&found.first, &found.second));
  return found;
}

std::string version_name() { return std::to_string(version().first) + "." + std::to_string(version().second); }

/// NVRTC opens its built-ins by name, which fails unless their folder is on the loader's path or they are loaded
/// already. If they are not beside it either, its own message says so.
void* open_builtins() {
  Dl_info nvrtc{};
  if (dladdr(symbol("nvrtcVersion"), &nvrtc) == 0) return nullptr;
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::canonical(nvrtc.dli_fname, ignored).parent_path();
  return dlopen((folder / ("libnvrtc-builtins.so." + version_name())).c_str(), RTLD_LAZY);
}

/// Calls one of NVRTC's pairs of functions that give a size and then the bytes.
std::string fetch(nvrtcProgram program, decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

int newest_architecture_up_to(int architecture) {
  int count = 0;
  check(VEXACT_NVRTC(nvrtcGetNumSupportedArchs)(&count));
  std::vector<int> supported(count);
  check(VEXACT_NVRTC(nvrtcGetSupportedArchs)(supported.data()));
  std::erase_if(supported, [&](int each) { return each > architecture; });
  if (supported.empty()) throw DeviceError("this GPU is older than any that NVRTC supports");
  return std::ranges::max(supported);
}

}  // namespace

std::string compile(const std::string& source, int architecture) {
  [[maybe_unused]] static const void* const builtins = open_builtins();
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  check(VEXACT_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "expression.cu", static_cast<int>(names.size()),
                                         texts.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            VEXACT_NVRTC(nvrtcDestroyProgram));

  const int target = newest_architecture_up_to(architecture);
  const std::string target_option = (target == architecture ? "-arch=sm_" : "-arch=compute_") + std::to_string(target);
  std::vector<const char*> options(fixed_options.begin(), fixed_options.end());
  options.push_back(target_option.c_str());
  if (version() >= std::pair(12, 4)) options.push_back("--minimal");  // it only saves time
  if (VEXACT_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS) {
    throw DeviceError("NVRTC could not compile the expression: " +
                      fetch(program, VEXACT_NVRTC(nvrtcGetProgramLogSize), VEXACT_NVRTC(nvrtcGetProgramLog)));
  }
  return target == architecture ? fetch(program, VEXACT_NVRTC(nvrtcGetCUBINSize), VEXACT_NVRTC(nvrtcGetCUBIN))
                                : fetch(program, VEXACT_NVRTC(nvrtcGetPTXSize), VEXACT_NVRTC(nvrtcGetPTX));
}

std::string compiler_identity(int architecture) {
  std::string identity =
      "NVRTC " + version_name() + " for " + std::to_string(architecture) + " with headers " + embedded_digest;
  for (const char* option : fixed_options) identity += std::string(" ") + option;
  return identity;
}

}  // namespace vexact::detail::cuda
