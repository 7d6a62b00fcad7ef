// Linked in place of the rest of this folder in a build without CUDA.

#include "cuda/backend.hpp"
#include "cuda/chain.hpp"
#include "cuda/words/kernels.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::cuda {

const Census& census() {
  static const Census none{0, "this build of vexact has no CUDA support", {}};
  return none;
}

const GpuBackend& backend() { throw DeviceError(census().reason); }

void total_of_chain(const Request&, std::span<const Chained>, Totals&) { throw DeviceError(census().reason); }

const WordKernels& word_kernels() { throw DeviceError(census().reason); }

}  // namespace vexact::detail::cuda
