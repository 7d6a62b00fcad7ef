#pragma once

// What the binary formats share: elements stored one after another.

#include <cstddef>
#include <functional>
#include <string>

#include "io/reader.hpp"

namespace vexact::io {

/// The size of a piece that has to be copied: large enough for every core to have a share, and a multiple of every
/// element's size.
inline constexpr std::size_t piece_bytes = std::size_t{8} << 20;

struct Storage {
  bool big_endian = false;
  bool fortran_order = false;
};

/// The bytes of an entry that has a supported type. Throws if there are more than any file can hold.
std::size_t stored_bytes(const Entry& entry, const std::string& place);

/// Throws unless `held` bytes are exactly the `claimed` ones.
void require_size(std::size_t claimed, std::size_t held, const std::string& place);

/// Throws if the input holds anything after `claimed` bytes of data.
void require_end(Input& input, std::size_t claimed, const std::string& place);

/// Reads an entry's elements from the input's position. They are not copied if the input is resident and they are
/// already as a `Piece` has them.
void read_elements(Input& input, const Entry& entry, Storage storage, const std::string& place,
                   const std::function<void(const Piece&)>& consume);

/// Throws if two entries have one name.
void require_distinct_names(const std::vector<Entry>& entries, const std::string& place);

/// The one entry of a file that gives it no name. It is called after the file.
Entry nameless_entry(const Input& input);

}  // namespace vexact::io
