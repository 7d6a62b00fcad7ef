#pragma once

// The word functions as plain loops, and texts to try them on.

#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace vexact::test {

struct WordResults {
  std::vector<std::int64_t> positions;
  std::vector<std::int64_t> heads;
  std::map<std::int64_t, std::int64_t> lengths;
  std::string swapped;
  std::string clamped;
};

WordResults reference_words(std::string_view text, std::int64_t most);

enum class Alphabet : std::uint8_t { ascii, mostly_ascii, utf8, any_bytes };

/// Exactly `size` bytes, with words of up to `longest` characters and runs of every separator.
std::string random_text(std::mt19937_64& random, std::size_t size, std::size_t longest, Alphabet alphabet);

}  // namespace vexact::test
