// Random cases of every operation, against MPFR, on OMP_NUM_THREADS threads. Each place runs VEXACT_SOAK_CASES cases of
// its own, from number VEXACT_SOAK_FIRST of the series VEXACT_SOAK_SEED.

#include <omp.h>

#include <array>
#include <atomic>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/midpoints.hpp"
#include "support/oracle.hpp"
#include "support/passes.hpp"
#include "support/random_case.hpp"
#include "support/random_question.hpp"
#include "vexact/accumulator.hpp"

namespace vexact::test {
namespace {

/// Cuts the operands in two, and merges the second part by way of its bytes.
Accumulator accumulated(Random& random, const std::vector<Graph>& operands, const Options& options) {
  const std::int64_t size = operands[0].size();
  const std::int64_t cut = size < 2 ? 0 : between(random, 0, size - 1);
  const auto part = [&](std::int64_t first, std::int64_t count) {
    std::vector<Graph> parts;
    for (const Graph& operand : operands) {
      detail::Array array = *operand.plain();
      array.data = static_cast<std::byte*>(array.data) + first * array.stride * size_of(array.type);
      array.size = count;
      parts.emplace_back(array);
    }
    Accumulator total;
    detail::accumulate(total, parts, options);
    return total;
  };
  Accumulator whole = part(0, cut);
  whole.merge(Accumulator::from_bytes(part(cut, size - cut).to_bytes()));
  return whole;
}

/// An accumulator's bytes hold the extreme of 8-bit floats as an f32.
Scalar unsaved(Scalar extreme, Type element) { return is_fp8(element) ? extreme.cast(element) : extreme; }

/// Runs one thread's cases.
class Runner {
 public:
  explicit Runner(Device device) : device_(device) {}

  testing::AssertionResult run(Random& random, const Case& drawn) {
    const auto& [form, reduction, as, options, x, y, x_placement, y_placement] = drawn;
    std::vector operands{placed(x, x_placement, rooms_[0])};
    if (drawn.is_pair()) operands.push_back(placed(y, y_placement, rooms_[1]));

    if (form == Form::stats || form == Form::accumulator_stats) {
      detail::Summary summary = form == Form::stats
                                    ? detail::summarize(operands[0], as, options)
                                    : detail::summarize(accumulated(random, operands, options), as, options.ddof);
      if (form != Form::stats && summary.min && summary.max) {
        summary.min = unsaved(*summary.min, x.type);
        summary.max = unsaved(*summary.max, x.type);
      }
      return same(summary, expected_stats(x.type, x.values, drawn.rounded(), options));
    }
    return gives(expected_result(reduction, x, y, as, options), [&] { return answer(random, drawn, operands); });
  }

 private:
  /// On the CPU each array has memory of its own, so that a sanitizer sees where it ends.
  Graph placed(const Column& column, Placement placement, Room& room) const {
    return place(column.type, column.values, device_, placement, device_.is_cuda() ? &room : nullptr);
  }

  Scalar answer(Random& random, const Case& drawn, const std::vector<Graph>& operands) {
    if (drawn.form == Form::call) return detail::reduce(drawn.reduction, operands, drawn.as, drawn.options);
    if (drawn.form == Form::accumulator) {
      const Scalar result =
          detail::reduce(drawn.reduction, accumulated(random, operands, drawn.options), drawn.as, drawn.options.ddof);
      return traits_of(drawn.reduction).yields == detail::Yields::element ? unsaved(result, drawn.x.type) : result;
    }
    Scalar result{drawn.rounded()};
    const Graph output = placed({result.type, {-123}}, {}, rooms_[2]);
    detail::reduce_into(drawn.reduction, output, operands, drawn.options);
    detail::initialize({&result.bits, 1, 1, result.type}, output);
    return result;
  }

  Device device_;
  std::array<Room, 3> rooms_;
};

// The first pass settles nearly all such data, unless the result is very near a midpoint.
TEST(Steering, DefeatsTheFirstPassOfEveryReduction) {
  using enum detail::Reduction;
  Random random(1);
  for (const auto reduction : {sum, mean, norm, variance, stdev, dot}) {
    for (const Type type : {Type::f32, Type::f64}) {
      detail::pass_counts() = {};
      for (int round = 0; round < 40; ++round) {
        Column x{type, draw(random, Distribution::gaussian, type, 50)};
        Column y{type, draw(random, Distribution::gaussian, type, 50)};
        x.values[0] = 0x1p-100L;  // or a plain sum might lose nothing
        steer_to_midpoint(random, reduction, type, 1, x, y);
        const std::array operands{place(type, x.values, {}), place(type, y.values, {})};
        detail::reduce(reduction, std::span(operands).first(reduction == dot ? 2 : 1), {}, {.ddof = 1});
      }
      EXPECT_GT(detail::pass_counts().exact, 15) << static_cast<int>(reduction) << " of " << name_of(type);
    }
  }
}

VEXACT_SUITE(Soak, every_place);

TEST_P(Soak, NoBitDiffers) {
  constexpr std::int64_t quick_slice = 1000;
  const auto seed = static_cast<std::uint64_t>(setting("VEXACT_SOAK_SEED", 0));
  const std::int64_t first = setting("VEXACT_SOAK_FIRST", 0);
  const std::int64_t cases = setting("VEXACT_SOAK_CASES", quick_slice);
  const std::uint64_t series = Random(Random(seed)() ^ static_cast<std::uint64_t>(GetParam().highway_target))();

  std::atomic<std::int64_t> next = first;
  std::mutex mutex;
  std::map<std::int64_t, std::string> failures;
  // By whether a case took the first pass, and whether the exact one.
  std::atomic<std::int64_t> took[2][2] = {};
  const auto work = [&] {
    Runner runner(device());
    for (std::int64_t number = next++; number < first + cases; number = next++) {
      Random random(series + number);
      const Case drawn = draw_case(random, device(), seed);
      detail::PassCounts& passes = detail::pass_counts() = {};
      testing::AssertionResult result = testing::AssertionFailure();
      try {
        result = runner.run(random, drawn);
      } catch (const std::exception& error) {
        result << error.what();
      }
      ++took[passes.enclose > 0 ? 1 : 0][passes.exact > 0 ? 1 : 0];
      if (result) continue;
      next = first + cases;
      const std::scoped_lock lock(mutex);
      failures[number] = (testing::Message() << drawn << ": " << result.message()).GetString();
    }
  };
  std::vector<std::jthread> threads(omp_get_max_threads());
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();

  // Neither counts for max_abs_diff, for empty input, or for an _into form on a GPU, which the host does not follow.
  std::cout << GetParam() << ": " << took[0][0] + took[0][1] + took[1][0] + took[1][1] << " cases, " << took[1][0]
            << " settled by the first pass, " << took[1][1] << " by the exact pass after it, " << took[0][1]
            << " by the exact pass alone, " << took[0][0] << " others\n";
  ASSERT_TRUE(failures.empty()) << failures.begin()->second << "\nRepeat it with VEXACT_SOAK_SEED=" << seed
                                << " VEXACT_SOAK_FIRST=" << failures.begin()->first
                                << " VEXACT_SOAK_CASES=1 and --gtest_filter='Soak.*/" << GetParam() << "'";
  if (cases < quick_slice) return;
  EXPECT_GT(took[1][0], cases / 10);
  EXPECT_GT(took[1][1], cases / 10);
}

VEXACT_SUITE(ManySoak, both_devices);

// A case here has dozens of results, so there is one for every 20 of the others.
TEST_P(ManySoak, NoBitDiffers) {
  constexpr std::int64_t weight = 20;
  const auto seed = static_cast<std::uint64_t>(setting("VEXACT_SOAK_SEED", 0));
  const std::int64_t first = setting("VEXACT_SOAK_FIRST", 0);
  const std::int64_t end = first + setting("VEXACT_SOAK_CASES", 1000);
  const std::uint64_t series = Random(seed)();
  for (std::int64_t number = (first + weight - 1) / weight * weight; number < end; number += weight) {
    // A GPU compiles for each question, so it gets new data more often than a new question.
    Random asking(series + (device().is_cuda() ? number / (50 * weight) : number));
    Question question = draw_question(asking, one_in(asking, 50) ? 200'000 : 2000);
    Random random(~series + number);
    deal(random, every_skew[between(random, 0, every_skew.size() - 1)], question);
    fill(random, every_mix[between(random, 0, every_mix.size() - 1)], question);
    ASSERT_TRUE(answers(question, device()))
        << "Repeat it with VEXACT_SOAK_SEED=" << seed << " VEXACT_SOAK_FIRST=" << number
        << " VEXACT_SOAK_CASES=1 and --gtest_filter='ManySoak.*/" << GetParam() << "'";
  }
}

}  // namespace
}  // namespace vexact::test
