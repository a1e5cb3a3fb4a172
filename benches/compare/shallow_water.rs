//! swerve's burning layers. A repetition is a whole run, with its set-up and its copies, and a point is
//! one step of one cell. A size is `nx`, `ny` and `nlayers`.

use std::ffi::{c_int, c_void};
use std::ptr;

use crate::Result;
use crate::host::{Backend, Host, Size, Work, Workload, call, host_array};

pub fn workloads() -> [Workload; 1] {
    [Workload {
        name: "shallow-water/run".into(),
        cpu_sizes: &[[150, 150, 2]],
        gpu_sizes: &[[150, 150, 2], [600, 600, 2]],
        prepare: Box::new(prepare),
    }]
}

fn prepare(host: &Host, [nx, ny, layers]: Size) -> Result<Work> {
    let run = host.symbol("gridgraft_shallow_water_run")?;
    let (cells, steps) = (nx * ny * layers, if host.backend == Backend::Cuda { 100 } else { 10 });
    let waves = |cell: usize| {
        let (x, y) = ((cell / layers % nx) as f32, (cell / layers / nx) as f32);
        let (first, second) = ((0.11 * x).sin() * (0.07 * y).cos(), (0.05 * x + 0.13 * y).sin());
        [1.0 + 0.02 * first, 0.1 * second, 0.1 * first, 1.0 + 0.3 * second]
    };
    let state = host_array((0..cells).flat_map(waves).collect());
    let (beta, q) = (host_array(vec![0.1_f32; 2 * nx * ny]), host_array(vec![0.0_f32; cells]));
    let gamma_up = host_array(vec![0.81_f32, 0.0, 0.0, 0.81]);
    let rho = host_array((0..layers).map(|layer| 1.0 + 0.3 * layer as f32).collect());
    let [nx, ny, layers, nt] = [nx, ny, layers, steps].map(|count| count as c_int);
    let (ng, burning, dprint, none) = (2, 1, 1, ptr::null::<c_void>());
    // The step is short, so that the burning does not run away however often the run is repeated.
    let [h, dt, alpha, mu] = [1e-3_f32, 1e-5, 0.9, 0.01];
    // SAFETY: this is the signature, and the arrays have the sizes that the arguments imply.
    let repeat = move || unsafe {
        call!(
            run(
                state, beta, gamma_up, rho, q, nx, ny, layers, ng, nt, h, h, dt, alpha, mu, burning, dprint,
                none, none
            ) == 0
        );
    };
    Ok(Work { points: cells * steps, bytes: 0, repeat: Box::new(repeat) })
}
