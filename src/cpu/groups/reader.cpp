#include "cpu/groups/reader.hpp"

#include <algorithm>

namespace vexact::detail::cpu {

Sheets::Sheets(const Request& request)
    : request(request), program(request.planned().program), rows(request.planned().length), count(request.results()) {
  const Plan& plan = request.planned();
  if (!plan.by_columns) return;
  columns = plan.sizes[plan.kept - 1];
  count /= columns;
  for (Layout& input : program.inputs) {
    const auto last_kept = input.axes.begin() + static_cast<std::ptrdiff_t>(plan.kept) - 1;
    std::rotate(last_kept, last_kept + 1, input.axes.end());
  }
}

Reader::Reader(const Sheets& sheets)
    : sheets_(sheets),
      evaluator_(sheets.program, static_cast<int>(std::min<i64>(tuning::tile, sheets.position(sheets.count, 0))),
                 false) {}

Dealt Reader::read(Tile tile) {
  check_interrupt(std::exchange(elements_, elements_ + tile.count), tile.count);
  evaluator_.run(tile);
  const Request& request = sheets_.request;
  const auto* const where = request.masked ? static_cast<const u8*>(evaluator_.result(request.condition())) : nullptr;
  return {evaluator_.result(0),
          evaluator_.result(request.is_pair() ? 1 : 0),
          where,
          slots.data(),
          indices.data(),
          tile.count};
}

const i64* Reader::keys() const {
  return static_cast<const i64*>(evaluator_.result(sheets_.program.results.size() - 1));
}

}  // namespace vexact::detail::cpu
