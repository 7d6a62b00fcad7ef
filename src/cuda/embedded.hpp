#pragma once

// What the build embeds for NVRTC; cmake/embed.cmake writes the definitions.

#include <span>

namespace vexact::detail::cuda {

struct EmbeddedHeader {
  const char* name;
  const char* text;
};

std::span<const EmbeddedHeader> embedded_headers();
/// A SHA-256 over them all.
extern const char* const embedded_digest;
/// Where the toolkit of the build kept its libraries.
extern const char* const toolkit_library_folder;

}  // namespace vexact::detail::cuda
