#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/input.hpp"
#include "io/shape.hpp"

namespace vexact::io {

/// One array of a file, or one column of a table. The type and shape of a column, and the shape of piped raw bytes,
/// are final only once it has been read.
struct Entry {
  std::string name;
  /// False if the name is made up, because the file holds one array and gives it none.
  bool named = true;
  /// Absent if the type is not supported. Then `unsupported` names it, and `remark` may say more.
  std::optional<Type> type = std::nullopt;
  std::string unsupported{};
  std::string remark{};
  Shape shape{};
  /// False for raw bytes, whose shape is only their number.
  bool shaped = true;
  /// Whether a column has missing cells.
  bool has_holes = false;
  /// The reader's own number for it.
  std::size_t slot = 0;

  [[nodiscard]] std::string dtype() const { return type ? std::string(detail::name_of(*type)) : unsupported; }
};

/// Consecutive elements of an entry, in C order: contiguous, aligned, and in the host's byte order.
struct Piece {
  /// A column's are f64, with NaN for each missing cell.
  Array values;
  /// Whether they are the whole array. Then `owner`, if set, keeps them; other pieces last only during the call.
  bool whole = false;
  std::shared_ptr<const void> owner = nullptr;
  /// While a column has held nothing but whole numbers: the same cells as i64, without the missing ones.
  std::optional<Array> integers = std::nullopt;
};

/// An open file of any format.
class Reader {
 public:
  /// Takes an entry's place among the wanted ones, and its next piece.
  using Consumer = std::function<void(std::size_t, const Piece&)>;

  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  /// Passes on at least one piece of each wanted entry that has a supported type. `wanted` is a part of `entries`.
  /// A pipe can be read once.
  virtual void read(std::span<Entry> wanted, const Consumer& consume) = 0;
  /// A table's entries are interleaved, so one pass reads any number of them.
  [[nodiscard]] virtual bool is_table() const { return false; }
  /// What was detected, for a format that does not describe itself.
  [[nodiscard]] virtual std::string description() const { return {}; }

  [[nodiscard]] const Input& input() const { return input_; }

  /// In the order of their data. The caller may erase those that it has no use for.
  std::vector<Entry> entries;

 protected:
  explicit Reader(Input input) : input_(std::move(input)) {}

  Input input_;
};

}  // namespace vexact::io
