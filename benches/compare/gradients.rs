//! GBS's operators, on arrays in the back end's own memory. A size is `nx`, `ny` and `nz`.

use std::ffi::c_int;

use crate::Result;
use crate::host::{Host, Size, Work, Workload, call, noise};

const OPERATORS: [&str; 7] =
    ["gradx_n2n", "grady_n2n", "gradz_n2n", "grady_v2n", "gradz_v2n", "interp_v2n", "gradpar"];

pub fn workloads() -> impl Iterator<Item = Workload> {
    OPERATORS.into_iter().map(|operator| Workload {
        name: format!("gradients/{operator}"),
        cpu_sizes: &[[256, 512, 256]],
        gpu_sizes: &[[128, 256, 64], [256, 512, 256]],
        prepare: Box::new(move |host, size| prepare(host, operator, size)),
    })
}

fn prepare(host: &Host, operator: &str, size: Size) -> Result<Work> {
    let (init, function) = (host.symbol("init_which_grad_")?, host.symbol(&format!("{operator}_fd4_cuda_"))?);
    let ([nx, ny, nz], points) = (size.map(|extent| extent as c_int), size.iter().product());
    let values = noise(points);
    let field = || host.array(values.clone());
    let plane = || host.array(noise(size[0] * size[1]));
    let (f, out) = (field()?, field()?);
    // SAFETY: these are the legacy signatures, and the arrays have the sizes that the extents imply.
    let (fields, repeat): (usize, Box<dyn FnMut()>) = unsafe {
        call!(init());
        match operator {
            "gradpar" => {
                let (f_y, f_x, b_y, b_x) = (field()?, field()?, plane()?, plane()?);
                (4, Box::new(move || call!(function(f, f_y, b_y, b_x, f_x, &0.9, out, &nx, &ny, &nz))))
            }
            "interp_v2n" => (2, Box::new(move || call!(function(f, out, &nx, &ny, &nz)))),
            _ => (2, Box::new(move || call!(function(f, out, &nx, &ny, &nz, &1.5)))),
        }
    };
    Ok(Work { points, bytes: fields * points * size_of::<f64>(), repeat })
}
