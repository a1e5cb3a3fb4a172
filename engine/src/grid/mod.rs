//! Checked descriptions of blocks, and views of the arrays that live on them.

mod chart;
mod point;
mod segments;
mod shape;
mod view;

pub use chart::{Chart, Faces};
pub use point::Point;
pub(crate) use point::USUAL_NODES;
pub use segments::{Norm, Sampling, Segment};
pub use shape::{MAX_EXTENT, MAX_POINTS, Shape};
pub use view::{Address, Array, ArrayMut, Space, View, ViewMut};
