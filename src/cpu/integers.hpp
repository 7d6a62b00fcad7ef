#pragma once

// Folds of integers that stay integers. Those of under 64 bits have a float for their wide type, but their extremes
// and distances are found several times sooner as they are.

#include <array>
#include <memory>

#include "core/differences.hpp"
#include "cpu/blocks.hpp"
#include "cpu/lanes.hpp"

namespace vexact::detail::cpu {

/// Whether the operands are integers of one type, of under 64 bits, and all of them count.
bool has_narrow_integers(const Request& request);

/// The loops for one width of integer, which integers.cpp explains.
struct IntegerLoops {
  std::array<i64, 2> (*greatest)(const void* x, int count, i64 sign);
  void (*raise_each)(void* best, const void* x, int count, i64 flip);
  int (*find)(const void* x, int count, i64 bits);
  void (*offer)(Greatest<i64>& best, const Block& block, i64 bits, i64 key);
  u64 (*largest_gap)(const Block& block, i64 flip);
};

// These take blocks of integers, of which only those of 64 bits can be summed. They answer as for the wide type. For
// extremes, here and below, bools need not be 0 or 1.
void find_integer_extremes(Blocks& blocks, Extremes& extremes);
void total_integers(Blocks& blocks, Work work, Totals& totals);
void find_integer_distance(Blocks& blocks, Distance& distance);

/// For the extremes of panels that have not been widened. Those of columns get no indices.
std::unique_ptr<Lanes> make_narrow_lanes(const Request& request, const Needs& needs);

}  // namespace vexact::detail::cpu
