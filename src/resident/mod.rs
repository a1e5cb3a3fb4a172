//! Blocks and their banks.
