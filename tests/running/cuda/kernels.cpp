// What only a GPU has: kernels that NVRTC compiles, streams, and schedules that need long arrays.

#include "vexact/vexact.hpp"
// After the public headers, in which `Groups` must not mean that of core/.
#include "cuda/nvrtc.hpp"
#include "cuda/scans/scans.hpp"
#include "cuda/streams.hpp"
#include "support/checks.hpp"
#include "support/every_device.hpp"

namespace vexact::test {
namespace {

namespace cuda = detail::cuda;
using detail::Reduction;

TEST(RunningKernels, Compile) {
  alignas(16) std::array<std::int64_t, 64> memory{};
  for (const auto& [reduction, type] :
       {std::pair{Reduction::sum, Type::f32}, {Reduction::correlation, Type::f64}, {Reduction::max, Type::f32}}) {
    const std::vector operands(traits_of(reduction).operands, Graph({memory.data(), 64, 1, type}));
    const Graph results = Graph::reduce(reduction, operands, {.groups = detail::windows_of(5)}, {}, {});
    const detail::Wanted wanted{reduction, type};
    const detail::Layout output{nullptr, type, {{60, 1}}};
    const detail::Request request(*results.node(), std::span(&wanted, 1), std::span(&output, 1), Device::cpu(), {});
    const cuda::Source source(request, cuda::Source::Ragged::packs);
    const std::vector algorithms =
        reduction == Reduction::sum
            ? std::vector{cuda::band_totals({32, 4}), cuda::scan_bands(), cuda::by_prefixes({32, 4}),
                          cuda::exact_by_sliding(request.work), cuda::exact_by_resuming()}
            : std::vector{cuda::by_windows(request.work, true), cuda::by_windows(request.work, false)};
    for (const cuda::Algorithm& algorithm : algorithms) {
      EXPECT_TRUE(cuda::compile(code_of(source, algorithm), 90).starts_with("\177ELF")) << algorithm.type;
    }
  }
}

VEXACT_SUITE(RunningOnGpu, gpu_only);

TEST_P(RunningOnGpu, AStreamOnlyEnqueuesAndCanBeCaptured) {
  const auto stream = new_stream();
  Vector<double> x(100000, device());
  Vector<double> sums(100000, device());
  Vector<double> means(99001, device());
  const auto enqueue = [&] {
    assign(sums, cumsum(x), {.stream = stream.get()});
    assign(means, mean(x, window(1000)), {.stream = stream.get()});
  };
  enqueue();
  while_blocked(stream.get(), enqueue);
  const auto replay = captured(stream.get(), enqueue);
  for (const double value : {0.1, 3.0}) {
    assign(x, value);
    device().synchronize();
    replay();
    EXPECT_EQ(sums.to_host().back(), sum(x));
    EXPECT_EQ(means.to_host(), std::vector(99001, value));
  }
  Vector<std::int64_t> whole(5, device());
  EXPECT_TRUE(throws<ValueError>("this cumsum of integers may overflow",
                                 [&] { assign(whole, cumsum(whole), {.stream = stream.get()}); }));
}

/// There are several slabs and runs of bands, and enough rows for one pass. The first and the last but one element
/// cancel, which leaves results to the exact pass.
TEST_P(RunningOnGpu, LongArraysHaveTheBitsOfTheCpu) {
  constexpr std::int64_t size = std::int64_t{9} << 21;
  Tensor<double> host(cast<double>(iota(size)) / 7.0);
  assign(host, where(iota() == 0, 1e200, where(iota() == size / 2, -1e200, sin(host))));
  const Tensor<double> there(host, device());
  for (const Shape& shape : {Shape{size, 1}, Shape{size / 3, 3}, Shape{144, size / 144}}) {
    for (const int axis : {0, 1}) {
      const auto agree = [&](const auto& of) {
        const Tensor<double> expected(Tensor<double>(of(view(host).reshape(shape))), device());
        return compare(Tensor<double>(of(view(there).reshape(shape))), expected, {.bitwise = true}).equal();
      };
      EXPECT_TRUE(agree([&](const auto& x) { return cumsum(x, axes(axis)); })) << shape[1] << " " << axis;
      EXPECT_TRUE(agree([&](const auto& x) { return mean(x, window(100).axis(axis)); })) << shape[1] << " " << axis;
    }
  }
}

/// A warp that is all in doubt leaves the rest of its band to the exact pass. Here that happens at any place in a band,
/// and ordinary terms follow.
TEST_P(RunningOnGpu, StretchesThatCancelWidely) {
  const auto check = [&]<class T>(T) {
    std::vector<T> terms(3 * 100'003 + 1);
    Random random(1);
    for (std::size_t i = 0; i + 1 < terms.size(); i += 2) {
      const bool is_wide = i / 7'000 % 3 == 1 || i > 290'000;
      terms[i] = std::ldexp(static_cast<T>(between(random, 1, 1L << 60)),
                            is_wide ? static_cast<int>(between(random, -160, 40)) : -60);
      terms[i + 1] = is_wide ? -terms[i] : T{-0.5};
    }
    const Vector<T> host(terms, Device::cpu());
    const Vector<T> there(terms, device());
    for (const Shape& shape : {Shape{1, 3 * 100'003}, Shape{3, 100'003}}) {
      const auto sums = [&](const Vector<T>& x) {
        return Tensor<T>(cumsum(TensorView<const T>(view(x).slice(1, 3 * 100'003)).reshape(shape), axes(1)));
      };
      EXPECT_TRUE(compare(Tensor<T>(sums(there), Device::cpu()), sums(host), {.bitwise = true}).equal()) << shape[0];
    }
  };
  check(0.0F);
  check(0.0);
}

}  // namespace
}  // namespace vexact::test
