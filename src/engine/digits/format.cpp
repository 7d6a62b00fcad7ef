#include "engine/digits/format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "core/checksum.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::digits {
namespace {

/// The text "vexactAA", as a little-endian word.
constexpr u64 magic = 0x4141746361786576;
constexpr u64 version = 1;
constexpr u64 has_specials = 1;
constexpr u64 has_skipped = 2;
constexpr int types_shift = 8;
constexpr std::size_t word_bytes = 8;
/// Those before the shape.
constexpr std::size_t header_words = 7;

constexpr int digit_bytes = digit_bits / 8;
static_assert(digit_bits % 8 == 0 && exponent_of(0) % 8 == 0);
/// No term has a bit below the one, or at or above the other.
constexpr int lowest_exponent = -1080;
constexpr int highest_exponent = 1024;

/// There is room for one more than any window has.
using Digits = std::array<u64, 64>;

/// Gives a sum's digits in two's complement, with one more for what is carried out of the top, and its sign as a mask.
u64 in_twos_complement(const Planes& planes, i64 index, Digits& digits) {
  i128 carry = 0;
  for (int k = 0; k <= planes.window.digits(); ++k, carry >>= digit_bits) {
    if (k < planes.window.digits()) carry += static_cast<i64>(planes.digit(planes.window.first + k)[index]);
    digits[k] = static_cast<u64>(carry) & digit_mask;
  }
  return static_cast<u64>(carry) & digit_mask;
}

/// The fewest bytes that hold every sum and its sign, counted from the lowest of the first digit.
struct ByteRange {
  ByteRange(const Planes& planes, i64 size) {
    Digits digits;
    Digits ones{};
    Digits unlike_sign{};
    const int count = planes.window.digits() + 1;
    for (i64 i = 0; i < size && count > 1; ++i) {
      const u64 sign = in_twos_complement(planes, i, digits);
      for (int k = 0; k < count; ++k) {
        ones[k] |= digits[k];
        unlike_sign[k] |= digits[k] ^ sign;
      }
    }
    for (int k = 0; k < count; ++k) {
      if (end == 0 && ones[k] != 0) {
        first = k * digit_bytes + std::countr_zero(ones[k]) / 8;
        end = first + 1;
      }
      if (end > 0 && unlike_sign[k] != 0)
        end = k * digit_bytes + static_cast<int>(std::bit_width(unlike_sign[k])) / 8 + 1;
    }
  }

  int first = 0;
  int end = 0;
};

void append_sums(std::vector<std::byte>& bytes, const Planes& planes, i64 size, ByteRange range) {
  const int width = range.end - range.first;
  bytes.resize(bytes.size() + size * width);
  std::byte* next = bytes.data() + bytes.size() - size * width;
  Digits digits;
  std::array<std::byte, Digits().size() * digit_bytes> whole{};
  for (i64 i = 0; i < size && width > 0; ++i) {
    in_twos_complement(planes, i, digits);
    for (int k = 0; k <= planes.window.digits(); ++k) {
      for (int j = 0; j < digit_bytes; ++j) whole[k * digit_bytes + j] = static_cast<std::byte>(digits[k] >> 8 * j);
    }
    next = std::copy_n(whole.begin() + range.first, width, next);
  }
}

void append_word(std::vector<std::byte>& bytes, u64 value) {
  for (std::size_t i = 0; i < word_bytes; ++i) bytes.push_back(static_cast<std::byte>(value >> 8 * i));
}

u64 word_at(std::span<const std::byte> bytes, std::size_t index) {
  u64 value = 0;
  for (std::size_t i = 0; i < word_bytes; ++i) value |= std::to_integer<u64>(bytes[index * word_bytes + i]) << 8 * i;
  return value;
}

void require(bool holds, const char* otherwise) {
  if (!holds) throw ValueError(std::string("the bytes are damaged: ") + otherwise);
}

/// What the words before the sums say.
struct Header {
  u64 flags;
  i64 length;
  i64 exponent;
  u64 width;
  Shape shape;

  [[nodiscard]] u64 bytes_for_each() const {
    return width + ((flags & has_specials) != 0 ? 1 : 0) + ((flags & has_skipped) != 0 ? word_bytes : 0);
  }
};

/// Checks all that does not depend on the sums.
Header read_header(std::span<const std::byte> bytes) {
  const std::size_t words = bytes.size() / word_bytes;
  if (words > 0 && word_at(bytes, 0) != magic) throw ValueError("these are not the bytes of an array accumulator");
  if (words > 1 && word_at(bytes, 1) != version) {
    throw ValueError("the bytes are in format version " + std::to_string(word_at(bytes, 1)) +
                     ", and this release reads up to " + std::to_string(version) +
                     ": they are from a newer vexact, or damaged");
  }
  if (words <= header_words || word_at(bytes, 6) >= words - header_words) {
    throw ValueError("the bytes are truncated, or damaged: " + std::to_string(bytes.size()) +
                     " do not hold the header");
  }
  Header header{word_at(bytes, 2), static_cast<i64>(word_at(bytes, 3)), static_cast<i64>(word_at(bytes, 4)),
                word_at(bytes, 5), Shape(word_at(bytes, 6))};
  i64 size = 1;
  bool is_empty = false;
  for (std::size_t axis = 0; axis < header.shape.size(); ++axis) {
    const i64 along = header.shape[axis] = static_cast<i64>(word_at(bytes, header_words + axis));
    require(along >= 0 && !__builtin_mul_overflow(size, std::max<i64>(along, 1), &size), "the shape is out of range");
    is_empty = is_empty || along == 0;
  }
  require(header.width <= 512, "the width is out of range");
  const u128 wanted =
      u128{header.bytes_for_each()} * (is_empty ? 0 : size) + u128{header_words + header.shape.size() + 1} * word_bytes;
  if (wanted != bytes.size()) {
    throw ValueError(std::string(bytes.size() < wanted ? "the bytes are truncated" : "there are too many bytes") +
                     ", or the header is damaged: there are " + std::to_string(bytes.size()) + ", and it needs " +
                     std::to_string(static_cast<u64>(lesser<u128>(wanted, largest_u64))));
  }
  require(word_at(bytes.last(word_bytes), 0) == checksum(bytes.first(bytes.size() - word_bytes)),
          "the checksum does not match");

  require((header.flags & ~(has_specials | has_skipped | u64{TypesSeen::all} << types_shift)) == 0,
          "a flag is unknown");
  require(header.length >= 0 && header.length < largest_i64, "the count is out of range");
  // One byte is for the sign, and another for a top bit that begins its own.
  const i64 top = highest_exponent + 16 + static_cast<int>(std::bit_width(static_cast<u64>(header.length)));
  require(header.exponent % 8 == 0 && header.exponent >= lowest_exponent &&
              header.exponent <= top - 8 * static_cast<i64>(header.width),
          "a sum is out of range");
  return header;
}

void read_sums(std::span<const std::byte> bytes, const Header& header, const ArraySums& sums) {
  const auto width = static_cast<i64>(header.width);
  const auto origin = static_cast<int>(header.exponent - exponent_of(0)) / 8;
  const bool is_unsigned = sums.types.representative() == Type::u64;
  for (i64 i = 0; i < sums.size && width > 0; ++i) {
    for (int k = 0; k < width; ++k) {
      const auto byte = std::to_integer<u8>(bytes[i * width + k]);
      const u64 value = k + 1 < width ? byte : static_cast<u64>(i64{static_cast<i8>(byte)});
      sums.store.planes().digit((origin + k) / digit_bytes)[i] += value << (origin + k) % digit_bytes * 8;
      require(!is_unsigned || static_cast<i64>(value) >= 0, "a sum of unsigned integers is negative");
    }
  }
}

}  // namespace

std::vector<std::byte> encode(const ArraySums& sums) {
  if (sums.store.device().is_cuda()) return encode(sums.copy(Device::cpu(), {}));
  const Planes& planes = sums.store.planes();
  const auto any = [&](const u64* plane) {
    return std::any_of(plane, plane + sums.size, [](u64 x) { return x != 0; });
  };
  const bool specials = planes.window.specials && any(planes.specials());
  const bool skipped = planes.window.skipped && any(planes.skipped());
  const ByteRange range(planes, sums.size);
  const Header header{
      (specials ? has_specials : 0) | (skipped ? has_skipped : 0) | u64{sums.types.bits()} << types_shift, sums.length,
      range.end > 0 ? exponent_of(planes.window.first) + 8 * range.first : 0, static_cast<u64>(range.end - range.first),
      sums.shape};

  std::vector<std::byte> bytes;
  bytes.reserve((header_words + header.shape.size() + 1) * word_bytes + header.bytes_for_each() * sums.size);
  for (const u64 word : {magic, version, header.flags, static_cast<u64>(header.length),
                         static_cast<u64>(header.exponent), header.width, header.shape.size()}) {
    append_word(bytes, word);
  }
  for (const i64 size : header.shape) append_word(bytes, size);
  append_sums(bytes, planes, sums.size, range);
  for (i64 i = 0; i < sums.size && specials; ++i) {
    bytes.push_back(static_cast<std::byte>(special_kinds(planes.specials()[i]) >> 1));
  }
  for (i64 i = 0; i < sums.size && skipped; ++i) append_word(bytes, planes.skipped()[i]);
  append_word(bytes, checksum(bytes));
  return bytes;
}

ArraySums decode(std::span<const std::byte> bytes) {
  const Header header = read_header(bytes);
  ArraySums sums(header.shape);
  sums.length = header.length;
  sums.types = TypesSeen(static_cast<u8>(header.flags >> types_shift));
  Window window{0, 0, (header.flags & has_specials) != 0, (header.flags & has_skipped) != 0};
  if (header.width > 0) {
    window.merge({place_of(static_cast<int>(header.exponent)),
                  place_of(static_cast<int>(header.exponent + 8 * header.width - 1)) + 1});
  }
  require(sums.types.bits() != 0 || sums.length == 0, "there are terms of no type");
  require(window.planes() == 0 || (sums.length > 0 && sums.size > 0), "there are sums of no terms");
  require(sums.types.has_floats() || (header.exponent >= 0 && !window.specials), "a sum of integers is not whole");
  sums.widen(window, Device::cpu(), {});
  sums.load = 1;

  bytes = bytes.subspan((header_words + header.shape.size()) * word_bytes);
  read_sums(bytes, header, sums);
  bytes = bytes.subspan(header.width * sums.size);
  const Planes& planes = sums.store.planes();
  for (i64 i = 0; i < sums.size && window.specials; ++i) {
    require(std::to_integer<u32>(bytes[i]) <= 3, "a flag is unknown");
    planes.specials()[i] = counts_of(std::to_integer<u32>(bytes[i]) << 1);
  }
  bytes = bytes.subspan(window.specials ? sums.size : 0);
  for (i64 i = 0; i < sums.size && window.skipped; ++i) {
    planes.skipped()[i] = word_at(bytes, i);
    require(planes.skipped()[i] <= static_cast<u64>(sums.length), "more terms are skipped than there are");
  }
  return sums;
}

}  // namespace vexact::detail::digits
