#pragma once

#include <array>
#include <cstring>
#include <exception>

#include "core/portable.hpp"
#include "vexact/error.hpp"

namespace vexact::detail {

/// An error on its way to other processes, or none. It is bytes alone, and so the same on every machine.
struct Outcome {
  enum class Kind : u8 { success, error, type_error, value_error, overflow_error, device_error };

  static Outcome of(const std::exception& error) {
    Outcome outcome{Kind::error};
    if (dynamic_cast<const TypeError*>(&error) != nullptr) outcome.kind = Kind::type_error;
    if (dynamic_cast<const ValueError*>(&error) != nullptr) outcome.kind = Kind::value_error;
    if (dynamic_cast<const OverflowError*>(&error) != nullptr) outcome.kind = Kind::overflow_error;
    if (dynamic_cast<const DeviceError*>(&error) != nullptr) outcome.kind = Kind::device_error;
    const char* const text = error.what();
    std::size_t size = lesser(std::strlen(text), outcome.cause.size() - 1);
    // Half a character of UTF-8 would be an error of its own in Python.
    while (size > 0 && (static_cast<u8>(text[size]) & 0xc0) == 0x80) --size;
    std::memcpy(outcome.cause.data(), text, size);
    return outcome;
  }

  [[nodiscard]] bool failed() const { return kind != Kind::success; }

  [[noreturn]] void raise() const {
    if (kind == Kind::type_error) throw TypeError(cause.data());
    if (kind == Kind::value_error) throw ValueError(cause.data());
    if (kind == Kind::overflow_error) throw OverflowError(cause.data());
    if (kind == Kind::device_error) throw DeviceError(cause.data());
    throw Error(cause.data());
  }

  Kind kind = Kind::success;
  std::array<char, 238> cause = {};
};

}  // namespace vexact::detail
