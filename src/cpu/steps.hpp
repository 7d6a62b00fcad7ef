#pragma once

#include <optional>

#include "vexact/detail/promotion.hpp"

namespace vexact::detail::cpu {

/// One step over `count` contiguous elements. `result` may be exactly an operand of the same width.
using StepLoop = void (*)(void* result, const void* a, const void* b, const void* c, int count);

/// The loops for the best instruction set that this CPU has.
StepLoop apply_loop(Op op, Type computed_in);
StepLoop cast_loop(Type to, Type from);
/// The part of `apply_loop` for the correctly rounded functions.
StepLoop function_loop(Op op, Type computed_in);

/// (a first b) second c. Null unless both add, subtract or multiply floats.
StepLoop chain_loop(Op first, Op second, Type computed_in);

/// The same over `rows` stretches of `length`, where b and c have one element for each.
using RowsLoop = void (*)(void* result, const void* a, const void* b, const void* c, int rows, int length);

/// Null unless it subtracts, multiplies or divides floats, or subtracts and `then` multiplies them.
RowsLoop rows_loop(Op op, std::optional<Op> then, Type computed_in);

/// Fills each of `rows` stretches of `length` with its own element, of `width` bytes.
void spread(void* tile, const void* of_rows, int width, int rows, int length);

}  // namespace vexact::detail::cpu
