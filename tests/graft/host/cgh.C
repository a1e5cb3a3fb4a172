#include "cgh.h"

#include <algorithm>
#include <map>

cgh::cgh() {
  // The indices of each of the 24 fields.
  const char *indices[FIELDS] = {"",   "",   "xx", "xy", "xz", "yy", "yz", "zz", "xx", "xy", "xz", "yy",
                                 "yz", "zz", "x",  "y",  "z",  "",   "x",  "y",  "z",  "x",  "y",  "z"};
  for (int n = 0; n < ARRAYS; ++n) {
    const var even = {n, {1, 1, 1}};
    variables[n] = even;
    if (n == MARK || n >= MATTER) continue;
    for (const char *c = indices[n < MARK ? n : (n - STAGE) % FIELDS]; *c; ++c)
      variables[n].SoA[*c - 'x'] *= -1;
  }
  const double boxes[2][6] = {{-5, -4, 0, 5, 4, 4.5}, {-2.5, -2, 0, 1.5, 2, 2.5}};
  for (int level = 0; level < 2; ++level) {
    PatL[level] = new MyList<Patch>(new Patch(level, boxes[level], level ? 0.25 : 0.5, ARRAYS), 0);
    grids[level] = 1;
  }
}

MyList<var> *cgh::list(int first, int count) {
  static std::map<std::pair<int, int>, MyList<var> *> lists;
  MyList<var> *&known = lists[std::make_pair(first, count)];
  if (!known && count > 0) known = new MyList<var>(&variables[first], list(first + 1, count - 1));
  return known;
}

void cgh::reconcile() {
  Patch *coarse = patch(0), *fine = patch(1);
  // Some of the real host's lists name a field twice.
  MyList<var> with_repeat(&variables[STATE + TRK], list(STATE, FIELDS + 1)), *fields = &with_repeat;
  Parallel::fill(coarse, fine, fine->bbox, fields);
  for (int face = 0; face < 2 * dim; ++face) {
    const int a = face % dim;
    double slab[2 * dim];
    std::copy(fine->bbox, fine->bbox + 2 * dim, slab);
    slab[(face + dim) % (2 * dim)] =
        slab[face] + (face < dim ? fine->lli[a] : -fine->uui[a]) * fine->getdX(a);
    Parallel::fill(fine, coarse, slab, fields);
  }
}

void cgh::regrid() {
  Patch *old = patch(1);
  double box[2 * dim];
  for (int face = 0; face < 2 * dim; ++face)
    box[face] = old->bbox[face] + (face % dim ? 0 : patch(0)->getdX(0));
  PatL[1]->data = new Patch(1, box, old->getdX(0), ARRAYS);
  Parallel::fill(patch(1), patch(0), box, list(STATE, FIELDS + 1));
  Parallel::fill(patch(1), old, box, list(STATE, FIELDS + 1));
  delete old;
}
