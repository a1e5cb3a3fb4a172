// Prints the 2D dump of a field that holds each point's number, for a box that has the plane z = 0 and for one above it.
#include <mpi.h>

#include <cstdio>

extern "C" void d2dump_(const int *dimensions, const double *low, const double *high, const int *shape, const double *field,
                        double *plane, const int *order, const double *signs);

int main(int count, char **words) {
  MPI_Init(&count, &words);
  const int three = 3, shape[] = {3, 2, 4};
  double field[24];
  for (int point = 0; point < 24; ++point) field[point] = point;
  for (double bottom = -1; bottom < 2; bottom += 2) {
    const double low[] = {0, 0, bottom}, high[] = {1, 0.5, bottom + 1.5}, signs[] = {1, 1, 1};
    double plane[] = {-1, -1, -1, -1, -1, -1};
    d2dump_(&three, low, high, shape, field, plane, &three, signs);
    std::printf("plane");
    for (int point = 0; point < 6; ++point) std::printf(" %g", plane[point]);
    std::puts("");
  }
  return MPI_Finalize();
}
