// One result, results along an axis with a mask, an accumulator, and an error.

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <vexact/vexact.h>

static void check(int status) {
  if (status == VEXACT_OK) return;
  fprintf(stderr, "%s\n", vexact_last_error());
  exit(1);
}

int main(void) {
  double grid[2][3] = {{1e100, 1, -1e100}, {2, 3, 4}};
  const vexact_array x = {.data = grid, .type = VEXACT_F64, .rank = 2, .shape = (int64_t[]){2, 3}};

  double total = 0;
  const vexact_array one = {.data = &total, .type = VEXACT_F64};
  check(vexact_reduce(VEXACT_SUM, &x, NULL, &one, NULL));
  printf("sum %g\n", total);

  bool outer[3] = {true, false, true};
  float means[2];
  const vexact_array mask = {.data = outer, .type = VEXACT_BOOL, .rank = 1, .shape = (int64_t[]){3}};
  const vexact_array each = {.data = means, .type = VEXACT_F32, .rank = 1, .shape = (int64_t[]){2}};
  check(vexact_reduce(VEXACT_MEAN, &x, NULL, &each,
                      &VEXACT_OPTIONS(.axes = (int64_t[]){1}, .axis_count = 1, .where = &mask)));
  printf("means of the rows' ends %g %g\n", means[0], means[1]);

  vexact_accumulator* sums = NULL;
  check(vexact_accumulator_create(&sums));
  for (int i = 0; i < 3; ++i) {
    const vexact_array column = {&grid[0][i], VEXACT_F64, VEXACT_CPU, 1, (int64_t[]){2}, (int64_t[]){3}};
    check(vexact_accumulator_add(sums, &column, NULL));
  }
  check(vexact_accumulator_result(sums, VEXACT_SUM, &one, NULL));
  vexact_accumulator_destroy(sums);
  printf("column by column %g\n", total);

  if (vexact_reduce(VEXACT_DOT, &x, &each, &one, NULL) != VEXACT_OK) printf("refused: %s\n", vexact_last_error());
  return 0;
}
