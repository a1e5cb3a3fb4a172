//! Interpolation between grids and to points, on the CPU.
