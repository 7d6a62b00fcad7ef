#include "cuda/chain.hpp"

#include "cuda/nvrtc.hpp"
#include "support/values.hpp"

namespace vexact::test {
namespace {

TEST(Compiling, AChainOfArrays) {
  for (const Type type : {Type::bf16, Type::boolean}) {
    const detail::Request request(std::array{place(type, {1}, Device::cpu())}, nullptr, detail::Work::stats, true, {});
    EXPECT_TRUE(detail::cuda::compile(detail::cuda::code_of_chain(request), 90).starts_with("\177ELF"));
  }
}

}  // namespace
}  // namespace vexact::test
