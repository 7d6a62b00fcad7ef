// Every rank can make all the data, so it holds the ranks' results against those of one process.

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <vexact/mpi.h>

enum { ROWS = 23, COLUMNS = 4 };

static double grid[ROWS][COLUMNS];
static vexact_ranks everyone;
static int rank;
static int size;
static int failures;

#define EXPECT(condition) expect(condition, __LINE__)

static void expect(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "rank %d, line %d; the last error was: %s\n", rank, line, vexact_last_error());
  ++failures;
}

static int refused(int status, int wanted, const char* text) {
  return status == wanted && strstr(vexact_last_error(), text) != NULL;
}

static void expect_as_alone(int reduction, const vexact_array* all, const vexact_array* own, vexact_options options) {
  const int is_pair = reduction >= VEXACT_DOT;
  int64_t alone[COLUMNS] = {0};
  int64_t shared[COLUMNS] = {0};
  vexact_array out = {.data = alone,
                      .type = reduction >= VEXACT_ARGMIN && !is_pair ? VEXACT_I64 : VEXACT_F64,
                      .rank = options.axes != NULL,
                      .shape = (int64_t[]){COLUMNS}};
  EXPECT(vexact_reduce(reduction, &all[0], is_pair ? &all[1] : NULL, &out, &options) == VEXACT_OK);
  out.data = shared;
  options.ranks = &everyone;
  EXPECT(vexact_reduce(reduction, &own[0], is_pair ? &own[1] : NULL, &out, &options) == VEXACT_OK);
  EXPECT(memcmp(alone, shared, sizeof alone) == 0);
}

static void accumulators(const vexact_array* all, const vexact_array* own) {
  for (int has_shape = 0; has_shape < 2; ++has_shape) {
    const vexact_options options = VEXACT_OPTIONS(.axes = has_shape ? (int64_t[]){0} : NULL, .axis_count = has_shape);
    double means[2][COLUMNS] = {{0}};
    for (int shared = 0; shared < 2; ++shared) {
      vexact_accumulator* sums = NULL;
      has_shape ? vexact_accumulator_create_array(1, &all->shape[1], &sums, NULL) : vexact_accumulator_create(&sums);
      EXPECT(vexact_accumulator_add(sums, shared ? own : all, &options) == VEXACT_OK);
      EXPECT(!shared || vexact_accumulator_all_reduce(sums, &everyone, NULL) == VEXACT_OK);
      const vexact_array out = {.data = means[shared], .type = VEXACT_F64, .rank = has_shape, .shape = &all->shape[1]};
      EXPECT(vexact_accumulator_result(sums, VEXACT_MEAN, &out, NULL) == VEXACT_OK);
      vexact_accumulator_destroy(sums);
    }
    EXPECT(memcmp(means[0], means[1], sizeof means[0]) == 0 && means[0][0] != 0);
  }
}

/// Only the last rank is at fault, and all must hear of it.
static void errors(const vexact_array* own) {
  const int is_last = rank == size - 1;
  double results[COLUMNS];
  for (int along = 0; along < 2; ++along) {
    const vexact_options options =
        VEXACT_OPTIONS(.axes = along ? (int64_t[]){0} : NULL, .axis_count = along, .ranks = &everyone);
    const vexact_array out = {.data = results, .type = VEXACT_F64, .rank = along, .shape = &own->shape[1]};
    vexact_array bad = out;
    bad.type = is_last ? VEXACT_I32 : VEXACT_F64;
    const int value = VEXACT_VALUE_ERROR;
    EXPECT(refused(vexact_reduce(VEXACT_SUM, is_last ? NULL : own, NULL, &out, &options), value, "x is null"));
    EXPECT(refused(vexact_reduce(is_last ? 99 : VEXACT_SUM, own, NULL, &out, &options), value, "no reduction 99"));
    EXPECT(refused(vexact_reduce(VEXACT_SUM, own, NULL, &bad, &options), VEXACT_TYPE_ERROR, "output is i32"));
    EXPECT(refused(vexact_reduce(VEXACT_COVARIANCE, own, own, &out, &options), value, "not offered"));
    vexact_accumulator* sums = NULL;
    along ? vexact_accumulator_create_array(1, &own->shape[1], &sums, NULL) : vexact_accumulator_create(&sums);
    const vexact_options threads = VEXACT_OPTIONS(.threads = is_last ? -1 : 1);
    EXPECT(refused(vexact_accumulator_all_reduce(sums, &everyone, &threads), value, "threads"));
    vexact_accumulator_destroy(sums);
    if (!along) continue;
    EXPECT(refused(vexact_reduce(VEXACT_NORM, own, NULL, &out, &options), value, "only sums and means"));
    bad = out;
    bad.strides = (int64_t[]){is_last ? 0 : 1};
    EXPECT(refused(vexact_reduce(VEXACT_SUM, own, NULL, &bad, &options), value, "overlaps itself"));
    const int64_t shape[] = {1, COLUMNS - is_last};
    const vexact_array narrow = {.data = grid, .type = VEXACT_F64, .rank = 2, .shape = shape};
    bad = (vexact_array){.data = results, .type = VEXACT_F64, .rank = 1, .shape = &shape[1]};
    EXPECT(size == 1 || refused(vexact_reduce(VEXACT_SUM, &narrow, NULL, &bad, &options), value, "shape"));
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  everyone = vexact_mpi_ranks(MPI_COMM_WORLD);
  for (int i = 0; i < ROWS * COLUMNS; ++i) grid[i / COLUMNS][i % COLUMNS] = ldexp(i * i % 37 - 18.1, i * 29 % 120 - 60);
  grid[5][2] = NAN;

  // The first of several ranks has nothing.
  const int first = rank <= 1 ? 0 : ROWS * rank / size;
  const int last = rank == 0 && size > 1 ? 0 : ROWS * (rank + 1) / size;
  const int64_t whole[] = {ROWS, COLUMNS};
  const int64_t part[] = {last - first, COLUMNS};
  const int64_t mirrored[] = {COLUMNS, -1};
  const vexact_array all[] = {{grid, VEXACT_F64, VEXACT_CPU, 2, whole, NULL},
                              {&grid[0][COLUMNS - 1], VEXACT_F64, VEXACT_CPU, 2, whole, mirrored}};
  const vexact_array own[] = {{grid[first], VEXACT_F64, VEXACT_CPU, 2, part, NULL},
                              {&grid[first][COLUMNS - 1], VEXACT_F64, VEXACT_CPU, 2, part, mirrored}};
  const vexact_array mask = {(int[]){1, 0, 1, 1}, VEXACT_I32, VEXACT_CPU, 1, &whole[1], NULL};

  for (int reduction = VEXACT_SUM; reduction <= VEXACT_MAX_ABS_DIFF; ++reduction) {
    if (reduction == VEXACT_COVARIANCE || reduction == VEXACT_CORRELATION) continue;
    expect_as_alone(reduction, all, own, VEXACT_OPTIONS(.where = &mask, .ddof = 1, .flags = VEXACT_SKIP_NAN));
    expect_as_alone(reduction, all, own, VEXACT_OPTIONS(.threads = 1));
    if (reduction > VEXACT_MEAN) continue;
    expect_as_alone(reduction, all, own, VEXACT_OPTIONS(.axes = (int64_t[]){0}, .axis_count = 1, .where = &mask));
  }
  errors(own);
  grid[5][2] = 1;
  accumulators(all, own);
  MPI_Finalize();
  return failures != 0;
}
