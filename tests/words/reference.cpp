#include "reference.hpp"

#include <algorithm>
#include <array>

namespace vexact::test {
namespace {

constexpr std::string_view separators = " \t\n\v\f\r";

std::vector<std::string_view> characters_of(std::string_view word) {
  std::vector<std::string_view> characters;
  while (!word.empty()) {
    const auto byte = [&](std::size_t i) { return i < word.size() ? static_cast<std::uint8_t>(word[i]) : 0; };
    std::size_t size = 1;
    while (byte(0) >= 0xc0 && size < 4 && byte(size) >= 0x80 && byte(size) <= 0xbf) ++size;
    characters.push_back(word.substr(0, size));
    word.remove_prefix(size);
  }
  return characters;
}

void append_character(std::string& text, std::mt19937_64& random, Alphabet alphabet) {
  constexpr std::array<std::string_view, 4> wide{"é", "я", "語", "🎉"};
  // Both sides of every limit that classifies a byte, and the separators with their top bit set.
  constexpr std::array<std::uint8_t, 16> awkward{0x00, 0x08, 0x0e, 0x1f, 0x21, 0x7f, 0x80, 0x80,
                                                 0x89, 0x8d, 0xa0, 0xbf, 0xbf, 0xc0, 0xe0, 0xff};
  if (alphabet == Alphabet::any_bytes) {
    text += static_cast<char>(awkward[random() % awkward.size()]);
  } else if (alphabet != Alphabet::ascii && random() % (alphabet == Alphabet::utf8 ? 2 : 80) == 0) {
    text += wide[random() % wide.size()];
  } else {
    text += static_cast<char>('a' + random() % 26);
  }
}

}  // namespace

WordResults reference_words(std::string_view text, std::int64_t most) {
  WordResults results;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    if (end == at) {
      results.positions.push_back(0);
      results.swapped += text[at];
      results.clamped += text[at++];
      continue;
    }
    const std::vector<std::string_view> characters = characters_of(text.substr(at, end - at));
    const std::int64_t length = std::ssize(characters);
    results.heads.push_back(static_cast<std::int64_t>(at));
    ++results.lengths[length];
    for (std::int64_t i = 0; i < length; ++i) {
      results.positions.insert(results.positions.end(), characters[i].size(), i + 1);
      results.swapped += characters[std::min(i ^ 1, length - 1)];
      if (i <= most) results.clamped += i < most ? characters[i] : "-";
    }
    at = end;
  }
  return results;
}

std::string random_text(std::mt19937_64& random, std::size_t size, std::size_t longest, Alphabet alphabet) {
  std::string text;
  while (text.size() < size) {
    for (std::size_t left = random() % (longest + 1); left > 0 && text.size() < size; --left) {
      append_character(text, random, alphabet);
    }
    do {
      text += separators[random() % separators.size()];
    } while (random() % 4 == 0);
  }
  text.resize(size);
  return text;
}

}  // namespace vexact::test
