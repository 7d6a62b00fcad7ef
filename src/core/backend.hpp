#pragma once

// What the engine asks of a device. Arguments have been checked, and sizes are above zero unless stated.

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/differences.hpp"
#include "core/request.hpp"

namespace vexact::detail {

class DigitKernels;
class ProductKernels;
class QuantileKernels;

class Backend {
 public:
  [[nodiscard]] virtual std::string describe(Device device) const = 0;
  [[nodiscard]] virtual i64 free_memory(Device device) const = 0;
  [[nodiscard]] virtual std::shared_ptr<void> allocate(std::size_t bytes, Device device) const = 0;

  // These four fold a request's one result, and wait for it.

  /// The first pass, for f32 and f64.
  [[nodiscard]] virtual Bounds enclose(const Request& request) const = 0;
  /// The exact pass, for the request's work or a part of it. `totals` starts out empty.
  virtual void total(const Request& request, Work work, Totals& totals) const = 0;
  [[nodiscard]] virtual Distance distance(const Request& request) const = 0;
  /// Ulps are steps of `actual`, which is a float type or i64.
  [[nodiscard]] virtual Differences compare(const Request& request, Type actual, const Tolerance& tolerance) const = 0;

  /// Folds and finishes every result, and writes each of `wanted` to its output, which has the plan's axes. Their
  /// length may be 0. Only this takes groups or paired work. It gives the verdict of a result that fails, if one does;
  /// a GPU waits for that only if they are `checked`, and otherwise just enqueues.
  [[nodiscard]] virtual Verdict reduce(const Request& request, std::span<const Wanted> wanted,
                                       std::span<const Layout> outputs, bool checked) const = 0;

  /// Writes each of the program's results, which has its output's type.
  virtual void assign(const Plan& plan, Device device, const RunOptions& run) const = 0;

  /// Whether `assign` takes this plan of core/rows.hpp, whose rows must fit near the cores.
  [[nodiscard]] virtual bool holds_rows(const Plan& plan, Device device) const = 0;

  // Each of these is declared in the folder of core/ with its name.

  [[nodiscard]] virtual const ProductKernels& products() const = 0;
  [[nodiscard]] virtual const QuantileKernels& quantiles() const = 0;
  [[nodiscard]] virtual const DigitKernels& digits() const = 0;

  /// Memory for work on a stream. It may be let go of as soon as that work is enqueued.
  [[nodiscard]] virtual std::shared_ptr<void> scratch(std::size_t bytes, Device device, Stream stream) const = 0;

 protected:
  ~Backend() = default;
};

/// A part of a copy, as the host sees it: `bytes` at `offset` in the whole, to go into or come out of `staged`.
using HostSide = std::function<void(std::byte* staged, std::size_t offset, std::size_t bytes)>;

enum class Residence : u8 { pageable, pinned, device, managed };

struct Location {
  Residence residence;
  /// For device and managed memory.
  int gpu;
};

/// What only a GPU has: memory apart from the host's, and work that is enqueued.
class GpuBackend : public Backend {
 public:
  [[nodiscard]] virtual Location locate(const void* pointer) const = 0;
  [[nodiscard]] virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) const = 0;
  virtual void synchronize(Device device, Stream stream) const = 0;

  /// Enqueues a copy between any two kinds of memory.
  virtual void copy(void* to, const void* from, std::size_t bytes, Device device, Stream stream) const = 0;
  /// Copy through pinned buffers, overlapping the transfers with the host's side, and wait.
  virtual void upload(void* to, std::size_t bytes, const HostSide& fill, Device device, Stream stream) const = 0;
  virtual void download(const void* from, std::size_t bytes, const HostSide& drain, Device device,
                        Stream stream) const = 0;

 protected:
  ~GpuBackend() = default;
};

}  // namespace vexact::detail
