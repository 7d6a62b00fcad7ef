#pragma once

#include <memory>

#include "io/reader.hpp"

namespace vexact::io {

/// An 8-byte length, a JSON header of that length, and the tensors' bytes with no gap or overlap.
std::unique_ptr<Reader> open_safetensors(Input input);

}  // namespace vexact::io
