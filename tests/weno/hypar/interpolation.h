// Stands in for HyPar's header: only the names that the shim reads.
#pragma once

#define _FIFTH_ORDER_CRWENO_ "crweno5"

typedef struct {
  int mapped, borges, yc, size, *offset;
  double eps, *w1, *w2, *w3;
} WENOParameters;
