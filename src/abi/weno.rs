//! The symbols of HyPar's WENO5 weights.
