#include "cuda/kernel.hpp"

#include <array>
#include <map>
#include <mutex>

#include "cuda/jit.hpp"
#include "cuda/runtime.hpp"
#include "cuda/text.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::cuda {

std::string code_of(const Source& source, const Algorithm& algorithm) {
  Text code;
  code.text.reserve(source.code.size() + 512);
  if (source.functions > 0) code.add("#include \"core/functions/functions.hpp\"\n");
  code.add("#include \"cuda/kernels/", algorithm.file, ".cuh\"\nnamespace vexact::detail::cuda {\n", source.code,
           "extern \"C\" __global__ __launch_bounds__(", algorithm.threads, ", ",
           source.is_long ? 1 : algorithm.resident * (source.is_light ? 2 : 1) / algorithm.threads, ") ",
           source.cluster_blocks() > 1 ? "__cluster_dims__(Source::blocks, 1, 1) " : "", "void ", generated_kernel_name,
           "(const __grid_constant__ Source source, const __grid_constant__ ", algorithm.launch, " launch) {\n  ",
           algorithm.type, "::run(source, launch);\n}\n}\n");
  return std::move(code.text);
}

Kernel::Kernel(const Source& source, const Algorithm& algorithm, Device device)
    : source_(source),
      function_(compiled(code_of(source, algorithm), device)),
      device_(device),
      threads_(algorithm.threads) {}

i64 Kernel::wave() const {
  static std::mutex mutex;
  static std::map<std::pair<const void*, int>, int> known;
  const std::scoped_lock lock(mutex);
  int& resident = known[{function_, device_.index()}];
  if (resident == 0) {
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function_, threads_, 0), "loading a kernel");
  }
  return i64{resident} * properties(device_).multiprocessors;
}

void Kernel::enqueue_with(i64 blocks_along_x, i64 blocks_along_y, const void* launch, Stream stream) const {
  if (blocks_along_x > highest<i32>) throw ValueError("there are more results than a GPU kernel can take");
  // CUDA only reads them.
  std::array<void*, 2> parameters{const_cast<u64*>(source_.words.data()), const_cast<void*>(launch)};
  const dim3 blocks(static_cast<unsigned>(blocks_along_x), static_cast<unsigned>(blocks_along_y));
  check(cudaLaunchKernel(function_, blocks, threads_, parameters.data(), 0, stream), "launching a kernel");
}

}  // namespace vexact::detail::cuda
