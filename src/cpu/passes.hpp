#pragma once

// The CPU's side of `Backend`. The calling thread must be in the default floating-point mode.

#include "core/backend.hpp"

namespace vexact::detail::cpu {

Bounds enclose(const Job& job, Work work);
void total(const Job& job, Work work, Totals& totals);
Distance distance(const Job& job);
Differences compare(const Job& job, Type actual, const Tolerance& tolerance);
void assign(const Program& program, std::span<const Layout> outputs, i64 size, int threads);

}  // namespace vexact::detail::cpu
