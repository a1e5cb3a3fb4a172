//! The trials of the routines for the shell's patches. The map of the coordinates is noise, like any other field.

use gridgraft_kernels::curvilinear::MAP_ARRAYS;

use super::arguments::Arguments;

pub fn rates(a: &mut Arguments) {
    let (level, symmetry, patch) = (a.level, a.symmetry(), patch(a));
    a.extents().time();
    axes_and_map(a);
    // The state, the rates, the matter, the Christoffel symbols, the Ricci tensor, and the constraints.
    a.geometry().fields(3).factor().fields(6).fields(24 + 10 + 18 + 6 + 4);
    // The stock routine works out those of Γ with the inverse metric, before it has inverted the metric.
    a.undefined_fields(3);
    a.integer(symmetry).integer(level).dissipation_strength().integer(patch).integer(level % 2);
}

/// There is no dissipation, since the stock routine takes its spacings from the Cartesian positions.
pub fn scalar_rates(a: &mut Arguments) {
    let (level, symmetry, patch) = (a.level, a.symmetry(), patch(a));
    a.extents().time();
    axes_and_map(a);
    a.geometry().fields(3).factor().fields(6 + 2).fields(26 + 10 + 18 + 6 + 7);
    a.integer(symmetry).integer(level).each(&[0.0]).integer(patch).integer(level % 2);
}

/// The stock routine takes Kphi for even, so it is zero wherever there is a mirror.
pub fn maxwell_rates(a: &mut Arguments) {
    let (level, symmetry, patch) = (a.level, a.symmetry(), patch(a));
    a.extents();
    axes_and_map(a);
    a.factor().fields(6).factor().fields(3 + 1 + 7);
    if symmetry == 0 {
        a.fields(1)
    } else {
        a.uniform(1, 0.0)
    };
    a.fields(4 + 8 + 10).integer(symmetry).integer(level).dissipation_strength().integer(patch);
}

pub fn boundary(a: &mut Arguments) {
    let speed = [1.0, 2.0_f64.sqrt(), -0.7][a.level % 3];
    a.extents();
    let [inner, outer] = axes(a);
    // A block in the middle of its patch has neither radius.
    let beyond = |is_beyond| if is_beyond { 8.0 * a.spacing(2) } else { 0.0 };
    let radii = [inner - beyond(a.level % 4 == 1), outer + beyond(a.level % 5 == 1)];
    a.each(&[-1.0, -1.0, radii[0], 1.0, 1.0, radii[1]]).fields(2).each(&[speed]).signs_and_symmetry();
}

pub fn psi4(a: &mut Arguments) {
    analysis(a, 18 + 6 + 2);
}

pub fn mass_integrand(a: &mut Arguments) {
    analysis(a, 3 + 3);
}

/// The arguments of a routine that takes χ, K, the metric, A and so many more fields.
fn analysis(a: &mut Arguments, more_fields: usize) {
    let (symmetry, patch) = (a.symmetry(), patch(a));
    a.extents();
    axes_and_map(a);
    a.geometry().fields(more_fields).integer(symmetry).integer(patch);
}

/// The host's number of a patch that the symmetry leaves.
fn patch(a: &Arguments) -> usize {
    let patches: &[usize] = match a.symmetry() {
        0 => &[1, 0, 3, 4, 5],
        1 => &[3, 2, 0, 4, 5, 4],
        _ => &[0, 2, 4],
    };
    patches[a.level / 3 % patches.len()]
}

/// Adds the two angles and the radius, and gives the block's inner and outer radius.
///
/// Most blocks have an end at each angle of 0, whether or not there is a mirror. On the patches of −x and −y, the
/// mirror in z lies at the high end of the second angle.
fn axes(a: &mut Arguments) -> [f64; 2] {
    let cells = a.shape().map(|extent| (extent - a.points(0)) as f64);
    let from_zero = if a.level % 5 == 4 { 3.0 } else { 0.0 };
    let second = if matches!(patch(a), 3 | 5) { -from_zero - cells[1] } else { from_zero };
    let corner = [from_zero, second, 20.0];
    for axis in 0..3 {
        let at = |index: usize| (corner[axis] + index as f64 + a.first_point()) * a.spacing(axis);
        a.numbers(Vec::from_iter((0..a.shape()[axis]).map(at)));
    }
    [corner[2], corner[2] + cells[2]].map(|cells| cells * a.spacing(2))
}

fn axes_and_map(a: &mut Arguments) {
    axes(a);
    let points = a.shape().iter().product();
    for _ in 0..MAP_ARRAYS {
        a.noise(points, 0.3, 1.0);
    }
}
