#pragma once

#include "core/finish.hpp"
#include "cuda/backend.hpp"
#include "cuda/runtime.hpp"

namespace vexact::detail::cuda {

/// Calls `enqueue(failure)`. If the work is `checked`, that is device memory for the verdict of a result that fails,
/// and this waits to give it. Otherwise it is null. The device must be current.
template <class Enqueue>
Verdict with_verdict(bool checked, Device device, Stream stream, const Enqueue& enqueue) {
  Verdict verdict = Verdict::settled;
  if (!checked) {
    enqueue(static_cast<Verdict*>(nullptr));
    return verdict;
  }
  const StreamBuffer failure(sizeof verdict, device, stream);
  clear(failure.data(), sizeof verdict, stream);
  enqueue(static_cast<Verdict*>(failure.data()));
  backend().copy(&verdict, failure.data(), sizeof verdict, device, stream);
  backend().synchronize(device, stream);
  return verdict;
}

}  // namespace vexact::detail::cuda
