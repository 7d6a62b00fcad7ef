#pragma once

#include <memory>

#include "cpu/groups/reader.hpp"

namespace vexact::detail::cpu {

/// The exact pass over windows, for one thread. It slides from each window to the next that it is asked for, so a run
/// of them costs no more than its elements and one window.
class Slider {
 public:
  static std::unique_ptr<Slider> make(Call& call, const Sheets& sheets);
  virtual ~Slider() = default;

  /// Writes all but the extremes of `count` windows, from the one that begins at a row of all the sheets.
  virtual void settle(i64 row, i64 column, int count) = 0;
};

}  // namespace vexact::detail::cpu
