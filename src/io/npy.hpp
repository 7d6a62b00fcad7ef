#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/elements.hpp"

namespace vexact::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// A type as a header spells it after the byte order, such as "f8". There is none for bf16.
inline std::string npy_code(Type type) { return detail::name_of(type).front() + std::to_string(detail::size_of(type)); }

/// Reads an .npy header of version 1 to 3 into the entry's type and shape, and leaves the input at the data. Throws
/// if the whole, whose size is `size` where that is known, does not hold just the data that the header claims.
Storage read_npy_header(Input& input, std::optional<std::size_t> size, const std::string& place, Entry& entry);

std::unique_ptr<Reader> open_npy(Input input);

}  // namespace vexact::io
