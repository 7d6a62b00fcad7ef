// Prints the table of labs/README.md: each lab's own code beside the line of vexact that does the same.

// The labs are whole programs, so each is included in a namespace of its own, where its `main` is one more function.
// Their headers come first, to stay out of those namespaces.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/functional.h>
#include <thrust/generate.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/tuple.h>

#include <cstdint>
#include <cub/block/block_scan.cuh>
#include <cuda/functional>
#include <string_view>

#include "../labs/lab.hpp"
#include "../labs/words/random_text.hpp"
#include "measure.hpp"
#include "vexact/vexact.hpp"
#include "vexact/words.hpp"

// NOLINTBEGIN(bugprone-suspicious-include)
// This one adds to namespace fmt, so it has to be at the top level.
#define FMT_HEADER_ONLY
#define FMT_USE_CONSTEXPR 1
#define main dot_product_main
#include "../labs/dot_product/DotProductCuda.cu"
#undef main

namespace statistics {
#include "../labs/thrust/03_data_statistics/data_statistics.cu"
}
namespace difference {
#include "../labs/thrust/04_max_difference/max_difference.cu"
}
namespace two_part {
#include "../labs/magnitude/w5.cu"
}
namespace fused {
#define FUSED
#include "../labs/magnitude/w5.cu"
}  // namespace fused
namespace counting {
#include "../labs/words/counting.cu"
}
namespace vector_add {
#include "../labs/vector_add/vector_add.cu"
}
// NOLINTEND(bugprone-suspicious-include)

namespace {

namespace vx = vexact;
using vx::bench::keep;

/// Work to time, and how far its last result was from the truth: in ulps for a float, else in wrong elements.
struct Side {
  std::function<void()> run;
  std::function<std::uint64_t()> error;
};

void print_row(const std::string& work, const char* line, const Side& lab, const Side& ours, int rounds = 15) {
  const auto finished = [](const Side& side) {
    return [&side] {
      side.run();
      CHECK_CUDA(cudaStreamSynchronize(nullptr));
    };
  };
  const unsigned long long lab_error = lab.error();
  const unsigned long long our_error = ours.error();
  vx::bench::require(our_error == 0, line);
  const std::vector<double> times = vx::bench::median_seconds({{"lab", finished(lab)}, {line, finished(ours)}}, rounds);
  std::printf("| %s | %.1f | %llu | `%s` | %.1f | %llu |\n", work.c_str(), times[0] * 1e6, lab_error, line,
              times[1] * 1e6, our_error);
  std::fflush(stdout);
}

/// Work that returns a number.
template <class Work>
Side returning(long double truth, Work work) {
  return {[=] { keep(work()); },
          [=] { return vx::compare(std::array{work()}, std::array{static_cast<double>(truth)}).max_ulps.value(); }};
}

/// Work that leaves its result in `output`, which starts as `before`.
template <class Vector, class Work>
Side writing(Vector& output, const Vector& before, const Vector& truth, Work work) {
  return {work, [&, work] {
            output = before;
            work();
            return vx::compare(output, truth).mismatches;
          }};
}

/// In 64-bit significands, and by halves: far more accurate than a float needs, and independent of vexact.
long double true_sum(std::span<const float> values, const auto& term) {
  if (values.size() == 1) return term(static_cast<long double>(values[0]));
  return true_sum(values.first(values.size() / 2), term) + true_sum(values.subspan(values.size() / 2), term);
}

long double true_squares(std::span<const float> values, long double center = 0) {
  return true_sum(values, [=](long double x) { return (x - center) * (x - center); });
}

void copies() {
  const thrust::host_vector<int> zeros(1024);
  thrust::host_vector<int> counted = zeros;
  thrust::sequence(counted.begin(), counted.end(), 42);
  thrust::host_vector<int> host = zeros;
  const thrust::device_vector<int> source = counted;
  print_row("Memory model: 1024 ints to the host", "vx::copy(host, device)",
            writing(host, zeros, counted, [&] { host = source; }),
            writing(host, zeros, counted, [&] { vx::copy(host, source); }));

  const thrust::device_vector<int> blank = zeros;
  thrust::device_vector<int> device = blank;
  print_row("First kernel: 1024 ints", "vx::assign(device, vx::iota<int>() + 42)",
            writing(device, blank, source, [&] { thrust::sequence(device.begin(), device.end(), 42); }),
            writing(device, blank, source, [&] { vx::assign(device, vx::iota<int>() + 42); }));
}

void small_reductions() {
  const std::vector<float> host = statistics::random_data();
  const thrust::device_vector<float> data = host;
  const long double mean = true_sum(host, std::identity()) / host.size();
  const long double stdev = std::sqrt(true_squares(host, mean) / host.size());
  print_row("Statistics: mean, then stdev, of 1024 floats", "vx::stats(data)",
            returning(stdev, [&] { return statistics::stdev_fused(data, statistics::mean_of(data)); }),
            returning(stdev, [&] { return vx::stats(data).stdev; }));

  const thrust::device_vector<int> a{1, 7, 2, 8, -1, 0};
  const thrust::device_vector<int> b{5, 2, 6, -3, 9, 4};
  print_row("Largest difference: 6 ints", "vx::max_abs_diff(a, b)",
            returning(11, [&] { return difference::max_difference(a, b); }),
            returning(11, [&] { return vx::max_abs_diff(a, b); }));
}

void magnitudes(int size, const std::string& name) {
  std::srand(1);
  thrust::host_vector<float> host(size);
  std::ranges::generate(host, [] { return static_cast<float>(std::rand()); });
  const thrust::device_vector<float> device = host;
  const long double truth = std::sqrt(true_squares({host.data(), host.size()}));
  const std::string work = "Magnitude: " + name + " floats, ";

  const char* const line = "vx::norm(vx::Vector(host, gpu))";
  const Side uploading = returning(truth, [&] { return vx::norm(vx::Vector(host, vx::Device::cuda())); });
  print_row(work + "two-part, with the upload", line, returning(truth, [&] { return two_part::magnitude(host); }),
            uploading, 5);
  print_row(work + "fused, with the upload", line, returning(truth, [&] { return fused::magnitude(host); }), uploading,
            5);

  const Side resident = returning(truth, [&] { return vx::norm(device); });
  print_row(work + "two-part, without it", "vx::norm(device)",
            returning(truth, [&] { return std::sqrt(two_part::sum_of_squares(device)); }), resident);
  print_row(work + "fused, without it", "vx::norm(device)",
            returning(truth, [&] { return std::sqrt(fused::sum_of_squares(device)); }), resident);
}

void dot_products(int size, const std::string& name) {
  std::vector<float> host(size);
  fillRandom(std::span(host), -4, 4, 1);
  const std::vector<float> other = host;
  const long double truth = true_squares(host);
  vx::Vector<float> a(host, vx::Device::cuda());
  vx::Vector<float> b = a;
  vx::Vector<float> sum(1, a.device());

  // As in the lab, the time is the kernel's alone.
  const auto launch = [&] { run_kernel(a.data(), b.data(), sum.data(), size); };
  const Side first_launch = returning(truth, [&] {
    launch();
    return sum.to_host()[0];
  });
  const std::string work = "Dot product: " + name + " floats, ";
  print_row(work + "the kernel", "vx::dot(a, b)", {launch, first_launch.error},
            returning(truth, [&] { return vx::dot(a, b); }));
  if (size < 1'000'000) return;  // the wait for the GPU that ends each call would outweigh the CPU's work
  print_row(work + "`inner_product` on the CPU", "vx::dot(a, b, {.threads = 1})",
            returning(truth, [&] { return dotProductLibrary(host, other); }),
            returning(truth, [&] { return vx::dot(host, other, {.threads = 1}); }), 3);
}

void words() {
  constexpr int size = 40'000'000;
  const std::string host = random_text(size);
  const auto uploaded = [](const auto& values) { return vx::Vector(values, vx::Device::cuda()); };
  const vx::Vector<char> text = uploaded(host);

  // The truth here is vexact's CPU back end, which shares no kernel with either side.
  vx::Vector<int> true_pos = uploaded(vx::words::positions<int>(host));
  const vx::Vector<int> no_pos(size, text.device());
  vx::Vector<int> pos;
  print_row("Words: `CountPosition`, 4×10^7 bytes", "vx::words::positions_into(pos, text)",
            writing(pos, no_pos, true_pos, [&] { counting::CountPosition(text.data(), pos.data(), size); }),
            writing(pos, no_pos, true_pos, [&] { vx::words::positions_into(pos, text); }));

  const vx::Vector<int> true_head = uploaded(vx::words::heads<int>(host));
  const vx::Vector<int> no_head(true_head.size(), text.device());
  vx::Vector<int> head;
  print_row("Words: `ExtractHead`", "vx::words::heads_into(head, text)",
            writing(head, no_head, true_head, [&] { counting::ExtractHead(true_pos.data(), head.data(), size); }),
            writing(head, no_head, true_head, [&] { vx::words::heads_into(head, text); }));

  const vx::Vector<char> true_swap = uploaded(vx::words::swap_pairs(host));
  vx::Vector<char> swap;
  print_row("Words: `Part3`", "vx::words::swap_pairs_into(out, text)",
            writing(swap, text, true_swap, [&] { counting::Part3(swap.data(), true_pos.data(), nullptr, size, 0); }),
            writing(swap, text, true_swap, [&] { vx::words::swap_pairs_into(swap, text); }));
}

void additions() {
  constexpr int size = 100'000'000;
  constexpr int threads = 256;
  thrust::device_vector<int> b(size);
  thrust::device_vector<int> truth(size);
  thrust::sequence(b.begin(), b.end(), 1);
  thrust::sequence(truth.begin(), truth.end(), 2, 2);
  thrust::device_vector<int> a;
  const auto launch = [&] {
    vector_add::AddIntsCUDA<<<size / threads, threads>>>(a.data().get(), b.data().get(), size);
    CHECK_CUDA(cudaGetLastError());
  };
  print_row("Vector add: 10^8 ints", "vx::assign(a, vx::view(a) + b)", writing(a, b, truth, launch),
            writing(a, b, truth, [&] { vx::assign(a, vx::view(a) + b); }));
}

}  // namespace

int main() try {
  lab::start_device();
  std::puts("| Lab | Its time, µs | Its error | One line of vexact | Its time, µs | Its error |");
  std::puts("|---|--:|--:|---|--:|--:|");
  copies();
  small_reductions();
  magnitudes(50'000'000, "5×10^7");
  dot_products(1024, "1024");
  dot_products(100'000'000, "10^8");
  words();
  additions();
  return 0;
} catch (const std::exception& error) {
  return lab::fail(error);
}
