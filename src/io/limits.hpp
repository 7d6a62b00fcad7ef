#pragma once

// A file that goes past one of these is refused before anything is allocated for it. docs/files.md lists them.

#include <cstddef>

namespace vexact::io::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

inline constexpr std::size_t npy_header_bytes = mebibyte;
/// The format's own limit.
inline constexpr std::size_t safetensors_header_bytes = 100'000'000;
inline constexpr int json_depth = 32;
/// NumPy's own limit.
inline constexpr std::size_t dimensions = 64;
inline constexpr std::size_t inflated_bytes = std::size_t{256} << 30;
/// Of a line, and of a row whose quoted fields span several.
inline constexpr std::size_t line_bytes = 16 * mebibyte;
inline constexpr std::size_t columns = 100'000;

}  // namespace vexact::io::limits
