//! One frame of cuwh's film, with the camera facing the throat. A repetition is one call with its
//! copies, and a point is a ray. A size is `Nx`, `Ny` and 1.

use std::f32::consts::FRAC_PI_2;
use std::ffi::c_int;

use crate::Result;
use crate::host::{Host, Size, Work, Workload, call};

const THROAT: [f32; 3] = [0.02, 4.0, 0.2 / 1.42953];
/// The camera's r, and the radius of the sphere there.
const CAMERA: (f32, f32) = (-10.0, 13.31);

pub fn workloads() -> [Workload; 1] {
    [Workload {
        name: "wormhole/frame".into(),
        cpu_sizes: &[[32, 18, 1]],
        gpu_sizes: &[[640, 360, 1], [1280, 720, 1]],
        prepare: Box::new(prepare),
    }]
}

fn prepare(host: &Host, [nx, ny, _]: Size) -> Result<Work> {
    let compute_wh = host.symbol("_Z10compute_whiP5Stateiifff")?;
    let ray = |pixel: usize| {
        let offset =
            |index: usize, count: usize| (2 * index + 1) as f32 / nx as f32 - count as f32 / nx as f32;
        let (across, up) = (offset(pixel / ny, nx), offset(pixel % ny, ny));
        let (pr, (r, radius)) = ((1.0 + across * across + up * up).sqrt().recip(), CAMERA);
        let (b, ptheta) = (radius * across * pr, radius * up * pr);
        [r, FRAC_PI_2, 0.0, pr, ptheta, b, b * b + ptheta * ptheta]
    };
    let camera: Vec<_> = (0..nx * ny).map(ray).collect();
    let (mut rays, [a, rho, mass]) = (camera.clone(), THROAT);
    let repeat = move || {
        rays.copy_from_slice(&camera);
        // SAFETY: this is the signature, and there are `nx * ny` rays.
        unsafe { call!(compute_wh(0, rays.as_mut_ptr(), nx as c_int, ny as c_int, a, rho, mass) == 0) };
    };
    Ok(Work { points: nx * ny, bytes: 0, repeat: Box::new(repeat) })
}
