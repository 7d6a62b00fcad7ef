// Where a `StreamBuffer` gets its memory: from the shelf of kept blocks if it can, else from a memory pool. A GPU
// without pools uses plain allocations in their place.

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "cuda/per_device.hpp"
#include "cuda/runtime.hpp"

namespace vexact::detail::cuda {
namespace {

using Block = StreamBuffer::Block;

/// Kept blocks are powers of two between these. Beside the work on a larger one, allocating it costs little.
constexpr std::size_t smallest_kept = std::size_t{64} << 10;
constexpr std::size_t largest_kept = std::size_t{4} << 20;
/// The most that the shelf keeps, and the pool: enough for the cells of a million keys.
constexpr std::size_t kept_bytes = std::size_t{64} << 20;
constexpr std::size_t pooled_bytes = std::size_t{256} << 20;
/// So many of the smallest stay with the stream that first asked for them. That spares a short call a tenth of its
/// time, which an event would take.
constexpr int most_owned = 16;
constexpr std::uint8_t last_stamp = 255;

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating scratch memory");
  return memory;
}

/// The kept blocks of one context.
class Shelf {
 public:
  static Shelf& current() {
    static std::mutex mutex;
    static std::map<std::uint64_t, Shelf> shelves;
    const std::uint64_t context = context_id();
    const std::scoped_lock lock(mutex);
    return shelves[context];
  }

  /// Replaces `block` by one as large, with its content, whose earlier work is sure to be over before any that is
  /// enqueued on its stream from now on. False if the shelf has neither that nor room for it.
  bool take(Block& block) {
    const auto fits = [&](const Block& idle) { return idle.content == block.content && idle.bytes >= block.bytes; };
    const auto follows = [&](const Block& idle) { return fits(idle) && idle.stream_id == block.stream_id; };
    const auto is_free = [&](const Block& idle) {
      return fits(idle) && idle.released != nullptr && has_happened(idle.released);
    };
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find_if(idle_, follows);
    if (found == idle_.end()) found = std::ranges::find_if(idle_, is_free);
    if (found == idle_.end()) return make(block);
    found->stream_id = block.stream_id;
    block = *found;
    idle_.erase(found);
    return true;
  }

  void put_back(const Block& block) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(block);
  }

 private:
  static bool has_happened(cudaEvent_t event) {
    if (cudaEventQuery(event) == cudaSuccess) return true;
    cudaGetLastError();  // being busy is no failure
    return false;
  }

  bool make(Block& block) {
    const std::size_t bytes = std::bit_ceil(std::max(block.bytes, smallest_kept));
    if (made_bytes_ + bytes > kept_bytes) return false;
    block.memory = allocate(bytes);
    if (bytes == smallest_kept && owned_ < most_owned) {
      ++owned_;
    } else {
      const cudaError_t status = cudaEventCreateWithFlags(&block.released, cudaEventDisableTiming);
      if (status != cudaSuccess) cudaFree(block.memory);
      check(status, "creating an event");
    }
    block.bytes = bytes;
    made_bytes_ += bytes;
    return true;
  }

  std::mutex mutex_;
  std::vector<Block> idle_;
  std::size_t made_bytes_ = 0;
  int owned_ = 0;
};

/// A pool of our own, because the default one hands its memory back at every synchronisation. A pool is the GPU's, not
/// a context's, and outlives a reset.
cudaMemPool_t pool_of(Device device) {
  static PerDevice<cudaMemPool_t> pools;
  return pools.get(device.index(), [&] {
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location = {.type = cudaMemLocationTypeDevice, .id = device.index()};
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &wanted), "creating a scratch pool");
    std::uint64_t threshold = pooled_bytes;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold), "creating a scratch pool");
    return pool;
  });
}

/// Plain allocations that graphs hold. CUDA tells of a graph's end on a thread that may not call it, and perhaps while
/// the process exits. So they are only noted then, in a list that is never destroyed, and freed by a later call.
class GraphMemory {
 public:
  static void* allocate_for(Stream stream, std::size_t bytes) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), "checking the stream");
    auto owner = std::make_unique<Owner>(own(allocate(bytes), cudaFree));
    cudaUserObject_t object = nullptr;
    check(cudaUserObjectCreate(&object, owner.get(), retire, 1, cudaUserObjectNoDestructorSync), "capturing memory");
    void* const memory = owner.release()->get();
    const cudaError_t retained = cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
    if (retained != cudaSuccess) cudaUserObjectRelease(object, 1);
    check(retained, "capturing memory");
    return memory;
  }

  static void free_retired() {
    std::vector<std::unique_ptr<Owner>> freed;
    const std::scoped_lock lock(get().mutex_);
    freed.swap(get().retired_);
  }

 private:
  using Owner = std::shared_ptr<void>;

  static GraphMemory& get() {
    static auto* const instance = new GraphMemory;
    return *instance;
  }

  static void retire(void* owner) {
    const std::scoped_lock lock(get().mutex_);
    get().retired_.emplace_back(static_cast<Owner*>(owner));
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Owner>> retired_;
};

}  // namespace

StreamBuffer::StreamBuffer(std::size_t bytes, Device device, Stream stream, Content content)
    : block_{nullptr, bytes, content, 0, false, 0, nullptr}, stream_(stream) {
  acquire(device);
  if (content == Content::any) return;
  if (!block_.is_ready || block_.stamp == last_stamp) {
    const cudaError_t status = cudaMemsetAsync(block_.memory, 0, block_.bytes, stream);
    block_.stamp = 0;
    block_.is_ready = status == cudaSuccess;
    if (!block_.is_ready) release();
    check(status, "clearing memory");
  }
  if (content == Content::stamped) ++block_.stamp;
}

StreamBuffer::~StreamBuffer() {
  // Work that was only partly enqueued may not keep its promise.
  if (std::uncaught_exceptions() > exceptions_) block_.is_ready = false;
  release();
}

void StreamBuffer::acquire(Device device) {
  const bool captured = is_capturing(stream_);
  const bool has_pools = properties(device).has_memory_pools;
  if (!captured && !has_pools) GraphMemory::free_retired();
  if (!captured && block_.bytes <= largest_kept) {
    check(cudaStreamGetId(stream_, &block_.stream_id), "checking the stream");
    if (Shelf::current().take(block_)) return;
  }
  if (has_pools) {
    origin_ = Origin::pool;
    check(cudaMallocFromPoolAsync(&block_.memory, block_.bytes, pool_of(device), stream_), "allocating scratch memory");
  } else {
    origin_ = captured ? Origin::graph : Origin::heap;
    block_.memory = captured ? GraphMemory::allocate_for(stream_, block_.bytes) : allocate(block_.bytes);
  }
}

void StreamBuffer::release() {
  switch (origin_) {
    case Origin::shelf:
      if (block_.released == nullptr || cudaEventRecord(block_.released, stream_) == cudaSuccess)
        Shelf::current().put_back(block_);
      break;
    case Origin::pool:
      cudaFreeAsync(block_.memory, stream_);
      break;
    case Origin::heap:
      cudaStreamSynchronize(stream_);
      cudaFree(block_.memory);
      break;
    case Origin::graph:
      break;
  }
}

}  // namespace vexact::detail::cuda
