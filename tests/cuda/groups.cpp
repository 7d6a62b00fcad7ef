// What groups ask of a GPU: only enqueuing, on data that nothing has checked, and sizes too large for the oracle.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "streams.hpp"
#include "support/checks.hpp"
#include "support/distributions.hpp"
#include "support/every_device.hpp"
#include "support/shaped.hpp"
#include "vexact/vexact.hpp"

namespace vexact::test {
namespace {

VEXACT_SUITE(GroupsOnGpu, gpu_only);

/// Each way that groups go: through cells, sorted in rows, and by offsets with a gather.
struct Work {
  static constexpr int columns = 4;

  Work(std::int64_t size, std::int64_t groups, Device device)
      : x(size, device),
        keys(size, device),
        starts(groups + 1, device),
        means(groups, device),
        products(groups, device),
        rows({groups, columns}, device) {}

  void enqueue(Stream stream) {
    const std::int64_t groups = means.size();
    assign(means, mean(x, by(keys, groups)), {.stream = stream});
    assign(products, dot(x, take(x, keys), offsets(starts)), {.stream = stream});
    assign(rows, sum(view(x).reshape({-1, columns}), by(view(keys).slice(0, x.size() / columns), groups)),
           {.stream = stream});
  }

  /// Keys follow a power law, or if `one_has_all` do not differ. The offsets are theirs when sorted.
  void fill(Random& random, Distribution distribution, bool one_has_all) {
    const Values some = draw(random, distribution, Type::f32, 1001);
    std::vector<float> host_x(x.size());
    std::vector<int> host_keys(x.size());
    std::vector<int> host_starts(starts.size());
    for (std::size_t i = 0; i < host_x.size(); ++i) {
      host_x[i] = static_cast<float>(some[i % some.size()]);
      host_keys[i] = static_cast<int>(one_has_all ? 2 : draw_length(random, means.size() - 1));
      ++host_starts[host_keys[i] + 1];
    }
    std::partial_sum(host_starts.begin(), host_starts.end(), host_starts.begin());
    copy(x, host_x);
    copy(keys, host_keys);
    copy(starts, host_starts);
    x.device().synchronize();
  }

  /// The work must be done.
  void expect_the_cpus_bits() const {
    Work host(x.size(), means.size(), Device::cpu());
    copy(host.x, x);
    copy(host.keys, keys);
    copy(host.starts, starts);
    x.device().synchronize();
    host.enqueue(nullptr);
    EXPECT_EQ(compare(means.to_host(), host.means, {.bitwise = true}).mismatches, 0);
    EXPECT_EQ(compare(products.to_host(), host.products, {.bitwise = true}).mismatches, 0);
    EXPECT_EQ(compare(Tensor(rows, Device::cpu()), host.rows, {.bitwise = true}).mismatches, 0);
  }

  Vector<float> x;
  Vector<int> keys;
  Vector<int> starts;
  Vector<float> means;
  Vector<float> products;
  Tensor<float> rows;
};

TEST_P(GroupsOnGpu, AnySkewAtSizeHasTheCpusBits) {
  Random random(1);
  for (const std::int64_t groups : {1000, 100'000}) {
    Work work(setting("VEXACT_GROUP_SIZE", 1 << 22), groups, device());
    for (const Distribution distribution :
         {Distribution::gaussian, Distribution::cancelling, Distribution::saturated}) {
      work.fill(random, distribution, (distribution == Distribution::cancelling) == (groups == 1000));
      work.enqueue(nullptr);
      work.expect_the_cpus_bits();
    }
  }
}

/// Most rounds have only short groups, some have a long one or a doubt, and with `wild` some offsets are at fault.
void check_short_groups(Device device, std::int64_t usual, bool wild) {
  Random random(usual);
  const std::int64_t size = setting("VEXACT_GROUP_SIZE", 1 << 24);
  const Values some = draw(random, Distribution::gaussian, Type::f32, 100'003);
  std::vector<float> elements(size);
  for (std::int64_t i = 0; i < size; ++i) elements[i] = static_cast<float>(some[i % std::ssize(some)]);
  std::vector<int> starts{0};
  for (std::int64_t begin = 0; begin < size; begin = starts.back()) {
    const std::int64_t end = std::min(begin + between(random, 0, one_in(random, 3000) ? 2000 : 2 * usual), size);
    if (end - begin > 2 && one_in(random, 1000))
      elements[end - 1] = -(elements[begin] = one_in(random, 4) ? INFINITY : 1e30F);
    starts.push_back(static_cast<int>(end));
  }
  const auto sums_on = [&](Device on, const std::vector<int>& given, Stream stream) {
    const Vector<float> x(elements, on);
    const Vector<int> ends(given, on);
    const Vector<int> places(maximum(iota<int>(size) - 77, 0), on);
    Tensor<double> all({4, ends.size() - 1}, on);
    on.synchronize();
    assign(view(all).select(0, 0), sum(x, offsets(ends)), {.stream = stream});
    assign(view(all).select(0, 1), dot(x, abs(x), offsets(ends)), {.stream = stream});
    assign(view(all).select(0, 2), mean(log(cast<double>(x)), offsets(ends), {.skip_nan = true}), {.stream = stream});
    assign(view(all).select(0, 3), dot(cast<double>(x), take(x, places), offsets(ends)), {.stream = stream});
    on.synchronize(stream);
    return all.to_host();
  };
  if (wild) {
    std::vector<int> faulty = starts;
    for (int& offset : faulty) offset = one_in(random, 5000) ? one_of(random, {-1, INT32_MIN, INT32_MAX, 0}) : offset;
    sums_on(device, faulty, new_stream().get());
  }
  EXPECT_TRUE(
      compare(sums_on(device, starts, nullptr), sums_on(Device::cpu(), starts, nullptr), {.bitwise = true}).equal())
      << usual;
}

TEST_P(GroupsOnGpu, ShortGroupsHaveTheCpusBits) {
  for (const std::int64_t usual : {1, 4, 7, 16, 60, 150}) check_short_groups(device(), usual, usual <= 16);
}

TEST_P(GroupsOnGpu, TheyOnlyEnqueue) {
  const auto stream = new_stream();
  Random random(1);
  Work work(100'000, 1000, device());
  work.enqueue(stream.get());  // loading a kernel may wait
  device().synchronize(stream.get());
  work.fill(random, Distribution::cancelling, false);

  while_blocked(stream.get(), [&] { work.enqueue(stream.get()); });
  work.expect_the_cpus_bits();
}

TEST_P(GroupsOnGpu, AGraphReplaysOnOtherKeys) {
  const auto stream = new_stream();
  Work work(100'000, 1000, device());
  const auto replay = captured(stream.get(), [&] { work.enqueue(stream.get()); });

  Random random(1);
  for (const bool one_has_all : {false, true, false}) {
    work.fill(random, one_has_all ? Distribution::cancelling : Distribution::whole_range, one_has_all);
    replay();
    work.expect_the_cpus_bits();
  }
}

TEST_P(GroupsOnGpu, UncheckedKeysAreLeftOutAndIndicesGiveNans) {
  const auto stream = new_stream();
  Work work(8, 2, device());
  copy(work.x, std::vector<float>{1, 2, 4, 8, 16, 32, 64, 128});
  copy(work.keys, std::vector{2, 1, 0, INT32_MAX, INT32_MIN, 1, 0, 0});
  copy(work.starts, std::vector{0, 3, 8});
  device().synchronize();
  work.enqueue(stream.get());
  device().synchronize(stream.get());
  EXPECT_EQ(work.means.to_host(), (std::vector<float>{196.0F / 3, 17}));
  EXPECT_EQ(work.products.to_host()[0], 12);
  EXPECT_TRUE(std::isnan(work.products.to_host()[1]));
  EXPECT_EQ(work.rows.to_host(), (std::vector<float>{0, 0, 0, 0, 16, 32, 64, 128}));
}

// memcheck is what shows that they stay within bounds.
TEST_P(GroupsOnGpu, UncheckedOffsetsSpoilNoLaterCall) {
  const auto stream = new_stream();
  Random random(1);
  Work work(100'000, 1000, device());
  for (const std::int64_t reach : {std::int64_t{110'000}, std::int64_t{INT32_MAX}}) {
    work.fill(random, Distribution::cancelling, true);
    std::vector<int> wild(work.starts.size());
    for (int& offset : wild) offset = static_cast<int>(one_in(random, 4) ? 0 : between(random, -reach / 10, reach));
    copy(work.starts, wild);
    device().synchronize();
    work.enqueue(stream.get());
    device().synchronize(stream.get());
    work.fill(random, Distribution::cancelling, true);
    work.enqueue(stream.get());
    device().synchronize(stream.get());
    work.expect_the_cpus_bits();
  }
}

TEST_P(GroupsOnGpu, AnIntegerResultThatCouldFailIsRefusedAtOnce) {
  const auto stream = new_stream();
  Vector<int> keys(4, device());
  Vector<int> out(2, device());
  EXPECT_TRUE(throws<ValueError>("may have no element",
                                 [&] { assign(out, max(keys, by(keys, 2)), {.stream = stream.get()}); }));
}

}  // namespace
}  // namespace vexact::test
