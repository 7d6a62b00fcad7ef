// The CPU's reductions, beside OpenBLAS and Eigen on as many threads.

#include <cblas.h>
#include <omp.h>

#include <Eigen/Core>
#include <cmath>

#include "workloads.hpp"

namespace vexact::bench {
namespace {

template <class T>
using Column = Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, 1>>;

/// Neither peer spreads these over threads reliably, so each thread is given a part, and the parts are joined.
template <class T, class Part>
Contender peer(const char* name, View<const T> x, View<const T> y, int threads, Part part) {
  const auto on = [=](std::int64_t first, std::int64_t count) {
    return part(Column<T>(x.data() + first, count), Column<T>(y.data() + first, count));
  };
  if (threads == 1) return {name, [=] { keep(on(0, x.size())); }};
  return {name, [=] {
            T total = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : total)
            for (int i = 0; i < threads; ++i) total += on(x.size() / threads * i, x.size() / threads);
            keep(total);
          }};
}

float blas_dot(const Column<float>& x, const Column<float>& y) {
  return cblas_sdot(static_cast<int>(x.size()), x.data(), 1, y.data(), 1);
}
double blas_dot(const Column<double>& x, const Column<double>& y) {
  return cblas_ddot(static_cast<int>(x.size()), x.data(), 1, y.data(), 1);
}
float blas_sum(const Column<float>& x) { return cblas_ssum(static_cast<int>(x.size()), x.data(), 1); }
double blas_sum(const Column<double>& x) { return cblas_dsum(static_cast<int>(x.size()), x.data(), 1); }

template <class T>
void reductions(View<const T> x, View<const T> y, int threads, const std::string& size, double target) {
  using C = const Column<T>&;
  const Options options{.threads = threads};
  const double bytes = static_cast<double>(x.size()) * sizeof(T);
  const auto row = [&](const char* work, int inputs, const auto& call, std::vector<Contender> peers, double wanted) {
    peers.insert(peers.begin(), {"vexact", [&] { keep(call()); }});
    print_row(named<T>(work) + ", " + size, inputs * bytes, peers, wanted);
  };
  const auto eigen = [&](auto part) { return peer("Eigen", x, y, threads, part); };
  const auto blas = [&](auto part) { return peer("OpenBLAS", x, y, threads, part); };

  row(
      "`sum`", 1, [&] { return sum(x, options); },
      {eigen([](C a, C) { return a.sum(); }), blas([](C a, C) { return blas_sum(a); })}, target);
  row(
      "`dot`", 2, [&] { return dot(x, y, options); },
      {eigen([](C a, C b) { return a.dot(b); }), blas([](C a, C b) { return blas_dot(a, b); })}, target);
  row(
      "`norm`", 1, [&] { return norm(x, options); },
      {eigen([](C a, C) { return a.squaredNorm(); }), blas([](C a, C) { return blas_dot(a, a); })}, target);
  row(
      "`max_abs_diff`", 2, [&] { return max_abs_diff(x, y, options); },
      {eigen([](C a, C b) { return (a - b).cwiseAbs().maxCoeff(); })}, target);
  if (x.size() < 1 << 26) return;
  row(
      "`stats`", 1, [&] { return stats(x, options); },
      {eigen([](C a, C) { return (a.array() - a.mean()).square().sum(); })}, 1.7);
  row(
      "`norm(a - b)`", 2, [&] { return norm(x - y, options); }, {eigen([](C a, C b) { return (a - b).squaredNorm(); })},
      0.85);
}

/// Over many different vectors, so that those which need the exact pass count as often as they occur.
template <class T>
void short_calls(View<const T> x) {
  constexpr int size = 100;
  constexpr int vectors = 64;
  const auto report = [&](const char* work, const auto& call) {
    const auto all = [&] {
      for (std::int64_t i = 0; i < vectors; ++i)
        keep(call(std::span(x.data() + i * size, size), std::span(x.data() + (i + 1) * size, size)));
    };
    std::printf("%s of %d elements: %.0f ns\n", named<T>(work).c_str(), size,
                median_seconds({{work, all}})[0] / vectors * 1e9);
  };
  report("sum", [](auto a, auto) { return sum(a); });
  report("dot", [](auto a, auto b) { return dot(a, b); });
  report("norm", [](auto a, auto) { return norm(a); });
  report("max_abs_diff", [](auto a, auto b) { return max_abs_diff(a, b); });
  report("stats", [](auto a, auto) { return stats(a); });
}

template <class T>
void run(const std::function<bool(const char*)>& wanted) {
  const Vector<T> x(uniform(1 << 26, 1), Device::cpu());
  const Vector<T> y(uniform(1 << 26, 2), Device::cpu());
  Accumulator exact;
  exact.add(x);
  exact.add_products(x, y);
  require(sum(x) == exact.sum<T>() && stats(x).stdev == exact.stdev<T>() && dot(x, y) == exact.dot<T>(),
          "one pass against the other");

  if (wanted("short")) short_calls<T>(view(x));
  print_header();
  if (wanted("large")) reductions<T>(view(x), view(y), omp_get_max_threads(), "2^26", 0.95);
  if (wanted("cached"))
    reductions<T>(view(x).slice(0, 1 << 20), view(y).slice(0, 1 << 20), 1, "2^20, one thread", 0.75);
  if (wanted("worst-cases")) print_worst_cases(x, y);
}

}  // namespace
}  // namespace vexact::bench

int main(int argc, char** argv) {
  return vexact::bench::run_parts(argc, argv, [](const auto& wanted) {
    openblas_set_num_threads(1);
    std::printf("%s; OpenBLAS for %s\n", vexact::Device::cpu().description().c_str(), openblas_get_corename());
    vexact::bench::run<float>(wanted);
    vexact::bench::run<double>(wanted);
  });
}
