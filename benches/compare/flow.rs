//! A stage of HyPar's viscous flow in a periodic box, with mapped weights and Roe's flux. A repetition is a step of
//! SSPRK3, and a point is a cell and a stage.

use std::ffi::{c_int, c_void};
use std::ptr;

use gridgraft::hypar::flow::symbols::records::*;
use gridgraft::mesh::network::{gridgraft_message, gridgraft_network};

use crate::Result;
use crate::host::{Host, Size, Work, Workload, call, noise};

const STAGES: usize = 3;
const GHOSTS: usize = 3;

pub fn workload() -> Workload {
    Workload {
        name: "flow/stage".into(),
        cpu_sizes: &[[24, 24, 24], [64, 64, 64]],
        gpu_sizes: &[[64, 64, 64], [128, 128, 128]],
        prepare: Box::new(prepare),
    }
}

/// One rank has no messages.
extern "C" fn post(
    _: *mut c_void,
    _: *const gridgraft_message,
    _: c_int,
    _: *const gridgraft_message,
    _: c_int,
) {
}

extern "C" fn wait(_: *mut c_void) {}

fn prepare(host: &Host, size: Size) -> Result<Work> {
    let [create, load, step] =
        ["create", "load", "step"].map(|name| host.symbol(&format!("gridgraft_flow_{name}")));
    let (create, load, step) = (create?, load?, step?);
    let cuts = size.map(|extent| [0, extent as c_int]);
    let inverse_widths = size.map(|extent| vec![1.0; extent]);
    let axes = [0, 1, 2].map(|axis| gridgraft_flow_axis {
        parts: 1,
        cuts: cuts[axis].as_ptr(),
        inverse_widths: inverse_widths[axis].as_ptr(),
        is_periodic: 1,
    });
    let a = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.25, 0.25, 0.0];
    let (b, c) = ([1.0 / 6.0, 1.0 / 6.0, 2.0 / 3.0], [0.0, 1.0, 0.5]);
    let problem = gridgraft_flow_problem {
        scheme: gridgraft_flow_scheme {
            gamma: 1.4,
            weights: 1,
            eps: 1e-6,
            is_characteristic: 0,
            upwinding: GRIDGRAFT_FLOW_UPWIND_ROE,
            reynolds: 1000.0,
            prandtl: 0.72,
            viscous_order: 4,
        },
        tableau: gridgraft_flow_tableau {
            stages: STAGES as c_int,
            a: a.as_ptr(),
            b: b.as_ptr(),
            c: c.as_ptr(),
        },
        grid: gridgraft_flow_grid { dimensions: 3, axes, rank: 0, workers: &0, worker_count: 1 },
        zones: ptr::null(),
        zone_count: 0,
        atmosphere: ptr::null(),
        body: ptr::null(),
        keeps_accounts: 0,
    };
    let network = gridgraft_network {
        post: Some(post),
        wait: Some(wait),
        context: ptr::null_mut(),
        takes_device_memory: 0,
    };
    let cells: usize = size.iter().map(|extent| extent + 2 * GHOSTS).product();
    let at_rest = [1.0, 0.0, 0.0, 0.0, 2.0].into_iter().cycle();
    let state =
        Vec::from_iter(noise(5 * cells).into_iter().zip(at_rest).map(|(noise, mean)| mean + 0.05 * noise));

    // SAFETY: these are the signatures, and each list has the length that its record says.
    let flow = unsafe {
        let create: unsafe extern "C" fn(&gridgraft_flow_problem, &gridgraft_network) -> *mut c_void =
            std::mem::transmute(create);
        let flow = create(&problem, &network);
        call!(load(flow, state.as_ptr()) == 0);
        flow
    };
    // SAFETY: this is the signature, and the flow is never destroyed.
    let repeat = move || unsafe { call!(step(flow, 0.0, 0.01, ptr::null_mut::<c_void>()) == 0) };
    Ok(Work { points: STAGES * size.iter().product::<usize>(), bytes: 0, repeat: Box::new(repeat) })
}
