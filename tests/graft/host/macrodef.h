#ifndef MACRODEF_H
#define MACRODEF_H

#include "macrodef.fh"

#define GaussInt
#define ABEtype 0

// Plain names that the real host takes too. The glue must compile beside them.
#define dim 3
#define PACK 1
#define UNPACK 2
#define TINY 1e-10

#endif
