#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <span>

#include "reference.hpp"
#include "support/checks.hpp"
#include "support/every_device.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using Numbers = std::vector<std::int64_t>;
using Lengths = std::map<std::int64_t, std::int64_t>;

constexpr std::array alphabets{Alphabet::ascii, Alphabet::mostly_ascii, Alphabet::utf8, Alphabet::any_bytes};
/// What one block of a GPU takes.
constexpr std::size_t tile = 16384;

template <class C>
auto fetched(const C& elements) {
  std::vector<detail::element_t<C>> host(static_cast<std::size_t>(elements.size()));
  copy(host, elements);
  return host;
}

template <class C>
std::string string_of(const C& bytes) {
  const std::vector<char> host = fetched(bytes);
  return {host.begin(), host.end()};
}

/// Gives `write` an output of the expected size, `skew` elements into a buffer. Nothing else there may change.
template <class T, class Expected, class Write>
testing::AssertionResult writes(const Expected& expected, Device device, std::int64_t skew, const Write& write) {
  constexpr T untouched = 99;
  std::vector<T> wanted(skew + expected.size() + 80, untouched);
  Vector<T> buffer(wanted, device);
  std::ranges::copy(expected, wanted.begin() + skew);
  write(view(buffer).slice(skew, std::ssize(expected)));
  const std::vector<T> got = buffer.to_host();
  const auto [wrong, right] = std::ranges::mismatch(got, wanted);
  if (wrong == got.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "element " << wrong - got.begin() - skew << " is " << +*wrong << ", not "
                                     << +*right;
}

void expect_results(View<const char> text, const WordResults& expected, std::int64_t most, std::int64_t skew = 0,
                    const RunOptions& options = {}) {
  const Device device = text.device();
  const std::int64_t count = std::ssize(expected.heads);
  const auto positions = [&](auto output) { words::positions_into(output, text, options); };
  const auto heads = [&](auto output) { EXPECT_EQ(words::heads_into(output, text, options), count); };
  EXPECT_EQ(words::count(text, options), count);
  EXPECT_EQ(words::lengths(text, options), expected.lengths);
  EXPECT_TRUE(writes<std::int32_t>(expected.positions, device, skew, positions));
  EXPECT_TRUE(writes<std::int64_t>(expected.positions, device, skew, positions));
  EXPECT_TRUE(writes<std::int32_t>(expected.heads, device, skew, heads));
  EXPECT_TRUE(writes<std::int64_t>(expected.heads, device, skew, heads));
  EXPECT_TRUE(writes<char>(expected.swapped, device, skew,
                           [&](auto output) { words::swap_pairs_into(output, text, options); }));
  EXPECT_TRUE(writes<char>(expected.clamped, device, skew, [&](auto output) {
    EXPECT_EQ(words::clamp_into(output, text, most, options), output.size());
  }));
}

/// Runs everything on a text that begins `skew` bytes into a buffer, between bytes that would join its characters.
void expect_as_reference(const std::string& text, Device device, std::int64_t most, std::int64_t skew = 0,
                         const RunOptions& options = {}) {
  SCOPED_TRACE(testing::Message() << text.size() << " bytes, skew " << skew << ", most " << most);
  const Vector<char> buffer(std::string(skew, '\xe0') + text + "\x80\x80 x", device);
  expect_results(view(buffer).slice(skew, std::ssize(text)), reference_words(text, most), most, skew, options);
}

VEXACT_SUITE(Words, every_place);
VEXACT_SUITE(WordCalls, both_devices);

TEST_P(Words, GiveTheDocumentedResults) {
  const Vector<char> text(std::string_view("gpu qq  a hello"), device());
  EXPECT_EQ(words::count(text), 4);
  EXPECT_EQ(words::positions(text).to_host(), (Numbers{1, 2, 3, 0, 1, 2, 0, 0, 1, 0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(words::heads<int>(text).to_host(), (std::vector{0, 4, 8, 10}));
  EXPECT_EQ(words::lengths(text), (Lengths{{1, 1}, {2, 1}, {3, 1}, {5, 1}}));
  EXPECT_EQ(string_of(words::swap_pairs(text)), "pgu qq  a ehllo");
  EXPECT_EQ(string_of(words::clamp(text, 3)), "gpu qq  a hel-");
  EXPECT_EQ(string_of(words::clamp(text, 0)), "- -  - -");

  const Vector<char> wide(std::string_view("là 日本語"), device());
  EXPECT_EQ(words::positions(wide).to_host(), (Numbers{1, 2, 2, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3}));
  EXPECT_EQ(string_of(words::swap_pairs(wide)), "àl 本日語");
  EXPECT_EQ(string_of(words::clamp(wide, 2)), "là 日本-");
}

TEST_P(Words, TakeEdgeTexts) {
  using namespace std::string_literals;
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += {'a', static_cast<char>(byte)};
  std::string most_words;
  while (most_words.size() < 2 * tile) most_words += "a ";
  for (const std::string& text :
       {""s, "a"s, " "s, "red\r\nblue\r\n"s, "abcdeffof abc abcd   abab"s, "là-bas привет 日本語です 🎉🎉🎉🎉"s,
        "p \xff q \x80\x80"s + "a \0b"s, "\xf0\x80\x80\x80\x80\xc0\xc0"s, every_byte, most_words,
        std::string(2 * tile, ' '), std::string(2 * tile, '\x80'), std::string(2 * tile, '\xff')}) {
    expect_as_reference(text, device(), 3);
    expect_as_reference(text, device(), std::numeric_limits<std::int64_t>::max(), 5);
  }
}

TEST_P(Words, MatchTheReferenceAtEverySmallSizeAndAlignment) {
  std::mt19937_64 random(1);
  for (std::size_t size = 0; size < 330 && !HasFailure(); ++size) {
    const std::string text = random_text(random, size, size % 3 == 0 ? 200 : 7, alphabets[random() % 4]);
    expect_as_reference(text, device(), static_cast<std::int64_t>(random() % 9), static_cast<std::int64_t>(size % 17));
  }
}

TEST_P(Words, MatchTheReferenceOnRandomTexts) {
  std::mt19937_64 random(2);
  for (const Alphabet alphabet : alphabets) {
    for (const std::size_t longest : {1, 10, 70, 500, 3000, 50000}) {
      const std::string text = random_text(random, 3 * tile + random() % tile, longest, alphabet);
      expect_as_reference(text, device(), static_cast<std::int64_t>(random() % longest),
                          static_cast<std::int64_t>(random() % 2 * (random() % 64)));
    }
  }
}

TEST_P(Words, CarryEveryCharacterAcrossEveryBoundary) {
  // Each place in the pattern comes to lie on the boundary of a vector, a span, a warp and a tile.
  const std::string pattern = "a🎉b語 éя🎉  c\xf0\x80\x80\x80\x80 ";
  for (std::size_t shift = 0; shift <= pattern.size() && !HasFailure(); ++shift) {
    std::string text(tile + 100, 'x');
    for (const std::size_t boundary : {std::size_t{32}, std::size_t{128}, std::size_t{2048}, tile}) {
      text.replace(boundary - shift, pattern.size(), pattern);
    }
    expect_as_reference(text, device(), 2);
    expect_as_reference(text.substr(0, tile - shift), device(), 2047);
  }
}

TEST_P(Words, SwapAPairThatLeavesASpanOfPlainLetters) {
  const std::string before(126, 'x');
  const std::string after(100, 'y');
  const Vector<char> text(before + "aé" + after, device());
  EXPECT_EQ(string_of(words::swap_pairs(text)), before + "éa" + after);
}

TEST_P(Words, ClampAtEveryLengthAroundASpan) {
  std::mt19937_64 random(3);
  const std::string text = random_text(random, 3000, 140, Alphabet::mostly_ascii);
  const Vector<char> placed(text, device());
  for (std::int64_t most = 0; most < 142; ++most) {
    ASSERT_EQ(string_of(words::clamp(placed, most)), reference_words(text, most).clamped) << most;
  }
}

TEST_P(Words, GoOnFromAnOpenWord) {
  std::mt19937_64 random(4);
  for (const std::int64_t open : {2, 4, 6, 70}) {
    for (const std::string& rest : {std::string(" a"), "\x80" + random_text(random, 300, 100, Alphabet::utf8)}) {
      constexpr std::int64_t most = 4;
      const std::string text = std::string(open, 'x') + rest;
      const WordResults expected = reference_words(text, most);
      const Vector<char> placed(text, device());
      const auto bytes = view(placed).slice(open, std::ssize(rest));
      const detail::Text piece{detail::array_of(bytes), open};
      EXPECT_EQ(detail::word_count(piece, {}), std::ssize(expected.heads) - 1);
      EXPECT_EQ(detail::word_lengths(piece, {}), expected.lengths);
      EXPECT_TRUE(writes<int>(std::span(expected.positions).subspan(open), device(), 0,
                              [&](auto output) { detail::word_positions(detail::array_of(output), piece, {}); }));
      EXPECT_TRUE(writes<char>(expected.swapped.substr(open), device(), 0,
                               [&](auto output) { detail::swap_pairs(detail::array_of(output), piece, {}); }));
      EXPECT_TRUE(writes<char>(expected.clamped.substr(std::min(open, most + 1)), device(), 0,
                               [&](auto output) { detail::clamp_words(detail::array_of(output), piece, most, {}); }));
    }
  }
}

TEST_P(Words, ReadNothingBeyondTheText) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::shared_ptr<void> pages(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                                    [&](void* start) { munmap(start, 3 * page); });
  char* const readable = static_cast<char*>(pages.get()) + page;
  ASSERT_EQ(mprotect(readable, page, PROT_READ | PROT_WRITE), 0);
  std::mt19937_64 random(5);
  for (std::size_t size = 1; size < 260; ++size) {
    const std::string text = random_text(random, size - 1, 5, Alphabet::ascii) + (size % 3 == 0 ? '\xf0' : 'a');
    const WordResults expected = reference_words(text, 2);
    // A GPU has no guard pages: compute-sanitizer sees a read beyond an allocation of the text's own size.
    const Vector<char> placed(text, device());
    expect_results(view(placed), expected, 2);
    if (device().is_cuda()) continue;
    for (char* const start : {readable, readable + page - size}) {
      std::ranges::copy(text, start);
      expect_results(view(start, size), expected, 2);
    }
  }
}

TEST_P(WordCalls, AreTheSameOnAnyNumberOfThreads) {
  std::mt19937_64 random(6);
  for (const std::size_t longest : {10, 2000, 400000}) {
    const std::string text = random_text(random, 1200000, longest, Alphabet::utf8);
    const WordResults expected = reference_words(text, 5);
    const Vector<char> placed(text, device());
    for (const int threads : {1, 2, 7}) expect_results(view(placed), expected, 5, 1, {.threads = threads});
  }
}

TEST_P(WordCalls, CarryOneWordThroughManyTiles) {
  std::string text = " ";
  while (text.size() < 150 * tile) text += "abcdéfg";
  expect_as_reference(text, device(), 70000, 3);
}

TEST_P(WordCalls, LeaveCountsOnTheDevice) {
  const Vector<char> text(std::string_view("a bc  d"), device());
  Vector<std::int64_t> count({-1}, device());
  words::count_into(count, text);
  EXPECT_EQ(count.to_host(), Numbers{3});
  Vector<std::int64_t> heads({-1, -1, -1, -1}, device());
  words::heads_into(heads, count, view(text).slice(2, 5));
  EXPECT_EQ(count.to_host(), Numbers{2});
  EXPECT_EQ(heads.to_host(), (Numbers{0, 4, -1, -1}));
  words::count_into(count, std::string_view());
  EXPECT_EQ(count.to_host(), Numbers{0});
}

TEST_P(WordCalls, TakeAnyStride) {
  const Vector<char> text(std::string_view("abc de"), device());
  const auto backwards = view(text).slice(5, 6, -1);
  EXPECT_EQ(string_of(words::swap_pairs(backwards)), "de bca");
  EXPECT_EQ(words::lengths(view(text).slice(0, 100, 0)), (Lengths{{100, 1}}));
  Vector<std::int64_t> heads({-1, -1, -1, -1, -1}, device());
  EXPECT_EQ(words::heads_into(view(heads).slice(4, 3, -2), backwards), 2);
  EXPECT_EQ(heads.to_host(), (Numbers{-1, -1, 3, -1, 0}));
}

TEST_P(WordCalls, EditInPlace) {
  std::mt19937_64 random(7);
  const std::string original = random_text(random, 20 * tile, 20, Alphabet::utf8);
  const WordResults expected = reference_words(original, 4);
  Vector<char> text(original, device());
  words::swap_pairs_into(text, text);
  EXPECT_TRUE(string_of(text) == expected.swapped);
  copy(text, original);
  const std::int64_t size = words::clamp_into(text, text, 4);
  EXPECT_TRUE(string_of(view(text).slice(0, size)) == expected.clamped);
}

TEST_P(WordCalls, RefuseAShortOutputAndWriteNothingBeyondIt) {
  std::mt19937_64 random(8);
  const std::string original = random_text(random, 20 * tile, 9, Alphabet::ascii);
  const WordResults expected = reference_words(original, 4);
  const Vector<char> text(original, device());
  for (const std::size_t room : {std::size_t{0}, std::size_t{1000}, expected.heads.size() - 1}) {
    const std::string has = "the output has " + std::to_string(room) + " elements and needs ";
    EXPECT_TRUE(writes<int>(std::span(expected.heads).first(room), device(), 0, [&](auto output) {
      EXPECT_TRUE(throws<ValueError>("words::heads: " + has + std::to_string(expected.heads.size()),
                                     [&] { words::heads_into(output, text); }));
      EXPECT_THROW(words::heads_into(output, Vector<std::int64_t>(1, device()), text), ValueError);
      EXPECT_THROW(words::positions_into(output, text), ValueError);
    }));
    EXPECT_TRUE(writes<char>(expected.clamped.substr(0, room), device(), 0, [&](auto output) {
      EXPECT_TRUE(throws<ValueError>("words::clamp: " + has + std::to_string(expected.clamped.size()),
                                     [&] { words::clamp_into(output, text, 4); }));
      EXPECT_THROW(words::swap_pairs_into(output, text), ValueError);
    }));
  }
}

TEST_P(WordCalls, RefuseBadArguments) {
  Vector<char> text(std::string_view("abc de"), device());
  Vector<std::int64_t> numbers(6, device());
  const Vector<float> floats(6, device());
  EXPECT_TRUE(throws<ValueError>("words::swap_pairs: the output overlaps the text",
                                 [&] { words::swap_pairs_into(view(text).slice(1, 5), view(text).slice(0, 5)); }));
  EXPECT_TRUE(throws<TypeError>("words::count: the text must be u8 or i8, not f32",
                                [&] { detail::word_count({detail::array_of(floats)}, {}); }));
  EXPECT_THROW(detail::word_heads(detail::array_of(floats), {detail::array_of(text)}, {}), TypeError);
  EXPECT_THROW(words::positions_into(view(numbers).slice(0, 6, 0), text), ValueError);
  EXPECT_THROW(words::count_into(numbers, text), ValueError);
  EXPECT_THROW(words::heads_into(numbers, view(numbers).slice(5, 1), text), ValueError);
  EXPECT_THROW(words::clamp(text, -1), ValueError);
  EXPECT_THROW(words::count(text, {.threads = -1}), ValueError);
  if (device().is_cuda()) {
    EXPECT_TRUE(throws<ValueError>("words::positions: the text is on cuda:0 and the output on cpu",
                                   [&] { words::positions_into(Numbers(6), text); }));
  }
}

/// Memory that stays unbacked on the host until it is written, and so costs nothing to read as zeros.
template <class T>
struct Huge {
  Huge(std::int64_t size, Device device) {
    const auto bytes = static_cast<std::size_t>(size) * sizeof(T);
    if (device.is_cuda()) {
      const auto zeros = std::make_shared<Vector<T>>(size, device);
      memory = {zeros, zeros->data()};
    } else {
      memory.reset(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                   [bytes](void* start) { munmap(start, bytes); });
    }
    elements = view(static_cast<T*>(memory.get()), size, device);
  }

  std::shared_ptr<void> memory;
  View<T> elements;
};

TEST_P(WordCalls, GoBeyond32Bits) {
  constexpr std::int64_t limit = std::int64_t{1} << 31;
  if (device().is_cuda() && device().free_memory() < 16 * limit) GTEST_SKIP() << "it needs 32 GiB";
  const Huge<char> huge(limit + 8, device());
  const View<char> text = huge.elements;
  copy(text.slice(limit + 2, 6), std::string_view(" ab cd"));

  EXPECT_EQ(words::lengths(text), (Lengths{{2, 2}, {limit + 2, 1}}));
  Vector<std::int64_t> heads(3, device());
  EXPECT_EQ(words::heads_into(heads, text), 3);
  EXPECT_EQ(heads.to_host(), (Numbers{0, limit + 3, limit + 6}));
  Vector<char> clamped(8, device());
  EXPECT_EQ(words::clamp_into(clamped, text, 1), 8);
  EXPECT_EQ(string_of(view(clamped).slice(1, 7)), "- a- c-");

  Vector<int> narrow(3, device());
  EXPECT_THROW(words::heads_into(narrow, text), OverflowError);
  EXPECT_EQ(words::heads_into(narrow, text.slice(4, limit + 1)), 2);
  EXPECT_EQ(narrow.to_host(), (std::vector{0, std::numeric_limits<int>::max(), 0}));
  const Huge<int> positions(text.size(), device());
  EXPECT_THROW(words::positions_into(positions.elements, text), OverflowError);

  // The host would have to find 24 GiB for these.
  if (!device().is_cuda()) return;
  words::positions_into(positions.elements, text.slice(3, limit + 5));
  EXPECT_EQ(fetched(positions.elements.slice(limit - 2, 4)), (std::vector{std::numeric_limits<int>::max(), 0, 1, 2}));
  const Vector wide = words::positions(text);
  EXPECT_EQ(fetched(view(wide).slice(limit, 4)), (Numbers{limit + 1, limit + 2, 0, 1}));
  words::swap_pairs_into(text, text);
  EXPECT_EQ(string_of(text.slice(limit + 2, 6)), " ba dc");
}

TEST_P(Words, CountPositionsBeyond32BitsFromAnOpenWord) {
  constexpr std::int64_t open = std::int64_t{1} << 32;
  const Vector<char> text(std::string(200, 'x') + " a", device());
  Numbers expected;
  for (int i = 1; i <= 200; ++i) expected.push_back(open + i);
  expected.insert(expected.end(), {0, 1});
  EXPECT_TRUE(writes<std::int64_t>(expected, device(), 0, [&](auto output) {
    detail::word_positions(detail::array_of(output), {detail::array_of(text), open}, {});
  }));
}

}  // namespace
}  // namespace vexact::test
