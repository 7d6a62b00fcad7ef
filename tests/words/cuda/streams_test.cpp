#include <cuda_runtime_api.h>

#include <future>

#include "support/every_device.hpp"
#include "vexact/vexact.hpp"
#include "words/reference.hpp"

namespace vexact::test {
namespace {

VEXACT_SUITE(WordStreams, gpu_only);

constexpr std::size_t size = 100000;

TEST_P(WordStreams, ReplayAGraphOnNewText) {
  Vector<char> text(size, device());
  Vector<char> swapped(size, device());
  Vector<std::int64_t> positions(size, device());
  Vector<std::int64_t> heads(size / 2, device());
  Vector<std::int64_t> counts(2, device());

  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  const RunOptions options{.stream = stream};
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  words::count_into(view(counts).slice(0, 1), text, options);
  words::heads_into(heads, view(counts).slice(1, 1), text, options);
  words::positions_into(positions, text, options);
  words::swap_pairs_into(swapped, text, options);
  EXPECT_THROW(words::count(text, options), DeviceError);
  EXPECT_THROW(words::lengths(text, options), DeviceError);
  EXPECT_THROW(words::swap_pairs_into(text, text, options), DeviceError);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph), cudaSuccess);

  std::mt19937_64 random(1);
  for (const std::size_t longest : {5, 40000, 300}) {
    const std::string host = random_text(random, size, longest, Alphabet::utf8);
    copy(text, host, options);
    ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
    device().synchronize(stream);
    const WordResults expected = reference_words(host, 0);
    EXPECT_EQ(counts.to_host(), std::vector<std::int64_t>(2, std::ssize(expected.heads)));
    EXPECT_TRUE(std::equal(expected.heads.begin(), expected.heads.end(), heads.to_host().begin()));
    EXPECT_TRUE(positions.to_host() == expected.positions);
    EXPECT_TRUE(std::ranges::equal(swapped.to_host(), expected.swapped));
  }
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

TEST_P(WordStreams, IgnoreTheCarriesOfEarlierCalls) {
  // The calls in between have one tile each, so the first call's carries are still there when their stamp comes round
  // again.
  const Vector<char> spaces(std::string(40 * size, ' '), device());
  const Vector<char> word(40 * size, device());
  Vector<int> positions(40 * size, device());
  for (int between = 252; between < 258; ++between) {
    words::positions_into(positions, spaces);
    for (int call = 0; call < between; ++call) words::positions_into(positions, view(word).slice(0, 1));
    EXPECT_EQ(words::lengths(word), (std::map<std::int64_t, std::int64_t>{{word.size(), 1}}));
  }
}

TEST_P(WordStreams, RunOnManyStreamsAtOnce) {
  const auto work = [&](unsigned seed) {
    std::mt19937_64 random(seed);
    const std::string host = random_text(random, size, 1U << 4 * seed, Alphabet::utf8);
    const WordResults expected = reference_words(host, 0);
    const Vector<char> text(host, device());
    const RunOptions options{.stream = cudaStreamPerThread};
    for (int round = 0; round < 10; ++round) {
      EXPECT_TRUE(words::positions(text, options).to_host() == expected.positions);
      EXPECT_TRUE(words::heads(text, options).to_host() == expected.heads);
    }
  };
  std::vector<std::future<void>> callers;
  for (const unsigned seed : {1, 2, 3, 4}) callers.push_back(std::async(std::launch::async, work, seed));
  for (std::future<void>& caller : callers) caller.get();
}

}  // namespace
}  // namespace vexact::test
