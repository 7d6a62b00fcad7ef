#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/input.hpp"

namespace vexact::io {

/// "file:line", for a message.
inline std::string place_of(const Input& input, std::int64_t line) { return input.name() + ':' + std::to_string(line); }

/// Finds one byte in a text, again and again, from positions that never go back. It remembers its last find, so a byte
/// that is rare or absent costs one scan of the text and not one of each line.
class Finder {
 public:
  explicit Finder(char byte) : byte_(byte) {}

  void reset() { known_ = false; }

  /// The text's size if there is none.
  std::size_t next(std::string_view text, std::size_t from) {
    if (!known_ || found_ < from) found_ = std::min(text.find(byte_, from), text.size());
    known_ = true;
    return found_;
  }

 private:
  char byte_;
  bool known_ = false;
  std::size_t found_ = 0;
};

struct Line {
  /// Without its end, and valid until the next line is read.
  std::string_view text;
  std::int64_t number = 0;
  /// Where it begins in the input.
  std::size_t position = 0;
  bool has_quote = false;
  bool has_hash = false;
};

/// The lines of an input, which may end in LF, CRLF or CR.
class Lines {
 public:
  Lines(Input& input, std::int64_t first_number) : input_(input), number_(first_number) {}

  /// False at the end. Throws at a line that is past the limit.
  bool next(Line& line);

  /// Where the next line begins, and its number.
  [[nodiscard]] std::size_t position() const { return input_.position() + cursor_; }
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const Input& input() const { return input_; }

 private:
  void refill();

  Input& input_;
  std::int64_t number_;
  std::string_view window_;
  std::size_t cursor_ = 0;
  bool last_window_ = false;
  Finder feed_{'\n'};
  Finder carriage_{'\r'};
  Finder quote_{'"'};
  Finder hash_{'#'};
};

}  // namespace vexact::io
