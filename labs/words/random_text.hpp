#pragma once

#include <cstddef>
#include <random>
#include <string>

inline constexpr int longest_word = 500;

/// Words of 1 to `longest_word` letters from a to z, with one to three spaces or newlines after each.
inline std::string random_text(std::size_t size) {
  std::minstd_rand engine;
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(engine); };
  std::string text;
  text.reserve(size + longest_word + 3);
  while (text.size() < size) {
    for (int letters = between(1, longest_word); letters > 0; --letters) text += static_cast<char>(between('a', 'z'));
    for (int separators = between(1, 3); separators > 0; --separators) text += between(0, 3) == 0 ? '\n' : ' ';
  }
  text.resize(size);
  return text;
}
