// What shapes and axes ask of a GPU: streams, graphs, and copies between layouts. Each new kernel takes a second to
// compile, so the tests share few.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <tuple>

#include "streams.hpp"
#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

VEXACT_SUITE(AxesOnStreams, gpu_only);
VEXACT_SUITE(ShapedCopies, gpu_only);

constexpr int rows = 67;
constexpr int columns = 301;

/// A reduction that writes its own output, two that share a pass, and one that needs a temporary.
struct Summaries {
  explicit Summaries(Device device)
      : x({rows, columns}, device),
        totals({rows}, device),
        means({columns}, device),
        spreads({columns}, device),
        scaled({rows, columns}, device) {}

  void enqueue(Stream stream) {
    assign(totals, sum(x, axes(1)), {.stream = stream});
    const auto each = stats(x, axes(0));
    assign(std::tie(means, spreads), std::tuple{each.mean, each.stdev}, {.stream = stream});
    assign(scaled, x / norm(x, axes(-1).keep()), {.stream = stream});
  }

  /// The data must be on the device, and the work done.
  void expect_the_cpus_bits() const {
    Summaries host(Device::cpu());
    copy(host.x, x);
    x.device().synchronize();
    host.enqueue(nullptr);
    for (const auto field : {&Summaries::totals, &Summaries::means, &Summaries::spreads, &Summaries::scaled}) {
      EXPECT_EQ(compare(Tensor(this->*field, Device::cpu()), host.*field).mismatches, 0);
    }
  }

  Tensor<double> x;
  Tensor<double> totals;
  Tensor<double> means;
  Tensor<double> spreads;
  Tensor<double> scaled;
};

/// Each row is drawn by itself.
void fill(Tensor<double>& x, Random& random, Distribution distribution) {
  std::vector<double> host;
  for (int row = 0; row < rows; ++row) {
    const Values values = draw(random, distribution, Type::f64, columns);
    host.insert(host.end(), values.begin(), values.end());
  }
  copy(x, view(host).reshape(x.shape()));
  x.device().synchronize();
}

TEST_P(AxesOnStreams, TheyOnlyEnqueue) {
  const auto stream = new_stream();
  Summaries work(device());
  work.enqueue(stream.get());  // loading a kernel may wait
  device().synchronize(stream.get());
  Random random(1);
  fill(work.x, random, Distribution::cancelling);

  while_blocked(stream.get(), [&] { work.enqueue(stream.get()); });
  work.expect_the_cpus_bits();
}

TEST_P(AxesOnStreams, AGraphReplaysOnDataThatNeedsEitherPass) {
  const auto stream = new_stream();
  Summaries work(device());
  const auto replay = captured(stream.get(), [&] { work.enqueue(stream.get()); });

  Random random(1);
  for (const Distribution distribution :
       {Distribution::gaussian, Distribution::cancelling, Distribution::near_midpoint, Distribution::whole_range}) {
    fill(work.x, random, distribution);
    replay();
    work.expect_the_cpus_bits();
  }
}

TEST_P(AxesOnStreams, IntegerResultsThatCouldFailAreRefused) {
  const auto stream = new_stream();
  const RunOptions enqueued{.stream = stream.get()};
  const Vector<std::int64_t> cells({INT64_MAX, 1, 2, 3}, device());
  const auto m = view(cells).reshape({2, 2});
  Vector<std::int64_t> out({7, 7}, device());
  EXPECT_TRUE(throws<ValueError>("may overflow", [&] { assign(out, sum(m, axes(1)), enqueued); }));
  EXPECT_TRUE(throws<ValueError>("may have no element", [&] { assign(out, min(m, axes(1).where(m > 1)), enqueued); }));
  device().synchronize(stream.get());
  EXPECT_EQ(out.to_host(), (std::vector<std::int64_t>{7, 7}));
  EXPECT_TRUE(throws<OverflowError>("does not fit i64", [&] { assign(out, sum(m, axes(1))); }));
}

TEST_P(AxesOnStreams, AHalfResultStaysOnTheDevice) {
  const auto stream = new_stream();
  const Vector<float> x({1, 0x1p-11F, 0x1p-40F}, device());
  Vector<Float16> total(1, device());
  sum_into(total, x, {.stream = stream.get()});
  device().synchronize(stream.get());
  EXPECT_EQ(total.to_host()[0].bits, 0x3c01);
}

TEST_P(ShapedCopies, KeepEveryElementInItsPlace) {
  const auto stream = new_stream();
  const Vector<float> cells(iota(6 * 5));
  const auto grid = view(cells).reshape({6, 5});
  const auto interior = [](const auto& whole) { return whole.slice(0, 1, 4).slice(1, 1, 3); };
  const std::vector expected = Tensor(interior(grid)).to_host();

  Tensor<float> there({6, 5}, device());
  Tensor<float> turned({3, 4}, device());
  Tensor<float> back({6, 5});
  copy(interior(view(there)), interior(grid), {.stream = stream.get()});
  copy(view(turned).transpose(), interior(grid), {.stream = stream.get()});
  copy(interior(view(back)), interior(view(there)), {.stream = stream.get()});
  device().synchronize(stream.get());
  EXPECT_EQ(Tensor(interior(view(back))).to_host(), expected);
  EXPECT_EQ(Tensor(view(turned).transpose(), Device::cpu()).to_host(), expected);
  EXPECT_EQ(there.to_host(), back.to_host());
  EXPECT_EQ(sum(back), sum(expected));
}

TEST_P(ShapedCopies, OfOneOrderAreCaptured) {
  const auto stream = new_stream();
  auto pinned = Vector<float>::pinned(6);
  Tensor<float> there({2, 3}, device());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), cudaSuccess);
  copy(view(there).transpose(), view(pinned).reshape({2, 3}).transpose(), {.stream = stream.get()});
  EXPECT_TRUE(throws<DeviceError>("copy: a call that waits", [&] {
    copy(there, view(pinned).reshape({3, 2}).transpose(), {.stream = stream.get()});
  }));
  ASSERT_EQ(cudaStreamEndCapture(stream.get(), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  assign(pinned, iota());
  ASSERT_EQ(cudaGraphLaunch(replay, stream.get()), cudaSuccess);
  device().synchronize(stream.get());
  EXPECT_EQ(there.to_host(), pinned.to_host());
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

TEST_P(ShapedCopies, AContainerIsViewedOnTheDeviceThatItIsGiven) {
  Vector<float> there({3, 4}, device());
  std::vector<float> host(2);
  EXPECT_EQ(norm(view(std::span(there.data(), 2), device())), 5);
  EXPECT_TRUE(throws<ValueError>("pageable host memory", [&] { view(host, device()); }));
  EXPECT_TRUE(throws<ValueError>("pageable host memory", [&] { view(host.data(), {1, 2}, device()); }));
  EXPECT_TRUE(throws<ValueError>("sum: mixed devices", [&] { sum(there, axes(0).where(view(host) > 0)); }));
}

VEXACT_SUITE(ColumnsOnGpu, gpu_only);

/// On an H100 these have many bands, a few, one, and none.
TEST_P(ColumnsOnGpu, OfAnyWidthHaveTheCpusBits) {
  constexpr std::int64_t size = 1 << 24;
  const Tensor<float> host(where(iota(size) == 77, 1e30F,
                                 where(iota() == size / 2 + 77, -1e30F, cast<float>(sin(cast<double>(iota(size)))))));
  const Tensor<float> there(host, device());
  for (const std::int64_t width : {64, 4096, 65536, 1 << 20}) {
    const auto sums = [&](const Tensor<float>& x) {
      return Tensor(sum(view(x).reshape({-1, width}), axes(0))).to_host();
    };
    const auto spreads = [&](const Tensor<float>& x) {
      return Tensor(stdev(view(x).reshape({-1, width}), axes(0))).to_host();
    };
    EXPECT_EQ(sums(there), sums(host)) << width;
    EXPECT_EQ(spreads(there), spreads(host)) << width;
  }
}

}  // namespace
}  // namespace vexact::test
