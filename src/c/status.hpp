#pragma once

// How an exception becomes a status.

namespace vexact::detail::c {

/// Notes the text of the exception that is being handled, and gives its status. For a caller in Fortran's order, the
/// shapes in that text are turned round.
int status_of_exception(bool in_fortran_order) noexcept;

template <class Body>
int status_of(const Body& body, bool in_fortran_order = false) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    return status_of_exception(in_fortran_order);
  }
}

}  // namespace vexact::detail::c
