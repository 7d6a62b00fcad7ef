// The everyday operations, on the GPU if there is one.

#include <iostream>
#include <tuple>
#include <vexact/vexact.hpp>

namespace vx = vexact;

namespace {

void print(const char* label, const vx::Vector<float>& values) {
  std::cout << label << ':';
  for (const float value : values.to_host()) std::cout << ' ' << value;
  std::cout << '\n';
}

}  // namespace

int main() {
  const vx::Device device = vx::Device::best();
  const vx::Vector<float> a({1, 7, 2, 8, -1, 0}, device);
  const vx::Vector<float> b({5, 2, 6, -3, 9, 4}, device);

  // Two outputs from one pass over the inputs.
  vx::Vector<float> plus(a.size(), device);
  vx::Vector<float> minus(a.size(), device);
  vx::assign(std::tie(plus, minus), std::tuple{a + b, a - b});
  print("a + b", plus);
  print("a - b", minus);

  const auto stats = vx::stats(a);
  std::cout << "magnitude of a: " << vx::norm(a) << '\n'
            << "a . b: " << vx::dot(a, b) << '\n'
            << "mean and stdev of a: " << stats.mean << ' ' << stats.stdev << '\n'
            << "largest difference: " << vx::max_abs_diff(a, b) << " at " << vx::argmax(vx::abs(a - b)) << '\n';
}
