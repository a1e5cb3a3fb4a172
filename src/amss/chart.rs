//! The coordinates of a block in a Shell-Patch grid: those of a box, or of one of the shell's six patches.

#![cfg_attr(not(feature = "amss-fortran"), allow(dead_code))]

use gridgraft_kernels::system::Signs;
use gridgraft_runtime::{Result, error};

/// What the three axes of a block measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chart {
    /// x, y and z.
    Box,
    /// Two angles and the radius, on a patch around one end of this Cartesian axis.
    Patch(usize),
}

impl Chart {
    /// Stands for all of the shell's patches, which have the same kernels.
    pub const ANY_PATCH: Self = Self::Patch(0);

    /// Reads the host's `sst`: −1 for a box, and then two numbers each for ±z, ±x and ±y.
    #[inline(always)]
    pub fn numbered(sst: i32) -> Result<Self> {
        match sst {
            -1 => Ok(Self::Box),
            0 | 1 => Ok(Self::Patch(2)),
            2 | 3 => Ok(Self::Patch(0)),
            4 | 5 => Ok(Self::Patch(1)),
            _ => Err(error!("sst is {sst}, but must be from -1 to 5")),
        }
    }

    /// Reads the number of a patch.
    pub fn of_patch(sst: i32) -> Result<Self> {
        let patch = Self::numbered(sst).ok().filter(|&chart| chart != Self::Box);
        patch.ok_or_else(|| error!("sst is {sst}, but must be from 0 to 5"))
    }

    /// Takes what holds for each Cartesian mirror, and gives it for the mirror that reverses each of the block's axes.
    /// No mirror reverses the radius, which gets `radial`.
    #[inline(always)]
    pub fn along_axes<T>(self, [x, y, z]: [T; 3], radial: T) -> [T; 3] {
        match self {
            Self::Box => [x, y, z],
            Self::Patch(0) => [y, z, radial],
            Self::Patch(1) => [x, z, radial],
            Self::Patch(_) => [x, y, radial],
        }
    }

    /// A field's signs along the block's axes, from its Cartesian ones.
    #[inline(always)]
    pub fn signs(self, cartesian: Signs) -> Signs {
        self.along_axes(cartesian, 1.0)
    }

    /// For each axis, whether the host interpolates from mirror images below its first point, and above its last.
    #[inline(always)]
    pub fn mirrors(self) -> [[bool; 2]; 3] {
        match self {
            Self::Box => [[true, false]; 3],
            Self::Patch(_) => [[true; 2], [true; 2], [false; 2]],
        }
    }
}
