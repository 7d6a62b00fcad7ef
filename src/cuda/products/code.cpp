#include "cuda/products/code.hpp"

#include "cuda/jit.hpp"
#include "cuda/products/tuning.hpp"
#include "cuda/text.hpp"
#include "vexact/detail/promotion.hpp"

namespace vexact::detail::cuda {
namespace {

template <class... Part>
std::string kernel(std::string_view file, int threads, const Part&... type) {
  Text code;
  code.text.reserve(384);
  code.add("#include \"cuda/kernels/", file, ".cuh\"\nnamespace vexact::detail::cuda {\n",
           "extern \"C\" __global__ __launch_bounds__(", threads, ", ", tuning::product_blocks, ") void ",
           generated_kernel_name, "(const __grid_constant__ ProductLaunch launch) {\n  ", type...,
           "::run(launch);\n}\n}\n");
  return std::move(code.text);
}

Text factor(const products::Matrices& array) {
  const bool along_depth = runs_along_depth(array);
  i64 strides = along_depth ? array.pitch : array.step;
  for (const i64 stride : array.batch_strides) strides |= stride;
  const bool aligned = (along_depth ? array.step : array.pitch) == 1 && strides % product_pack == 0 &&
                       reinterpret_cast<u64>(array.data) % lesser(product_pack * size_of(array.type), pack_bytes) == 0;
  return std::move(Text().add("Factor<", array.type, ", ", along_depth, ", ", aligned, ">"));
}

}  // namespace

ProductCode::ProductCode(const products::Product& product, TileShape shape) {
  const Type a = product.a.type;
  const Type b = product.b.type;
  const auto wide = [&](Type own) { return is_float(a) || is_float(b) ? Type::f64 : total_type(own, own); };
  Text factors;
  factors.add(factor(product.a), ", ", factor(product.b));
  lines = kernel("product_lines", measure_threads, "MeasureLines<", factors, ">");
  quick = product.sums.data != nullptr
              ? kernel("product_given", tile_threads, "GivenSums<Type::", product.out.type, ", ", shape.down, ">")
              : kernel("product_quick", tile_threads, "QuickPass<", factors, ", Type::", product.out.type, ", ",
                       rounded_type(a, b), ", ", shape.down, ">");
  careful = kernel("product_careful", tile_threads, "CarefulPass<", factors, ", Type::", product.out.type, ", ",
                   wide(a), ", ", wide(b), ">");
}

}  // namespace vexact::detail::cuda
