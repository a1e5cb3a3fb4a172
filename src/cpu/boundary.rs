//! The outer boundary on the CPU.
