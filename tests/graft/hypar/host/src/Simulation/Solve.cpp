// The time loop. The adapter's list of known source has its fingerprint, so that the tests cover a resident state.

#ifndef serial
#include <mpi.h>
#endif

#include <cstdio>

extern "C" {
#include <hypar.h>
}

void Solve(SimulationObject *simulation, int steps, double dt) {
  TimeIntegration time = {};
  time.n_iter = steps;
  time.dt = dt;
  TimeInitialize(simulation, 1, simulation->mpi.rank, simulation->mpi.iproc[1], &time);
  WriteSolution(simulation, 0);
  for (; time.iter < steps; ++time.iter) {
    const int done = time.iter + 1;
    TimePreStep(&time);
    TimeStep(&time);
    TimePostStep(&time);
    if (time.rank == 0 && done % simulation->solver.screen_op_iter == 0) std::printf("t=%.2f CFL=%.2f\n", time.waqt, time.max_cfl);
    if (done == steps || done % simulation->solver.file_op_iter == 0) WriteSolution(simulation, done);
  }
  TimeCleanup(&time);
}
