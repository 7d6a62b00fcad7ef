#include "cpu/blocks.hpp"

#include <utility>

#include "cpu/strided.hpp"

namespace vexact::detail::cpu {

void Blocks::evaluate(Evaluator& evaluator, Block& block) const {
  evaluator.run(block.first, block.size);
  block.x = evaluator.result(0);
  block.y = evaluator.result(job_.operands.size() - 1);

  // While this tile is reduced, fetch the next one of two of the inputs.
  block.ahead = reinterpret_cast<std::uintptr_t>(block.x);
  block.second_stream = 0;
  if (!tuning::prefetches_far()) block.sweeps *= tuning::near_tile_fraction;
  bool first = true;
  for (const Layout& input : program_->inputs) {
    if (!input.is_contiguous()) continue;
    const auto next = reinterpret_cast<std::uintptr_t>(address_of(input, range_.begin));
    if (!std::exchange(first, false)) {
      block.second_stream = next - block.ahead;
      return;
    }
    block.ahead = next;
  }
}

}  // namespace vexact::detail::cpu
