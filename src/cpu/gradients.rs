//! GBS's gradients on the CPU.
