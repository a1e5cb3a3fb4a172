// The Fortran routines. As in the real host, a routine with many arrays takes one pointer for each.
#ifndef FORTRAN_H
#define FORTRAN_H

#define THREE(f, n) f[n], f[n + 1], f[n + 2]
#define SIX(f, n) THREE(f, n), THREE(f, n + 3)
#define TWELVE(f, n) SIX(f, n), SIX(f, n + 6)
#define TWO_DOZEN(f, n) TWELVE(f, n), TWELVE(f, n + 12)

typedef double *R;
typedef const double *C;
typedef const int *I;
#define R3 R, R, R
#define R6 R3, R3
#define R24 R6, R6, R6, R6

extern "C" {
int compute_rhs_bssn_(I, C, R3, R24, R24, R, R3, R6, R24, R, R6, I, I, C, I);
void enforce_ga_(I, R6, R6);
void rungekutta4_rout_(I, C, R3, I);
void sommerfeld_routbam_(I, R3, R6, R, R, C, C, I);
void sommerfeld_rout_(I, R3, R6, C, R, R3, C, I, I);
void lowerboundset_(I, R, C);
void average_(I, R3);
void copy_(I, C, C, I, R, C, C, I, R, C, C);
void prolong3_(I, C, C, I, R, C, C, I, R, C, C, C, I);
void restrict3_(I, C, C, I, R, C, C, I, R, C, C, C, I);
void global_interp_(I, R3, R, R, R3, I, C, I);
void l2normhelper_(I, R3, R6, R, R, I);
void save_record_(I, R);
void load_record_(I, R);
}

#endif
