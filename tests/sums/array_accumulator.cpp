// Any split of any data must give the oracle's bits, and the same bytes.

#include "vexact/array_accumulator.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <limits>
#include <stdexcept>

#include "core/checksum.hpp"
#include "core/digits/portable_cuts.hpp"
#include "core/node.hpp"
#include "engine/digits/store.hpp"
#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/random_question.hpp"
#include "vexact/detail/share.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using detail::Reduction;
using Bytes = std::vector<std::byte>;
using Doubles = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Some places along one axis of an array.
Graph part_of(const Graph& array, std::size_t axis, std::int64_t first, std::int64_t count) {
  const std::shared_ptr<const detail::Node> node = array.node();
  std::vector<Axis> axes = node->layout.axes;
  axes[axis].size = count;
  return Graph::shaped(node->layout.address_at(count > 0 ? first * axes[axis].stride : 0), array.type(),
                       array.device().value_or(Device::cpu()), axes, node);
}

testing::AssertionResult has_answers(const ArrayAccumulator& sums, const Question& question, const Answers& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Reduction reduction = question.reductions[i];
    const Type type = question.type_of(reduction);
    if (detail::result_type(reduction, sums, question.as) != type) return testing::AssertionFailure() << "the type";
    const Guarded output(type, arrange(question.result_shape(), question.style), sums.device());
    const auto write = [&] { detail::reduce_into(reduction, output.graph(), sums, {}); };
    if (expected[i]) {
      write();
    } else if (!throws<OverflowError>("does not fit", write)) {
      return testing::AssertionFailure() << "no overflow";
    }
    if (auto found = output.holds(expected[i].value_or(std::vector<Scalar>())); !found) {
      return found << " in " << name_of(reduction);
    }
  }
  return testing::AssertionSuccess();
}

/// Adds the operand whole, and then in pieces along its first reduced axis, in any order and to two accumulators.
void check_splits(Random& random, const Question& question, Device device) {
  SCOPED_TRACE(testing::Message() << question);
  const Answers expected = expected_answers(question);
  const Graph x = question.operands[0].on(device);
  const std::optional<Graph> where = question.where ? std::optional(question.where->on(device)) : std::nullopt;
  with_each_target(device, [&](const std::string& target) {
    ArrayAccumulator whole(question.result_shape());
    detail::accumulate(whole, x, {question.axes, question.keep, where}, question.options);
    EXPECT_TRUE(has_answers(whole, question, expected)) << target;
  });

  const std::vector<bool> reduced = question.reduced();
  const auto axis = static_cast<std::size_t>(std::ranges::find(reduced, true) - reduced.begin());
  if (axis == reduced.size()) return;
  const std::int64_t size = x.shape()[axis];
  Places cuts{0, size, between(random, 0, size), between(random, 0, size), std::min<std::int64_t>(size, 1)};
  std::ranges::sort(cuts);
  Places order{0, 1, 2, 3};
  std::ranges::shuffle(order, random);
  std::vector<ArrayAccumulator> sums(3, ArrayAccumulator(question.result_shape()));
  detail::accumulate(sums[2], x, {question.axes, question.keep, where}, question.options);
  for (const std::int64_t piece : order) {
    const auto part = [&](const Graph& array) {
      return part_of(array, axis, cuts[piece], cuts[piece + 1] - cuts[piece]);
    };
    detail::accumulate(sums[piece == order[3] ? 1 : 0], part(x),
                       {question.axes, question.keep, where ? std::optional(part(*where)) : std::nullopt},
                       question.options);
  }
  sums[0].merge(one_in(random, 2) ? sums[1] : ArrayAccumulator::from_bytes(sums[1].to_bytes()));
  EXPECT_TRUE(has_answers(sums[0], question, expected));
  EXPECT_TRUE(sums[0].to_bytes() == sums[2].to_bytes());
}

Question question_of(Type type, const Shape& shape, const Places& axes, const Style& style = {}) {
  return {{Reduction::sum, Reduction::mean, Reduction::count}, {Shaped(type, arrange(shape, style))}, axes};
}

VEXACT_PARTED_SUITE(ArraySums, numbered(12));

// A GPU compiles for each question, so it gets few.
TEST_P(ArraySums, MatchTheOracleHoweverTheyAreSplit) {
  Random random(part());
  for (std::int64_t round = 0; round < soaked(device().is_cuda() ? 2 : 20); ++round) {
    Shape shape(between(random, 0, 4));
    std::int64_t room = round % 10 == 0 ? 12'000 : 600;
    for (std::int64_t& size : shape) {
      size = one_in(random, 30) ? 0 : std::max<std::int64_t>(draw_length(random, room), 1);
      room /= std::max<std::int64_t>(size, 1);
    }
    std::ranges::shuffle(shape, random);
    Places axes;
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (one_in(random, 2)) axes.push_back(one_in(random, 2) ? axis : axis - std::ssize(shape));
    }
    const Type type = one_in(random, 2) ? draw_type(random) : one_of(random, {Type::f32, Type::f64});
    Question question = question_of(type, shape, axes, draw_style(random, shape.size()));
    question.keep = one_in(random, 4);
    question.options.skip_nan = one_in(random, 4);
    if (one_in(random, 4)) question.where = Shaped(Type::boolean, arrange(shape, draw_style(random, shape.size())));
    if (one_in(random, 3)) question.as = one_of(random, {Type::f16, Type::bf16, Type::f32, Type::f64});
    question.style = draw_style(random, question.result_shape().size(), true);
    fill(random, every_mix[(part() + round) % 3], question);
    check_splits(random, question, device());
  }
}

struct Schedule {
  const char* name;
  Shape shape;
  Places axes;
};

const std::vector<Schedule>& schedules() {
  static const std::vector<Schedule> all{{"elements", {2, 1540}, {0}},  {"few_columns", {3000, 3}, {0}},
                                         {"columns", {70, 132}, {0}},   {"short_rows", {600, 7}, {1}},
                                         {"long_rows", {3, 2500}, {1}}, {"runs", {5, 3, 300}, {0, 2}},
                                         {"between", {4, 130, 10}, {1}}};
  return all;
}

VEXACT_PARTED_SUITE(ArraySchedules, names_of(schedules()));

TEST_P(ArraySchedules, TakeOrdinaryDataAndAnyOther) {
  const Schedule& schedule = schedules()[part()];
  Random random(part());
  for (const Type type : {Type::f32, Type::f64}) {
    for (const Mix mix : {Mix::few_in_doubt, Mix::anything}) {
      Question question = question_of(type, schedule.shape, schedule.axes);
      fill(random, mix, question);
      check_splits(random, question, device());
    }
  }
}

VEXACT_SUITE(ArrayAccumulators, both_devices);

TEST_P(ArrayAccumulators, ThreadsShareAnySchedule) {
  const Tensor<double> x(exp(sin(cast<double>(iota(240'000))) * 30) - 1, device());
  for (const vexact::Shape& shape : {vexact::Shape{2, 120'000}, {120'000, 2}, {400, 600}, {240'000, 1}}) {
    for (const int axis : {0, 1}) {
      const auto matrix = view(x).reshape(shape);
      ArrayAccumulator sums({shape[1 - axis]});
      sums.add(matrix, axes(axis), {.threads = 3});
      EXPECT_EQ(sums.sum({.threads = 3}).to_host(), Tensor(sum(matrix, axes(axis))).to_host());
    }
  }
}

TEST_P(ArrayAccumulators, TermsThatDoNotFitAreTakenBackAndAddedAgain) {
  ArrayAccumulator sums({4});
  const auto add = [&](const Doubles& values) { sums.add(Vector<double>(values, device()), {.skip_nan = true}); };
  add({1, 2, 3, 4});
  add({0x1p-200, 1, NAN, 1});
  add({0x1p1023, 1, 1, -infinity});
  add({-1, 0x1p-1074, 0x1p1023, 1});
  add({-0x1p1023, -4, 0x1p1023, 1});
  EXPECT_EQ(sums.sum().to_host(), (Doubles{0x1p-200, 0x1p-1074, infinity, -infinity}));
  EXPECT_EQ(sums.mean().to_host(), (Doubles{0x1p-200 / 5, 0, 0x1p1022, -infinity}));
  EXPECT_EQ(sums.count().to_host(), (std::vector<std::int64_t>{5, 5, 4, 5}));
}

/// Beyond half a unit of the next digit, which a GPU rounds them up into.
const Doubles top_heavy{200, -255.5, 129, 3};

TEST_P(ArrayAccumulators, TermsAtTheTopOfADigitLoseNothing) {
  const auto check = [&]<class T>(T scale) {
    const Vector<T> row(cast<T>(view(top_heavy)) * scale, device());
    for (const std::int64_t length : {8, 100, 2000}) {
      const auto terms = view(row.data(), {length, 4}, {0, 1}, device());
      const Doubles expected = Tensor(sum<double>(terms, axes(0))).to_host();
      ArrayAccumulator fresh({4});
      fresh.add(terms, axes(0));
      EXPECT_EQ(fresh.sum().to_host(), expected) << length;
      ArrayAccumulator wide({4});
      wide.add(std::vector{0x1p-70, 0x1p60, 0.0, 0.0});
      wide.clear();
      wide.add(terms, axes(0));
      EXPECT_EQ(wide.sum().to_host(), expected) << length;
    }
  };
  check(1.0F);
  check(1.0);
  check(0x1p-40);
}

TEST(ArrayDigits, TheOneAboveATermsOwnFoldsDown) {
  using namespace detail::digits;
  constexpr int top = place_of(7);
  Store store(std::ssize(top_heavy), {top, top + 2}, Device::cpu(), {});
  for (std::size_t i = 0; i < top_heavy.size(); ++i) {
    double rest = top_heavy[i];
    for (const int place : {top + 1, top}) store.planes().digit(place)[i] = take_digit(rest, anchor_of(place));
  }
  EXPECT_EQ(store.planes().digit(top + 1)[0], 1);
  store.fold_down(top + 1, {});
  for (std::size_t i = 0; i < top_heavy.size(); ++i) {
    EXPECT_EQ(static_cast<std::int64_t>(store.planes().digit(top)[i]), std::ldexp(top_heavy[i], -exponent_of(top)));
  }
}

TEST(ArrayRanks, AnInterruptIsToldToAllAndKeepsItsKind) {
  int collectives = 0;
  const detail::Ranks alone{0, 1, [&](const detail::Array&, detail::Combine) { ++collectives; }};
  const auto interrupted = []() -> ArrayAccumulator& { throw std::range_error("interrupted"); };
  EXPECT_THROW(detail::all_reduce(interrupted, alone, {}), std::range_error);
  EXPECT_EQ(collectives, 2);
}

TEST_P(ArrayAccumulators, DigitsCarryAndSpillBeforeTheyOverflow) {
  // Every term has the largest digit there is, and there are enough to wrap a word round twice.
  constexpr std::int64_t rows = (1 << 24) + (1 << 23);
  constexpr double term = 256 - 0x1p-32;
  const Vector<double> pair(Doubles{term, -term}, device());
  ArrayAccumulator sums({2});
  sums.add(view(pair.data(), {rows, 2}, {0, 1}, device()), axes(0));
  EXPECT_EQ(sums.sum().to_host(), (Doubles{rows * term, -rows * term}));
  ArrayAccumulator row({1});
  row.add(view(pair.data(), {1, rows}, {0, 0}, device()), axes(1));
  EXPECT_EQ(row.mean().to_host(), Doubles{term});

  sums.clear();
  sums.add(pair);
  ArrayAccumulator flags({2});
  flags.add(Vector<double>(Doubles{infinity, -infinity}, device()));
  for (int doubling = 1; doubling <= 62; ++doubling) {
    sums.merge(sums);
    flags.merge(flags);
    if (doubling % 11 != 0 && doubling != 62) continue;
    EXPECT_EQ(sums.sum().to_host(), (Doubles{std::ldexp(term, doubling), std::ldexp(-term, doubling)}));
    EXPECT_EQ(sums.mean().to_host(), (Doubles{term, -term}));
    EXPECT_EQ(flags.sum().to_host(), (Doubles{infinity, -infinity}));
  }
  const Bytes before = sums.to_bytes();
  EXPECT_TRUE(throws<OverflowError>("merge: the count of elements does not fit", [&] { sums.merge(sums); }));
  EXPECT_TRUE(sums.to_bytes() == before);
}

TEST_P(ArrayAccumulators, TheLargestSumsAreSaved) {
  constexpr double largest = std::numeric_limits<double>::max();
  ArrayAccumulator sums({3});
  sums.add(Vector<double>(Doubles{largest, -largest, 0x1p-1074}, device()));
  for (int doubling = 1; doubling <= 62; ++doubling) {
    sums.merge(ArrayAccumulator::from_bytes(sums.to_bytes()));
  }
  EXPECT_EQ(ArrayAccumulator::from_bytes(sums.to_bytes()).mean().to_host(), (Doubles{largest, -largest, 0x1p-1074}));
}

TEST_P(ArrayAccumulators, MemoryFollowsTheRangeOfTheData) {
  constexpr std::int64_t size = 4096;
  ArrayAccumulator sums({size});
  EXPECT_EQ(sums.memory_bytes(), 0);
  const Vector<float> x(sin(cast<float>(iota(size))), device());
  sums.add(x);
  EXPECT_EQ(sums.memory_bytes() / size, 16);
  sums.add(x * 1e6F);
  EXPECT_EQ(sums.memory_bytes() / size, 24);
  sums.clear();
  EXPECT_EQ(sums.memory_bytes() / size, 24);
  EXPECT_TRUE(sums.to_bytes() == ArrayAccumulator({size}).to_bytes());
}

TEST_P(ArrayAccumulators, FollowTheirDataFromDeviceToDevice) {
  const std::vector<std::int64_t> host{INT64_MAX, -1, 7};
  const Vector<std::int64_t> there(host, device());
  ArrayAccumulator sums({3});
  sums.add(there);
  EXPECT_EQ(sums.sum<std::int64_t>().device(), device());
  ArrayAccumulator other({3});
  other.merge(sums);
  EXPECT_EQ(other.device(), device());
  sums.add(host);
  EXPECT_EQ(sums.device(), Device::cpu());
  EXPECT_TRUE(throws<OverflowError>("ArrayAccumulator::sum: the exact result does not fit i64",
                                    [&] { std::ignore = sums.sum<std::int64_t>(); }));
  std::vector<std::int64_t> found(3);
  EXPECT_TRUE(throws<OverflowError>("does not fit", [&] { sums.sum_into(found); }));
  EXPECT_EQ(found, std::vector<std::int64_t>(3));

  other.merge(sums);
  other.add(-there);
  other.add(min(there, all_axes()) - there);
  other.sum_into(found);
  EXPECT_EQ(found, (std::vector<std::int64_t>{INT64_MAX - 1, -2, 6}));
  other.add(Vector<float>(std::vector{-0x1p63F, 0.5F, 0.0F}, device()));
  EXPECT_TRUE(throws<TypeError>("floats were added", [&] { other.sum_into(found); }));
  EXPECT_EQ(other.sum().to_host(), (Doubles{-2, -1.5, 6}));
}

TEST(ArrayAccumulator, RefusesBadInputAndStaysAsItWas) {
  const Tensor<float> x({2, 3});
  const Tensor<bool> mask({2});
  ArrayAccumulator sums({3});
  sums.add(x + 1, axes(0));
  const Bytes before = sums.to_bytes();
  const auto refuses = [&](const std::string& text, const std::function<void()>& call) {
    EXPECT_TRUE(throws<ValueError>(text, call));
  };
  refuses("ArrayAccumulator: the shape (2, -1) is negative", [] { ArrayAccumulator({2, -1}); });
  refuses("add: the accumulator has shape (3,), and the array has shape (2, 3)", [&] { sums.add(x); });
  refuses("the sums along those axes have shape (1, 3)", [&] { sums.add(x, axes(0).keep()); });
  refuses("add: axis 2 is out of range", [&] { sums.add(x, axes(2)); });
  refuses("add: where has shape (2,)", [&] { sums.add(x, axes(0).where(mask)); });
  refuses("add: the expression has no shape", [&] { sums.add(iota()); });
  refuses("add: threads is -1", [&] { sums.add(x, axes(0), {.threads = -1}); });
  refuses("merge: this accumulator has shape (3,) and the other (1, 3)", [&] { sums.merge(ArrayAccumulator({1, 3})); });
  refuses("mean: the accumulator has shape (3,) and the output (2, 3)", [&] { sums.mean_into(Tensor(x)); });
  float one = 0;
  refuses("sum: the output overlaps itself", [&] { sums.sum_into(view(&one, {3}, {0})); });
  EXPECT_TRUE(throws<TypeError>("not i32", [&] { sums.sum_into(Tensor<int>({3})); }));
  EXPECT_TRUE(throws<DeviceError>("out of memory",
                                  [&] { ArrayAccumulator({std::int64_t{1} << 60}).add(iota(std::int64_t{1} << 60)); }));
  EXPECT_TRUE(sums.to_bytes() == before);

  const ArrayAccumulator taken = std::move(sums);
  EXPECT_EQ(taken.sum().to_host(), Doubles(3, 2));
  EXPECT_EQ(sums.sum().size(), 0);  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

ArrayAccumulator sample() {
  const Doubles values{1.5, -0x1p-30, infinity, NAN, 0, 1e10, 0.25, -3, 1, 2, 0, -1e-3};
  ArrayAccumulator sums({2, 3});
  sums.add(view(values).reshape({2, 2, 3}), axes(0));
  sums.add(view(values).reshape({2, 2, 3}).select(0, 1), where(iota(3) != 1));
  sums.add(Tensor<std::int8_t>({2, 3}) - 1);
  return sums;
}

TEST(ArrayBytes, ThoseOfVersion1AreStillWrittenAndRead) {
  std::ifstream file(VEXACT_TEST_DATA "/array-accumulator-v1.bin", std::ios::binary);
  const std::string text{std::istreambuf_iterator<char>(file), {}};
  const std::span<const std::byte> saved = std::as_bytes(std::span(text));
  EXPECT_TRUE(std::ranges::equal(sample().to_bytes(), saved));
  const ArrayAccumulator sums = ArrayAccumulator::from_bytes(saved);
  const Doubles found = sums.sum().to_host();
  EXPECT_EQ(sums.shape(), (vexact::Shape{2, 3}));
  EXPECT_EQ((Doubles{found[0], found[1], found[2], found[4], found[5]}),
            (Doubles{1, -4 - 0x1p-30, infinity, -1, (1e10 - 1) - 2e-3}));
  EXPECT_TRUE(std::isnan(found[3]));
  EXPECT_EQ(sums.count().to_host(), (std::vector<std::int64_t>{4, 3, 4, 4, 3, 4}));
}

/// With a word replaced, and the checksum made to fit.
Bytes forged(Bytes bytes, std::size_t word, std::int64_t value) {
  std::memcpy(&bytes[8 * word], &value, 8);
  const std::uint64_t sum = detail::checksum(std::span(bytes).first(bytes.size() - 8));
  std::memcpy(&bytes[bytes.size() - 8], &sum, 8);
  return bytes;
}

TEST(ArrayBytes, DamagedOnesAreRefused) {
  const Bytes good = sample().to_bytes();
  const auto refused = [](const Bytes& bytes, const std::string& text = "ArrayAccumulator::from_bytes: ") {
    return throws<ValueError>(text, [&] { ArrayAccumulator::from_bytes(bytes); });
  };
  for (std::size_t i = 0; i < good.size(); ++i) {
    EXPECT_TRUE(refused(Bytes(good.begin(), good.begin() + static_cast<std::ptrdiff_t>(i)), "truncated"));
    Bytes bytes = good;
    bytes[i] ^= std::byte{1} << i % 8;
    EXPECT_TRUE(refused(bytes));
  }
  Bytes longer = good;
  longer.emplace_back();
  EXPECT_TRUE(refused(longer, "too many bytes"));
  EXPECT_TRUE(refused(Accumulator().to_bytes(), "not the bytes of an array accumulator"));
  EXPECT_TRUE(refused(forged(good, 1, 2), "format version 2"));
  EXPECT_TRUE(refused(forged(good, 2, 0xa07), "a flag is unknown"));
  EXPECT_TRUE(refused(forged(good, 2, 0x203), "a sum of integers is not whole"));
  EXPECT_TRUE(refused(forged(good, 2, 3), "terms of no type"));
  EXPECT_TRUE(refused(forged(good, 3, -1), "the count is out of range"));
  EXPECT_TRUE(refused(forged(good, 3, 0), "sums of no terms"));
  for (const std::int64_t exponent :
       {INT64_MIN, std::int64_t{-1088}, std::int64_t{-4}, std::int64_t{1024}, INT64_MAX - 7}) {
    EXPECT_TRUE(refused(forged(good, 4, exponent), "a sum is out of range"));
  }
  EXPECT_TRUE(refused(forged(good, 5, -1), "the width is out of range"));
  EXPECT_TRUE(refused(forged(good, 6, INT64_MAX), "do not hold the header"));
  EXPECT_TRUE(refused(forged(good, 7, INT64_MAX), "the shape is out of range"));
  EXPECT_TRUE(refused(forged(good, good.size() / 8 - 2, -1), "more terms are skipped"));
}

}  // namespace
}  // namespace vexact::test
