// Defines a symbol for each mode that the host is built in. `gridgraft link` reads them from the object.

// The host's.
#include "macrodef.h"

// Every level is cut into blocks for all ranks, and there are no shells to cut.
#if defined(PSTR) && PSTR == 0 && !defined(WithShell)
int gridgraft_mode_boxes;
#endif

#if ABEtype == 1
int gridgraft_mode_scalar;
#elif ABEtype == 2
int gridgraft_mode_z4c;
#elif ABEtype == 3
int gridgraft_mode_maxwell;
#endif

#ifdef WithShell
int gridgraft_mode_shell;
#endif

#if ABEtype == 1 && defined(WithShell)
int gridgraft_mode_scalar_on_shell;
#elif ABEtype == 3 && defined(WithShell)
int gridgraft_mode_maxwell_on_shell;
#endif

#ifdef With_AHF
int gridgraft_mode_finder;
#endif

// The tree can read the initial data of TwoPunctureABE.
#ifdef __has_include
#if __has_include("Ansorg.h")
int gridgraft_mode_punctures;
#endif
#endif
