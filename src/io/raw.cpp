#include "io/raw.hpp"

#include <cstdint>
#include <utility>

#include "io/elements.hpp"
#include "io/error.hpp"

namespace vexact::io {

namespace {

class RawReader final : public Reader {
 public:
  RawReader(Input input, Type type) : Reader(std::move(input)), type_(type) {
    Entry& entry = entries.emplace_back(nameless_entry(input_));
    entry.type = type;
    entry.shaped = false;
    entry.shape = shape_of(input_.size().value_or(0));
  }

  void read(std::span<Entry> wanted, const Consumer& consume) override {
    if (wanted.empty()) return;
    input_.seek(0);
    if (input_.resident()) {
      return read_elements(input_, wanted[0], {}, input_.name(), [&](const Piece& piece) { consume(0, piece); });
    }
    do {
      const std::string_view bytes = input_.peek(piece_bytes);
      wanted[0].shape = shape_of(input_.position() + bytes.size());
      consume(0, {array_in(bytes, type_)});
      input_.consume(bytes.size());
    } while (!input_.peek(1).empty());
  }

 private:
  [[nodiscard]] Shape shape_of(std::size_t bytes) const {
    const auto size = static_cast<std::size_t>(detail::size_of(type_));
    if (bytes % size != 0) {
      throw FileError(input_.name(), "its {} bytes are not a whole number of {} elements; check --raw", bytes,
                      detail::name_of(type_));
    }
    return {static_cast<std::int64_t>(bytes / size)};
  }

  Type type_;
};

}  // namespace

std::unique_ptr<Reader> open_raw(Input input, Type type) { return std::make_unique<RawReader>(std::move(input), type); }

}  // namespace vexact::io
