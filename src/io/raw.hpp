#pragma once

#include <memory>

#include "io/reader.hpp"

namespace vexact::io {

/// Bare little-endian elements.
std::unique_ptr<Reader> open_raw(Input input, Type type);

}  // namespace vexact::io
