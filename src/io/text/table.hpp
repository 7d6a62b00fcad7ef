#pragma once

#include <memory>

#include "io/reader.hpp"
#include "io/text/options.hpp"

namespace vexact::io {

/// A table of text, whose columns are the entries. It is read in memory that does not grow with its length.
std::unique_ptr<Reader> open_table(Input input, const TableOptions& options);

}  // namespace vexact::io
