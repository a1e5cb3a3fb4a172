#ifndef CGH_H
#define CGH_H

#include "Parallel.h"

// Where each group of arrays starts in a block.
enum {
  FIELDS = 24,
  STATE = 0,
  // A polynomial that every transfer must keep exact. It follows the state, and is moved with it.
  MARK = STATE + FIELDS,
  STAGE,
  NEXT = STAGE + FIELDS,
  TOTAL = NEXT + FIELDS,
  MATTER = TOTAL + FIELDS,
  CURVATURE = MATTER + 10,
  CONSTRAINTS = CURVATURE + 24,
  ARRAYS = CONSTRAINTS + 7
};

// The places of fields in a group of 24.
enum { CHI, TRK, METRIC, A = METRIC + 6, GAMMA = A + 6, LAPSE = GAMMA + 3, SHIFT, DRIVER = SHIFT + 3 };

// Two levels above a mirror at z = 0. The fine one moves.
struct cgh {
  cgh();
  Patch *patch(int level) { return PatL[level]->data; }
  MyList<var> *list(int first, int count);

  // Brings the coarse level and the fine level's buffer zone up to date.
  void reconcile();
  // Moves the fine level along x by a coarse cell, on new blocks.
  void regrid();

  var variables[ARRAYS];
  MyList<Patch> *PatL[2];
  int grids[2];
};

// One step of Runge-Kutta on a level. Returns false on a NaN.
bool evolve(cgh &mesh, int level, double time, double dt);

#endif
