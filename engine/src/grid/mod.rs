//! Checked descriptions of blocks, and views of the arrays that live on them.

mod geometry;
mod layers;
mod operand;
mod point;
mod segments;
mod shape;
mod strided;
mod summary;
mod view;

pub use geometry::{Faces, Geometry};
pub use layers::{Direction, Layers};
pub use operand::{Operand, PassJob};
pub use point::Point;
pub(crate) use point::USUAL_NODES;
pub(crate) use segments::boxes_around;
pub use segments::{Norm, Sampling, Segment};
pub use shape::{MAX_EXTENT, MAX_POINTS, Shape};
pub use strided::StridedCopy;
pub use summary::Summary;
pub use view::{Address, Array, ArrayMut, Space, View, ViewMut};
