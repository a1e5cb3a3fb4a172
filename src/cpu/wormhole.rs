//! The wormhole rays on the CPU.
