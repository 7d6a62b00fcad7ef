// What `make run` shows: a plain float loop's sum beside the exact one, and the speed of each on every device.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>
#include <vexact/vexact.hpp>

namespace vx = vexact;

namespace {

constexpr std::size_t count = std::size_t{1} << 26;

template <class Sum>
void report(const std::string& method, const std::string& where, const Sum& sum) {
  using Clock = std::chrono::steady_clock;
  volatile float result = 0;  // so that no run is optimised away
  Clock::duration fastest = Clock::duration::max();
  for (int run = 0; run < 5; ++run) {
    const Clock::time_point start = Clock::now();
    result = sum();
    fastest = std::min(fastest, Clock::now() - start);
  }
  std::printf("  %-18s %10.0f %8.1f GB/s   %s\n", method.c_str(), result,
              count * sizeof(float) / std::chrono::duration<double, std::nano>(fastest).count(), where.c_str());
}

}  // namespace

int main() {
  std::vector<float> values(count);
  std::minstd_rand engine;
  std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>(0, 1)(engine); });

  std::printf("The sum of %zu random floats in [0, 1):\n\n", count);
  report("a float loop", "1 thread", [&] { return std::accumulate(values.begin(), values.end(), 0.0F); });
  for (const vx::Device device : vx::Device::all()) {
    const vx::Vector<float> there(values, device);
    report("vexact on " + device.name(), device.description(), [&] { return vx::sum(there); });
  }
  std::printf("\nThe exact sum is %.6f. vexact rounds it once, to the same float on every device.\n",
              vx::sum<double>(values));
}
