#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "vexact/selection.hpp"

namespace vexact {

class Accumulator;

namespace detail {

/// One operand adds elements and two add products.
VEXACT_API void accumulate(Accumulator& accumulator, std::span<const Graph> operands, const Options& options,
                           const Graph* where = nullptr);
/// Adds the elements of each in turn.
VEXACT_API void accumulate_all(Accumulator& accumulator, std::span<const Graph> arrays, const AddOptions& options);
/// The default types are those of a one-shot call on everything that was added. `max_abs_diff` is not offered.
VEXACT_API Scalar reduce(Reduction reduction, const Accumulator& accumulator, std::optional<Type> as,
                         std::int64_t ddof);
/// A weighted mean, covariance or correlation. `x` has the first of each pair and the products, and `y` the second.
VEXACT_API Scalar reduce(Reduction reduction, const Accumulator& x, const Accumulator& y, std::optional<Type> as,
                         std::int64_t ddof);
VEXACT_API Summary summarize(const Accumulator& accumulator, std::optional<Type> as, std::int64_t ddof);

/// Floats are rounded; i64 and u64 are exact, and need every element to have been an integer.
template <class R>
concept TotalType = Real<R> || (std::integral<R> && Element<R> && sizeof(R) == 8);

}  // namespace detail

/// The exact state of every reduction over the data seen so far: any element types, from any devices. It has a fixed
/// size and rounds only when asked, so no split or order of the data changes a sum. Indices count through the data in
/// the order that it was added or merged, and in C order through a shape. A call that throws leaves it as it was.
class VEXACT_API Accumulator {
 public:
  Accumulator();

  /// Reduces the operand where it lives, and waits.
  template <Operand E>
  void add(const E& x, const AddOptions& options = {}) {
    accumulate(detail::graphs_of(x), options);
  }

  /// The elements that the mask leaves out count as `skipped`, and keep their indices.
  template <Operand E>
  void add(const E& x, const std::same_as<Where> auto& mask, const AddOptions& options = {}) {
    accumulate(detail::graphs_of(x), options, detail::mask_of(mask));
  }

  /// As `add` of each operand of a range in turn, but all or nothing. On a GPU, the arrays of one element type whose
  /// elements are adjacent and in C order take one launch together.
  template <class Range>
    requires detail::Holdable<decltype(*std::begin(std::declval<Range&>()))>
  void add_all(Range&& arrays, const AddOptions& options = {}) {
    std::vector<detail::Graph> graphs;
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): a range need not know its size
    for (const auto& each : arrays) graphs.push_back(detail::graph_of(each));
    detail::accumulate_all(*this, graphs, options);
  }

  /// Adds the exact products to `dot`, and to nothing else.
  template <Operand A, Operand B>
  void add_products(const A& a, const B& b, const AddOptions& options = {}) {
    accumulate(detail::graphs_of(a, b), options);
  }

  template <Operand A, Operand B>
  void add_products(const A& a, const B& b, const std::same_as<Where> auto& mask, const AddOptions& options = {}) {
    accumulate(detail::graphs_of(a, b), options, detail::mask_of(mask));
  }

  /// As if `later`'s data were added after this one's.
  void merge(const Accumulator& later);

  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] std::int64_t skipped() const;

  template <detail::TotalType R = double>
  [[nodiscard]] R sum() const {
    return result<R>(detail::Reduction::sum);
  }

  template <detail::TotalType R = double>
  [[nodiscard]] R dot() const {
    return result<R>(detail::Reduction::dot);
  }

  template <detail::Real R = double>
  [[nodiscard]] R mean() const {
    return result<R>(detail::Reduction::mean);
  }

  template <detail::Real R = double>
  [[nodiscard]] R norm() const {
    return result<R>(detail::Reduction::norm);
  }

  template <detail::Real R = double>
  [[nodiscard]] R variance(const VarianceOptions& options = {}) const {
    return result<R>(detail::Reduction::variance, options.ddof);
  }

  template <detail::Real R = double>
  [[nodiscard]] R stdev(const VarianceOptions& options = {}) const {
    return result<R>(detail::Reduction::stdev, options.ddof);
  }

  /// The extremes are found exactly, across types, and then cast to `T`.
  template <detail::Element T = double>
  [[nodiscard]] T min() const {
    return result<T>(detail::Reduction::min);
  }

  template <detail::Element T = double>
  [[nodiscard]] T max() const {
    return result<T>(detail::Reduction::max);
  }

  [[nodiscard]] std::int64_t argmin() const { return result<std::int64_t>(detail::Reduction::argmin); }
  [[nodiscard]] std::int64_t argmax() const { return result<std::int64_t>(detail::Reduction::argmax); }

  template <detail::Real R = double, detail::Element T = R>
  [[nodiscard]] Stats<T, R> stats(const VarianceOptions& options = {}) const {
    return detail::typed<T, R>(detail::summarize(*this, detail::type_of<R>, options.ddof));
  }

  /// A versioned form that is the same on every machine, and that every later release reads.
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  /// Throws a `ValueError` if the bytes are truncated, damaged or from a newer format.
  static Accumulator from_bytes(std::span<const std::byte> bytes);

 private:
  friend struct detail::Access;

  void accumulate(std::span<const detail::Graph> operands, const AddOptions& options,
                  const detail::Graph* where = nullptr) {
    detail::accumulate(*this, operands,
                       {.skip_nan = options.skip_nan, .stream = options.stream, .threads = options.threads}, where);
  }

  template <class R>
  [[nodiscard]] R result(detail::Reduction reduction, std::int64_t ddof = 0) const {
    return detail::reduce(reduction, *this, detail::type_of<R>, ddof).template as<R>();
  }

  alignas(std::uint64_t) std::array<std::byte, 2560> state_;
};

}  // namespace vexact
