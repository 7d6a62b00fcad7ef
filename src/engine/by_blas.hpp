#pragma once

// Matrix products whose quick pass is a BLAS's.

#include "core/products/kernels.hpp"
#include "engine/stages.hpp"

namespace vexact::detail {

enum class BlasUse : u8 { never, where_quicker, always };

/// It starts as VEXACT_BLAS says. Only tests change it.
BlasUse& blas_use();

/// The one that large products of f32s use there, or null.
const Blas* blas_in_use(Device device, const RunOptions& run = {});

/// The one for this product, or null.
const Blas* blas_for(const products::Product& product, const Stages& stages);

/// Takes a block of results at a time, which bounds the scratch. None of them can fail.
void multiply_by(const Blas& blas, const products::Product& product, const Stages& stages);

}  // namespace vexact::detail
