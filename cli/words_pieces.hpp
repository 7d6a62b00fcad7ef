#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "io/input.hpp"
#include "progress.hpp"
#include "vexact/words.hpp"

namespace vexact::cli {

/// No piece is longer. It is enough for every thread, and its positions still take only 16 MiB.
inline constexpr std::size_t piece_bytes = std::size_t{2} << 20;

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Part of an input that the word functions can take by itself.
struct Piece {
  detail::Text text;
  /// Where in the input it begins.
  std::int64_t offset = 0;
  /// It lies within one word, which goes on in the next piece.
  bool is_unfinished = false;
  /// It is spaces, which stand for the input's byte-order mark.
  bool is_mark = false;
};

/// Reads all the input, a piece at a time, and hands each to `use` on `device`.
void for_each_piece(io::Input& input, Device device, const RunOptions& options, Progress& progress,
                    const std::function<void(const Piece&)>& use);

}  // namespace vexact::cli
