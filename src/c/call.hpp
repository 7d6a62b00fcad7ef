#pragma once

// A C call's arguments as the engine's, and its results back again.

#include <optional>
#include <string_view>

#include "c/status.hpp"
#include "core/portable.hpp"
#include "vexact/detail/engine.hpp"
#include "vexact/vexact.h"

namespace vexact::detail::c {

Reduction reduction_of(int number);
/// Throws if the pointer, which has that name, is null.
void require(const void* pointer, std::string_view name);
/// Throws unless a result of that type may go to `out`.
void check_result_type(const Graph& out, Type result);

/// Reading the options throws nothing, so that a rank with bad ones still meets the others.
class Call {
 public:
  explicit Call(const vexact_options* given) noexcept;

  template <class Body>
  [[nodiscard]] int run(const Body& body) const noexcept {
    return status_of(body, in_fortran_order());
  }

  /// Throws if there are fields or flags that this release does not know.
  void check() const;
  [[nodiscard]] const vexact_ranks* ranks() const { return given_.ranks; }
  [[nodiscard]] bool has_axes() const { return given_.axes != nullptr; }
  [[nodiscard]] bool has_mask() const { return given_.where != nullptr; }
  [[nodiscard]] Options options() const;
  [[nodiscard]] RunOptions run_options() const { return {options().stream, given_.threads}; }

  /// From here on all is in C order: Fortran's arrays have their axes reversed.
  [[nodiscard]] Shape shape(int rank, const i64* sizes) const;
  [[nodiscard]] Graph array(const vexact_array* given, std::string_view name) const;
  /// The axes and the mask, for operands with that many axes.
  [[nodiscard]] Selection selection(std::size_t rank) const;
  /// What is added to the results of a reduction.
  [[nodiscard]] i64 origin(Reduction reduction) const;

  /// `out` has one element, to whose type the value is cast. It waits.
  void write(const Graph& out, Reduction reduction, Scalar value) const;
  /// `out` has the type and as many elements, and perhaps more axes of size 1. It waits unless it can use a stream.
  void write(const Graph& out, const Graph& value) const;

 private:
  [[nodiscard]] bool in_fortran_order() const { return (given_.flags & VEXACT_FORTRAN_ORDER) != 0; }

  vexact_options given_{};
  bool has_later_fields_ = false;
};

}  // namespace vexact::detail::c
