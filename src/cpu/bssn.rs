//! The BSSN equations on the CPU.
