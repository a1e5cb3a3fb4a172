// A simulation whose state the library has.

#ifndef GRAFT_RESIDENT_H
#define GRAFT_RESIDENT_H

#include "problem.h"

namespace graft {

// Every rank calls each method, in the same order.
class Resident {
 public:
  Resident(SimulationObject &simulation, bool may_work) : solver(simulation.solver), mpi(simulation.mpi), all(mpi) {
    const Problem problem(solver, mpi, all, may_work);
    const gridgraft_network network = all.network();
    flow = gridgraft_flow_create(&problem.record, &network);
    stop_unless(flow != nullptr);
    stages = problem.record.tableau.stages;
    rests = !gridgraft_flow_works(flow);
    all.meet(rests);
    peers.reset(new Ranks(all, rests));
  }

  Resident(const Resident &) = delete;
  ~Resident() { gridgraft_flow_destroy(flow); }

  // Takes the state from HyPar, unless the library has it.
  void load() {
    if (is_loaded) return;
    all.meet(rests);
    stop_unless(gridgraft_flow_load(flow, solver.u) == 0);
    is_loaded = true;
  }

  // Gives the state back. HyPar may then change it too.
  void store() {
    all.meet(rests);
    stop_unless(gridgraft_flow_store(flow, solver.u) == 0);
    is_loaded = false;
  }

  // Takes a step. If it `is_measured`, the working ranks get its numbers and HyPar's conservation error. The first rank works.
  gridgraft_flow_measures step(double time, double dt, bool is_measured) {
    gridgraft_flow_measures measures = {};
    stop_unless(gridgraft_flow_step(flow, time, dt, is_measured ? &measures : nullptr) == 0);
    solver.count_hyp += stages;
    solver.count_sou += stages;
    if (Physics(solver).reynolds > 0) solver.count_par += stages;
    if (!is_measured || rests) return measures;

    measures.cfl = peers->largest(measures.cfl);
    peers->add_up(&measures.squared_change, 1);
    if (keeps_accounts(solver)) {
      peers->add_up(measures.totals, solver.nvars);
      peers->add_up(measures.outflow, solver.nvars);
      std::copy_n(measures.totals, solver.nvars, solver.VolumeIntegral);
      std::copy_n(measures.outflow, solver.nvars, solver.TotalBoundaryIntegral);
      solver.CalculateConservationError(&solver, &mpi);
    }
    return measures;
  }

 private:
  HyPar &solver;
  MPIVariables &mpi;
  Ranks all;
  // Those that work, or those that rest.
  std::unique_ptr<Ranks> peers;
  gridgraft_flow *flow;
  int stages;
  bool rests;
  bool is_loaded = false;
};

}  // namespace graft

#endif
