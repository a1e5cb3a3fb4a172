// AMSS-NCKU's C++ routines, as calls to gridgraft. They walk the host's lists and talk to the other
// ranks. The library does the arithmetic.
//
// This is compiled with the host's own flags and headers, so it keeps to C++98. A GRAFT_ macro asks for each
// routine. Like the host's, they are for one thread at a time.

// These come first, since the host defines macros with plain names, such as `dim`.
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "gridgraft/amss_arrays.h"

// The host's.
#include "Parallel.h"
#include "surface_integral.h"

#ifdef USE_GPU
#error "The host's own CUDA code keeps copies of the arrays, which these routines would miss"
#endif

#include "host_views.h"

#ifdef GRAFT_TRANSFER
#include "transfer.h"
#endif

#ifdef GRAFT_PARTITION
#include "partition.h"
#endif

#if defined(GRAFT_SYNC) || defined(GRAFT_BUFFER_ZONES)
#include "fills.h"
#endif

#if defined(GRAFT_POINTS) || defined(GRAFT_ONE_POINT)
#include "points.h"
#endif

#if defined(GRAFT_WAVE) || defined(GRAFT_MASS) || defined(GRAFT_SHELL_WAVE) || defined(GRAFT_SHELL_MASS) || \
    defined(GRAFT_MAXWELL_WAVE) || defined(GRAFT_SHELL_MAXWELL_WAVE)
#include "spheres.h"
#endif

#if defined(GRAFT_MAXWELL_WAVE) || defined(GRAFT_SHELL_MAXWELL_WAVE)
#include "maxwell_modes.h"
#endif

#ifdef With_AHF
#include "finder.h"
#endif

#ifdef GRAFT_SHELL_GATHER
#include "shell_links.h"
#endif

#if defined(GRAFT_SHELL_POINTS) || defined(GRAFT_SHELL_ONE_POINT) || defined(GRAFT_SHELL_WAVE) || \
    defined(GRAFT_SHELL_MASS)
#include "shell_points.h"
#endif

#ifdef GRAFT_INITIAL_DATA
#include "initial_data.h"
#endif
