#pragma once

// The command's side of reading files: their options, and the choice of an array.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "command.hpp"
#include "io/open.hpp"
#include "missing.hpp"
#include "runner.hpp"

namespace vexact::cli {

inline constexpr const char* file_help =
    ".npy, .npz, .safetensors, a folder of them, a text table, or -; FILE:NAME picks one";
inline constexpr const char* all_help = "Treat every floating-point array of the file as one vector";

class FileOptions {
 public:
  void declare(const Command& command);

  /// Opens "FILE", "FILE:NAME" or "-", and notes what was guessed of its layout. `keys` is the name after --by.
  std::unique_ptr<io::Reader> open(const std::string& argument, Notes& notes, bool reread = false,
                                   const std::optional<std::string>& keys = std::nullopt);
  /// Notes each --ignore and --only that has matched nothing. Call it once every file has been opened.
  void note_unmatched(Notes& notes) const;

 private:
  [[nodiscard]] io::ReadOptions read_options() const;

  std::optional<std::string> raw_;
  std::optional<std::string> delimiter_;
  std::optional<std::string> decimal_;
  std::optional<std::string> thousands_;
  bool header_ = false;
  bool no_header_ = false;
  io::ReadOptions options_;
  std::set<std::string> matched_ignored_;
  std::set<std::string> matched_only_;
  bool used_standard_input_ = false;
};

/// The entry's type, and why it cannot be used.
std::string why_unsupported(const io::Entry& entry);

/// Throws unless some entry has a supported type.
void require_supported(const io::Reader& reader);

/// Notes the entries that are left out for their type. A column with nothing but words is not worth a note.
void note_unsupported(const io::Reader& reader, Notes& notes);

/// Erases every entry but the only one that has a supported type, or throws an error that lists their names.
void keep_only_array(io::Reader& reader, Notes& notes);

/// Reads entries whole, and shows the progress of that.
std::vector<io::Loaded> load(io::Reader& reader, std::span<io::Entry> wanted, Runner& runner,
                             io::Filler filler = io::Filler::nan);

/// Passes on each entry that has a supported type, whole. A table's columns are read together, and arrays one at a
/// time.
void for_each_loaded(io::Reader& reader, Runner& runner, io::Filler filler,
                     const std::function<void(const io::Entry&, const io::Loaded&)>& consume);

/// A loaded array, in the order that it is stored in.
Graph graph_of(const io::Loaded& data, const Shape& shape);

}  // namespace vexact::cli
