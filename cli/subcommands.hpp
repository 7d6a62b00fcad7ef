#pragma once

// Each of these declares its subcommands, and is defined in the file of that name.

#include "command.hpp"

namespace vexact::cli {

void add_stats(const Command& vexact);
void add_reductions(const Command& vexact);
void add_compare(const Command& vexact);
void add_eval(const Command& vexact);
void add_words(const Command& vexact);
void add_devices(const Command& vexact);
void add_bench(const Command& vexact);

}  // namespace vexact::cli
