#include "vexact/detail/share.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "core/operation.hpp"
#include "engine/outcome.hpp"
#include "engine/tally_format.hpp"

namespace vexact::detail {
namespace {

constexpr u8 stats_call = 0xff;
constexpr u8 all_reduce_call = 0xfe;

/// Bytes alone, so that it is the same on every machine.
struct Message {
  u8 call;
  Outcome outcome;
  std::array<std::byte, encoded_tally_bytes> tally;
};

std::string name_of_call(u8 call) {
  if (call == all_reduce_call) return "mpi::all_reduce";
  return "mpi::" + std::string(call == stats_call ? "stats" : name_of(static_cast<Reduction>(call)));
}

/// The message of the bytes that `make` gives, or of the error that it throws, with `origin` before the cause.
template <class Make>
Share message_of(u8 call, const std::string& origin, const Make& make) noexcept {
  Message message{call, {}, {}};
  try {
    std::ranges::copy(operation(name_of_call(call) + origin, make), message.tally.begin());
  } catch (const std::exception& error) {
    message.outcome = Outcome::of(error);
  }
  return std::bit_cast<Share>(message);
}

Tally local_tally(std::optional<Reduction> reduction, std::span<const Graph> operands, const Options& options,
                  const Graph* where) {
  // The bytes have no form for squares beside a sum without the extremes that bound them.
  const Work work = reduction && work_for(*reduction) != Work::moments ? work_for(*reduction) : Work::stats;
  const Request request = request_for(operands, where, work, needs_extremes(work), options);
  if (work == Work::extremes) {
    // Extremes with no types say that the sums were not kept.
    Tally tally = Tally::of(request);
    tally.elements.types = {};
    tally.elements.special_kinds = 0;
    return tally;
  }
  if (reduction != Reduction::max_abs_diff) return Tally::of(request);
  Tally tally;
  tally.elements.count = 1;
  tally.extremes.min = tally.extremes.max = {largest_difference(request), 0};
  return tally;
}

}  // namespace

Share make_share(std::optional<Reduction> reduction, const std::function<std::vector<Graph>()>& operands,
                 const Options& options, int rank, const Graph* where) noexcept {
  return message_of(reduction ? static_cast<u8>(*reduction) : stats_call, " on rank " + std::to_string(rank),
                    [&] { return encode(local_tally(reduction, operands(), options, where)); });
}

Share make_share(const std::function<const Accumulator&()>& accumulator, int rank) noexcept {
  return message_of(all_reduce_call, " on rank " + std::to_string(rank), [&] { return accumulator().to_bytes(); });
}

void merge_shares(const Share& earlier, Share& later) noexcept {
  const auto first = std::bit_cast<Message>(earlier);
  const auto second = std::bit_cast<Message>(later);
  if (first.outcome.failed()) later = earlier;
  if (first.outcome.failed() || second.outcome.failed()) return;
  later = message_of(first.call, "", [&] {
    if (first.call != second.call) throw ValueError("another rank called " + name_of_call(second.call));
    Tally tally = decode(first.tally);
    tally.merge(decode(second.tally));
    return encode(tally);
  });
}

Accumulator open_share(const Share& share) {
  const auto message = std::bit_cast<Message>(share);
  if (message.outcome.failed()) message.outcome.raise();
  return Accumulator::from_bytes(message.tally);
}

}  // namespace vexact::detail
