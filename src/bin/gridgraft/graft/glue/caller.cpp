// Calls one Fortran routine on the arguments in a file, and writes them back there. `gridgraft link` builds
// it twice, with the host's objects and with gridgraft, and compares the files.
//
// Usage: caller ROUTINE FILE. The file has, for each argument, its size in 8 bytes and then its bytes. Each
// size is a multiple of 8. With no arguments, it prints the host's ghost width and whether it is
// vertex-centred.

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <vector>

// The host's.
#include "macrodef.h"

// Written by `gridgraft link`: GRAFT_ROUTINES(X) is X(name) for each routine.
#include "routines.h"

// Every argument is a pointer, and a routine ignores those past its own. So one type serves all.
enum { MOST_ARGUMENTS = 110 };
#define TEN(X, n) X(n##0), X(n##1), X(n##2), X(n##3), X(n##4), X(n##5), X(n##6), X(n##7), X(n##8), X(n##9)
#define ALL(X) \
  TEN(X, ), TEN(X, 1), TEN(X, 2), TEN(X, 3), TEN(X, 4), TEN(X, 5), TEN(X, 6), TEN(X, 7), TEN(X, 8), TEN(X, 9), \
      TEN(X, 10)
#define POINTER(n) void *
#define ARGUMENT(n) arguments[n]
#define DECLARE(name) extern "C" void name(ALL(POINTER));
GRAFT_ROUTINES(DECLARE)

// Gauges 6 and 7 ask the host where its black holes are.
extern "C" __attribute__((weak)) void getpbh_(int *count, double *positions, double *masses) {
  const double holes[] = {0.4, 3.1, 0.2, -0.3, -2.3, 0.1};
  memcpy(positions, holes, sizeof holes);
  masses[0] = 0.4;
  masses[1] = 0.6;
  *count = 2;
}

// The other modes ask for their constants. These differ from the stock ones, so that an edit which ignores one shows.
extern "C" __attribute__((weak)) void get_z4cparameters_(double *k1, double *k2, double *k3, double *f, double *eta) {
  *k1 = 0.07, *k2 = 0.3, *k3 = 0.2, *f = 0.6, *eta = 1.7;
}

extern "C" __attribute__((weak)) void set_escalar_parameter_(double *a2, double *phi0, double *r0, double *sigma,
                                                             double *l2) {
  *a2 = 0.05, *phi0 = 0.1, *r0 = 3, *sigma = 2, *l2 = 5;
}

int main(int count, char **words) {
  if (count != 3) {
#ifdef Vertex
    return printf("%d vertex\n", ghost_width) < 0;
#else
    return printf("%d cell\n", ghost_width) < 0;
#endif
  }
  // An edited routine may never return, may crash, or may keep its temporaries on the stack.
  alarm(60);
  rlimit stack, no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = stack.rlim_max;
  setrlimit(RLIMIT_STACK, &stack);

  FILE *file = fopen(words[2], "r+b");
  if (!file) return 1;
  std::vector<std::vector<uint64_t> > buffers(MOST_ARGUMENTS);
  void *arguments[MOST_ARGUMENTS] = {0};
  int given = 0;
  for (uint64_t bytes; given < MOST_ARGUMENTS && fread(&bytes, 8, 1, file) == 1; ++given) {
    buffers[given].resize(bytes / 8);
    arguments[given] = &buffers[given][0];
    if (fread(arguments[given], bytes, 1, file) != 1) return 1;
  }

#define CALL(name) \
  if (strcmp(words[1], #name) == 0) name(ALL(ARGUMENT));
  GRAFT_ROUTINES(CALL)

  // A routine that ends the program with status 0, as Fortran's `stop` does, never gets here.
  rewind(file);
  for (int i = 0; i < given; ++i) {
    if (fseek(file, 8, SEEK_CUR) != 0 || fwrite(arguments[i], 8 * buffers[i].size(), 1, file) != 1) return 1;
  }
  return fclose(file) != 0 || puts("returned") < 0;
}
