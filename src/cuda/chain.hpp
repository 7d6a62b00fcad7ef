#pragma once

// The exact pass over many arrays, in one launch.

#include <span>
#include <string>

#include "core/request.hpp"

namespace vexact::detail::cuda {

/// Adjacent elements, at least one, and the index of the first.
struct Chained {
  const void* data;
  i64 size;
  i64 index;
};

/// `Backend::total` for arrays whose indices rise. They have the type and device of the request's one operand, and its
/// work and options hold for them all.
void total_of_chain(const Request& request, std::span<const Chained> arrays, Totals& totals);

/// All that NVRTC needs for the kernel.
std::string code_of_chain(const Request& request);

}  // namespace vexact::detail::cuda
