//! The BSSN right-hand side on the host's arrays.
