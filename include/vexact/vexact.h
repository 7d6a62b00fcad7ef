#ifndef VEXACT_VEXACT_H
#define VEXACT_VEXACT_H

// The C interface: exact reductions, rounded once, of strided arrays on the CPU or a GPU. It needs C99.
//
// Every call returns a status, and one that fails has written nothing unless its data was to blame. No number here ever
// changes, and only `vexact_options` and `vexact_ranks` gain fields, at their ends.

#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming, performance-enum-size): this is C

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/// Statuses. Later releases may add more, so test for `VEXACT_OK`.
enum {
  VEXACT_OK = 0,
  VEXACT_ERROR = 1,
  VEXACT_TYPE_ERROR = 2,
  VEXACT_VALUE_ERROR = 3,
  VEXACT_OVERFLOW_ERROR = 4,
  /// A missing GPU or NVRTC, exhausted memory, or a fault that CUDA reported.
  VEXACT_DEVICE_ERROR = 5
};

/// Element types.
enum {
  VEXACT_BOOL = 1,
  VEXACT_U8,
  VEXACT_U16,
  VEXACT_U32,
  VEXACT_U64,
  VEXACT_I8,
  VEXACT_I16,
  VEXACT_I32,
  VEXACT_I64,
  VEXACT_F16,
  VEXACT_BF16,
  VEXACT_F32,
  VEXACT_F64,
  VEXACT_F8_E4M3,
  VEXACT_F8_E5M2
};

/// Reductions. Those from `VEXACT_DOT` to `VEXACT_MAX_ABS_DIFF` take two arrays, and so does a mean with weights.
enum {
  VEXACT_SUM = 1,
  VEXACT_MEAN,
  VEXACT_NORM,
  VEXACT_VARIANCE,
  VEXACT_STDEV,
  VEXACT_MIN,
  VEXACT_MAX,
  VEXACT_ARGMIN,
  VEXACT_ARGMAX,
  VEXACT_COUNT,
  VEXACT_DOT,
  VEXACT_COVARIANCE,
  VEXACT_CORRELATION,
  VEXACT_MAX_ABS_DIFF
};

/// Devices.
#define VEXACT_CPU 0
#define VEXACT_CUDA(index) (1 + (index))

/// Borrowed elements. Fields left at zero make one number on the CPU, as in `{.data = &total, .type = VEXACT_F64}`.
typedef struct vexact_array {
  void* data;
  int32_t type;
  int32_t device;
  /// How many axes there are, and so how many entries `shape` and `strides` have.
  int32_t rank;
  const int64_t* shape;
  /// In elements, of any sign. NULL means that the elements are adjacent.
  const int64_t* strides;
} vexact_array;

/// The processes of a job. Get one from `vexact_mpi_ranks` in <vexact/mpi.h>; its fields are for that header alone.
typedef struct vexact_ranks {
  size_t size;
  int64_t communicator;
  int32_t rank;
  int32_t count;
  int (*all_reduce)(int64_t communicator, void* data, int count, int how);
} vexact_ranks;

/// Zero is every field's default, and NULL stands for all the defaults.
typedef struct vexact_options {
  /// `sizeof(vexact_options)`, by which the library knows the fields that the caller was compiled with.
  size_t size;
  /// The `axis_count` axes to reduce; a negative one counts from the end. NULL means all, for one result.
  const int64_t* axes;
  int64_t axis_count;
  /// Only the elements where these bools or integers, broadcast, are not zero.
  const vexact_array* where;
  /// A variance, standard deviation or covariance divides by n - ddof.
  int64_t ddof;
  /// The reduction is over the shares of all these, each of which must make the same call.
  const vexact_ranks* ranks;
  /// A `cudaStream_t`. Given one, a reduction along axes to the same GPU only enqueues.
  void* stream;
  /// The most CPU threads to use.
  int32_t threads;
  /// `VEXACT_SKIP_NAN` and `VEXACT_FORTRAN_ORDER`, joined by `|`.
  uint32_t flags;
} vexact_options;

/// NaNs count as absent.
#define VEXACT_SKIP_NAN 1U
/// The first axis runs fastest, shapes broadcast from it, and axes and indices count from 1.
#define VEXACT_FORTRAN_ORDER 2U

/// For C, as in `&VEXACT_OPTIONS(.ddof = 1)`.
#define VEXACT_OPTIONS(...) ((vexact_options){.size = sizeof(vexact_options), __VA_ARGS__})

/// The library's release, such as "0.1.0".
const char* vexact_version(void);
/// Why this thread's latest failed call failed, or "". It stays until another fails.
const char* vexact_last_error(void);

/// Writes a reduction of `x`, or of `x` and `y`, to `out`, which may be on any device. A float `out` gets the exact
/// value rounded once to its type. Other results need their own: i64 for counts, indices and sums of signed integers,
/// and the elements' for extremes. `out` has the shape that the axes leave, or keeps those with size 1.
int vexact_reduce(int reduction, const vexact_array* x, const vexact_array* y, const vexact_array* out,
                  const vexact_options* options);

/// Exact sums that are rounded only when asked for. One must not be changed by two threads at once.
typedef struct vexact_accumulator vexact_accumulator;

/// Makes one that keeps every one-result reduction of all that is added.
int vexact_accumulator_create(vexact_accumulator** made);
/// Makes one that keeps a sum for each element of a shape.
int vexact_accumulator_create_array(int rank, const int64_t* shape, vexact_accumulator** made,
                                    const vexact_options* options);
/// It ignores NULL.
void vexact_accumulator_destroy(vexact_accumulator* accumulator);

/// For one with a shape, `x` has that shape, or the options' axes leave it.
int vexact_accumulator_add(vexact_accumulator* accumulator, const vexact_array* x, const vexact_options* options);
/// Adds the exact products to `VEXACT_DOT`, and to nothing else.
int vexact_accumulator_add_products(vexact_accumulator* accumulator, const vexact_array* x, const vexact_array* y,
                                    const vexact_options* options);
/// As if `later`'s data were added after this one's.
int vexact_accumulator_merge(vexact_accumulator* accumulator, const vexact_accumulator* later,
                             const vexact_options* options);
/// Leaves in each rank's accumulator what all of them hold, merged in the order of the ranks.
int vexact_accumulator_all_reduce(vexact_accumulator* accumulator, const vexact_ranks* ranks,
                                  const vexact_options* options);
/// As `vexact_reduce` of all that was added. With a shape it gives sums, means and counts.
int vexact_accumulator_result(const vexact_accumulator* accumulator, int reduction, const vexact_array* out,
                              const vexact_options* options);

/// Sets `*size` to the size of the saved form, and unless `bytes` is NULL writes it there, if `capacity` is enough.
int vexact_accumulator_to_bytes(const vexact_accumulator* accumulator, void* bytes, size_t capacity, size_t* size);
/// Makes one of either kind from bytes that C, C++ or Python saved.
int vexact_accumulator_from_bytes(const void* bytes, size_t size, vexact_accumulator** made);

/// For <vexact/mpi.h> alone: the `how` of `all_reduce`, which adds i64s, takes their maxima, or merges so many bytes.
enum { VEXACT_DETAIL_ADD = 1, VEXACT_DETAIL_MAX, VEXACT_DETAIL_MERGE };
void vexact_detail_merge(const void* earlier, void* later, int count);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

// NOLINTEND(modernize-use-using, readability-identifier-naming, performance-enum-size)

#endif
