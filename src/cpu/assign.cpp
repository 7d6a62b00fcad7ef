#include <algorithm>
#include <cstring>

#include "core/arena.hpp"
#include "cpu/evaluator.hpp"
#include "cpu/passes.hpp"
#include "cpu/threads.hpp"
#include "cpu/tuning.hpp"

namespace vexact::detail::cpu {
namespace {

void assign_range(const Plan& plan, Range range) {
  if (range.begin == range.end) return;
  if (plan.is_copy()) {
    const Layout& output = plan.outputs[0];
    std::memmove(output.address_at(range.begin), plan.program.inputs[0].address_at(range.begin),
                 (range.end - range.begin) * size_of(output.type));
    return;
  }
  // With several outputs, none may be written until every result has been computed.
  const bool alone = plan.outputs.size() == 1;
  Arena arena;
  const std::pmr::vector<Strided> outputs(plan.outputs.begin(), plan.outputs.end(), &arena);
  const int longest = tuning::tile * (reads_little(plan.program) ? 2 : 1);
  Evaluator evaluator(plan.program, static_cast<int>(std::min<i64>(longest, range.end - range.begin)), !alone);
  Tiles tiles(plan, range);
  for (Tile tile; tiles.next(tile, evaluator.longest());) {
    void* const destination = alone ? outputs[0].in_place(tile) : nullptr;
    evaluator.run(tile, destination);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (evaluator.result(i) != destination) outputs[i].scatter(evaluator.result(i), tile);
    }
  }
}

}  // namespace

void assign(const Plan& plan, int threads) {
  const int workers = worker_count(plan.length, threads);
  run_workers(workers,
              [&](int worker) { assign_range(plan, share_of(plan.length, worker, workers, Tiles::granule_of(plan))); });
}

}  // namespace vexact::detail::cpu
