#pragma once

// Exact vector math on GPU and CPU. This header brings in everything but <vexact/mpi.hpp>. Include only those two:
// the others may move.

#include "vexact/accumulator.hpp"
#include "vexact/array_accumulator.hpp"
#include "vexact/device.hpp"
#include "vexact/error.hpp"
#include "vexact/expression.hpp"
#include "vexact/float16.hpp"
#include "vexact/functions.hpp"
#include "vexact/options.hpp"
#include "vexact/products.hpp"
#include "vexact/quantiles.hpp"
#include "vexact/reductions.hpp"
#include "vexact/results.hpp"
#include "vexact/rows.hpp"
#include "vexact/running.hpp"
#include "vexact/selection.hpp"
#include "vexact/shape.hpp"
#include "vexact/tensor.hpp"
#include "vexact/tensor_view.hpp"
#include "vexact/vector.hpp"
#include "vexact/view.hpp"
#include "vexact/words.hpp"
