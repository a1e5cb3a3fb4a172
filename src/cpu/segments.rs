//! Packing, restriction and prolongation on the CPU.
