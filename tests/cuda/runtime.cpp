// Contexts, waiting and scratch memory.

#include "cuda/runtime.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <future>
#include <set>
#include <thread>
#include <vector>

#include "cuda/driver.hpp"
#include "streams.hpp"
#include "support/every_device.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

using namespace std::chrono_literals;
using detail::cuda::DeviceScope;
using detail::cuda::driver;
using detail::cuda::StreamBuffer;
using Content = StreamBuffer::Content;

/// Too large to be kept between calls.
constexpr std::size_t large = std::size_t{8} << 20;

CUcontext current_context() {
  CUcontext context = nullptr;
  driver().get_context(&context);
  return context;
}

bool is_zero(const StreamBuffer& buffer, std::size_t bytes) {
  std::vector<char> host(bytes, 1);
  cudaMemcpy(host.data(), buffer.data(), bytes, cudaMemcpyDeviceToHost);
  return host == std::vector<char>(bytes);
}

/// Uses all that the library keeps: mailboxes, pinned buffers, scratch and loaded kernels.
void expect_everything_works(Device device) {
  const Vector<float> ones(std::vector<float>(1 << 21, 1), device);
  Vector<float> total(1, device);
  sum_into(total, ones + ones);
  EXPECT_EQ(total.to_host()[0], 1 << 22);
  EXPECT_EQ(sum(ones), 1 << 21);
  EXPECT_TRUE(ones.to_host() == std::vector<float>(1 << 21, 1));
  EXPECT_EQ(words::lengths(Vector<char>(std::string("a bc"), device)).size(), 2);
  const DeviceScope scope(device);
  EXPECT_TRUE(is_zero(StreamBuffer(large, device, nullptr, Content::zeros), large));
}

VEXACT_SUITE(Contexts, gpu_only);

TEST_P(Contexts, NothingThatIsKeptOutlivesAReset) {
  for (int round = 0; round < 2; ++round) {
    expect_everything_works(device());
    ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  }
  expect_everything_works(device());
}

TEST_P(Contexts, AVectorFromBeforeAResetFreesNothingOfAnothers) {
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  std::optional<Vector<float>> old(std::in_place, 1000, device());
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  const Vector<float> fresh(std::vector<float>(1000, 1), device());
  old.reset();
  EXPECT_EQ(sum(view(fresh.data(), 1000, device())), 1000);
}

TEST_P(Contexts, LocatingAndFreeingGiveAThreadNone) {
  std::optional<Vector<float>> there(std::in_place, 10, device());
  std::optional<Vector<float>> pinned = Vector<float>::pinned(10);
  void* managed = nullptr;
  ASSERT_EQ(cudaMallocManaged(&managed, 64), cudaSuccess);
  std::thread([&] {
    const float* const address = there->data();
    const float* const pinned_address = pinned->data();
    EXPECT_EQ(detail::device_of(address), device());
    EXPECT_EQ(detail::device_of(managed), device());
    EXPECT_EQ(detail::device_of(pinned_address), Device::cpu());
    EXPECT_NO_THROW(view(pinned_address, 10, device()));
    EXPECT_EQ(detail::device_of(static_cast<void*>(&managed)), Device::cpu());
    there.reset();
    pinned.reset();
    EXPECT_THROW(view(address, 10, device()), ValueError);
    EXPECT_THROW(view(pinned_address, 10, device()), ValueError);
    EXPECT_EQ(current_context(), nullptr);
  }).join();
  cudaFree(managed);
}

TEST_P(Contexts, WorkOnASecondGpuMakesNoneOnTheFirst) {
  if (Device::all().size() < 3) GTEST_SKIP() << "there is only one GPU";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto first_is_active = [] {
    expect_everything_works(Device::cuda(1));
    Vector<float>::pinned(1);
    unsigned flags = 0;
    int active = 1;
    driver().primary_context_state(0, &flags, &active);
    return active;
  };
  EXPECT_EXIT(std::exit(first_is_active()), testing::ExitedWithCode(0), "");
}

VEXACT_SUITE(Waiting, gpu_only);

TEST_P(Waiting, ForABusyStreamLeavesTheCoreFree) {
  const Vector<float> x({3, 4}, device());
  ASSERT_EQ(sum(x), 7);
  const auto seconds_used = [] {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) * 1e-9;
  };
  for (const unsigned flags : {cudaDeviceScheduleBlockingSync, cudaDeviceScheduleAuto}) {
    ASSERT_EQ(cudaSetDeviceFlags(flags), cudaSuccess);
    ASSERT_EQ(cudaLaunchHostFunc(nullptr, [](void*) { std::this_thread::sleep_for(400ms); }, nullptr), cudaSuccess);
    const double before = seconds_used();
    EXPECT_EQ(sum(x), 7);
    // A busy machine can only lower the time that a thread gets.
    EXPECT_LT(seconds_used() - before, 0.2) << flags;
  }
}

VEXACT_SUITE(Scratch, gpu_only);

TEST_P(Scratch, PassesToAnotherStreamOnlyOnceItsWorkIsOver) {
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);  // so that none is kept yet
  const DeviceScope scope(device());
  const auto busy = new_stream();
  const auto other = new_stream();
  const auto address_on = [&](Stream stream) { return StreamBuffer(1 << 20, device(), stream).data(); };
  std::promise<void> gate;
  std::future<void> opened = gate.get_future();
  const auto wait = [](void* until) { static_cast<std::future<void>*>(until)->wait_for(10s); };
  ASSERT_EQ(cudaLaunchHostFunc(busy.get(), wait, &opened), cudaSuccess);
  void* const first = address_on(busy.get());
  EXPECT_EQ(address_on(busy.get()), first);
  EXPECT_NE(address_on(other.get()), first);
  EXPECT_EQ(cudaStreamQuery(busy.get()), cudaErrorNotReady);
  gate.set_value();
  device().synchronize(busy.get());
  EXPECT_EQ(address_on(new_stream().get()), first);
}

TEST_P(Scratch, AFewSmallBlocksStayWithTheirStreams) {
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  const DeviceScope scope(device());
  std::set<void*> addresses;
  for (int i = 0; i < 100; ++i) {
    const auto stream = new_stream();
    void* const first = StreamBuffer(100, device(), stream.get()).data();
    EXPECT_EQ(StreamBuffer(100, device(), stream.get()).data(), first);
    addresses.insert(first);
    device().synchronize(stream.get());
  }
  EXPECT_EQ(addresses.size(), 17U);  // and one that all later streams pass on
}

TEST_P(Scratch, ZerosComeBackAfterWorkThatFailed) {
  const DeviceScope scope(device());
  const auto fail = [&] {
    const StreamBuffer buffer(100, device(), nullptr, Content::zeros);
    EXPECT_TRUE(is_zero(buffer, 100));
    cudaMemset(buffer.data(), 1, 100);
    throw DeviceError("half way");
  };
  EXPECT_THROW(fail(), DeviceError);
  EXPECT_THROW(fail(), DeviceError);
}

TEST_P(Scratch, NeedsNoMemoryPools) {
  bool& has_pools = const_cast<detail::cuda::Properties&>(detail::cuda::properties(device())).has_memory_pools;
  const bool had_pools = std::exchange(has_pools, false);
  expect_everything_works(device());

  const auto stream = new_stream();
  Vector<float> x(100000, device());
  Vector<float> total(1, device());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal);
  sum_into(total, x, {.stream = stream.get()});
  EXPECT_EQ(cudaStreamEndCapture(stream.get(), &graph), cudaSuccess);
  EXPECT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  cudaGraphDestroy(graph);
  for (const float value : {1.0F, 2.0F}) {
    expect_everything_works(device());
    assign(x, value, {.stream = stream.get()});
    EXPECT_EQ(cudaGraphLaunch(replay, stream.get()), cudaSuccess);
    device().synchronize(stream.get());
    EXPECT_EQ(total.to_host()[0], value * 100000);
  }
  cudaGraphExecDestroy(replay);
  expect_everything_works(device());
  has_pools = had_pools;
}

}  // namespace
}  // namespace vexact::test
