#ifndef PARALLEL_H
#define PARALLEL_H

#include "MPatch.h"

namespace Parallel {

struct gridseg {
  double llb[dim], uub[dim];
  int shape[dim];
  Block *Bg;
};

// sources[n] and targets[n] list the segments whose source is on rank n.
void transfer(MyList<gridseg> **sources, MyList<gridseg> **targets, MyList<var> *from, MyList<var> *to,
              int symmetry);

// Fills what lies in a box of one patch from another, which may be the same or of the next level.
void fill(Patch *target, Patch *source, const double *box, MyList<var> *fields);

}  // namespace Parallel

#endif
