//! GBS's fourth-order differences.
//!
//! A field is one flat array with y fastest, then x, then z. A stencil's offsets apply to the flat
//! index, so at an edge it wraps into the next row or plane.

use std::ops::Range;

use crate::{Expr, Function, Precision};

/// A rule along one axis.
#[derive(Clone, Copy)]
enum Taps {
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
    /// How many points it spans, and how many of them come before offset 0.
    const fn span(self) -> (usize, usize) {
        match self {
            Self::Same => (1, 0),
            Self::Centred => (5, 2),
            Self::Staggered | Self::Midpoint => (4, 1),
        }
    }

    fn apply(self, f: &[Expr]) -> Expr {
        match self {
            Self::Same => f[0],
            Self::Centred => 2.0 / 3.0 * (f[3] - f[1]) - 1.0 / 12.0 * (f[4] - f[0]),
            Self::Staggered => 9.0 / 8.0 * (f[2] - f[1]) - 1.0 / 24.0 * (f[3] - f[0]),
            Self::Midpoint => 9.0 / 16.0 * (f[2] + f[1]) - 1.0 / 16.0 * (f[3] + f[0]),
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
    /// The points at which the whole window lies within the field.
    pub written: Range<usize>,
    /// How far apart the window's rows are.
    pub stride: usize,
}

impl Operator {
    /// The rule along y, within each row of the window, and the rule across the rows.
    const fn taps(self) -> (Taps, Taps) {
        match self {
            Self::GradxN2n | Self::GradzN2n => (Taps::Same, Taps::Centred),
            Self::GradyN2n => (Taps::Centred, Taps::Same),
            Self::GradyV2n => (Taps::Staggered, Taps::Midpoint),
            Self::GradzV2n => (Taps::Midpoint, Taps::Staggered),
            Self::InterpV2n => (Taps::Midpoint, Taps::Midpoint),
        }
    }

    /// The number of values in a row of the window.
    pub const fn width(self) -> usize {
        self.taps().0.span().0
    }

    /// Its sweep over a grid, whose number of points must fit a `usize`.
    pub fn sweep(self, [nx, ny, nz]: [usize; 3]) -> Sweep {
        let (along, across) = self.taps();
        let ((width, left), (height, below)) = (along.span(), across.span());
        let stride = if self == Self::GradxN2n { ny } else { nx * ny };
        let count = (nx * ny * nz).saturating_sub((height - 1) * stride + width - 1);
        let first = if count == 0 { 0 } else { below * stride + left };
        Sweep { written: first..first + count, stride }
    }

    /// The function from `factor` and the `N` values of a window, row by row.
    fn function<const N: usize>(self, name: &str) -> Function {
        Function::record(name, Precision::F64, |inputs| {
            let (factor, window) = (inputs.scalar("factor"), inputs.array::<N>("window"));
            let (along, across) = self.taps();
            let rows: Vec<_> = window.chunks(self.width()).map(|row| along.apply(row)).collect();
            [factor * across.apply(&rows)]
        })
    }
}

/// The functions that both back ends print.
pub fn functions() -> Vec<Function> {
    vec![
        // The three differences on the node grid differ only in their windows.
        Operator::GradyN2n.function::<5>("grad_n2n"),
        Operator::GradyV2n.function::<16>("grady_v2n"),
        Operator::GradzV2n.function::<16>("gradz_v2n"),
        Operator::InterpV2n.function::<16>("interp_v2n"),
        Function::record("gradpar", Precision::F64, |inputs| {
            let (b, gradient) = (inputs.array::<3>("b"), inputs.array::<3>("gradient"));
            [(0..3).map(|axis| b[axis] * gradient[axis]).sum()]
        }),
    ]
}
