#include "files.hpp"

#include <algorithm>
#include <utility>

#include "io/error.hpp"
#include "io/utf8.hpp"

namespace vexact::cli {

namespace {

std::optional<char> character_of(const char* option, const std::optional<std::string>& text, std::string_view allowed) {
  if (!text) return std::nullopt;
  std::string spelled = *text;
  if (text == "tab" || text == "\\t") spelled = "\t";
  if (text == "space") spelled = " ";
  if (spelled.size() == 1 && allowed.find(spelled.front()) != std::string_view::npos) return spelled.front();
  throw ValueError(fmt::format("{} cannot be {}; see --help", option, io::cited(*text)));
}

bool is_supported(const io::Entry& entry) { return entry.type.has_value(); }

}  // namespace

void FileOptions::declare(const Command& command) {
  const Command files = command.group("Reading files");
  files.option("--raw TYPE", &raw_, "Bare little-endian f8_e4m3, f8_e5m2, f16, bf16, f32, f64, i8 to u64 or bool");
  files.option("--ignore NAME", &options_.ignored, "Leave out arrays or columns, by name or by glob; repeatable");
  files.option("--only NAME", &options_.only, "Leave out all others; repeatable");
  const Command tables = command.group("Reading text tables");
  io::TableOptions& table = options_.table;
  tables.option("--delimiter CHAR", &delimiter_, "Between fields: , ; | : tab, space and so on");
  tables.option("--decimal CHAR", &decimal_, "The decimal mark: . or ,");
  tables.option("--thousands CHAR", &thousands_, "Between thousands: , . ' _ or space");
  tables.option("--header", &header_, "The first row names the columns");
  tables.option("--no-header", &no_header_, "No row names the columns");
  tables.option("--skip-rows N", &table.skip_rows, "Leave out the first N lines");
  tables.option("--skip-footer N", &table.skip_footer, "Leave out the last N rows");
  tables.option("--missing TEXT", &table.missing, "Another cell that means no value; repeatable");
  tables.option("--keep-nan", &table.keep_nan, "Read nan as a value, not as a missing cell");
  tables.option("--comment TEXT", &table.comment, "What a comment line begins with: # by default, '' for none");
  tables.option("--ragged", &table.ragged, "Pad short rows with missing cells, and cut long ones");
}

io::ReadOptions FileOptions::read_options() const {
  io::ReadOptions options = options_;
  if (raw_) options.raw = detail::type_named(*raw_);
  if (raw_ && !options.raw) throw ValueError(fmt::format("--raw cannot be {}; see --help", io::cited(*raw_)));
  if (header_ && no_header_) throw ValueError("--header and --no-header contradict each other");
  io::TableOptions& table = options.table;
  if (header_ || no_header_) table.header = header_;
  table.delimiter = character_of("--delimiter", delimiter_, ",;|:\t !$%&*/=@\\^_~\x01\x1f");
  table.decimal = character_of("--decimal", decimal_, ".,");
  table.thousands = character_of("--thousands", thousands_, ",.'_ ");
  if (table.decimal && table.decimal == table.thousands) throw ValueError("--decimal and --thousands must differ");
  return options;
}

std::unique_ptr<io::Reader> FileOptions::open(const std::string& argument, Notes& notes, bool reread,
                                              const std::optional<std::string>& keys) {
  if ((argument == "-" || argument.starts_with("-:")) && std::exchange(used_standard_input_, true)) {
    throw ValueError("standard input can be only one of the files");
  }
  io::ReadOptions options = read_options();
  options.reread = reread;
  options.keys = keys;
  std::unique_ptr<io::Reader> reader = io::open(argument, options);
  matched_ignored_.insert(reader->matched_ignored.begin(), reader->matched_ignored.end());
  matched_only_.insert(reader->matched_only.begin(), reader->matched_only.end());
  for (const std::string& guess : reader->guesses()) notes.add(guess);
  return reader;
}

void FileOptions::note_unmatched(Notes& notes) const {
  for (const std::string& name : options_.ignored) {
    if (!matched_ignored_.contains(name)) notes.add(fmt::format("--ignore {} matches nothing", io::cited(name)));
  }
  for (const std::string& name : options_.only) {
    if (!matched_only_.contains(name)) notes.add(fmt::format("--only {} matches nothing", io::cited(name)));
  }
}

std::string why_unsupported(const io::Entry& entry) {
  return fmt::format("unsupported type {}{}{}", entry.dtype(), entry.remark.empty() ? "" : ": ", entry.remark);
}

void require_supported(const io::Reader& reader) {
  if (std::ranges::any_of(reader.entries, is_supported)) return;
  const std::string& file = reader.name();
  if (reader.entries.empty()) throw io::FileError(file, "it has no arrays");
  const io::Entry& first = reader.entries.front();
  if (reader.entries.size() == 1 && !reader.is_table()) throw io::FileError(file, "{}", why_unsupported(first));
  throw io::FileError(file, "nothing to compute on: {} has {}", io::cited(first.name), why_unsupported(first));
}

void note_unsupported(const io::Reader& reader, Notes& notes) {
  std::vector<io::Entry> left_out;
  for (const io::Entry& entry : reader.entries) {
    if (!entry.type && (!reader.is_table() || !entry.remark.empty())) left_out.push_back(entry);
  }
  if (left_out.empty()) return;
  notes.add(fmt::format("{}: left out {}{} {}", reader.name(), io::names_of(left_out),
                        left_out.size() == 1 ? ", of" : "; the first has", why_unsupported(left_out.front())));
}

void keep_only_array(io::Reader& reader, Notes& notes) {
  require_supported(reader);
  const std::string& file = reader.name();
  const std::size_t others = std::erase_if(reader.entries, [](const io::Entry& entry) { return !entry.type; });
  if (reader.entries.size() > 1) {
    throw io::FileError(file, "it has {} {}; pick one as FILE:NAME from {}", reader.entries.size(),
                        reader.is_table() ? "numeric columns" : "arrays", io::names_of(reader.entries));
  }
  if (others > 0) {
    notes.add(
        fmt::format("{}: using {}, since nothing else in it has a supported type", file, io::names_of(reader.entries)));
  }
}

std::vector<io::Loaded> load(io::Reader& reader, std::span<io::Entry> wanted, Runner& runner, io::Filler filler) {
  return io::load(reader, wanted, [&] { runner.progress.update(reader.position(), reader.size()); }, filler);
}

void for_each_loaded(io::Reader& reader, Runner& runner, io::Filler filler,
                     const std::function<void(const io::Entry&, const io::Loaded&)>& consume) {
  const std::size_t together = reader.is_table() ? reader.entries.size() : 1;
  for (std::size_t first = 0; first < reader.entries.size(); first += together) {
    const std::span<io::Entry> entries = std::span(reader.entries).subspan(first, together);
    const std::vector<io::Loaded> loaded = load(reader, entries, runner, filler);
    for (std::size_t i = 0; i < together; ++i) {
      if (entries[i].type) consume(entries[i], loaded[i]);
    }
  }
}

Graph graph_of(const io::Loaded& data, const Shape& shape) {
  const Array& array = data.array;
  return data.fortran_order ? Graph::shaped(array.data, array.type, array.device, io::fortran_axes(shape), data.owner)
                            : Graph::dense(array.data, array.type, array.device, shape, data.owner);
}

}  // namespace vexact::cli
