// The words lab's three functions beside vexact's, on texts that its driver does not make.

#include "words/counting.h"

#include <algorithm>
#include <string>
#include <vector>

#include "shell.hpp"
#include "vexact/words.hpp"
#include "words/random_text.hpp"

namespace vexact::test {
namespace {

constexpr int tile = 16384;

/// The arrays start one element into their memory, so they are unaligned, and have a guard at each end.
void expect_as_vexact(const std::string& text) {
  const int size = static_cast<int>(text.size());
  SCOPED_TRACE(std::to_string(size) + " bytes, starting " + text.substr(0, 20));
  const auto guarded = [](auto values) {
    values.insert(values.begin(), 'G');
    values.push_back('G');
    return values;
  };
  Vector<char> letters(guarded(text), Device::cuda());
  Vector<int> pos(std::vector<int>(size + 2, 'G'), Device::cuda());
  Vector<int> head = pos;

  CountPosition(letters.data() + 1, pos.data() + 1, size);
  const int heads = ExtractHead(pos.data() + 1, head.data() + 1, size);
  Part3(letters.data() + 1, pos.data() + 1, head.data() + 1, size, heads);

  std::vector<int> expected_heads = words::heads<int>(text).to_host();
  EXPECT_EQ(heads, std::ssize(expected_heads));
  expected_heads.resize(size, 'G');
  EXPECT_EQ(pos.to_host(), guarded(words::positions<int>(text).to_host()));
  EXPECT_EQ(head.to_host(), guarded(expected_heads));
  EXPECT_EQ(letters.to_host(), guarded(words::swap_pairs(text).to_host()));
}

TEST_F(GpuLab, CountingAtEveryBoundary) {
  for (const int size : {0, 1, 2, 31, 32, 33, 1023, 1024, 1025, tile - 1, tile, tile + 1, 3 * tile + 5}) {
    expect_as_vexact(random_text(size));
    expect_as_vexact(std::string(size, '\n'));
    expect_as_vexact(std::string(size, 'a'));
  }
}

TEST_F(GpuLab, CountingAfterALoneSeparator) {
  for (const int place : {0, 31, 32, 1023, 1024, tile - 1, tile, 2 * tile - 1}) {
    std::string text(4 * tile + 1, 'a');
    text[place] = ' ';
    expect_as_vexact(text);
  }
}

TEST_F(GpuLab, CountingAWordThatOutlastsARoundOfTheScan) {
  std::string text = random_text(std::size_t{2100} * tile);
  std::replace_if(text.begin() + 20000, text.end() - 20000, [](char c) { return c < 'a'; }, 'x');
  expect_as_vexact(text);
}

}  // namespace
}  // namespace vexact::test
