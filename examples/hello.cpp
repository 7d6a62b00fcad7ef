#include <iostream>
#include <vexact/vexact.hpp>
namespace vx = vexact;

int main() {
  const vx::Device device = vx::Device::best();  // the GPU, if there is one
  const vx::Vector<float> a({1e18F, 7, -1e18F, 3}, device);
  const vx::Vector<float> b({1e18F, 4, -1e18F, -1}, device);
  std::cout << vx::sum(a) << '\n';       // 10, where a loop gives 3
  std::cout << vx::norm(a - b) << '\n';  // 5, in one pass with no temporary
}
