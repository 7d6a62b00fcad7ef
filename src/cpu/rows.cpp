// A fused assignment: a thread takes a few whole rows through every step while they are in its cache.

#include "core/rows.hpp"

#include <algorithm>
#include <vector>

#include "cpu/lanes.hpp"
#include "cpu/passes.hpp"

namespace vexact::detail::cpu {
namespace {

/// x, y and the condition, for a tile.
using Values = std::array<void*, 3>;

/// Whether lanes suit every fold. Many rows then go in tiles that stay in L1, too short to pay for a call each.
bool suits_lanes(const Plan& plan) {
  const auto suits = [&](const RowFold& fold) {
    const bool anchors_pay = needs_products(fold.work) && plan.program.steps[fold.operands[0]].type == Type::f64;
    return plan.length <= (anchors_pay ? tuning::longest_row_of_products : tuning::panel);
  };
  return plan.length >= tuning::shortest_row && std::ranges::all_of(plan.program.folds, suits);
}

/// Each fold is made at the first of its steps: in lanes that are kept from tile to tile, or else by a call of its own.
class Folder final : public RowFolder {
 public:
  Folder(const Plan& plan, int most_rows, bool in_lanes)
      : plan_(plan), results_(plan.program.steps.size()), kept_(in_lanes ? plan.program.folds.size() : 0) {
    for (const RowFold& fold : plan.program.folds) {
      for (const int step : fold.steps) results_[step].resize(most_rows);
    }
  }

  void* reduce(int step, const Values& operands, int rows) override {
    const int which = plan_.program.steps[step].input;
    const RowFold& fold = plan_.program.folds[which];
    if (step == std::ranges::min(fold.steps) &&
        (kept_.empty() || !settle_in_lanes(fold, kept_[which], operands, rows))) {
      const Request request = request_of(fold, operands, rows);
      cpu::reduce(request, fold.wanted, request.planned().outputs);
    }
    return results_[step].data();
  }

 private:
  /// The lanes take only types and options from the request, so that of the first tile serves for all.
  struct Kept {
    Request request;
    Needs needs;
    std::unique_ptr<Lanes> lanes;

    Kept(Folder& folder, const RowFold& fold, const Values& operands, int rows)
        : request(folder.request_of(fold, operands, rows)),
          needs(request, fold.wanted),
          lanes(Lanes::make(request, needs, request.x_wide)) {}
  };

  /// False if any result is in doubt.
  bool settle_in_lanes(const RowFold& fold, std::optional<Kept>& slot, const Values& operands, int rows) {
    const Kept& kept = slot ? *slot : slot.emplace(*this, fold, operands, rows);
    const auto length = static_cast<int>(plan_.length);
    kept.lanes->add_rows({operands[0], operands[kept.request.is_pair() ? 1 : 0], length, length,
                          static_cast<const u8*>(operands[2]), rows, length});
    kept.lanes->close();
    PerLane<Verdict> verdicts;
    for (std::size_t i = 0; i < fold.wanted.size(); ++i) {
      if (finish_lanes(kept.request.finish, kept.needs, kept.lanes->found, rows, fold.wanted[i],
                       results_[fold.steps[i]].data(), verdicts)) {
        return false;
      }
    }
    return true;
  }

  Request request_of(const RowFold& fold, const Values& operands, int rows) {
    const Shape shape{rows, plan_.length};
    Node node{.reducing = std::make_shared<const Reducing>(Reducing{shape, {false, true}, fold.ddof, fold.skip_nan})};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (fold.operands[i] < 0) continue;
      node.operands[i] =
          Graph::dense(operands[i], plan_.program.steps[fold.operands[i]].type, Device::cpu(), shape).node();
    }
    outputs_.clear();
    for (const int step : fold.steps)
      outputs_.push_back({results_[step].data(), plan_.program.steps[step].type, {{rows, 1}}});
    return {node, fold.wanted, outputs_, Device::cpu(), {.threads = 1}};
  }

  const Plan& plan_;
  std::vector<std::vector<u64>> results_;
  std::vector<Layout> outputs_;
  std::vector<std::optional<Kept>> kept_;
};

void assign_some_rows(const Plan& plan, Range rows) {
  if (rows.begin == rows.end) return;
  const auto length = static_cast<int>(plan.length);
  const bool in_lanes = (rows.end - rows.begin) * length > tuning::fused_tile && suits_lanes(plan);
  const i64 elements = in_lanes ? tuning::evaluated_panel : tuning::fused_tile;
  const auto most = static_cast<int>(std::clamp<i64>(elements / length, 1, rows.end - rows.begin));
  std::vector<Strided> outputs;
  for (const Layout& output : plan.outputs) {
    const std::span<const Axis> axes = gives_rows(plan) ? plan.kept_axes(output) : output.axes;
    outputs.emplace_back(Layout{output.data, output.type, {axes.begin(), axes.end()}});
  }
  Evaluator evaluator(plan.program, most * length, outputs.size() > 1, most < rows.end - rows.begin ? length : 0);
  Folder folder(plan, most, in_lanes);
  for (i64 row = rows.begin; row < rows.end; row += most) {
    const auto count = static_cast<int>(std::min<i64>(most, rows.end - row));
    const Tile tile{row * length, count * length};
    const Tile written = gives_rows(plan) ? Tile{row, count} : tile;
    check_interrupt(tile.first, tile.count);
    void* const destination = outputs.size() == 1 && !gives_rows(plan) ? outputs[0].in_place(written) : nullptr;
    evaluator.run(tile, destination, &folder, count);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (evaluator.result(i) != destination) outputs[i].scatter(evaluator.result(i), written);
    }
  }
}

}  // namespace

void assign_rows(const Plan& plan, int threads) {
  const int workers = worker_count(plan.results * plan.length, threads);
  run_workers(workers, [&](int worker) { assign_some_rows(plan, share_of(plan.results, worker, workers, 1)); });
}

}  // namespace vexact::detail::cpu
