// A small host in the manner of HyPar. A wind carries a wave of density through a periodic square, which is cut along y.

#include <hypar.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 24, GHOSTS = 3, ROW = CELLS + 2 * GHOSTS, VARIABLES = 4 };
static const double WIND = 0.5;
static double amplitude = 0.1, dt = 0.01;

// The last value of a setting in solver.inp.
static const char *setting(const char *name, const char *usual) {
  static Word value;
  strcpy(value, usual);
  FILE *file = fopen("solver.inp", "r");
  for (Word word; fscanf(file, "%63s", word) == 1;)
    if (strcmp(word, name) == 0 && fscanf(file, "%63s", value) != 1) exit(EXIT_FAILURE);
  fclose(file);
  return value;
}

static double density(int i, int j, double time) { return 1 + amplitude * sin(2 * M_PI * ((i + j + 1.0) / CELLS - WIND * time)); }

static double *cell(const SimulationObject *simulation, int i, int j) {
  return simulation->solver.u + VARIABLES * (GHOSTS + i + ROW * (GHOSTS + j - simulation->mpi.is[1]));
}

void WriteSolution(const SimulationObject *simulation, int step) {
  double whole[CELLS][CELLS][VARIABLES] = {{{0}}}, error = 0;
  for (int row = 0; row < simulation->solver.dim_local[1]; ++row) {
    const int j = simulation->mpi.is[1] + row;
    memcpy(whole[j], cell(simulation, 0, j), sizeof whole[j]);
  }
#ifndef serial
  MPI_Allreduce(MPI_IN_PLACE, whole, sizeof whole / sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
  if (simulation->mpi.rank != 0) return;
  Word name;
  sprintf(name, "op_%05d.dat", step);
  FILE *file = fopen(name, "w");
  for (int j = 0; j < CELLS; ++j) {
    for (int i = 0; i < CELLS; ++i) {
      const double *u = whole[j][i];
      fprintf(file, "%d %d %.16E %.16E %.16E %.16E\n", i, j, u[0], u[1], u[2], u[3]);
      error = fmax(error, fabs(u[0] - density(i, j, step * dt)));
    }
  }
  fclose(file);
  if (step > 0) printf("step %d: the wave is %s\n", step, error < 1e-4 ? "right" : "wrong");
}

static double *filled(int count, double value) {
  double *values = malloc(count * sizeof *values);
  for (int n = 0; n < count; ++n) values[n] = value;
  return values;
}

int main(void) {
  static SimulationObject simulation;
  HyPar *solver = &simulation.solver;
  MPIVariables *mpi = &simulation.mpi;
  mpi->iproc[0] = mpi->iproc[1] = 1;
#ifndef serial
  MPI_Init(NULL, NULL);
  mpi->world = MPI_COMM_WORLD;
  MPI_Comm_rank(mpi->world, &mpi->rank);
  MPI_Comm_size(mpi->world, &mpi->iproc[1]);
#endif
  int extents[2] = {CELLS, CELLS / mpi->iproc[1]};
  const int cells = ROW * (extents[1] + 2 * GHOSTS);
  mpi->ip[1] = mpi->rank;
  mpi->is[1] = mpi->rank * extents[1];
  *solver = (HyPar){.ndims = 2, .nvars = VARIABLES, .ghosts = GHOSTS, .dim_global = {CELLS, CELLS}, .dim_local = extents,
                    .npoints_global = CELLS * CELLS, .npoints_local = CELLS * extents[1], .npoints_local_wghosts = cells,
                    .screen_op_iter = 2, .file_op_iter = atoi(setting("file_op_iter", "5")), .flag_nonlinearinterp = 1,
                    .u = filled(VARIABLES * cells, 0), .dxinv = filled(2 * ROW, CELLS), .nBoundaryZones = 4};
  strcpy(solver->model, setting("model", _NAVIER_STOKES_2D_));
  strcpy(solver->spatial_scheme_hyp, setting("hyp_space_scheme", _FIFTH_ORDER_WENO_));
  solver->use_petscTS = atoi(setting("use_petsc", "0"));
  amplitude = atof(setting("amplitude", "0.1"));
  dt = atof(setting("dt", "0.01"));

  NavierStokes2D physics = {.gamma = 1.4, .p0 = 1, .rho0 = 1, .grav_field_f = filled(cells, 1), .grav_field_g = filled(cells, 1)};
  ExplicitRKParameters method = {3, (double[]){0, 0, 0, 1, 0, 0, 0.25, 0.25, 0}, (double[]){1 / 6.0, 1 / 6.0, 4 / 6.0}, (double[]){0, 1, 0.5}};
  DomainBoundary zones[4];
  for (int n = 0; n < 4; ++n)
    zones[n] = (DomainBoundary){.dim = n / 2, .face = n % 2 ? -1 : 1, .on_this_proc = 1, .ie = {CELLS, extents[1]}, .BCFunctionU = BCPeriodicU};
  WENOParameters weno = {0};
  solver->physics = &physics;
  solver->msti = &method;
  solver->boundary = zones;
  solver->interp = &weno;
  WENOInitialize(solver, mpi, solver->spatial_scheme_hyp, "components");
  PointToRoutines(solver);

  for (int j = mpi->is[1]; j < mpi->is[1] + extents[1]; ++j) {
    for (int i = 0; i < CELLS; ++i) {
      const double mass = density(i, j, 0), state[] = {mass, mass * WIND, 0, 2.5 + 0.5 * mass * WIND * WIND};
      memcpy(cell(&simulation, i, j), state, sizeof state);
    }
  }
#ifdef with_petsc
  if (solver->use_petscTS) SolvePETSc(&simulation, 1, mpi->rank, mpi->iproc[1]);
#endif
  if (!solver->use_petscTS) Solve(&simulation, atoi(setting("n_iter", "12")), dt);
  if (mpi->rank == 0) fclose(fopen("errors.dat", "w"));
#ifndef serial
  MPI_Finalize();
#endif
  return 0;
}
