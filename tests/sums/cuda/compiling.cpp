// NVRTC needs no GPU, so the kernels for sums in digits are compiled everywhere.

#include <gtest/gtest.h>

#include "core/digits/portable_cuts.hpp"
#include "cuda/digits/schedule.hpp"
#include "cuda/nvrtc.hpp"

namespace vexact::detail {
namespace {

bool compiles(const std::string& code) { return cuda::compile(code, 90).starts_with("\177ELF"); }

std::string code_to_add(Type type, const Shape& shape, const std::vector<bool>& reduced, digits::Window window) {
  const Graph x = Graph::dense(nullptr, type, Device::cpu(), shape);
  const digits::Terms terms{x, std::nullopt, window.skipped, reduced, 0, 0, Device::cpu(), {}};
  const digits::Planes planes{nullptr, 0, window};
  const cuda::DigitSchedule schedule(terms.request(planes), planes, 132);
  return code_of(schedule.source, schedule.algorithm);
}

TEST(DigitKernels, Compile) {
  EXPECT_TRUE(compiles(code_to_add(Type::f32, {4096}, {false}, {26, 28})));
  EXPECT_TRUE(compiles(code_to_add(Type::f64, {4096, 6}, {true, false}, {0, 54, true, true})));
  EXPECT_TRUE(compiles(code_to_add(Type::i64, {6, 4096}, {false, true}, digits::whole_window)));
  EXPECT_TRUE(compiles(cuda::code_to_finish({Reduction::mean, Type::bf16})));
}

}  // namespace
}  // namespace vexact::detail
