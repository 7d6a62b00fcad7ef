#pragma once

#include "core/portable.hpp"

namespace vexact::detail::cuda::tuning {

/// More digits than this do not fit a thread's registers, and cost more than finding each term's own.
inline constexpr int most_anchored_digits = 8;
/// About the most terms that a thread takes before it passes its digits on. A warp's must stay within `most_load`.
inline constexpr i64 terms_for_thread = 4096;
/// A block goes on to more work beyond this many waves, since each warp ends by reading one shared word.
inline constexpr i64 most_digit_waves = 16;
/// The words of digits that a thread can keep beside its loads in 64 registers.
inline constexpr int light_words = 8;

}  // namespace vexact::detail::cuda::tuning
