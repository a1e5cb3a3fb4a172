//! GBS's fourth-order differences.
//!
//! A field is one flat array with y fastest, then x, then z. A stencil's offsets apply to the flat
//! index, so at an edge it wraps into the next row or plane.

use std::ops::Range;

use crate::{Expr, Function, Precision};

/// A rule along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taps {
    /// The value at the point.
    Same,
    /// The derivative at a point, from offsets −2 to 2.
    Centred,
    /// The derivative halfway to the next point, from offsets −1 to 2.
    Staggered,
    /// The value halfway to the next point, from offsets −1 to 2.
    Midpoint,
}

impl Taps {
    /// How many points it reaches before offset 0, and after it.
    pub fn reach(self) -> (usize, usize) {
        match self {
            Self::Same => (0, 0),
            Self::Centred => (2, 2),
            Self::Staggered | Self::Midpoint => (1, 2),
        }
    }
}

/// An operator on one field. `N` is the node grid, and `V` is staggered by half a cell in y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// ∂/∂x on the node grid.
    GradxN2n,
    /// ∂/∂y on the node grid.
    GradyN2n,
    /// ∂/∂z on the node grid.
    GradzN2n,
    /// ∂/∂y, from the staggered grid to the nodes.
    GradyV2n,
    /// ∂/∂z, from the staggered grid to the nodes.
    GradzV2n,
    /// The value, from the staggered grid to the nodes.
    InterpV2n,
}

/// Where an [`Operator`] reads and writes on one grid.
///
/// The `i`th point written comes from a window of rows, in which row `r` starts at `f[i + r * stride]`.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The points at which the whole window lies within the field. There may be none.
    pub written: Range<usize>,
    /// How far apart the window's rows are.
    pub stride: usize,
}

impl Operator {
    /// The rule along y, within each row of the window, and the rule across the rows.
    pub fn taps(self) -> (Taps, Taps) {
        match self {
            Self::GradxN2n | Self::GradzN2n => (Taps::Same, Taps::Centred),
            Self::GradyN2n => (Taps::Centred, Taps::Same),
            Self::GradyV2n => (Taps::Staggered, Taps::Midpoint),
            Self::GradzV2n => (Taps::Midpoint, Taps::Staggered),
            Self::InterpV2n => (Taps::Midpoint, Taps::Midpoint),
        }
    }

    /// Its sweep over a grid, whose number of points must fit a `usize`.
    pub fn sweep(self, [nx, ny, nz]: [usize; 3]) -> Sweep {
        let (along, across) = self.taps();
        let ((left, right), (below, above)) = (along.reach(), across.reach());
        let stride = if self == Self::GradxN2n { ny } else { nx * ny };
        Sweep {
            written: below * stride + left..(nx * ny * nz).saturating_sub(above * stride + right),
            stride,
        }
    }
}

/// A function of `N` values in a line, times `factor`.
fn rule<const N: usize>(name: &str, value: impl FnOnce([Expr; N]) -> Expr) -> Function {
    Function::record(name, Precision::F64, |inputs| [inputs.scalar("factor") * value(inputs.array("f"))])
}

/// The functions that both back ends print: one for each of the [`Taps`], and the parallel gradient.
pub fn functions() -> Vec<Function> {
    vec![
        rule("same", |[a]| a),
        rule("centred", |[a, b, _, d, e]| 2.0 / 3.0 * (d - b) - 1.0 / 12.0 * (e - a)),
        rule("staggered", |[a, b, c, d]| 9.0 / 8.0 * (c - b) - 1.0 / 24.0 * (d - a)),
        rule("midpoint", |[a, b, c, d]| 9.0 / 16.0 * (c + b) - 1.0 / 16.0 * (d + a)),
        Function::record("gradpar", Precision::F64, |inputs| {
            let (b, gradient) = (inputs.array::<3>("b"), inputs.array::<3>("gradient"));
            [(0..3).map(|axis| b[axis] * gradient[axis]).sum()]
        }),
    ]
}
