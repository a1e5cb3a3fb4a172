//! Passes on a GPU. Each is one kernel, with a thread for each point.

use bytemuck::Zeroable;
use gridgraft_kernels::Precision;
use gridgraft_kernels::graph::Language;
use gridgraft_kernels::pass::Pass;
use gridgraft_kernels::system::print::cuda::constants;
use gridgraft_runtime::{Result, ensure, threads};

use super::{Address, Device, OVERLAP, Program};
use crate::backend::Backend;
use crate::cuda_struct;
use crate::grid::{ArrayMut, MAX_POINTS, PassJob};

const THREADS: usize = 128;
/// The blocks that a multiprocessor must hold. With four, an H200 takes a Roe flux 7% sooner than with two or three.
const LEAST_BLOCKS: usize = 4;
/// What one launch has room for.
const READS: usize = 160;
const INPUTS: usize = 96;
const CONSTANTS: usize = 24;
const OUTPUTS: usize = 12;

cuda_struct! {
    #[derive(Zeroable)]
    struct Operands {
        /// Each read's value for the first point of the box.
        reads: [Address; READS] => "const double *",
        constants: [f64; CONSTANTS],
        /// The first point of the box, in each output.
        outputs: [Address; OUTPUTS] => "double *",
        input_strides: [[i32; 3]; INPUTS],
        output_strides: [i32; 3],
        size: [u32; 3],
    }
}

/// The CUDA source of a pass.
pub fn pass_program(pass: &Pass) -> Program {
    let body = pass.listing().print(Language::Cuda, Precision::F64);
    let sizes =
        constants(&[("THREADS", THREADS), ("LEAST_BLOCKS", LEAST_BLOCKS), ("RESULTS", pass.outputs.len())]);
    let kernel = include_str!("kernels/pass.cu").replace("  // The pass's statements.\n", &body);
    Program {
        name: pass.name.clone(),
        source: [OVERLAP, &sizes, &Operands::definition(), &kernel].concat(),
        options: &[],
    }
}

/// See [`Backend::load_passes`].
pub fn load(device: &'static Device, passes: &[&Pass]) -> Result {
    let mut lacking = passes.to_vec();
    lacking.retain(|pass| !device.has_module(&pass.name));
    lacking.sort_by_key(|pass| &pass.name);
    lacking.dedup_by_key(|pass| &pass.name);
    let print = || Ok(Vec::from_iter(lacking.iter().map(|pass| pass_program(pass))));
    device.load_all(&threads::on_large_stack(print)?)
}

/// See [`Backend::run_pass`].
pub fn run(device: &'static Device, job: &PassJob, outputs: &mut [ArrayMut]) -> Result {
    // A kernel checks no index, and this function is safe to call with any job.
    job.check(outputs)?;
    let PassJob { pass, inputs, constants, shape, region, .. } = job;
    let fits = pass.reads().count() <= READS && inputs.len() <= INPUTS && constants.len() <= CONSTANTS;
    let has_small_indices = inputs.iter().all(|input| input.array.points() <= MAX_POINTS);
    ensure!(fits && outputs.len() <= OUTPUTS && has_small_indices, "{} is too large for a kernel", pass.name);

    let mut operands = Operands::zeroed();
    let bytes = |index: usize| (index * size_of::<f64>()) as Address;
    for (address, (input, offset)) in operands.reads.iter_mut().zip(pass.reads()) {
        let array = inputs[input.0].array;
        *address =
            array.address(device.space(), array.points()) + bytes(job.start_of(input, offset) as usize);
    }
    for (strides, input) in operands.input_strides.iter_mut().zip(inputs) {
        *strides = input.strides.map(|stride| stride as i32);
    }
    for (address, output) in operands.outputs.iter_mut().zip(outputs) {
        *address = output.address(device.space(), shape.points()) + bytes(shape.index(region.to));
    }
    operands.constants[..constants.len()].copy_from_slice(constants);
    operands.output_strides = shape.strides().map(|stride| stride as i32);
    operands.size = region.size.map(|count| count as u32);

    let kernel = device.module(&pass.name, || pass_program(pass))?.kernel(c"run_pass")?;
    // SAFETY: the job has been checked against each array, and only those that are borrowed mutably are written. The
    // kernel waits for the earlier ones.
    unsafe {
        kernel.overlapping().launch([region.points().div_ceil(THREADS), 1, 1], [THREADS, 1, 1], &operands)
    }
}
