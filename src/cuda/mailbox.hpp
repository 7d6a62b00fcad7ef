#pragma once

#include <cstddef>
#include <cstdint>

#include "vexact/device.hpp"

namespace vexact::detail::cuda {

/// The memory through which one kernel answers a waiting host, leased from a pool so that a call allocates nothing.
/// The kernel writes its answer to `reply()`, calls `__threadfence_system()`, and then stores 1 to `flag()`. Or it
/// posts a short one, as kernels/by_blocks.cuh does.
class Mailbox {
 public:
  static constexpr std::size_t zeroed_bytes = std::size_t{4} << 10;
  static constexpr std::size_t scratch_bytes = std::size_t{256} << 10;
  static constexpr std::size_t reply_bytes = (std::size_t{4} << 10) - 64;

  /// The device must be current. Throws if the stream is being captured.
  Mailbox(Device device, Stream stream);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  /// Device memory that is all zeros, and that the kernel must leave so before it raises the flag.
  [[nodiscard]] void* zeroed() const { return slot_.device; }
  /// Device memory of any content.
  [[nodiscard]] void* scratch() const { return slot_.device + zeroed_bytes; }
  /// Pinned host memory.
  [[nodiscard]] void* reply() const { return slot_.host; }
  [[nodiscard]] unsigned* flag() const { return reinterpret_cast<unsigned*>(slot_.host + reply_bytes); }

  /// Waits until the flag is raised, and throws if the stream fails first. It spins at first, and then waits as the
  /// device's flags say.
  void wait();

  /// Makes ready for a reply of this size to be posted. `receive` then waits for it likewise, and copies it out.
  void expect(std::size_t bytes);
  void receive(void* answer, std::size_t bytes);

  struct Slot {
    std::byte* device;
    std::byte* host;
  };

 private:
  void wait_for(unsigned& flag);

  Slot slot_{};
  std::uint64_t context_;
  Stream stream_;
  bool answered_ = false;
};

}  // namespace vexact::detail::cuda
