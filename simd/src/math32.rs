//! Elementary functions in single precision, under their names in C.
