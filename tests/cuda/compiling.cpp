// NVRTC needs no GPU, so most of these run everywhere.

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/rows.hpp"
#include "cuda/algorithms.hpp"
#include "cuda/embedded.hpp"
#include "cuda/jit.hpp"
#include "cuda/nvrtc.hpp"
#include "support/checks.hpp"
#include "support/every_device.hpp"
#include "support/random_expression.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using detail::Reduction;
using detail::Request;
using detail::Work;
using detail::cuda::Pass;
using detail::cuda::Source;
using Fold = Pass::Fold;

bool compiles(const std::string& code) { return detail::cuda::compile(code, 90).starts_with("\177ELF"); }

std::string assignment_of(const Graph& value) {
  const detail::Layout output{nullptr, value.type(), {{1, 1}}};
  const Source source(detail::Plan(std::span(&value, 1), std::span(&output, 1), detail::Shape{1}, {}));
  return code_of(source, assignment(source));
}

std::string pass_over(std::span<const Graph> operands, Pass pass) {
  return code_of(Source(Request(operands, nullptr, pass.work, true, {}), false), by_blocks(pass));
}

TEST(Compiling, RandomExpressions) {
  for (int seed = 0; seed < 16; ++seed) {
    Random random(seed);
    EXPECT_TRUE(compiles(assignment_of(random_expression(random, 5, 1, Device::cpu()).graph)));
  }
}

TEST(Compiling, EveryPassInEveryWideType) {
  const Graph input = place(Type::bf16, {1}, Device::cpu());
  for (const auto& [x, y] : {std::pair{Type::f32, Type::f32}, {Type::f64, Type::f64}, {Type::u64, Type::i64}}) {
    const std::array pair{input.cast(x), input.cast(y)};
    const auto one = std::span(pair).first(1);
    EXPECT_TRUE(compiles(pass_over(one, {Fold::enclose, Work::stats, true})));
    EXPECT_TRUE(compiles(pass_over(one, {Fold::exact, Work::stats})));
    EXPECT_TRUE(x != Type::f32 || compiles(pass_over(one, {Fold::exact, Work::sum})));
    EXPECT_TRUE(compiles(pass_over(pair, {Fold::exact, Work::products, true})));
    EXPECT_TRUE(compiles(pass_over(pair, {Fold::distance})));
    EXPECT_TRUE(compiles(pass_over(pair, {.fold = Fold::compare, .actual = x == Type::f32 ? Type::f16 : Type::i64})));
  }
}

TEST(Compiling, ASumOfBytes) {
  const Graph bytes = place(Type::i8, Values(64, 1), Device::cpu());
  EXPECT_TRUE(compiles(pass_over(std::span(&bytes, 1), {Fold::exact, Work::sum})));
}

TEST(Compiling, EveryScheduleForManyResults) {
  for (const auto& [type, reduction] : {std::pair{Type::f32, Reduction::sum},
                                        {Type::f64, Reduction::stdev},
                                        {Type::i64, Reduction::variance},
                                        {Type::u8, Reduction::argmax}}) {
    alignas(16) std::array<std::int64_t, 64> memory{};
    const Graph x = Graph::dense(memory.data(), type, Device::cpu(), detail::Shape{4, 8});
    const Graph where = Graph::dense(memory.data(), Type::boolean, Device::cpu(), detail::Shape{8});
    const Graph results =
        Graph::reduce(reduction, std::span(&x, 1), {detail::Shape{0}, false, where}, {}, {.skip_nan = true});
    const detail::Wanted wanted{reduction, results.type()};
    const detail::Layout output{nullptr, results.type(), {{8, 1}}};
    const Request request(*results.node(), std::span(&wanted, 1), std::span(&output, 1), Device::cpu(), {});
    const Source across(request, Source::Across{2});
    EXPECT_TRUE(compiles(code_of(Source(request, false), detail::cuda::by_teams(request.work, request.x_wide))));
    const bool banded = type != Type::f32;
    EXPECT_TRUE(compiles(code_of(across, detail::cuda::by_columns(request.work, request.x_wide, 1, banded))));
    EXPECT_TRUE(compiles(code_of(across, detail::cuda::join_bands(request.work, banded))));
  }
}

TEST(Compiling, EveryScheduleForGroups) {
  using namespace detail::cuda;  // NOLINT(google-build-using-namespace)
  alignas(16) std::array<std::int64_t, 64> memory{};
  const auto array = [&](Type type, const detail::Shape& shape) {
    return Graph::dense(memory.data(), type, Device::cpu(), shape);
  };
  const auto request_for = [&](Reduction reduction, Type type, const detail::Shape& shape) {
    const std::vector operands(traits_of(reduction).operands, array(type, shape));
    const detail::Selection selection{.groups = detail::by_keys(array(Type::i32, {shape[0]}), shape[0], {})};
    const Graph results = Graph::reduce(reduction, operands, selection, {}, {.skip_nan = true});
    const detail::Wanted wanted{reduction, results.type()};
    const detail::Layout output{nullptr, results.type(), detail::dense_axes(shape)};
    return Request(*results.node(), std::span(&wanted, 1), std::span(&output, 1), Device::cpu(), {});
  };
  for (const Type type : {Type::f32, Type::i64}) {
    const Source keyed(request_for(Reduction::mean, type, {16}), Source::Ragged::keyed);
    EXPECT_TRUE(compiles(code_of(keyed, by_keys(Work::sum, true))));
    EXPECT_TRUE(compiles(code_of(keyed, finish_keys(Work::sum))));
  }
  for (const bool are_tiny : {false, true}) {
    const Request request = request_for(Reduction::sum, Type::f32, {16});
    EXPECT_TRUE(compiles(code_of(Source(request, Source::Ragged::singles),
                                 by_groups(request.work, Type::f32, {Type::i32, false, false, true, are_tiny}))));
  }
  const Request products = request_for(Reduction::dot, Type::f64, {16});
  EXPECT_TRUE(compiles(code_of(Source(products, Source::Ragged::singles),
                               by_groups(products.work, Type::f64, {Type::i64, false, false, true}))));
  // These need the most shared memory.
  for (const auto& [reduction, type] : {std::pair{Reduction::sum, Type::f32}, {Reduction::correlation, Type::f64}}) {
    const Request request = request_for(reduction, type, {4, 8});
    const UnitKind units{Type::u32, true, true};
    const Source across(request, Source::Across{2});
    EXPECT_TRUE(compiles(code_of(across, by_groups(request.work, type, units))));
    EXPECT_TRUE(compiles(code_of(across, join_groups(request.work, units))));
    EXPECT_TRUE(compiles(code_of(Source(request, Source::Ragged::singles), exact_by_pieces(request.work, units))));
  }
}

TEST(Compiling, FusedRowsForAWarpABlockAndACluster) {
  for (const std::int64_t length : {3, 1000, 131072}) {
    const Tensor<float> x({2, length});
    const Graph value = detail::graph_of(length == 3 ? layer_norm(x) : log_softmax(x));
    const auto plan =
        detail::plan_rows(std::span(&value, 1), std::span(&detail::graph_of(x).node()->layout, 1), value.shape());
    if (!plan) FAIL() << "it is not fused";
    const Source source(*plan);
    EXPECT_TRUE(compiles(code_of(source, assignment(source))));
  }
}

TEST(Compiling, EveryFunctionAndOnlyWhereOneIsUsed) {
  for (const Type type : {Type::f32, Type::f64}) {
    const Graph x = place(type, {1}, Device::cpu());
    Graph all = x;
    for (std::size_t row = 0; row < detail::op_table.size(); ++row) {
      const auto op = static_cast<detail::Op>(row);
      if (is_function(op)) all = Graph::apply(op, std::array{all});
    }
    EXPECT_TRUE(compiles(assignment_of(all)));
    EXPECT_TRUE(
        compiles(pass_over(std::array{Graph::apply(detail::Op::exp, std::array{x})}, {Fold::exact, Work::sum})));
    EXPECT_EQ(assignment_of(Graph::apply(detail::Op::sqrt, std::array{x})).find("functions"), std::string::npos);
  }
}

TEST(Compiling, SumsOfFp8WithAndWithoutTheHardwaresConversion) {
  for (const auto& [type, architecture] : {std::pair{Type::f8_e4m3, 80}, {Type::f8_e4m3, 90}, {Type::f8_e5m2, 90}}) {
    const Fold fold = architecture == 80 ? Fold::exact : Fold::enclose;
    const std::string code = pass_over(std::array{place(type, {1, 2}, Device::cpu())}, {fold, Work::sum});
    EXPECT_TRUE(detail::cuda::compile(code, architecture).starts_with("\177ELF"));
  }
}

TEST(Compiling, AGpuNewerThanNvrtcGetsPtx) {
  EXPECT_NE(detail::cuda::compile(assignment_of(Graph::iota(1)), 999).find(".entry vexact_kernel"), std::string::npos);
}

TEST(Compiling, TheSourceDependsOnNoScalarOrLength) {
  const auto source = [](int size, float a, float b) {
    const Vector<float> x(size);
    return pass_over(std::array{detail::graph_of(a * x + b)}, {Fold::enclose, Work::sum});
  };
  EXPECT_EQ(source(3, 2, 2), source(1000, 0, 5));
}

/// Runs `body` in a fresh process in which NVRTC cannot be found.
void expect_without_nvrtc(const std::function<bool()>& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("VEXACT_NVRTC", "/nonexistent/libnvrtc.so", 1);
  EXPECT_EXIT(std::exit(body() ? 0 : 1), testing::ExitedWithCode(0), "");
  unsetenv("VEXACT_NVRTC");
}

TEST(Compiling, AMissingNvrtcSaysWhatToInstall) {
  expect_without_nvrtc([] {
    return static_cast<bool>(throws<DeviceError>("nvidia-cuda-nvrtc", [] { detail::cuda::compile("", 90); }));
  });
}

TEST(Compiling, AnEmptySettingNamesNoNvrtc) {
  expect_without_nvrtc([] {
    setenv("VEXACT_NVRTC", "", 1);
    return !detail::cuda::compiler_identity(90).empty();
  });
}

TEST(Compiling, ANamedNvrtcGetsTheBuiltinsBesideIt) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(testing::TempDir()) / ("vexact-nvrtc-" + std::to_string(getpid()));
  expect_without_nvrtc([&] {
    fs::create_directory(folder);
    const std::string name = "libnvrtc.so." + std::to_string(CUDART_VERSION / 1000);
    for (const fs::path& file : fs::directory_iterator(detail::cuda::toolkit_library_folder)) {
      if (file.filename() == name || file.filename().string().starts_with("libnvrtc-builtins.so.")) {
        fs::copy_file(file, folder / file.filename());
      }
    }
    setenv("VEXACT_NVRTC", (folder / name).c_str(), 1);
    const bool compiled = compiles(assignment_of(Graph::iota(1)));
    std::ostringstream loaded;
    loaded << std::ifstream("/proc/self/maps").rdbuf();
    fs::remove_all(folder);
    return compiled && loaded.str().find(folder.filename() / "libnvrtc-builtins") != std::string::npos;
  });
}

VEXACT_SUITE(CompilingOnTheGpu, gpu_only);

TEST_P(CompilingOnTheGpu, PlainReductionsNeedNoNvrtc) {
  expect_without_nvrtc([&] {
    const Vector<double> x({3, 4}, device());
    Vector<double> result(1, device());
    norm_into(result, x);
    Accumulator total;
    total.add(x);
    return throws<DeviceError>("need NVRTC", [&] { sum(x * x); }) && stats(x).stdev == 0.5 && dot(x, x) == 25 &&
           max_abs_diff(x, x) == 0 && compare(x, x).mismatches == 0 && result.to_host()[0] == 5 && total.sum() == 7;
  });
}

TEST_P(CompilingOnTheGpu, NewScalarsAndLengthsLoadNoKernel) {
  const auto run = [&](int size, float factor) {
    Vector<float> x(size, device());
    assign(x, x * factor + factor);
    EXPECT_EQ(x.to_host(), std::vector(size, factor));
  };
  run(10, 1);
  const std::int64_t loaded = detail::cuda::loaded_kernel_count();
  for (const int size : {1, 4097, 100000}) run(size, static_cast<float>(size));
  EXPECT_EQ(detail::cuda::loaded_kernel_count(), loaded);
}

}  // namespace
}  // namespace vexact::test
