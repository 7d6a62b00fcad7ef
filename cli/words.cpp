#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common.hpp"
#include "format.hpp"
#include "io/npy_writer.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "vexact/error.hpp"
#include "words_pieces.hpp"

namespace vexact::cli {

namespace {

using detail::Array;

struct Arguments {
  Common common;
  std::string file = "-";
  std::optional<std::string> output;
  std::int64_t most = 0;
};

/// Writes the result of a piece to the front of an array on its device, and returns the result's size.
using Function = std::function<std::int64_t(const Array&, const Piece&)>;

void read_pieces(const Arguments& arguments, bool shows_progress, const std::function<void(const Piece&)>& use) {
  const Device device = arguments.common.device();
  io::Input input = io::Input::open(arguments.file);
  Progress progress(shows_progress);
  for_each_piece(input, device, arguments.common.run_options(), progress, use);
}

/// Hands `use` the result of each piece, on the host.
template <class T>
void read_results(const Arguments& arguments, const io::Output& output, const Function& function,
                  const std::function<void(std::span<T>, const Piece&)>& use) {
  const Device device = arguments.common.device();
  const std::shared_ptr<void> host = detail::allocate(piece_bytes, detail::type_of<T>, Device::cpu());
  const std::shared_ptr<void> room =
      device.is_cuda() ? detail::allocate(piece_bytes, detail::type_of<T>, device) : host;
  read_pieces(arguments, !output.is_terminal(), [&](const Piece& piece) {
    Array result{room.get(), piece.text.bytes.size, 1, detail::type_of<T>, device};
    result.size = function(result, piece);
    const std::span elements(static_cast<T*>(host.get()), static_cast<std::size_t>(result.size));
    if (room != host) detail::copy(detail::array_of(elements), result, arguments.common.run_options());
    use(elements, piece);
  });
}

void write_numbers(const Arguments& arguments, bool are_offsets, const Function& function) {
  io::Output output(arguments.output.value_or("-"));
  std::optional<io::NpyWriter> npy;
  if (arguments.output) npy.emplace(output, detail::Type::i64);
  std::string lines;
  read_results<std::int64_t>(arguments, output, function, [&](std::span<std::int64_t> numbers, const Piece& piece) {
    if (are_offsets) {
      for (std::int64_t& number : numbers) number += piece.offset;
    }
    if (npy) return npy->append(detail::array_of(numbers));
    lines.clear();
    append_lines(lines, detail::array_of(numbers));
    output.write(lines);
  });
  npy ? npy->commit() : output.commit();
}

void write_text(const Arguments& arguments, const Function& function) {
  if (arguments.common.json) throw ValueError("--json does not apply: the result is the text itself");
  io::Output output(arguments.output.value_or("-"));
  read_results<char>(arguments, output, function, [&](std::span<char> text, const Piece& piece) {
    output.write(piece.is_mark ? byte_order_mark : std::string_view(text.data(), text.size()));
  });
  output.commit();
}

void count(const Arguments& arguments, const RunOptions& options) {
  std::int64_t words = 0;
  read_pieces(arguments, true, [&](const Piece& piece) { words += detail::word_count(piece.text, options); });
  print_value(detail::Scalar::of(words), arguments.common.json);
}

void lengths(const Arguments& arguments, const RunOptions& options) {
  std::map<std::int64_t, std::int64_t> total;
  read_pieces(arguments, true, [&](const Piece& piece) {
    if (piece.is_unfinished) return;
    for (const auto& [length, words] : detail::word_lengths(piece.text, options)) total[length] += words;
  });
  Json::Members members;
  std::vector<Bar> bars;
  for (const auto& [length, words] : total) {
    members.emplace_back(std::to_string(length), words);
    bars.push_back({std::to_string(length), words});
  }
  if (arguments.common.json) return print_json({{"lengths", Json::object(members)}});
  print(bars.empty() ? "no words\n" : bar_chart(bars));
}

void positions(const Arguments& arguments, const RunOptions& options) {
  write_numbers(arguments, false, [&](const Array& output, const Piece& piece) {
    detail::word_positions(output, piece.text, options);
    return output.size;
  });
}

void heads(const Arguments& arguments, const RunOptions& options) {
  write_numbers(arguments, true, [&](const Array& output, const Piece& piece) {
    return detail::word_heads(output, piece.text, options);
  });
}

void swap_pairs(const Arguments& arguments, const RunOptions& options) {
  write_text(arguments, [&](const Array& output, const Piece& piece) {
    detail::swap_pairs(output, piece.text, options);
    return output.size;
  });
}

void clamp(const Arguments& arguments, const RunOptions& options) {
  write_text(arguments, [&](const Array& output, const Piece& piece) {
    return detail::clamp_words(output, piece.text, arguments.most, options);
  });
}

}  // namespace

void add_words(const Command& vexact) {
  const Command words = vexact.subcommand(
      "words", "Count, find, measure or edit the words of a text",
      "  vexact words count book.txt\n  vexact words lengths book.txt\n  echo abcdef abc | vexact words clamp --max 3");
  const auto arguments = std::make_shared<Arguments>();
  const auto add = [&](const std::string& name, void (*body)(const Arguments&, const RunOptions&),
                       const std::string& summary, const std::string& example, const std::string& output_name = "") {
    const Command command = words.subcommand(name, summary, "  vexact words " + name + " " + example);
    command.option("FILE", &arguments->file, "A text; the default is -, standard input");
    if (!output_name.empty()) {
      command.option("-o,--output " + output_name, &arguments->output, "Write the result to this file");
    }
    arguments->common.declare(command);
    command.action([arguments, body] {
      body(*arguments, arguments->common.run_options());
      return Status::done;
    });
    return command;
  };
  add("count", count, "Count the words", "book.txt");
  add("lengths", lengths, "Chart how many words have each length, in characters", "book.txt");
  add("positions", positions, "For each byte, the place of its character in its word; 0 at white space",
      "book.txt -o positions.npy", "OUT.npy");
  add("heads", heads, "The byte offset of each word", "book.txt -o heads.npy", "OUT.npy");
  add("swap-pairs", swap_pairs, "Swap characters 1 and 2, 3 and 4, ... of each word", "book.txt -o swapped.txt", "OUT");
  add("clamp", clamp, "Cut each word of more than K characters to its first K and a dash", "--max 3 book.txt", "OUT")
      .required("--max K", &arguments->most, "The most characters that a word keeps");
}

}  // namespace vexact::cli
