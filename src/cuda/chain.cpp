#include "cuda/chain.hpp"

#include <cstdint>
#include <vector>

#include "cuda/algorithms.hpp"
#include "cuda/kernels/link.hpp"
#include "cuda/mailbox.hpp"
#include "cuda/runtime.hpp"
#include "cuda/tuning.hpp"

namespace vexact::detail::cuda {
namespace {

/// A block waits on memory about as long to begin an array as to fold this many elements. So each is given as much more
/// of the line, which spreads many short ones over the blocks.
constexpr i64 link_weight = 8192;
/// Links and spans begin at multiples of this, so that cutting an aligned array leaves no ragged ends.
constexpr i64 line_unit = 512;

i64 rounded_up(i64 length) { return divide_up(length, line_unit) * line_unit; }

/// Its words are yet to be added.
Source source_of(const Request& request) {
  const bool is_bool = request.x_type == Type::boolean;
  Source source(request, true);
  source.code = Text().add("using Source = Chain<", request.x_type, ", ", request.x_wide, ", ", is_bool, ">;\n").text;
  source.words.clear();
  return source;
}

Algorithm algorithm_of(const Request& request) {
  Algorithm algorithm = by_blocks({Pass::Fold::exact, request.work});
  algorithm.file = "chain";
  return algorithm;
}

}  // namespace

std::string code_of_chain(const Request& request) { return code_of(source_of(request), algorithm_of(request)); }

void total_of_chain(const Request& request, std::span<const Chained> arrays, Totals& totals) {
  const auto base = reinterpret_cast<std::intptr_t>(arrays[0].data) / pack_bytes * pack_bytes;
  std::vector<Link> links;
  links.reserve(arrays.size());
  i64 line = 0;
  for (const Chained& array : arrays) {
    const i64 offset = (reinterpret_cast<std::intptr_t>(array.data) - base) / size_of(request.x_type);
    links.push_back({offset, array.size, array.index, line});
    line += rounded_up(array.size) + link_weight;
  }

  const Stream stream = request.run.stream;
  const DeviceScope scope(request.device);
  Source source = source_of(request);
  const Kernel kernel(source, algorithm_of(request), request.device);
  const i64 most_blocks = std::min<i64>(kernel.wave(), tuning::most_blocks_for_result);
  const i64 span = std::max(rounded_up(divide_up(line, most_blocks)), link_weight);

  Mailbox mailbox(request.device, stream);
  const std::size_t bytes = links.size() * sizeof(Link);
  const StreamBuffer table(bytes, request.device, stream);
  check(cudaMemcpyAsync(table.data(), links.data(), bytes, cudaMemcpyHostToDevice, stream), "copying");
  add_words(source.words, {});
  // The strides of the elements and of their indices, and then the members in their order.
  source.words.insert(source.words.end(), {1, 1, static_cast<u64>(base), reinterpret_cast<std::uintptr_t>(table.data()),
                                           links.size(), static_cast<u64>(span)});

  Launch launch{};
  launch.sweep.packed = true;
  launch.results = 1;
  launch.counters = static_cast<Counters*>(mailbox.zeroed());
  launch.partials = mailbox.scratch();
  launch.reply = mailbox.reply();
  launch.flag = mailbox.flag();
  launch.skip_nan = request.skip_nan;
  kernel.enqueue(1, divide_up(line, span), launch, stream);
  mailbox.wait();
  static_cast<const ExactReply*>(mailbox.reply())->set(totals);
}

}  // namespace vexact::detail::cuda
