#pragma once

// What the engine asks of a device. Arguments have been checked, and sizes are above zero unless stated.

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/differences.hpp"
#include "core/exact/dyadic.hpp"
#include "core/program.hpp"
#include "core/work.hpp"
#include "vexact/options.hpp"

namespace vexact::detail {

/// One pass over one operand or two. Their types are lanes: both f32, both f64, or each a 64-bit integer.
struct Job {
  std::span<const Graph> operands;
  i64 size;
  Device device;
  bool skip_nan;
  RunOptions run;

  [[nodiscard]] Type x_lane() const { return operands.front().type(); }
  [[nodiscard]] Type y_lane() const { return operands.back().type(); }
};

/// What the exact pass answers. The sums leave out NaNs and infinities, and the extremes leave out NaNs.
struct Totals {
  Dyadic sum;
  Dyadic products;
  Specials specials;
  Extremes extremes;

  void merge(const Totals& other) {
    sum.add(other.sum);
    products.add(other.products);
    specials.merge(other.specials);
    extremes.merge(other.extremes);
  }
};

class Backend {
 public:
  [[nodiscard]] virtual std::string describe(Device device) const = 0;
  [[nodiscard]] virtual i64 free_memory(Device device) const = 0;
  [[nodiscard]] virtual std::shared_ptr<void> allocate(std::size_t bytes, Device device) const = 0;

  /// The first pass, for f32 and f64 lanes. It does not skip NaNs.
  [[nodiscard]] virtual Bounds enclose(const Job& job, Work work) const = 0;
  /// The exact pass. `totals` starts out empty.
  virtual void total(const Job& job, Work work, Totals& totals) const = 0;
  [[nodiscard]] virtual Distance distance(const Job& job) const = 0;
  /// Ulps are steps of `actual`, which is a float type or i64.
  [[nodiscard]] virtual Differences compare(const Job& job, Type actual, const Tolerance& tolerance) const = 0;

  /// Writes each of the program's results, which has its output's type.
  virtual void assign(const Program& program, std::span<const Layout> outputs, i64 size, Device device,
                      const RunOptions& run) const = 0;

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

  /// Enqueues the passes and the rounding of a sum, a norm (`Work::squares`) or a dot product. The size may be 0.
  virtual void reduce_into(const Array& output, const Job& job, Work work, bool enclose_first) const = 0;

 protected:
  ~GpuBackend() = default;
};

}  // namespace vexact::detail
