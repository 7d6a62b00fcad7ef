#pragma once

#include <stdexcept>

#include "vexact/detail/api.hpp"

namespace vexact {

/// The base of every error. Its message names the operation and the cause, and the library stays usable afterwards.
class VEXACT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Element types that the operation cannot take, or cannot combine.
class VEXACT_API TypeError : public Error {
 public:
  using Error::Error;
};

/// Unequal lengths, mixed devices, overlapping outputs, damaged bytes or an option out of range.
class VEXACT_API ValueError : public Error {
 public:
  using Error::Error;
};

/// An integer that does not fit its type.
class VEXACT_API OverflowError : public Error {
 public:
  using Error::Error;
};

/// A missing GPU or NVRTC, exhausted memory, or a fault that CUDA reported.
class VEXACT_API DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace vexact
