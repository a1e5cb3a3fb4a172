//! The wormhole rays against what geometry says of them.

#![cfg(feature = "wormhole")]

use std::f32::consts::FRAC_PI_2;
use std::f64::consts::PI;
use std::ffi::{CStr, c_char};
use std::ptr;

use gridgraft::cuwh::symbols::{compute_wh, curk4};
use gridgraft_kernels::wormhole::Ray;
use gridgraft_runtime::{last_error, set_error_handler};

const THROAT: [f32; 3] = [0.5, 2.0, 0.6];
/// A throat so long that no ray leaves it. Its spheres all have radius 2.
const CYLINDER: [f32; 3] = [1e3, 2.0, 0.6];
const FRAME_TIME: f64 = 50.01;

fn trace(mut rays: Vec<Ray>, [a, rho, mass]: [f32; 3]) -> Vec<Ray> {
    // SAFETY: there are that many rays.
    assert_eq!(unsafe { compute_wh(0, rays.as_mut_ptr(), 1, rays.len() as i32, a, rho, mass) }, 0);
    rays
}

fn step(rays: &mut [Ray], [a, rho, mass]: [f32; 3], h: f32) {
    // SAFETY: there are that many rays.
    unsafe { curk4(1, rays.len() as i32, rays.len() as i32, rays.as_mut_ptr(), a, rho, mass, h) };
}

/// The radius of the sphere at `r`. The host's short π changes it by less than a millionth.
fn radius(r: f64) -> f64 {
    let [a, rho, mass] = THROAT.map(f64::from);
    let x = 2.0 * (r.abs() - a).max(0.0) / (PI * mass);
    rho + mass * (x * x.atan() - (x * x).ln_1p() / 2.0)
}

/// A ray of unit speed that heads for the throat from `r`, `tilt` out of the equator's plane.
fn ray(r: f64, impact: f64, tilt: f64) -> Ray {
    let pr = -(1.0 - (impact / radius(r)).powi(2)).sqrt().copysign(r);
    [r, PI / 2.0, 0.0, pr, impact * tilt.sin(), impact * tilt.cos(), impact * impact].map(|x| x as f32)
}

/// Rays from both sides, of which some pass and some turn back. They do not fill whole vectors.
fn fan() -> Vec<Ray> {
    (0..75).map(|i| ray([6.0, -9.0][i % 2], 0.03 + 0.07 * i as f64, (i as f64).sin())).collect()
}

#[test]
fn the_hamiltonian_and_the_angular_momentum_are_conserved() {
    for (before, after) in fan().into_iter().zip(trace(fan(), THROAT)) {
        let [r, theta, _, pr, ptheta, b, b_squared] = after.map(f64::from);
        let momentum_squared = ptheta.powi(2) + (b / theta.sin()).powi(2);
        let hamiltonian = (pr * pr + momentum_squared / radius(r).powi(2)) / 2.0;
        assert!((hamiltonian - 0.5).abs() < 5e-5, "H is {hamiltonian} for {before:?}");
        assert!((momentum_squared / b_squared - 1.0).abs() < 5e-4, "B² is {momentum_squared} for {before:?}");
        assert_eq!(before[5..], after[5..]);
    }
}

#[test]
fn a_ray_passes_if_it_aims_within_the_throat() {
    for (before, after) in fan().into_iter().zip(trace(fan(), THROAT)) {
        assert_eq!(before[0] * after[0] < 0.0, before[6].sqrt() < THROAT[1], "{before:?}");
    }
}

#[test]
fn in_the_throat_a_ray_follows_a_great_circle() {
    // A tilt of π/2 goes straight over both poles.
    let tilts = [0.0, 0.4, -0.9, FRAC_PI_2];
    let start = |tilt: f32| {
        let b = if tilt == FRAC_PI_2 { 0.0 } else { tilt.cos() };
        [0.0, FRAC_PI_2, 0.0, 0.0, tilt.sin(), b, 1.0]
    };
    for (tilt, end) in tilts.map(f64::from).into_iter().zip(trace(tilts.map(start).to_vec(), CYLINDER)) {
        let ([_, theta, phi, ..], arc) = (end.map(f64::from), FRAME_TIME / 4.0);
        let place = [theta.sin() * phi.cos(), theta.sin() * phi.sin(), theta.cos()];
        let exact = [arc.cos(), arc.sin() * tilt.cos(), -arc.sin() * tilt.sin()];
        // Each step may round the angle by half a unit in its last place.
        let allowed = 5001.0 * 4.8e-7;
        assert!(
            (0..3).all(|i| (place[i] - exact[i]).abs() < allowed),
            "tilt {tilt}: {place:?}, not {exact:?}"
        );
    }
}

#[test]
fn the_polar_force_is_accurate_at_any_angle() {
    let angles = (-400..400).map(|i| 0.0777 * i as f32 + 0.01).filter(|theta| theta.sin().abs() > 0.05);
    for theta in angles.chain([1e-4, -1e-4]) {
        let mut rays = [[0.0, theta, 0.0, 0.0, 0.0, 1.0, 1.0]];
        step(&mut rays, CYLINDER, 1e-15);
        let (sine, cosine) = f64::from(theta).sin_cos();
        let force = f64::from(rays[0][4]) / 1e-15 * 4.0 * sine.powi(3);
        assert!((force - cosine).abs() < 2e-6, "at {theta}: {force}, not {cosine}");
    }
}

#[test]
fn an_angle_that_has_run_away_stays_finite() {
    let mut rays = [1e8, -1e12, 1e20, 1e30].map(|theta| [3.0, theta, 0.0, 0.5, 1.0, 0.1, 1.0]);
    step(&mut rays, THROAT, 0.01);
    assert!(rays.as_flattened().iter().all(|value| value.is_finite()), "{rays:?}");
}

#[test]
fn steps_converge_at_fourth_order() {
    let end = |steps: usize| {
        let mut rays = [ray(4.0, 3.0, 0.7)];
        (0..steps).for_each(|_| step(&mut rays, THROAT, 8.0 / steps as f32));
        rays[0]
    };
    let error = |steps| end(steps).iter().zip(end(128)).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    let order = (error(8) / error(16)).log2();
    assert!((3.7..4.4).contains(&order), "order {order}");
}

#[test]
fn a_ray_does_not_depend_on_its_neighbours() {
    let together = trace(fan(), THROAT);
    for i in [0, 31, 74] {
        assert_eq!(trace(vec![fan()[i]], THROAT)[0], together[i]);
    }
}

#[test]
fn a_step_stops_at_the_smaller_count() {
    for (na, nb, n, moved) in [(4, 5, 13, 13), (3, 2, 75, 6), (i32::MAX, i32::MAX, 75, 75), (0, 9, 75, 0)] {
        let (mut rays, [a, rho, mass]) = (fan(), THROAT);
        // SAFETY: there are 75 rays.
        unsafe { curk4(na, nb, n, rays.as_mut_ptr(), a, rho, mass, 0.1) };
        assert!(
            rays.iter().zip(fan()).enumerate().all(|(i, (after, before))| (*after != before) == (i < moved))
        );
    }
}

#[test]
fn bad_arguments_are_refused_and_nothing_is_written() {
    extern "C" fn carry_on(_: *const c_char) {}
    set_error_handler(Some(carry_on));
    let mut rays = fan();
    let start = rays.as_mut_ptr();
    let assert_says = |words: &str| {
        // SAFETY: the line is a C string until this thread's next error.
        let line = unsafe { CStr::from_ptr(last_error()) }.to_string_lossy();
        assert!(line.contains(words), "{line:?} lacks {words:?}");
    };
    for (rays, nx, ny, rho, mass, words) in [
        (start, -5, -3, 2.0, 0.6, "compute_wh: Nx is -5"),
        (ptr::null_mut(), 5, 3, 2.0, 0.6, "rays is null"),
        (start, i32::MAX, i32::MAX, 2.0, 0.6, "more than memory can hold"),
        (start, 5, 3, f32::NAN, 0.6, "rho is NaN"),
        (start, 5, 3, 2.0, 0.0, "M is 0.0"),
    ] {
        // SAFETY: each call is refused before it reads a ray.
        assert_eq!(unsafe { compute_wh(0, rays, nx, ny, 0.5, rho, mass) }, -1);
        assert_says(words);
    }
    for (n, h, words) in [(-1, 0.1, "curk4: N is -1"), (15, f32::INFINITY, "h is inf")] {
        // SAFETY: as above.
        unsafe { curk4(5, 3, n, start, 0.5, 2.0, 0.6, h) };
        assert_says(words);
    }
    assert_eq!(rays, fan());
}
