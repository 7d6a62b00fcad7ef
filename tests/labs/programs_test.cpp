// What each lab prints. Its values are compared with vexact's exact ones, from the same inputs made again here.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "shell.hpp"
#include "support/every_device.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

const std::vector<std::string> bad_sizes{"0", "-5", "ten", "12abc", "1e6", "2.5", "99999999999999999999"};

template <class Engine>
std::vector<float> uniform(int size, Engine engine, float low, float high) {
  std::uniform_real_distribution<float> distribution(low, high);
  std::vector<float> values(size);
  std::ranges::generate(values, [&] { return distribution(engine); });
  return values;
}

/// The labs round at every step, so their bits are not vexact's. This bounds the relative error of a float sum of
/// positive terms, none of which passes through more than `roundings` roundings.
double error_bound(int roundings) { return std::pow(1.0 + FLT_EPSILON / 2, roundings) - 1; }

/// The labs that run on both of Thrust's back ends.
class PortableLab : public PlacedTest {
 protected:
  [[nodiscard]] std::string program(const std::string& name) const {
    return (device().is_cuda() ? "gpu/" : "cpu/") + name;
  }
};
INSTANTIATE_TEST_SUITE_P(, PortableLab, testing::ValuesIn(both_devices()), testing::PrintToStringParamName());

TEST_P(PortableLab, MemoryModelPasses) { EXPECT_NO_THROW(output_fields(program("memory_model"), "Test PASSED 🎉\n")); }

TEST_P(PortableLab, StatisticsAreVexactsToSixDecimals) {
  const auto exact = stats(uniform(1024, std::mt19937(), 0, 2));
  const auto printed = output_fields(program("data_statistics"), "mean (0.997981), stdev (0.570529)\nPASSED 🎉\n");
  EXPECT_EQ(printed, (std::vector{std::to_string(exact.mean), std::to_string(exact.stdev)}));
}

TEST_P(PortableLab, MaxDifferenceIsVexacts) {
  const auto printed = output_fields(program("max_difference"), "The max difference is (11)\nPASSED 🎉\n");
  EXPECT_EQ(std::stoull(printed[0]), max_abs_diff(std::vector{1, 7, 2, 8, -1, 0}, std::vector{5, 2, 6, -3, 9, 4}));
}

TEST_P(PortableLab, MagnitudeIsWithinRoundingOfVexacts) {
  for (const int size : {1, 1000, 1'000'000}) {
    std::srand(1);
    std::vector<float> values(size);
    std::ranges::generate(values, [] { return static_cast<float>(std::rand()); });
    const double exact = norm<double>(values);
    for (const char* const version : {"w5 ", "w5_fused "}) {
      const auto printed = output_fields(program(version) + std::to_string(size),
                                         "initialization - took - \\d+ millisecs\n"
                                         "magnitude calculation - took - \\d+ millisecs\n"
                                         "Magnitude : (\\d+\\.\\d{4})\n");
      EXPECT_NEAR(std::stod(printed[0]), exact, exact * error_bound(size + 1)) << version << size;
    }
  }
}

TEST_P(PortableLab, MagnitudeRefusesASizeThatDoesNotFit) {
  for (const char* const size : {"1000000000000000", "18446744073709551615"}) {
    EXPECT_TRUE(refuses(program("w5 ") + size, "too large"));
    EXPECT_TRUE(refuses(program("w5_fused ") + size, "too large"));
  }
}

TEST_F(GpuLab, MemoryModelTimesBothDirections) {
  const std::string times = ": Thrust [0-9.]+ us, cudaMemcpy [0-9.]+ us\n";
  EXPECT_NO_THROW(output_fields("gpu/memory_model --time",
                                "host to device" + times + "device to host" + times + "Test PASSED 🎉\n"));
}

TEST_F(GpuLab, FirstKernelIsCorrect) { EXPECT_NO_THROW(output_fields("gpu/my_first_kernel", "Correct, good work!\n")); }

/// The library's product and the kernel's. The input is piped, so it and its line end are not echoed.
std::vector<std::string> dot_products(const std::string& input, bool correct) {
  return output_fields("printf '" + input + "' | gpu/DotProductCuda",
                       "N ==> \n"
                       "Library: (\\d+\\.\\d{4})\n"
                       "Time:    \\d+\\.\\d\\d ms\n"
                       "\n"
                       "CUDA:    (\\d+\\.\\d{4})\n"
                       "Time:    \\d+\\.\\d\\d ms\n"
                       "Speedup: \\d+\\.\\d\\d\n"
                       "\n"
                       "Correct: " +
                           std::string(correct ? "yes\n" : "NO!\n"),
                       correct ? 0 : 1);
}

TEST_F(GpuLab, DotProductIsWithinRoundingOfVexacts) {
  for (const int size : {1, 257, 100'003}) {
    const std::vector<float> values = uniform(size, std::minstd_rand(1), -4, 4);
    const double exact = dot<double>(values, values);
    const auto printed = dot_products(std::to_string(size) + "\\n", true);
    const int roundings = 1 + 5 + 3 + size / 256;  // the product, a tile, a block, and the other blocks
    EXPECT_NEAR(std::stod(printed[1]), exact, exact * error_bound(roundings) + 0.00005) << size;
  }
  EXPECT_EQ(dot_products(" 1024 \\r\\n", true)[0], "5497.8774");
}

TEST_F(GpuLab, DotProductsReferenceIsTheOneAtFault) {
  const std::vector<float> values = uniform(10'000'000, std::minstd_rand(1), -4, 4);
  const double exact = dot<double>(values, values);
  const auto printed = dot_products("10000000\\n", false);
  EXPECT_LT(100 * std::abs(std::stod(printed[1]) - exact), std::abs(std::stod(printed[0]) - exact));
}

TEST_F(GpuLab, WordsDriverShowsEveryPart) {
  EXPECT_NO_THROW(output_fields("gpu/driver 100000",
                                "text   gpu qq  a hello   sonoda\n"
                                "pos    123012001012345000123456\n"
                                "heads  0,4,8,10,18\n"
                                "\n"
                                "text    abcdeffof abc abcd   abab\n"
                                "swap    badcfeoff bac badc   baba\n"
                                "clamp 3 abc- abc abc-   aba-\n"
                                "\n"
                                "100000 bytes, \\d+ words\n"
                                "CountPosition .*\nExtractHead .*\nPart3 .*\n"
                                "\n"
                                "letters   words\n(.* #+\n){10}"
                                "\n"
                                "PASSED 🎉\n"));
}

std::string vector_add_output(const Vector<int>& a, const Vector<int>& b) {
  std::string output = "The answer is \n";
  for (const auto& [name, values] : {std::pair("a[", Vector(a + b)), std::pair("b[", Vector(a - b))}) {
    int i = 0;
    for (const int value : values.to_host()) output += name + std::to_string(i++) + "]=" + std::to_string(value) + "\n";
  }
  return output;
}

TEST_F(GpuLab, VectorAddIsVexacts) {
  const auto printed = [](const std::string& command) { return output_fields(command, R"(([\s\S]*))")[0]; };
  EXPECT_EQ(printed("gpu/vector_add"), vector_add_output({1, 2, 3, 4, 5}, {1, 2, 3, 4, 5}));
  const std::string unequal = vector_add_output({1, 2, 3, 4, 5, 6, 7, 8, 9}, {0, 10, 20, 30, 40, 50, 60, 0, 10});
  for (const std::string shape : {"", "1 1", "2 3", "100 1024"}) {
    EXPECT_EQ(printed("gpu/vector_add --unequal 9 " + shape), unequal) << shape;
  }
}

// Arguments are checked before CUDA starts, so these need no GPU.
TEST(Labs, RefuseBadSizes) {
  for (const std::string& size : bad_sizes) {
    for (const char* const program : {"gpu/w5 ", "gpu/w5_fused ", "gpu/driver ", "gpu/vector_add "}) {
      EXPECT_TRUE(refuses(program + size, "'" + size + "' is not a whole number"));
    }
    EXPECT_TRUE(refuses("echo " + size + " | gpu/DotProductCuda", "not '" + size + "'"));
  }
  for (const std::string input : {"", "4294967296", "1 2"}) {
    EXPECT_TRUE(refuses("printf '" + input + "' | gpu/DotProductCuda", "N must be a whole number"));
  }
  EXPECT_TRUE(refuses("gpu/driver 2147483648", "from 1 to 2147483647"));
  EXPECT_TRUE(refuses("gpu/vector_add 5 0 3", "'0' is not a whole number"));
  EXPECT_TRUE(refuses("gpu/vector_add 5 2 1025", "from 1 to 1024"));
}

TEST(Labs, PrintTheUsageForWrongArguments) {
  for (const std::string command : {"memory_model --tim", "w5", "w5 1 2", "w5_fused", "driver 1 2", "vector_add 5 2"}) {
    EXPECT_TRUE(refuses("gpu/" + command, "Usage: "));
  }
  EXPECT_TRUE(refuses("cpu/memory_model --tim", "Usage: "));
}

TEST(Labs, NameAMissingGpu) {
  for (const std::string command : {"memory_model", "my_first_kernel", "data_statistics", "max_difference", "w5 10",
                                    "w5_fused 10", "DotProductCuda", "driver", "vector_add"}) {
    EXPECT_TRUE(refuses("echo 10 | CUDA_VISIBLE_DEVICES= gpu/" + command, "no usable GPU"));
  }
  EXPECT_TRUE(refuses("cpu/memory_model --time", "needs the GPU"));
}

}  // namespace
}  // namespace vexact::test
