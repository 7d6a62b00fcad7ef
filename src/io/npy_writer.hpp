#pragma once

#include <cstdint>
#include <optional>

#include "io/output.hpp"
#include "io/shape.hpp"

namespace vexact::io {

/// Writes one array, piece by piece, as .npy.
class NpyWriter {
 public:
  /// Without a shape the array is a vector as long as what is appended, and the output must be a file.
  NpyWriter(Output& output, Type type, std::optional<Shape> shape = std::nullopt);

  /// Contiguous host elements of the writer's type.
  void append(const Array& elements);
  /// Completes the header and commits the output.
  void commit();

 private:
  Output& output_;
  Type type_;
  std::optional<Shape> shape_;
  std::int64_t count_ = 0;
};

}  // namespace vexact::io
