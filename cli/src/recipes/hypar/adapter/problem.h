// Describes a simulation to the library, from the structs that HyPar has set up on all ranks.

#ifndef GRAFT_PROBLEM_H
#define GRAFT_PROBLEM_H

#include "coverage.h"
#include "ranks.h"

namespace graft {

inline bool keeps_accounts(const HyPar &solver) { return std::strcmp(solver.ConservationCheck, "yes") == 0; }

// Owns all that its record points to, but for HyPar's own arrays. Every rank makes one at the same time.
class Problem {
 public:
  gridgraft_flow_problem record;

  Problem(const HyPar &solver, const MPIVariables &mpi, const Ranks &ranks, bool may_work)
      : record(), solver(solver), mpi(mpi), ranks(ranks), physics(solver) {
    const ExplicitRKParameters &method = *static_cast<const ExplicitRKParameters *>(solver.msti);
    record.tableau = {method.nstages, method.A, method.b, method.c};
    record.keeps_accounts = keeps_accounts(solver);
    describe_scheme();
    describe_grid(may_work);
    describe_zones();
    describe_atmosphere();
    if (solver.flag_ib) describe_body();
  }

  Problem(const Problem &) = delete;

 private:
  const HyPar &solver;
  const MPIVariables &mpi;
  const Ranks &ranks;
  const Physics physics;
  std::vector<int> cuts[3], workers;
  std::vector<double> inverse_widths[3];
  std::vector<gridgraft_flow_zone> zones;
  std::vector<gridgraft_flow_body_cell> body_cells;
  gridgraft_flow_atmosphere atmosphere;
  gridgraft_flow_body body;

  void describe_scheme() {
    enum { LINEAR = -1, JIANG_SHU, MAPPED, Z, YAMALEEV_CARPENTER };
    gridgraft_flow_scheme &scheme = record.scheme;
    scheme.weights = LINEAR;
    if (has_weno(solver) && solver.flag_nonlinearinterp) {
      const WENOParameters &weno = *static_cast<const WENOParameters *>(solver.interp);
      scheme.weights = weno.yc ? YAMALEEV_CARPENTER : weno.borges ? Z : weno.mapped ? MAPPED : JIANG_SHU;
      scheme.eps = weno.eps;
    }
    scheme.is_characteristic = is_characteristic(solver);
    scheme.upwinding = upwinding_of(solver);
    scheme.gamma = physics.gamma;
    scheme.reynolds = physics.reynolds;
    scheme.prandtl = physics.prandtl;
    scheme.viscous_order = viscous_order_of(solver);
  }

  void describe_grid(bool may_work) {
    gridgraft_flow_grid &grid = record.grid;
    const double *own_widths = solver.dxinv + GHOSTS;
    for (int axis = 0; axis < solver.ndims; ++axis) {
      // One line of ranks along the axis speaks for all.
      bool speaks = true;
      for (int other = 0; other < solver.ndims; ++other) speaks &= other == axis || mpi.ip[other] == 0;
      inverse_widths[axis] = ranks.gathered(std::vector<double>(own_widths, own_widths + (speaks ? solver.dim_local[axis] : 0)));
      cuts[axis] = ranks.gathered(std::vector<int>(speaks, mpi.is[axis]));
      cuts[axis].push_back(solver.dim_global[axis]);
      grid.axes[axis] = {mpi.iproc[axis], cuts[axis].data(), inverse_widths[axis].data(), is_periodic(solver, axis)};
      own_widths += solver.dim_local[axis] + 2 * GHOSTS;
    }
    workers = ranks.gathered(std::vector<int>(may_work, mpi.rank));
    grid.dimensions = solver.ndims;
    grid.rank = mpi.rank;
    grid.workers = workers.data();
    grid.worker_count = workers.size();
  }

  void describe_zones() {
    for (int number = 0; number < solver.nBoundaryZones; ++number) {
      const DomainBoundary &given = zone_of(solver, number);
      if (kind_of(given) == PERIODIC_ZONE) continue;
      const std::vector<gridgraft_flow_zone> parts = ranks.gathered(own_part(given));
      if (parts.empty()) continue;
      // The parts make up one box, and come in the order of their ranks.
      zones.push_back(parts.front());
      std::copy_n(parts.back().end, 3, zones.back().end);
    }
    record.zones = zones.data();
    record.zone_count = zones.size();
  }

  // This rank's part of a zone, if it has one.
  std::vector<gridgraft_flow_zone> own_part(const DomainBoundary &given) const {
    if (!given.on_this_proc) return {};
    gridgraft_flow_zone zone = {};
    zone.kind = kind_of(given);
    zone.axis = given.dim;
    zone.is_high = given.face < 0;
    zone.density = given.FlowDensity;
    zone.pressure = given.FlowPressure;
    for (int axis = 0; axis < solver.ndims; ++axis) {
      zone.first[axis] = mpi.is[axis] + given.is[axis];
      zone.end[axis] = mpi.is[axis] + given.ie[axis];
      if (given.FlowVelocity) zone.velocity[axis] = given.FlowVelocity[axis];
    }
    return {zone};
  }

  void describe_atmosphere() {
    atmosphere = {physics.volume, physics.pressure, physics.pressure_over_density, {}};
    bool is_needed = false;
    for (int axis = 0; axis < solver.ndims; ++axis) is_needed |= atmosphere.has_gravity[axis] = physics.gravity[axis] != 0.0;
    for (int cell = 0; cell < solver.npoints_local_wghosts; ++cell) is_needed |= physics.volume[cell] != 1.0 || physics.pressure[cell] != 1.0;
    if (ranks.largest(is_needed) > 0) record.atmosphere = &atmosphere;
  }

  void describe_body() {
    const ImmersedBoundary &immersed = *static_cast<const ImmersedBoundary *>(solver.ib);
    std::vector<gridgraft_flow_body_cell> own(immersed.n_boundary_nodes);
    for (size_t number = 0; number < own.size(); ++number) {
      const IBNode &node = immersed.boundary[number];
      locate(node.p, own[number].index);
      locate(node.interp_nodes[0], own[number].probe);
      std::copy_n(node.interp_coeffs, 8, own[number].weights);
      own[number].depth = node.surface_distance / node.interp_node_distance;
    }
    body_cells = ranks.gathered(own);

    const NavierStokes3D &model = *static_cast<const NavierStokes3D *>(solver.physics);
    body.mask = solver.iblank;
    body.cells = body_cells.data();
    body.cell_count = body_cells.size();
    body.is_isothermal = is(solver.IBFunction, stock::NavierStokes3DIBIsothermal);
    body.temperature = model.T_ib_wall;
    body.temperature_tolerance = model.ib_T_tol;
    body.ramp = ramp_of(model);
    body.ramp_time = model.t_ib_ramp;
    body.ramp_width = model.t_ib_width;
    record.body = &body;
  }

  // Gives the index in the whole grid of a place in this rank's arrays.
  void locate(int place, int *index) const {
    for (int axis = 0; axis < 3; ++axis) {
      const int extent = solver.dim_local[axis] + 2 * GHOSTS;
      index[axis] = mpi.is[axis] + place % extent - GHOSTS;
      place /= extent;
    }
  }
};

}  // namespace graft

#endif
