#pragma once

// The operands of the products under test, and the checks of their results. Each check runs without a BLAS, and with
// one.

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "engine/by_blas.hpp"
#include "support/distributions.hpp"
#include "support/shaped.hpp"

namespace vexact::test {

using detail::BlasUse;
using detail::products::Counts;
using Element = std::function<Value(int line, int place)>;

class UsingBlas {
 public:
  explicit UsingBlas(BlasUse use) : before_(std::exchange(detail::blas_use(), use)) {}
  UsingBlas(const UsingBlas&) = delete;
  UsingBlas& operator=(const UsingBlas&) = delete;
  ~UsingBlas() { detail::blas_use() = before_; }

 private:
  BlasUse before_;
};

/// The rows of a left operand, or the columns of a right one.
struct Lines {
  Lines(Type type, std::int64_t count, std::int64_t depth, const Element& element);

  /// Either way it is in C order.
  [[nodiscard]] Graph on(Device device, bool as_columns) const;

  Type type;
  std::vector<Values> all;
};

Element normal(Random& random);
Shaped drawn(Random& random, Type type, const Shape& shape, const Style& style = {},
             Distribution distribution = Distribution::gaussian);

/// By MPFR.
std::vector<Scalar> expected_product(const Lines& a, const Lines& b, Type result);

/// A batch of `copies` against MPFR, with each instruction set. It gives what the CPU's first one left in doubt.
Counts check(const Lines& a, const Lines& b, Device device, std::optional<Type> as = {}, std::int64_t copies = 1);

/// Against `dot`, on the CPU.
void check_by_dots(const Shaped& a, const Shaped& b, Device device, std::optional<Type> as = {},
                   const Style& style = {}, int threads = 0);

}  // namespace vexact::test
