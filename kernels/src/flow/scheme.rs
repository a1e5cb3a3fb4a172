//! The choices that decide a flow's equations.

use crate::weno;

/// How a face's flux follows from the values on its two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upwinding {
    /// Each wave is damped at its own speed, as Roe (1981) has it.
    Roe,
    /// Every variable is damped at the speed of the fastest wave.
    Rusanov,
    /// A wave is taken from its upwind side, or else split if its speed changes sign, after Shu and Osher (1989).
    RoeFixed,
}

impl Upwinding {
    /// The kinds, in the order of their numbers in the C interface.
    pub const ALL: [Self; 3] = [Self::Roe, Self::Rusanov, Self::RoeFixed];
}

/// A discretisation, without its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scheme {
    /// 2 or 3.
    pub dimensions: usize,
    /// The WENO weights, or `None` for the linear scheme.
    pub weights: Option<weno::Scheme>,
    /// Whether waves are reconstructed, and not the variables themselves.
    pub is_characteristic: bool,
    /// The flux at a face.
    pub upwinding: Upwinding,
    /// Whether there are viscous stresses and heat conduction.
    pub is_viscous: bool,
    /// Whether there is an atmosphere, whose hydrostatic balance is kept.
    pub has_atmosphere: bool,
    /// The axes along which gravity has a part. There are none without an atmosphere.
    pub gravity: [bool; 3],
    /// Whether a body is immersed in the flow.
    pub has_body: bool,
}

impl Scheme {
    /// The number of a cell's variables.
    pub fn variables(self) -> usize {
        self.dimensions + 2
    }

    /// The grid's axes in the order in which a pass across a face takes them: the `normal` first.
    pub fn axes_from(self, normal: usize) -> [usize; 3] {
        [0, 1, 2].map(|axis| if axis < self.dimensions { (axis + normal) % self.dimensions } else { axis })
    }
}
