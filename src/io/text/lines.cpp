#include "io/text/lines.hpp"

#include <algorithm>
#include <utility>

#include "io/error.hpp"
#include "io/limits.hpp"

namespace vexact::io {

namespace {

/// Small enough to stay in the cache between the scans for each byte.
constexpr std::size_t window_bytes = std::size_t{128} << 10;

}  // namespace

bool Lines::next(Line& line) {
  std::size_t end = 0;
  for (;; refill()) {
    end = std::min(feed_.next(window_, cursor_), carriage_.next(window_, cursor_));
    if (end - cursor_ > limits::line_bytes) {
      throw FileError(place_of(input_, number_), "the line is past the limit of {} bytes; put one row on each line",
                      limits::line_bytes);
    }
    // A CR may be the first half of a CRLF, so the byte after it has to be in sight.
    if (end + 1 < window_.size() || last_window_) break;
  }
  if (cursor_ == window_.size()) return false;
  line = {{window_.data() + cursor_, end - cursor_},
          number_++,
          position(),
          quote_.next(window_, cursor_) < end,
          hash_.next(window_, cursor_) < end};
  const bool crlf = end + 1 < window_.size() && window_[end] == '\r' && window_[end + 1] == '\n';
  cursor_ = std::min(end + (crlf ? 2 : 1), window_.size());
  return true;
}

void Lines::refill() {
  const std::size_t wanted = std::max(window_bytes, 2 * (window_.size() - cursor_));
  input_.consume(std::exchange(cursor_, 0));
  window_ = input_.peek(wanted);
  last_window_ = window_.size() < wanted;
  for (Finder* finder : {&feed_, &carriage_, &quote_, &hash_}) finder->reset();
}

}  // namespace vexact::io
