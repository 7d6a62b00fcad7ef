// Turns Fortran's array descriptors into the C interface's arrays. Their layout is each compiler's own, so this is
// compiled with the module, and not into the library. It refuses nothing itself: what is wrong goes on to the library,
// which can tell every rank.

#include <ISO_Fortran_binding.h>
#include <vexact/vexact.h>

/// As in vexact.f90.
typedef struct {
  void* stream;
  int64_t ddof;
  int32_t device, threads, skip_nan;
} Settings;

typedef struct {
  vexact_array array;
  int64_t shape[CFI_MAX_RANK], strides[CFI_MAX_RANK];
} Array;

typedef struct {
  vexact_options options;
  Array mask;
  int64_t axes[CFI_MAX_RANK];
} Options;

static int32_t integer_of(size_t bytes) {
  return bytes == 1 ? VEXACT_I8 : bytes == 2 ? VEXACT_I16 : bytes == 4 ? VEXACT_I32 : bytes == 8 ? VEXACT_I64 : 0;
}

/// 0 for a type that the library lacks. Some of these codes are equal, so no switch can have them all.
static int32_t type_of(const CFI_cdesc_t* x) {
  const CFI_type_t integers[] = {CFI_type_int8_t,      CFI_type_int16_t, CFI_type_int32_t, CFI_type_int64_t,  //
                                 CFI_type_signed_char, CFI_type_short,   CFI_type_int,     CFI_type_long};
  for (size_t i = 0; i < sizeof integers / sizeof *integers; ++i) {
    if (x->type == integers[i]) return integer_of(x->elem_len);
  }
  return x->type == CFI_type_float ? VEXACT_F32 : x->type == CFI_type_double ? VEXACT_F64 : 0;
}

/// NULL for an argument that is absent.
static const vexact_array* describe(const CFI_cdesc_t* x, int32_t device, Array* to) {
  if (x == NULL) return NULL;
  to->array = (vexact_array){x->base_addr, type_of(x), device, x->rank, to->shape, to->strides};
  const CFI_index_t width = x->elem_len > 0 ? (CFI_index_t)x->elem_len : 1;
  for (int i = 0; i < x->rank; ++i) {
    const CFI_dim_t dim = x->dim[i];
    // GNU's empty sections may have any extent below 1. A last one of -1 stays, to be refused: it also means `x(*)`.
    to->shape[i] = dim.extent > 0 || (dim.extent == -1 && i == x->rank - 1) ? dim.extent : 0;
    to->strides[i] = dim.sm / width;
    // The second element is then not aligned, and is refused in place of the first.
    if (dim.extent > 1 && dim.sm % width != 0) to->array.data = (char*)x->base_addr + dim.sm;
  }
  return &to->array;
}

/// `dim` is of default integers: a scalar, or a list.
static void read_axes(const CFI_cdesc_t* dim, Options* to) {
  const CFI_index_t count = dim->rank == 0 ? 1 : dim->dim[0].extent;
  to->options.axes = to->axes;
  to->options.axis_count = dim->rank > 1 || count > CFI_MAX_RANK ? -1 : count > 0 ? count : 0;
  for (int i = 0; i < to->options.axis_count; ++i) {
    const char* const axis = (const char*)dim->base_addr + (i > 0 ? i * dim->dim[0].sm : 0);
    to->axes[i] = dim->elem_len == 8 ? *(const int64_t*)axis : *(const int32_t*)axis;
  }
}

static vexact_options* options_of(const CFI_cdesc_t* dim, const CFI_cdesc_t* mask, const Settings* given, Options* to) {
  to->options = VEXACT_OPTIONS(.where = describe(mask, given->device, &to->mask), .ddof = given->ddof,
                               .stream = given->stream, .threads = given->threads,
                               .flags = VEXACT_FORTRAN_ORDER | (given->skip_nan ? VEXACT_SKIP_NAN : 0));
  if (dim != NULL) read_axes(dim, to);
  // The standard has no code for most kinds of logical, so a mask is one if it is of no other type.
  if (mask != NULL && to->mask.array.type == 0 && mask->type != CFI_type_char && mask->type != CFI_type_struct &&
      mask->type != CFI_type_float_Complex) {
    to->mask.array.type = integer_of(mask->elem_len);
  }
  return &to->options;
}

int vexact_fortran_reduce(int reduction, const CFI_cdesc_t* x, const CFI_cdesc_t* y, const CFI_cdesc_t* result,
                          const CFI_cdesc_t* dim, const CFI_cdesc_t* mask, const vexact_ranks* ranks,
                          const Settings* given) {
  Array arrays[3];
  Options room;
  vexact_options* const options = options_of(dim, mask, given, &room);
  options->ranks = ranks;
  return vexact_reduce(reduction, describe(x, given->device, &arrays[0]), describe(y, given->device, &arrays[1]),
                       describe(result, VEXACT_CPU, &arrays[2]), options);
}

int vexact_fortran_create(int rank, const int64_t* shape, vexact_accumulator** made) {
  return vexact_accumulator_create_array(rank, shape, made, &VEXACT_OPTIONS(.flags = VEXACT_FORTRAN_ORDER));
}

int vexact_fortran_add(vexact_accumulator* accumulator, const CFI_cdesc_t* x, const CFI_cdesc_t* y,
                       const CFI_cdesc_t* dim, const CFI_cdesc_t* mask, const Settings* given) {
  Array arrays[2];
  Options room;
  const vexact_options* const options = options_of(dim, mask, given, &room);
  const vexact_array* const first = describe(x, given->device, &arrays[0]);
  if (y == NULL) return vexact_accumulator_add(accumulator, first, options);
  return vexact_accumulator_add_products(accumulator, first, describe(y, given->device, &arrays[1]), options);
}

int vexact_fortran_result(const vexact_accumulator* accumulator, int reduction, const CFI_cdesc_t* result,
                          const Settings* given) {
  Array array;
  Options room;
  return vexact_accumulator_result(accumulator, reduction, describe(result, VEXACT_CPU, &array),
                                   options_of(NULL, NULL, given, &room));
}
