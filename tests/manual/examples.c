#include <stdio.h>
#include <vexact/vexact.h>

int main(void) {
  enum { rows = 2, columns = 3 };
  float cells[rows][columns] = {{1e18F, 7, -1e18F}, {1, 2, 3}};
  double totals[rows] = {0};
#include "c-and-fortran-1.c.inc"
  return totals[0] == 7 && totals[1] == 6 ? 0 : 1;
}
