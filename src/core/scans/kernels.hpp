#pragma once

namespace vexact::detail {

class ScanKernels {};

}  // namespace vexact::detail
