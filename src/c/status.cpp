#include "c/status.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "vexact/error.hpp"
#include "vexact/vexact.h"

namespace vexact::detail::c {
namespace {

/// Of a fixed size, since noting that memory has run out must not need any.
thread_local std::array<char, 1024> last_error{};

/// Makes "(2, 30)" "(30, 2)": reverses each list of numbers, and then each number and separator in it back again.
void reverse_shapes(char* text) {
  for (char* open = std::strchr(text, '('); open != nullptr; open = std::strchr(open + 1, '(')) {
    char* const close = open + 1 + std::strspn(open + 1, "-0123456789, ");
    if (*close != ')' || close[-1] == ',') continue;
    std::reverse(open + 1, close);
    for (char* first = open + 1; first != close;) {
      char* const last = first + std::max(std::strspn(first, "-0123456789"), std::strspn(first, ", "));
      std::reverse(first, last);
      first = last;
    }
  }
}

}  // namespace

int status_of_exception(bool in_fortran_order) noexcept {
  const auto noted = [&](int status, const char* text) {
    std::strncpy(last_error.data(), text, last_error.size() - 1);
    if (in_fortran_order) reverse_shapes(last_error.data());
    return status;
  };
  try {
    throw;
  } catch (const TypeError& error) {
    return noted(VEXACT_TYPE_ERROR, error.what());
  } catch (const ValueError& error) {
    return noted(VEXACT_VALUE_ERROR, error.what());
  } catch (const OverflowError& error) {
    return noted(VEXACT_OVERFLOW_ERROR, error.what());
  } catch (const DeviceError& error) {
    return noted(VEXACT_DEVICE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return noted(VEXACT_DEVICE_ERROR, "the host is out of memory");
  } catch (const std::exception& error) {
    return noted(VEXACT_ERROR, error.what());
  } catch (...) {
    return noted(VEXACT_ERROR, "an unknown exception");
  }
}

}  // namespace vexact::detail::c

const char* vexact_last_error() { return vexact::detail::c::last_error.data(); }

const char* vexact_version() { return VEXACT_VERSION; }
