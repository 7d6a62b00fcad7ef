#pragma once

#include "core/portable.hpp"

namespace vexact::detail::cpu::tuning {

/// Waking a thread costs about as much as reducing this many elements.
inline constexpr i64 elements_per_worker = i64{1} << 15;
/// A mistyped thread count must not exhaust the process.
inline constexpr int max_workers = 1024;

}  // namespace vexact::detail::cpu::tuning
