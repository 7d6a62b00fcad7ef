#pragma once

#include <memory>

#include "core/digits/kernels.hpp"

namespace vexact::detail::digits {

/// Planes begin at whole packs of a GPU's thread.
inline constexpr i64 plane_alignment = 4;

inline i64 pitch_for(i64 sums) { return divide_up(sums, plane_alignment) * plane_alignment; }

/// The memory of some planes. On a GPU its members enqueue their work on the stream that they are given.
class Store {
 public:
  /// Words after the last plane, for what travels between ranks with them.
  static constexpr i64 spare_words = 5;

  enum class Life : u8 { lasting, scratch };

  /// With no planes, it takes no memory.
  explicit Store(i64 sums = 0, Device device = Device::cpu());
  /// Zeros.
  Store(i64 sums, Window window, Device device, const RunOptions& run, Life life = Life::lasting);

  Store(Store&&) = default;
  Store& operator=(Store&&) = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store() = default;

  [[nodiscard]] const Planes& planes() const { return planes_; }
  [[nodiscard]] const Window& window() const { return planes_.window; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] bool has_memory() const { return memory_ != nullptr; }
  /// All the planes and the spare words.
  [[nodiscard]] Array words() const;
  [[nodiscard]] Array spare() const;

  /// A copy with these planes: those that it lacks are zeros. It waits.
  [[nodiscard]] Store copy(Window window, Device device, const RunOptions& run, Life life = Life::lasting) const;
  /// A copy on the same device whose digits are within 2^39, whose counts of specials are 0 or 1, and which has no
  /// digits above or below all that are not zero. It waits. The work is the host's, for it is needed only once in
  /// `most_load` terms.
  [[nodiscard]] Store carried(const RunOptions& run, Life life = Life::lasting) const;

  /// Adds some planes, which both have, from a store on the same device.
  void add(const Store& other, Window part, const RunOptions& run);
  /// Adds the digits at a place to those below them, in their units. The sums then end below that place.
  void fold_down(int place, const RunOptions& run);

 private:
  /// Calls `each(own, other's)` for the runs of words that some planes come to.
  template <class Each>
  void pair_with(const Store& other, Window part, const Each& each) const;

  i64 sums_;
  Device device_;
  Planes planes_;
  std::shared_ptr<void> memory_;
};

// These take adjacent words on any devices, and have no overhead to speak of for a few on the host.
void clear_words(const Array& words, const RunOptions& run);
void copy_words(const Array& to, const Array& from, const RunOptions& run);

}  // namespace vexact::detail::digits
