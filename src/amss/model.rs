//! The host's right-hand sides, and the equations of each.

use gridgraft_engine::backend::Equations;
use gridgraft_kernels::bssn::fields::{DRIVER, GEOMETRY};
use gridgraft_kernels::bssn::{self, Diagnostic, Form, Matter, Scheme};
use gridgraft_kernels::system::System;
use gridgraft_runtime::Result;

use super::chart::Chart;
use super::physics::equations_in;
use super::scheme::scheme;

/// One of the host's right-hand sides. On a patch of the shell, the map of the coordinates ends its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "amss-fortran"), allow(dead_code))]
pub enum Model {
    /// BSSN with the host's matter.
    Bssn,
    /// Z4c with the host's matter.
    Z4c,
    /// BSSN and the scalar field.
    Scalar,
    /// The Maxwell fields alone. BSSN follows, with their matter.
    Maxwell,
}

impl Model {
    /// Its outputs in their order, where `None` is the rates of the whole state. A call may leave the last one out.
    pub fn outputs(self) -> &'static [Option<Diagnostic>] {
        use Diagnostic::*;
        match self {
            Self::Bssn | Self::Z4c => &[None, Some(Curvature), Some(Constraints)],
            Self::Scalar => &[None, Some(Stress), Some(Curvature), Some(Constraints)],
            Self::Maxwell => &[Some(MatterRates), Some(Stress)],
        }
    }

    /// Whether a NaN in this field is refused.
    pub fn watches(self, field: usize) -> bool {
        match self {
            Self::Bssn | Self::Scalar => !(DRIVER..GEOMETRY).contains(&field),
            Self::Z4c => true,
            Self::Maxwell => field >= GEOMETRY,
        }
    }

    /// Whether its sources start with the host's matter, which a vacuum can do without.
    pub fn takes_matter(self) -> bool {
        matches!(self, Self::Bssn | Self::Z4c)
    }

    /// Says whether a call is in a vacuum, and gives those of its sources that its system then takes.
    /// `are_zero` says whether some sources are zero throughout.
    pub fn sources<T>(self, sources: &[T], are_zero: impl FnOnce(&[T]) -> bool) -> (bool, &[T]) {
        if !self.takes_matter() {
            return (false, sources);
        }
        let (matter, rest) = sources.split_at(Matter::Given.sources());
        if are_zero(matter) { (true, rest) } else { (false, sources) }
    }

    /// How it is written on a box, and what it is coupled to.
    fn form_and_matter(self, is_vacuum: bool) -> (Form, Matter) {
        let given = if is_vacuum { Matter::Vacuum } else { Matter::Given };
        match self {
            Self::Bssn => (Form::Bssn, given),
            Self::Z4c => (Form::Z4c, given),
            Self::Scalar => (Form::TraceFree, Matter::Scalar),
            Self::Maxwell => (Form::Bssn, Matter::Maxwell),
        }
    }

    /// Its equations. This may call the host, so hold no lock.
    pub fn equations(self, chart: Chart, is_vacuum: bool, dissipation: f64) -> Result<Equations> {
        let (form, matter) = self.form_and_matter(is_vacuum);
        let on_box = equations_in(form, matter, dissipation)?;
        if chart == Chart::Box {
            return Ok(on_box);
        }
        let signs = on_box.signs.iter().map(|&signs| chart.signs(signs)).collect();
        Ok(Equations { system: self.system(chart, is_vacuum, scheme()?), signs, ..on_box })
    }

    /// Its system in a scheme. With `is_vacuum`, that leaves out the host's matter.
    pub fn system(self, chart: Chart, is_vacuum: bool, scheme: Scheme) -> &'static System {
        let (form, matter) = self.form_and_matter(is_vacuum);
        let gauge = form.gauge(scheme.gauge);
        match (chart, form) {
            (Chart::Box, _) => bssn::system_in(form, matter, gauge),
            // On the shell, the host takes the trace out of the rate of A.
            (Chart::Patch(_), Form::Bssn) => bssn::system_in(Form::TraceFree, matter, gauge).curvilinear(),
            (Chart::Patch(_), _) => bssn::system_in(form, matter, gauge).curvilinear(),
        }
    }
}
