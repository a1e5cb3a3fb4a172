// Each of the shim's names gives what the flat function gives, for every choice that HyPar's
// structs hold. With an argument, it makes a bad call, which must end the process.

#include <gridgraft/api.h>
#include <hypar.h>
#include <interpolation.h>
#include <mpivars.h>
#include <stdio.h>
#include <string.h>

typedef int Weights(double *f, double *u, double *x, int dir, void *solver, void *mpi);
Weights WENOFifthOrderCalculateWeights, gpuWENOFifthOrderCalculateWeights;

enum { NX = 4, NY = 3, NVARS = 2, CELLS = (NX + 6) * (NY + 6) * NVARS };
enum { ALONG_X = (NX + 1) * NY * NVARS, SIZE = ALONG_X + NX * (NY + 1) * NVARS };

int main(int count, char **arguments) {
  (void)arguments;
  static double f[CELLS], u[CELLS], got[3][4 * SIZE], expected[3][4 * SIZE];
  for (int i = 0; i < CELLS; i++) f[i] = i * i % 7, u[i] = i * i % 11;

  HyPar kinetic = {4, 1, 3, (int[]){2, 2, 2, 2}, "weno5", NULL};
  if (WENOFifthOrderCalculateWeights(f, u, NULL, 3, &kinetic, NULL) != 3 || f[0] != -1) {
    fputs("a call in four dimensions did not reach HyPar's routine\n", stderr);
    return 1;
  }

  // The scheme, indexed by mapped + 2 borges + 4 yc.
  const int schemes[8] = {0, 1, 2, 2, 3, 3, 3, 3};
  for (int choice = 0; choice < 8 * 2 * 2 * 2 * 3; choice++) {
    const int flags = choice % 8, crweno = choice / 8 % 2, on_gpu = choice / 16 % 2,
              dir = choice / 32 % 2;
    const int rank = choice / 64;
    int dim[] = {NX, NY}, offset[] = {0, ALONG_X}, ip[] = {0, 0}, iproc[] = {1, 1};
    ip[dir] = rank, iproc[dir] = 3;
    WENOParameters weno = {flags & 1, flags & 2, flags & 4, SIZE,  offset,
                           1e-3,      got[0],    got[1],    got[2]};
    HyPar solver = {2, NVARS, count > 1 ? 2 : 3, dim, "weno5", &weno};
    MPIVariables mpi = {ip, iproc};
    if (crweno) strcpy(solver.spatial_scheme_hyp, "crweno5");

    (on_gpu ? gpuWENOFifthOrderCalculateWeights : WENOFifthOrderCalculateWeights)(f, u, NULL, dir,
                                                                                  &solver, &mpi);
    if (count > 1) return 0;
    const int status = gridgraft_weno5_weights(2, dim, 3, NVARS, dir, on_gpu, schemes[flags], 1e-3,
                                               crweno, rank == 0, rank == 2, f, u, expected[0],
                                               expected[1], expected[2], offset[dir], SIZE);
    if (status != 0 || memcmp(got, expected, sizeof got) != 0) {
      fprintf(stderr, "the shim differs for choice %d\n", choice);
      return 1;
    }
  }
}
