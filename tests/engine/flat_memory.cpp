// Memory does not grow with the number of calls, which VEXACT_MEMORY_CALLS sets.

#include <malloc.h>

#include <functional>
#include <iostream>
#include <string>
#include <thread>

#include "cpu/tuning.hpp"
#include "support/checks.hpp"
#include "support/every_device.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using Calls = std::vector<std::function<void()>>;

std::int64_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

/// CUDA's `cudaStreamPerThread`: a stream that is made for a thread, and dies with it.
Stream threads_own_stream() { return reinterpret_cast<Stream>(2); }  // NOLINT(performance-no-int-to-ptr)

VEXACT_SUITE(Memory, both_devices);

TEST_P(Memory, StaysFlat) {
  const std::int64_t empty_heap = heap_in_use();
  std::vector<double> host(2 * detail::cpu::tuning::elements_per_worker, 0.1);
  if (heap_in_use() == empty_heap) GTEST_SKIP() << "malloc has been replaced, as by a sanitizer";

  constexpr int size = 300;
  const Vector<double> many(host, device());
  const Vector<double> x(iota(size) - (size - 1) / 2.0, device());  // it sums to zero, which takes both passes
  const Vector<float> y(x, device());
  const Vector<char> text(std::string("a few words of text"), device());
  Vector<double> output(size, device());
  Vector<double> one(1, device());
  Vector<std::int32_t> indices(text.size(), device());
  Vector<char> edited(2 * text.size(), device());
  const auto on_host = view(host).slice(0, size);
  Accumulator total;
  const auto matrix = view(x).reshape({20, 15});
  const Vector<std::int32_t> keys(cast<std::int32_t>(iota(size) / 40), device());
  ArrayAccumulator sums({15});
  double scale = 1;

  const Calls quick{
      [&] { sum(x); },
      [&] { stats(y); },
      [&] { argmax(view(x).slice(size - 1, size / 3, -3)); },
      [&] { variance(y, {.skip_nan = true}); },
      [&] { dot(x, y); },
      [&] { norm(x * ++scale + y); },
      [&] { max_abs_diff(x, output); },
      [&] { compare(x, output, {.atol = ++scale}); },
      [&] { assign(output, x * ++scale + scalar(one)); },
      [&] { sum_into(one, x); },
      [&] { dot_into(one, x, x); },
      [&] { norm_into(one, y); },
      [&] { copy(output, on_host); },
      [&] { copy(on_host, x); },
      [&] { total.add(y); },
      [&] { total.add_products(x, x); },
      [&] { total = Accumulator::from_bytes(total.to_bytes()); },
      [&] { words::count(text); },
      [&] { words::lengths(text); },
      [&] { words::positions_into(indices, text); },
      [&] { words::heads_into(indices, text); },
      [&] { words::swap_pairs_into(view(edited).slice(0, text.size()), text); },
      [&] { words::clamp_into(edited, text, 3); },
      [&] { EXPECT_THROW(dot(x * ++scale, many), ValueError); },
      [&] { EXPECT_THROW(min(view(x).slice(0, 0)), ValueError); },
  };
  const Calls slow{
      [&] { sum(Vector<double>(x * ++scale + scalar(one))); },
      [&] { std::ignore = Vector<float>(y).to_host(); },
      [&] { const Tensor rows(variance(matrix, axes(1))); },
      [&] { const Tensor groups(mean(x, by(keys))); },
      [&] { const Tensor rows(softmax(matrix * ++scale)); },
      [&] { const Tensor product(matmul(matrix, matrix.transpose())); },
      [&] { assign(output, cumsum(x)); },
      [&] { const Tensor windows(stdev(x, window(70))); },
      [&] { quantiles(x, {0.1, 0.5}); },
      [&] { sums.add(matrix, axes(0)); },
      [&] { std::ignore = ArrayAccumulator::from_bytes(sums.to_bytes()).mean(); },
      [&] { total.add_all(std::array{view(x), view(x)}); },
      [&] { words::heads(text); },
      [&] { copy(on_host, view(many).slice(0, size, 2)); },
      [&] {
        std::jthread([&] {
          sum_into(one, x, {.stream = threads_own_stream()});
          stats(many, {.stream = threads_own_stream(), .threads = 2});
        }).join();
      },
  };
  const auto run = [&](std::int64_t calls) {
    for (int round = 0; calls > 0; ++round) {
      const Calls& mix = round % 16 == 0 ? slow : quick;
      for (const auto& call : mix) call();
      calls -= std::ssize(mix);
    }
    device().synchronize();
  };
  const auto gpu_free = [&] { return device().is_cuda() ? device().free_memory() : 0; };

  const std::int64_t calls = setting("VEXACT_MEMORY_CALLS", 30000);
  run(10000);
  // The GPU's free memory also falls when another process takes some. A leak takes some every time.
  std::int64_t gpu_growth = 1;
  for (int attempt = 0; attempt < 10 && gpu_growth > 0; ++attempt) {
    const std::int64_t free_before = gpu_free();
    const std::int64_t heap_before = heap_in_use();
    run(calls);
    const std::int64_t heap_growth = heap_in_use() - heap_before;
    gpu_growth = free_before - gpu_free();
    std::cout << GetParam() << ": in " << calls << " calls the heap grew by " << heap_growth
              << " bytes, and GPU memory by " << gpu_growth << std::endl;  // NOLINT(performance-avoid-endl)
    // Blocks that malloc keeps for reuse count as in use. The least leak in any quick call is twice this.
    ASSERT_LT(heap_growth, 16384);
  }
  EXPECT_LE(gpu_growth, 0);
}

}  // namespace
}  // namespace vexact::test
