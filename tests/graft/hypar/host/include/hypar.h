// All that this small host declares. It has the names of HyPar's that the adapter uses, and nothing else of it.

#ifndef SMALL_HYPAR_H
#define SMALL_HYPAR_H

#ifndef serial
#include <mpi.h>
#endif
#include <sys/time.h>

#define _NAVIER_STOKES_2D_ "navierstokes2d"
#define _NAVIER_STOKES_3D_ "navierstokes3d"
#define _FIFTH_ORDER_WENO_ "weno5"
#define _FIFTH_ORDER_CRWENO_ "crweno5"
#define _IB_RAMP_LINEAR_ "linear"
#define _IB_RAMP_SMOOTHEDSLAB_ "smoothed_slab"
#define _IB_RAMP_DISABLE_ "no_ib"

// A routine that this host only points to.
typedef void (*Hook)(void);
typedef char Word[64];

typedef struct {
  int rank, iproc[3], ip[3], is[3];
#ifndef serial
  MPI_Comm world;
#endif
} MPIVariables;

typedef struct {
  int ndims, nvars, ghosts, dim_global[3], *dim_local, npoints_global, npoints_local, npoints_local_wghosts;
  int screen_op_iter, file_op_iter, nBoundaryZones, flag_ib, flag_nonlinearinterp, use_petscTS, count_hyp, count_par, count_sou;
  Word model, time_scheme, spatial_scheme_hyp, spatial_scheme_par, ConservationCheck;
  double *u, *dxinv, *iblank, VolumeIntegral[5], TotalBoundaryIntegral[5];
  void *physics, *boundary, *msti, *interp, *ib;
  Hook HyperbolicFunction, ParabolicFunction, SourceFunction, ApplyBoundaryConditions, ApplyIBConditions, IBFunction;
  Hook VolumeIntegralFunction, BoundaryIntegralFunction, InterpolateInterfacesHyp, Upwind, FFunction, SFunction, UFunction;
  Hook PreStep, PostStep, PreStage, PostStage, PrintStep, ComputeCFL, ComputeDiffNumber;
  Hook AveragingFunction, GetLeftEigenvectors, GetRightEigenvectors;
  int (*SetInterpLimiterVar)(double *, double *, double *, int, void *, void *);
  int (*FirstDerivativePar)(double *, double *, int, int, void *, void *);
  int (*CalculateConservationError)(void *, void *);
} HyPar;

typedef struct {
  HyPar solver;
  MPIVariables mpi;
} SimulationObject;

typedef struct {
  int iter, n_iter, nsims, rank;
  double waqt, dt, norm, max_cfl, max_diff, iter_wctime, iter_wctime_total;
  struct timeval iter_start_time, iter_end_time;
  void *simulation, *ResidualFile;
  Hook TimeIntegrate, RHSFunction;
} TimeIntegration;

typedef struct {
  int nstages;
  double *A, *b, *c;
} ExplicitRKParameters;

typedef struct {
  int mapped, borges, yc, no_limiting, size, offset[3];
  double eps, *w1, *w2, *w3;
} WENOParameters;

typedef struct {
  Word bctype;
  int dim, face, on_this_proc, is[3], ie[3];
  double FlowDensity, FlowPressure, *FlowVelocity;
  int (*BCFunctionU)(void *, void *, int, int, int *, int, double *, double);
} DomainBoundary;

typedef struct {
  double gamma, Re, Pr, p0, rho0, grav_x, grav_y, grav_z, *grav_field_f, *grav_field_g;
  double T_ib_wall, ib_T_tol, t_ib_ramp, t_ib_width;
  Word ib_ramp_type;
} NavierStokes2D, NavierStokes3D;

typedef struct {
  int p, interp_nodes[8];
  double interp_coeffs[8], surface_distance, interp_node_distance;
} IBNode;

typedef struct {
  int n_boundary_nodes;
  IBNode *boundary;
} ImmersedBoundary;

int TimeInitialize(void *simulations, int count, int rank, int rank_count, void *time);
int TimePreStep(void *time);
int TimeStep(void *time);
int TimePostStep(void *time);
int TimeCleanup(void *time);
int WENOInitialize(void *solver, void *mpi, char *scheme, char *kind);
int WENOCleanup(void *weno, int on_gpu);
int WENOFifthOrderCalculateWeights(double *flux, double *state, double *grid, int axis, void *solver, void *mpi);
int MPIExchangeBoundariesnD(int dimensions, int variables, int *extents, int ghosts, void *mpi, double *values);

// HyPar has this in C++.
int SolvePETSc(void *simulations, int count, int rank, int rank_count) __asm__("_Z10SolvePETScPviii");

// This host's own.
void Solve(SimulationObject *simulation, int steps, double dt);
void PointToRoutines(HyPar *solver);
void WriteSolution(const SimulationObject *simulation, int step);
int BCPeriodicU(void *zone, void *mpi, int dimensions, int variables, int *extents, int ghosts, double *values, double time);

#endif
