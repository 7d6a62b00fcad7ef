// NVRTC needs no GPU, so this runs everywhere.

#include <gtest/gtest.h>

#include "cuda/nvrtc.hpp"
#include "cuda/quantiles/algorithms.hpp"
#include "support/values.hpp"

namespace vexact::test {
namespace {

TEST(Compiling, Quantiles) {
  using namespace detail::cuda;
  for (const auto& [type, algorithm] : {std::pair{Type::f64, quantiles_by_sorting(4)},
                                        {Type::f32, quantiles_by_digits(2, true)},
                                        {Type::u64, quantiles_by_digits(16, false)}}) {
    std::array<std::int64_t, 64> memory{};
    const Graph x = Graph::dense(memory.data(), type, Device::cpu(), detail::Shape{2, 32});
    const Graph rows = Graph::reduce(detail::Reduction::max, std::span(&x, 1), {.axes = detail::Shape{1}}, {}, {});
    const detail::Wanted wanted{detail::Reduction::max, Type::f32};
    const detail::Layout output{nullptr, Type::f32, {{2, 1}}};
    const detail::Request request(*rows.node(), std::span(&wanted, 1), std::span(&output, 1), Device::cpu(), {});
    EXPECT_TRUE(compile(code_of(Source(request, false), algorithm), 90).starts_with("\177ELF")) << algorithm.type;
  }
}

}  // namespace
}  // namespace vexact::test
