// With vertex centring, the stock d2dump_ lacks its loops. It writes one value to a random place, and the host then dumps
// memory that nothing has set.

#include <algorithm>
#include <cmath>
#include <limits>

#include "wrap.h"

// The host's.
#include "macrodef.h"

#ifdef Vertex
// Copies the plane of a box that is nearest to z = 0. A box that does not reach there gets NaN.
WRAPPER(void, d2dump_,
        (const int * /* dimensions */, const double *low, const double *high, const int *shape, const double *field,
         double *plane, const int * /* order */, const double * /* signs */)) {
  const long points = static_cast<long>(shape[0]) * shape[1];
  const double spacing = (high[2] - low[2]) / (shape[2] - 1);
  const double nearest = std::floor(0.5 - low[2] / spacing);
  if (nearest >= 0 && nearest < shape[2]) {
    const double *start = field + static_cast<long>(nearest) * points;
    std::copy(start, start + points, plane);
  } else {
    std::fill(plane, plane + points, std::numeric_limits<double>::quiet_NaN());
  }
}
#endif
