//! What the equations need beside the fields and the grid.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gridgraft_kernels::bssn::{Matter, Parameter};
use gridgraft_kernels::scheme::Scheme;
use gridgraft_runtime::{Result, ensure};

/// The two black holes that gauges 6 and 7 centre their damping on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BlackHoles {
    /// Where they are.
    pub positions: [[f64; 3]; 2],
    /// Their masses.
    pub masses: [f64; 2],
}

/// The choice of equations, and their parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Physics {
    /// The order, gauge and centring.
    pub scheme: Scheme,
    /// What the geometry is coupled to.
    pub matter: Matter,
    /// The strength of the Kreiss-Oliger dissipation. There is none unless it is positive.
    pub dissipation: f64,
    /// The shift's damping η, in gauges 0 and 1.
    pub damping: f64,
    /// The scalar field's coupling a₂.
    pub coupling: f64,
    /// Used only if [`Physics::needs_black_holes`].
    pub black_holes: BlackHoles,
}

static DAMPING: AtomicU64 = AtomicU64::new(2.0_f64.to_bits());

/// Sets η for every later call.
pub fn set_damping(eta: f64) -> Result {
    ensure!(eta.is_finite() && eta >= 0.0, "eta is {eta}, but must be finite and not negative");
    DAMPING.store(eta.to_bits(), Relaxed);
    Ok(())
}

impl Physics {
    /// Equations with this process's η. The coupling and the black holes are still to be set.
    pub fn new(scheme: Scheme, matter: Matter, dissipation: f64) -> Self {
        let damping = f64::from_bits(DAMPING.load(Relaxed));
        Self { scheme, matter, dissipation, damping, coupling: 0.0, black_holes: BlackHoles::default() }
    }

    /// Every [`Parameter`], at its index.
    pub fn parameters(&self) -> [f64; Parameter::COUNT] {
        let mut values = [0.0; Parameter::COUNT];
        values[Parameter::Damping.index()] = self.damping;
        values[Parameter::Coupling.index()] = self.coupling;
        for hole in 0..2 {
            values[Parameter::Mass(hole).index()] = self.black_holes.masses[hole];
            values[Parameter::Centre(hole, 0).index()..][..3]
                .copy_from_slice(&self.black_holes.positions[hole]);
        }
        values
    }

    /// Whether the gauge depends on where the black holes are.
    pub fn needs_black_holes(&self) -> bool {
        self.scheme.gauge >= 6
    }
}
