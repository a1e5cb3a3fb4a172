//! The symbols of AMSS-NCKU's Fortran objects.
