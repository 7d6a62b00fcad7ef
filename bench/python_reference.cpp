// The C++ calls that bench/python.py measures the Python module against. Reads N f32 from standard input, and prints
// each call's answer and its median seconds on the GPU.

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "measure.hpp"
#include "vexact/vexact.hpp"

namespace vx = vexact;

int main(int argc, char** argv) try {
  vx::bench::require(argc == 2, "usage: bench_python_reference N < data");
  std::vector<float> host(std::stoul(argv[1]));
  vx::bench::require(std::fread(host.data(), sizeof(float), host.size(), stdin) == host.size(), "too little data");
  const vx::Vector<float> x(host, vx::Device::cuda());

  const auto report = [](const char* name, const auto& call) {
    const double seconds = vx::bench::median_seconds({{name, [&] { vx::bench::keep(call()); }}}, 41).front();
    std::printf("%s %.17g %.9g\n", name, call(), seconds);
  };
  report("sum", [&] { return vx::sum(x); });
  report("norm", [&] { return vx::norm(x); });
  report("stats", [&] { return vx::stats(x).stdev; });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
