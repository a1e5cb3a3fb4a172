//! HyPar's WENO5 weights on the CPU.
