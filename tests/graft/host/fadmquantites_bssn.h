#include "fortran.h"

#define f_admmass_bssn admmass_bssn_
extern "C" void f_admmass_bssn(I, R3, R, R, R6, R6, R3, R3, int &);
