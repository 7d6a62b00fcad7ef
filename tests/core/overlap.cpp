#include "core/overlap.hpp"

#include <algorithm>
#include <set>

#include "support/distributions.hpp"

namespace vexact::test {
namespace {

using detail::Layout;

std::multiset<const std::byte*> bytes_of(const Layout& layout) {
  std::vector<std::int64_t> offsets{0};
  for (const detail::Axis& axis : layout.axes) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < axis.size; ++i) longer.push_back(offset + i * axis.stride);
    }
    offsets = longer;
  }
  std::multiset<const std::byte*> bytes;
  for (const std::int64_t offset : offsets) {
    for (int i = 0; i < size_of(layout.type); ++i)
      bytes.insert(static_cast<std::byte*>(layout.data) + offset * size_of(layout.type) + i);
  }
  return bytes;
}

TEST(Overlap, MatchesAListOfEveryByte) {
  std::vector<std::byte> memory(8192);
  Random random(1);
  const auto any_layout = [&] {
    const Type type = draw_type(random);
    Layout layout{&memory[4096 + between(random, -12, 12) * size_of(type)], type, {}};
    for (std::int64_t axes = between(random, 0, 2); axes > 0; --axes)
      layout.axes.push_back({between(random, 1, 5), between(random, -14, 14)});
    return layout;
  };
  for (int i = 0; i < 20000; ++i) {
    const Layout a = any_layout();
    const Layout b = any_layout();
    const auto a_bytes = bytes_of(a);
    const auto b_bytes = bytes_of(b);
    ASSERT_EQ(overlap(a, b),
              std::ranges::any_of(a_bytes, [&](const std::byte* byte) { return b_bytes.contains(byte); }))
        << i;
    ASSERT_TRUE(overlaps_itself(a) || std::ranges::adjacent_find(a_bytes) == a_bytes.end()) << i;
  }
}

}  // namespace
}  // namespace vexact::test
