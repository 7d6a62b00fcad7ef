#include <algorithm>
#include <cfloat>
#include <cmath>
#include <fstream>
#include <iterator>

#include "core/checksum.hpp"
#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/oracle.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using Bytes = std::vector<std::byte>;

VEXACT_SUITE(Accumulating, both_devices);

/// Cuts the data at random, adds each piece on either device, and joins them by a random tree.
Accumulator in_pieces(Random& random, Type type, std::span<const Value> x, std::span<const Value> y, Device device,
                      const Options& options, int depth) {
  if (depth == 0) {
    const Device home = between(random, 0, 2) == 0 ? Device::cpu() : device;
    const std::array operands{place(type, {x.begin(), x.end()}, home), place(type, {y.begin(), y.end()}, home)};
    Accumulator piece;
    detail::accumulate(piece, std::span(operands).first(1), options);
    detail::accumulate(piece, operands, options);
    return Accumulator::from_bytes(piece.to_bytes());
  }
  const auto cut = static_cast<std::size_t>(between(random, 0, std::ssize(x)));
  Accumulator whole = in_pieces(random, type, x.first(cut), y.first(cut), device, options,
                                static_cast<int>(between(random, 0, depth - 1)));
  whole.merge(in_pieces(random, type, x.subspan(cut), y.subspan(cut), device, options, depth - 1));
  return whole;
}

TEST_P(Accumulating, AnySplitAndMergeTreeGivesTheOneShotResult) {
  constexpr std::array types{Type::f32, Type::f64, Type::bf16, Type::i64};
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Type type = types[seed % types.size()];
    const Values x = draw(random, type, draw_length(random, 5000));
    const Values y = draw(random, type, std::ssize(x));
    const Options options{.ddof = seed % 3, .skip_nan = seed % 5 == 0};
    const Accumulator total = in_pieces(random, type, x, y, device(), options, 4);
    const Type result = size_of(type) == 8 ? Type::f64 : Type::f32;
    ASSERT_TRUE(same(detail::summarize(total, {}, options.ddof), expected_stats(type, x, result, options)))
        << "seed " << seed;
    ASSERT_EQ(Scalar::of(total.dot()), expected_dot(x, y, Type::f64, options.skip_nan)) << "seed " << seed;
    ASSERT_EQ(total.to_bytes(), in_pieces(random, type, x, y, device(), options, 2).to_bytes()) << "seed " << seed;
  }
}

TEST_P(Accumulating, TypesMixExactlyInAnyOrder) {
  const Vector<std::int64_t> whole({(1L << 60) + 1, -3}, device());
  const Vector<float> fractions({0x1p60F, 0.25F}, device());
  Accumulator forward;
  forward.add(whole);
  EXPECT_EQ(forward.sum<std::int64_t>(), (1L << 60) - 2);
  forward.add(fractions);
  forward.add(-2 * fractions);
  EXPECT_EQ(forward.sum(), -2.25);
  EXPECT_EQ(forward.max<std::int64_t>(), (1L << 60) + 1);
  EXPECT_TRUE(throws<TypeError>("floats were added", [&] { std::ignore = forward.sum<std::int64_t>(); }));

  Accumulator backward;
  backward.add(-2 * fractions);
  backward.add(fractions);
  backward.add(whole);
  EXPECT_EQ(backward.stdev({.ddof = 1}), forward.stdev({.ddof = 1}));
  EXPECT_EQ(std::pair(forward.argmax(), backward.argmax()), std::pair(0L, 4L));
}

TEST(Accumulator, StartsEmptyAndSurvivesErrors) {
  Accumulator total;
  EXPECT_EQ(total.norm(), 0);
  EXPECT_TRUE(std::isnan(total.mean()));
  EXPECT_FALSE(total.stats().min.has_value());
  EXPECT_TRUE(throws<ValueError>("nothing to reduce", [&] { std::ignore = total.max(); }));
  EXPECT_TRUE(throws<ValueError>("unequal lengths", [&] { total.add_products(std::vector{1}, std::vector{1, 2}); }));
  EXPECT_EQ(total.to_bytes(), Accumulator().to_bytes());
}

TEST(Accumulator, HoldsTheLargestSumsUpToTheLargestCount) {
  Accumulator total;
  total.add(std::vector{DBL_MAX, DBL_MAX, 0x1p-1074, 0x1p-1074});
  for (int doubling = 0; doubling < 60; ++doubling) total.merge(total);
  EXPECT_TRUE(throws<OverflowError>("count", [&] { total.merge(total); }));
  total = Accumulator::from_bytes(total.to_bytes());
  EXPECT_EQ(total.count(), 1L << 62);
  EXPECT_EQ(total.mean(), DBL_MAX / 2);
  EXPECT_EQ(total.stdev(), DBL_MAX / 2);
  EXPECT_EQ(total.sum(), INFINITY);
}

Bytes version_one_sample() {
  std::ifstream file(VEXACT_TEST_DATA "/accumulator-v1.bin", std::ios::binary);
  const std::string content(std::istreambuf_iterator<char>(file), {});
  const auto bytes = std::as_bytes(std::span(content));
  return {bytes.begin(), bytes.end()};
}

// The sample holds the f64s 1e300, NaN (skipped), 0.5, -1e300, then the i32s -7 and 2; and the products 3 * -4.
TEST(AccumulatorBytes, VersionOneIsStillRead) {
  const Accumulator total = Accumulator::from_bytes(version_one_sample());
  const auto all = total.stats();
  EXPECT_EQ(std::tuple(all.count, all.skipped, all.sum, all.mean), std::tuple(5, 1, -4.5, -0.9));
  EXPECT_EQ(std::tuple(all.min, all.argmin, all.max, all.argmax), std::tuple(-1e300, 3, 1e300, 0));
  EXPECT_EQ(all.norm, norm(std::vector{1e300, 0.5, -1e300, -7.0, 2.0}));
  EXPECT_EQ(total.dot<std::int64_t>(), -12);
  EXPECT_EQ(total.to_bytes(), version_one_sample());
}

TEST(AccumulatorBytes, BadBytesAreRefused) {
  const Bytes good = version_one_sample();
  const auto refused = [](const std::string& cause, std::span<const std::byte> bytes) {
    return throws<ValueError>(cause, [&] { Accumulator::from_bytes(bytes); });
  };
  for (std::size_t at = 0; at < good.size(); ++at) {
    ASSERT_TRUE(refused("truncated", std::span(good).first(at)));
    Bytes bad = good;
    bad[at] ^= std::byte{2};
    ASSERT_TRUE(refused(at < 8 ? "not the bytes of an accumulator" : (at < 16 ? "newer" : "damaged"), bad));
  }
  Bytes longer = good;
  longer.push_back({});
  EXPECT_TRUE(refused("too many", longer));
}

TEST(AccumulatorBytes, ImpossibleFieldsAreRefusedEvenWithTheRightChecksum) {
  // The count, the flags, the sum's sign, lowest and two highest words, and the minimum's index and type.
  for (const std::size_t word : {2, 4, 5, 6, 38, 39, 108, 109}) {
    Bytes bytes = version_one_sample();
    std::fill_n(&bytes[8 * word], 8, std::byte{0xfe});
    const std::uint64_t sum = detail::checksum(std::span(bytes).first(bytes.size() - 8));
    for (std::size_t i = 0; i < 8; ++i) bytes[bytes.size() - 8 + i] = static_cast<std::byte>(sum >> 8 * i);
    EXPECT_TRUE(throws<ValueError>(word == 4 ? "unknown" : (word == 38 ? "contradict" : "out of range"), [&] {
      Accumulator::from_bytes(bytes);
    })) << word;
  }
}

}  // namespace
}  // namespace vexact::test
