#include "cpu/blocks.hpp"

#include "cpu/strided.hpp"

namespace vexact::detail::cpu {

void Blocks::evaluate(Evaluator& evaluator, Block& block) const {
  evaluator.run(block.first, block.size);
  block.x = evaluator.result(0);
  block.y = evaluator.result(job_.operands.size() - 1);

  // While this tile is reduced, fetch the next one of two of the inputs.
  block.ahead[0] = block.ahead[1] = reinterpret_cast<std::uintptr_t>(block.x);
  int streams = 0;
  for (const Layout& input : program_->inputs) {
    if (!input.is_contiguous()) continue;
    block.ahead[streams++] = reinterpret_cast<std::uintptr_t>(address_of(input, range_.begin));
    if (streams == 2) break;
  }
}

}  // namespace vexact::detail::cpu
