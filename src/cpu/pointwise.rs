//! Routines that treat each point alone, on the CPU.
