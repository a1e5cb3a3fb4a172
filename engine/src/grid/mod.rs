//! Checked descriptions of blocks, and the arrays that live on them.

mod fields;
mod geometry;
mod segments;
mod shape;

pub use fields::{Fields, Storage};
pub use geometry::{Faces, Grid, Symmetry};
pub use segments::{Norm, Sampling, Segment};
pub use shape::{MAX_EXTENT, MAX_POINTS, Shape};
