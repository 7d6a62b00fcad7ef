#pragma once

#include <string>

#include "cuda/kernel.hpp"

namespace vexact::detail::cuda {

/// The name of the kernel in generated code.
inline constexpr const char* generated_kernel_name = "vexact_kernel";

/// Writes a source (see kernels/source.cuh) for the program, and a kernel that runs the pass on it. The text depends
/// only on the program's shape and types; addresses, strides and scalars go to `arguments`.
/// `outputs` are for `Family::assign`.
std::string generate(const Program& program, std::span<const Layout> outputs, Pass pass, Arguments& arguments);

}  // namespace vexact::detail::cuda
