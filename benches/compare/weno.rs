//! HyPar's weights for five variables. A repetition is one call for each direction, and a point is a
//! face. The legacy file has only the mapped and Yamaleev-Carpenter schemes.

use std::ffi::c_int;

use crate::Result;
use crate::host::{Host, Size, Work, Workload, call, noise};

const VARIABLES: usize = 5;
const GHOSTS: usize = 3;

pub fn workloads() -> impl Iterator<Item = Workload> {
    [("mapped", 1), ("yc", 3)].into_iter().flat_map(|(scheme_name, scheme)| {
        [("soa", 1), ("aos", 0)].map(|(layout_name, layout)| Workload {
            name: format!("weno/{scheme_name}-{layout_name}"),
            cpu_sizes: &[[24, 24, 24], [64, 64, 64]],
            gpu_sizes: &[[64, 64, 64], [128, 128, 128]],
            prepare: Box::new(move |host, size| prepare(host, scheme, layout, size)),
        })
    })
}

fn prepare(host: &Host, scheme: c_int, layout: c_int, size: Size) -> Result<Work> {
    let weights = host.symbol("gridgraft_weno5_weights")?;
    let inner: usize = size.iter().product();
    let faces = size.map(|extent| inner / extent * (extent + 1));
    let points: usize = faces.iter().sum();
    let cells: usize = size.iter().map(|extent| extent + 2 * GHOSTS).product();
    let (f, u) = (host.array(noise(VARIABLES * cells))?, host.array(noise(VARIABLES * cells))?);
    let blank = || host.array(vec![0.0_f64; 4 * VARIABLES * points]);
    let (w1, w2, w3) = (blank()?, blank()?, blank()?);
    let dim = size.map(|extent| extent as c_int);
    let repeat = move || {
        for dir in 0..3 {
            let offset = VARIABLES * faces[..dir].iter().sum::<usize>();
            // SAFETY: this is the signature, and the arrays have the sizes that the arguments imply.
            unsafe {
                call!(
                    weights(
                        3,
                        &dim,
                        GHOSTS as c_int,
                        VARIABLES as c_int,
                        dir as c_int,
                        layout,
                        scheme,
                        1e-6,
                        0,
                        1,
                        1,
                        f,
                        u,
                        w1,
                        w2,
                        w3,
                        offset as i64,
                        (VARIABLES * points) as i64
                    ) == 0
                );
            }
        }
    };
    // Each variable of a face has two inputs and twelve weights.
    Ok(Work { points, bytes: 14 * VARIABLES * points * size_of::<f64>(), repeat: Box::new(repeat) })
}
