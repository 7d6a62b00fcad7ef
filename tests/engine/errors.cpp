// Bad input gets an error that names the operation and the cause, and the library works afterwards.

#include <cstdint>

#include "support/checks.hpp"
#include "support/every_device.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

VEXACT_SUITE(Errors, both_devices);

TEST_P(Errors, Lengths) {
  Vector<float> three({1, 2, 3}, device());
  Vector<float> four(4, device());
  EXPECT_TRUE(throws<ValueError>("dot: unequal lengths: one operand has 3 elements and another has 4",
                                 [&] { dot(three, four); }));
  EXPECT_TRUE(throws<ValueError>("subtract: unequal lengths", [&] { three - four; }));
  EXPECT_TRUE(throws<ValueError>("assign: unequal lengths", [&] { assign(three, four); }));
  EXPECT_TRUE(throws<ValueError>("compare: unequal lengths", [&] { compare(three, four); }));
  EXPECT_TRUE(throws<ValueError>("copy: the destination has 3", [&] { copy(three, four); }));
  EXPECT_TRUE(throws<ValueError>("sum_into: the output has 4", [&] { sum_into(four, three); }));
  EXPECT_TRUE(throws<ValueError>("scalar: the vector has 3", [&] { scalar(three); }));
  EXPECT_TRUE(throws<ValueError>("sum: the expression has no length", [&] { sum(iota()); }));
  EXPECT_TRUE(throws<ValueError>("min: there is nothing", [&] { min(Vector<float>(0, device())); }));
  EXPECT_TRUE(throws<ValueError>("slice", [&] { std::ignore = view(three).slice(1, 2, 2); }));
  EXPECT_TRUE(throws<ValueError>("negative", [&] { Vector<float>(-2, device()); }));
  EXPECT_TRUE(throws<ValueError>("negative", [&] { iota(-1); }));
  EXPECT_TRUE(throws<ValueError>("ddof", [&] { variance(three, {.ddof = -1}); }));
  EXPECT_TRUE(throws<ValueError>("threads", [&] { sum(three, {.threads = -1}); }));
  EXPECT_TRUE(throws<ValueError>("rtol", [&] { compare(three, three, {.rtol = -1}); }));
  EXPECT_EQ(sum(three), 6);
}

TEST_P(Errors, Overlaps) {
  Vector<float> a({1, 2, 3, 4}, device());
  const View<float> front = view(a).slice(0, 3);
  const View<float> back = view(a).slice(1, 3);
  EXPECT_TRUE(throws<ValueError>("the output overlaps an input", [&] { assign(front, back + 1); }));
  EXPECT_TRUE(throws<ValueError>("the output overlaps an input", [&] { assign(a, view(a).slice(3, 4, -1)); }));
  EXPECT_TRUE(throws<ValueError>("the output overlaps an input", [&] { assign(a, a / scalar(front.slice(0, 1))); }));
  EXPECT_TRUE(
      throws<ValueError>("outputs 0 and 1 overlap", [&] { assign(std::tuple{front, back}, std::tuple{1, 2}); }));
  EXPECT_TRUE(throws<ValueError>("stride of zero", [&] { assign(view(a).slice(0, 3, 0), 1); }));
  EXPECT_EQ(a.to_host(), (std::vector<float>{1, 2, 3, 4}));
}

TEST_P(Errors, Integers) {
  const Vector<std::uint8_t> bytes({1, 2}, device());
  EXPECT_TRUE(throws<OverflowError>("add: 256 does not fit u8", [&] { bytes + 256; }));
  EXPECT_TRUE(throws<OverflowError>("-1 does not fit u8", [&] { std::ignore = bytes > -1; }));
  EXPECT_TRUE(throws<OverflowError>("sum: the exact result does not fit i64",
                                    [&] { sum(Vector<std::int64_t>({INT64_MAX, 1}, device())); }));
  const std::array mixed{place(Type::u64, {1}, device()), place(Type::i8, {1}, device())};
  EXPECT_TRUE(throws<TypeError>("u64 and a signed type", [&] { Graph::apply(detail::Op::add, mixed); }));
  EXPECT_TRUE(throws<TypeError>("a condition must be", [&] { Graph::apply(detail::Op::logical_and, mixed); }));
}

TEST_P(Errors, ExpressionsPastTheLimits) {
  const Vector<float> a({1}, device());
  const auto chain = [&](int length) {
    Expression<float> result = a + 1;
    for (int i = 1; i < length; ++i) result = result + 1;
    return result;
  };
  EXPECT_TRUE(throws<ValueError>("more than 4096 steps deep", [&] { chain(100000); }));
  EXPECT_TRUE(
      throws<ValueError>("sum: the expression has more than 4096 steps", [&] { sum(chain(1500) * chain(1500)); }));
}

TEST_P(Errors, ExhaustedMemory) {
  EXPECT_TRUE(throws<DeviceError>("out of memory", [&] { Vector<double>(std::int64_t{1} << 50, device()); }));
  EXPECT_TRUE(throws<DeviceError>("out of memory", [&] { Vector<double>(INT64_MAX, device()); }));
  EXPECT_EQ(sum(Vector<double>({1, 2}, device())), 3);
}

TEST(DeviceErrors, MissingAndMisnamedDevices) {
  EXPECT_TRUE(throws<DeviceError>("no GPU", [] { Device::cuda(99); }));
  EXPECT_TRUE(throws<ValueError>("'cuda:x' is not a device", [] { Device::named("cuda:x"); }));
  EXPECT_EQ(Device::named("cpu"), Device::all().front());
}

TEST(DeviceErrors, BadPointers) {
  std::array<double, 2> storage{};
  EXPECT_TRUE(throws<ValueError>("view: the pointer is null", [] { view(static_cast<float*>(nullptr), 1); }));
  EXPECT_TRUE(throws<ValueError>(
      "not aligned", [&] { view(reinterpret_cast<double*>(reinterpret_cast<char*>(storage.data()) + 1), 1); }));
  EXPECT_TRUE(throws<ValueError>("beyond any memory", [&] { view(storage.data(), 1L << 40, 1L << 40); }));
}

}  // namespace
}  // namespace vexact::test
