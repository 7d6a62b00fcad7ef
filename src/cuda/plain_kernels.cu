#include "cuda/plain_kernels.hpp"

#include "core/visit.hpp"
#include "cuda/kernels/differences.cuh"
#include "cuda/kernels/enclose.cuh"
#include "cuda/kernels/exact.cuh"

namespace vexact::detail::cuda {
namespace {

template <class Fold, class Source>
__global__ __launch_bounds__(block_threads, 2) void reduce_kernel(const __grid_constant__ Source source,
                                                                  const __grid_constant__ Launch launch) {
  Reduce<Fold>::run(source, launch);
}

template <class Fold, class T, int Arrays>
const void* kernel_for() {
  return reinterpret_cast<const void*>(&reduce_kernel<Fold, PlainSource<T, Arrays>>);
}

template <class T>
const void* kernel_in(Pass pass) {
  if (pass.family == Family::distance) return kernel_for<LargestGap, T, 2>();
  if (pass.family == Family::compare) return pass.actual == type_of<T> ? kernel_for<Compare<T>, T, 2>() : nullptr;
  return visit(pass.work, [&]<Work Wanted>() {
    constexpr int arrays = Wanted == Work::products ? 2 : 1;
    return pass.family == Family::enclose ? kernel_for<Enclose<T, Wanted>, T, arrays>()
                                          : kernel_for<Exact<T, Wanted>, T, arrays>();
  });
}

}  // namespace

const void* plain_kernel(Pass pass, Type lane) {
  if (!is_float(lane)) return nullptr;
  return lane == Type::f32 ? kernel_in<f32>(pass) : kernel_in<f64>(pass);
}

}  // namespace vexact::detail::cuda
