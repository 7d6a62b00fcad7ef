#include "cuda/mailbox.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "cuda/pool.hpp"
#include "cuda/runtime.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::cuda {
namespace {

using Clock = std::chrono::steady_clock;

/// A faulted kernel never raises the flag, so the stream is polled too: seldom, because a poll takes a microsecond by
/// which it may delay the answer.
constexpr std::chrono::microseconds poll_interval{200};
/// After this long, naps free the core and add about a hundredth to the wait at most.
constexpr std::chrono::milliseconds longest_spin{10};
constexpr std::chrono::milliseconds longest_nap{1};

Pool<Mailbox::Slot> idle_slots;

void release(const Mailbox::Slot& slot) {
  cudaFree(slot.device);
  cudaFreeHost(slot.host);
}

Mailbox::Slot make_slot(Stream stream) {
  Mailbox::Slot slot{};
  try {
    check(cudaMalloc(reinterpret_cast<void**>(&slot.device), Mailbox::zeroed_bytes + Mailbox::scratch_bytes),
          "allocating scratch memory");
    check(cudaMallocHost(reinterpret_cast<void**>(&slot.host), Mailbox::reply_bytes + sizeof(unsigned)),
          "allocating pinned memory");
    clear(slot.device, Mailbox::zeroed_bytes, stream);
  } catch (const Error&) {
    release(slot);
    throw;
  }
  return slot;
}

}  // namespace

Mailbox::Mailbox(Device, Stream stream) : context_(context_id()), stream_(stream) {
  refuse_capture(stream);
  slot_ = idle_slots.take(context_, [&] { return make_slot(stream); });
  *flag() = 0;
}

Mailbox::~Mailbox() {
  // Without an answer the zeroed memory is in an unknown state.
  if (answered_) {
    idle_slots.put_back(context_, slot_);
  } else {
    release(slot_);
  }
}

void Mailbox::wait() {
  wait_for(*flag());
  answered_ = true;
}

void Mailbox::expect(std::size_t bytes) { std::memset(reply(), 0, 2 * bytes); }

void Mailbox::receive(void* answer, std::size_t bytes) {
  auto* posted = static_cast<unsigned*>(reply());
  for (std::size_t done = 0; done < bytes; done += sizeof(unsigned), posted += 2) {
    wait_for(posted[1]);
    std::memcpy(static_cast<std::byte*>(answer) + done, posted, sizeof(unsigned));
  }
  answered_ = true;
}

void Mailbox::wait_for(unsigned& flag) {
  const std::atomic_ref<unsigned> raised(flag);
  if (raised.load(std::memory_order_acquire) != 0) return;
  const Clock::time_point start = Clock::now();
  for (Clock::time_point next_poll = start + poll_interval; raised.load(std::memory_order_acquire) == 0;) {
    if (Clock::now() < next_poll) continue;
    const unsigned wanted = schedule();
    const bool spins = wanted == cudaDeviceScheduleAuto || wanted == cudaDeviceScheduleSpin;
    const cudaError_t status = spins ? cudaStreamQuery(stream_) : cudaStreamSynchronize(stream_);
    if (status != cudaErrorNotReady) {
      check(status, "waiting for the GPU");
      if (raised.load(std::memory_order_acquire) == 0) throw DeviceError("the GPU finished without an answer");
    } else if (const auto waited = Clock::now() - start; waited > longest_spin && wanted == cudaDeviceScheduleAuto) {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 200, longest_nap));
    } else {
      std::this_thread::yield();
      next_poll = Clock::now() + poll_interval;
    }
  }
}

}  // namespace vexact::detail::cuda
