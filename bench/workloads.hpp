#pragma once

// The data that the reduction benchmarks run on, on either device.

#include <cstdint>
#include <limits>
#include <string>

#include "measure.hpp"
#include "vexact/vexact.hpp"

namespace vexact::bench {

template <class T>
std::string named(const std::string& work) {
  return work + " " + std::string(detail::name_of(detail::type_of<T>));
}

/// The body of `main`. `wanted(part)` says whether the command line names that part, or names none.
inline int run_parts(int argc, char** argv, void (*run)(const std::function<bool(const char*)>& wanted)) try {
  const std::vector<std::string> parts(argv + 1, argv + argc);
  run([&](const char* part) { return parts.empty() || std::ranges::count(parts, part) != 0; });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

/// Uniform in [-4, 4), from a hash of each index, so that both devices get the same data without a copy.
inline Expression<double> uniform(std::int64_t size, std::uint64_t seed) {
  const auto mixed =
      square((iota<std::uint64_t>(size) + seed * 0x100000001U) * 0x9e3779b97f4a7c15U + 0x632be59bd9b4e019U);
  return cast<double>(square(mixed + 0xd1b54a32d192ed03U) * 0xbf58476d1ce4e5b9U) * 0x1p-61 - 4;
}

/// Times `sum`, `dot` and `stats` on data that needs the exact pass, against the same calls on ordinary data.
template <class T>
void print_worst_cases(const Vector<T>& x, const Vector<T>& y) {
  const std::int64_t half = x.size() / 2;
  Vector<T> hard(x.size(), x.device());
  Vector<T> twice(x.size(), x.device());
  const auto mirror = [&](Vector<T>& whole, const auto& front, int sign) {
    assign(view(whole).slice(0, half), front);
    assign(view(whole).slice(half, half), view(whole).slice(0, half) * sign);
  };
  mirror(twice, view(y).slice(0, half), 1);

  const auto rows = [&](const std::string& data) {
    const double bytes = static_cast<double>(x.size()) * sizeof(T);
    const auto row = [&](const std::string& work, int inputs, const auto& call) {
      print_row(named<T>(work) + ", " + data, inputs * bytes,
                {{"vexact", [&] { keep(call(hard)); }}, {"itself on uniform data", [&] { keep(call(x)); }}}, 1.0 / 3,
                5);
    };
    row("`sum`", 1, [](const Vector<T>& a) { return sum(a); });
    row("`dot`", 2, [&](const Vector<T>& a) { return dot(a, twice); });
    row("`stats`", 1, [](const Vector<T>& a) { return stats(a); });
  };
  mirror(hard, view(x).slice(0, half), -1);
  require(sum(hard) == 0 && dot(hard, twice) == 0, "cancelling data");
  rows("cancelling");
  assign(hard, x - mean(x));
  rows("centred");
  assign(hard, 0.1);
  require(variance(hard) == 0, "constant data");
  rows("constant");
  assign(hard, 1 + x * std::numeric_limits<T>::epsilon());
  rows("nearly constant");
  // A 16th power spreads the exponents over most of f32's range; a 128th over much of f64's.
  Expression<T> spread = square(square(square(square(view(y).slice(0, half)))));
  if (sizeof(T) == 8) spread = square(square(square(spread)));
  mirror(hard, spread * view(x).slice(0, half), -1);
  rows("cancelling over hundreds of binades");
}

}  // namespace vexact::bench
