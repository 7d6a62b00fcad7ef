#include "cuda/kernel.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <mutex>

#include "cuda/generate.hpp"
#include "cuda/jit.hpp"
#include "cuda/plain_kernels.hpp"
#include "cuda/runtime.hpp"

namespace vexact::detail::cuda {
namespace {

/// One block takes this many turns in the time that merging several blocks' results would cost.
constexpr i64 turns_for_one_block = 4;

/// As many blocks as run at once. A reduction launches no more, so each pays for its merge only once.
i64 one_wave(const void* function, Device device) {
  static std::mutex mutex;
  static std::map<std::pair<const void*, int>, int> known;
  const std::scoped_lock lock(mutex);
  int& resident = known[{function, device.index()}];
  if (resident == 0) {
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, block_threads, 0), "loading a kernel");
  }
  return i64{resident} * properties(device).multiprocessors;
}

}  // namespace

void Arguments::add_array(const Layout& layout) {
  const auto address = reinterpret_cast<std::uintptr_t>(layout.data);
  words.push_back(address);
  for (const Axis& axis : layout.axes) {
    if (&axis != layout.axes.data()) words.push_back(axis.size);
    words.push_back(axis.stride);
  }
  const auto own_head = static_cast<i64>(-(address / size_of(layout.type)) % width);
  head = layout.is_contiguous() && (!has_arrays_ || head == own_head) ? own_head : -1;
  has_arrays_ = true;
}

Kernel::Kernel(const Job& job, Pass pass) : size_(job.size), most_turns_alone_(turns_for_one_block) {
  if (std::ranges::all_of(job.operands, &Graph::plain)) function_ = plain_kernel(pass, job.x_lane());
  if (function_ != nullptr) {
    arguments_.width = pack_bytes / size_of(job.x_lane());
    arguments_.unroll = packs_in_flight(static_cast<int>(job.operands.size()) * pack_bytes);
    for (const Graph& operand : job.operands) arguments_.add_array(Layout::of(*operand.plain()));
  } else {
    function_ = compiled(generate(Program(job.operands), {}, pass, arguments_), job.device);
  }
  most_blocks_ = std::min<i64>(one_wave(function_, job.device), most_reduction_blocks);
}

Kernel::Kernel(const Program& program, std::span<const Layout> outputs, i64 size, Device device)
    : size_(size), most_blocks_(highest<i32>) {
  function_ = compiled(generate(program, outputs, {Family::assign}, arguments_), device);
}

void Kernel::enqueue(Launch launch, Stream stream) {
  const i64 turn = i64{arguments_.threads} * arguments_.unroll;
  const i64 tile = turn * arguments_.width;
  const bool packed = arguments_.width > 1 && arguments_.head >= 0 && size_ >= arguments_.head + tile;
  launch.size = size_;
  launch.head = packed ? arguments_.head : 0;
  launch.tiles = packed ? (size_ - launch.head) / tile : 0;
  const i64 turns = launch.tiles + divide_up(size_ - launch.head - launch.tiles * tile, turn);
  const auto blocks = static_cast<unsigned>(turns <= most_turns_alone_ ? 1 : std::min(turns, most_blocks_));
  std::array<void*, 2> parameters{arguments_.words.data(), &launch};
  check(cudaLaunchKernel(function_, blocks, arguments_.threads, parameters.data(), 0, stream), "launching a kernel");
}

}  // namespace vexact::detail::cuda
