//! A patch's fields at points, and their integrals over a sphere. Each gives this rank's share, for the caller to sum.

// These are C's types.
#![allow(non_camel_case_types)]

use std::ffi::c_int;

use gridgraft_kernels::bssn::analysis::FLUX_FIELDS;
use gridgraft_runtime::{Result, ensure, memory, profile};

use super::blocks::{Fields, gridgraft_amss_block, gridgraft_amss_field};
use crate::abi::numbers::{at_least, within};
use crate::abi::pointers::{array, array_mut, check_host, value};
use crate::amss::patch::{Block, Layout, Patch, locate};
use crate::amss::queue::values_on_backend;
use crate::amss::scheme::scheme;
use crate::amss::sphere::{Given, MAX_DEGREE, OnSphere, Sphere};
use crate::amss::symbols::arguments;
use crate::amss::symbols::fortran::point::value_of;
use crate::entry::entry;

/// The most rings of a sphere, and the most nodes on each.
const MOST_NODES: usize = 1 << 12;

/// A box of one level, with the blocks of every rank.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_amss_patch {
    /// A point goes to the first that answers for it.
    pub blocks: *const gridgraft_amss_block,
    /// How many there are.
    pub block_count: c_int,
    /// 0 for no mirror, 1 for one in z, and 2 for all three.
    pub symmetry: c_int,
    /// A point outside this closed box is refused.
    pub bounds: [f64; 6],
}

/// The nodes on the part of a sphere that the mirrors leave.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_amss_sphere {
    /// Its radius. Its centre is the origin.
    pub radius: f64,
    /// The number of rings, up to 4096.
    pub rings: c_int,
    /// The nodes on each, up to 4096.
    pub columns: c_int,
    /// cos θ on each ring. None is at a pole.
    pub cos_theta: *const f64,
    /// Each ring's weight in cos θ.
    pub weights: *const f64,
    /// Node j of a ring is at φ = (j + 1/2) dphi.
    pub dphi: f64,
}

/// Interpolates fields to `count` points, with twice the ghost width in nodes. `values` gets the fields of each
/// point in turn, and 0 for a point of another rank's. Returns 0, or 1 with nothing written.
///
/// # Safety
/// The lists have the lengths that are given, and each block's arrays have its shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_interpolate(
    patch: *const gridgraft_amss_patch,
    fields: *const gridgraft_amss_field,
    field_count: c_int,
    x: *const f64,
    y: *const f64,
    z: *const f64,
    count: c_int,
    values: *mut f64,
) -> c_int {
    // SAFETY: the caller's contract. `values` is borrowed last.
    entry("gridgraft_amss_interpolate", || unsafe {
        let (patch, count) = (read_patch(patch, fields, field_count)?, at_least("count", count, 0)?);
        if count > 0 && field_count > 0 {
            let found =
                patch.interpolate([array("x", x, count)?, array("y", y, count)?, array("z", z, count)?])?;
            array_mut("values", values, found.len())?.copy_from_slice(&found);
        }
        profile::points(count);
        Ok(())
    })
}

/// Interpolates fields to one point `at` of a block of this rank's, as `global_interp_` does with twice the ghost width in
/// nodes. It is for a host that walks along a line: the values around the points are fetched in a few batches, and kept.
/// Returns 0, or 1 with nothing written.
///
/// # Safety
/// `block` is a whole record, `at` has three coordinates, and `fields` and `values` have `field_count` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_interpolate_one(
    block: *const gridgraft_amss_block,
    symmetry: c_int,
    fields: *const gridgraft_amss_field,
    field_count: c_int,
    at: *const f64,
    values: *mut f64,
) -> c_int {
    // SAFETY: the caller's contract. `values` is borrowed last.
    entry("gridgraft_amss_interpolate_one", || unsafe {
        let fields = Fields::read("fields", fields, field_count)?;
        let block = read_block(&value("block", block)?, symmetry, &fields)?;
        let at: [f64; 3] = value("at", at.cast())?;
        ensure!(at.iter().all(|x| x.is_finite()), "the point is {at:?}, but must be finite");
        let point = locate(&block.geometry, scheme()?.discretisation(), at)?;
        let (shape, mut found) = (block.geometry.shape, vec![0.0; block.fields.len()]);
        if !values_on_backend(&block.fields, &fields.signs, shape, &point, &mut found)? {
            for ((&field, &signs), found) in block.fields.iter().zip(&fields.signs).zip(&mut found) {
                *found = value_of(field, signs, shape, &point)?;
            }
        }
        if !found.is_empty() {
            array_mut("values", values, found.len())?.copy_from_slice(&found);
        }
        profile::points(1);
        Ok(())
    })
}

/// Projects a complex field on the harmonics of spin weight -`spin`, with its mirror images counted in, and
/// multiplies by the radius. `fields` are its real and its imaginary part.
///
/// `re` and `im` get a value for each l from `spin` to `max_l`, which is at most 64, and each m from -l to l.
/// Returns 0, or 1 with nothing written.
///
/// # Safety
/// As for `gridgraft_amss_interpolate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_wave_modes(
    patch: *const gridgraft_amss_patch,
    sphere: *const gridgraft_amss_sphere,
    fields: *const gridgraft_amss_field,
    spin: c_int,
    max_l: c_int,
    re: *mut f64,
    im: *mut f64,
) -> c_int {
    // SAFETY: the caller's contract.
    entry("gridgraft_amss_wave_modes", || unsafe {
        write_modes(&read_sphere(sphere)?, &read_patch(patch, fields, 2)?, spin, max_l, [re, im])
    })
}

/// As `gridgraft_amss_wave_modes`, for a field that the caller has on a whole sphere, with no mirror. `values` holds
/// its real and its imaginary part at each node, ring by ring. The result is no share, but the whole.
///
/// # Safety
/// `sphere` is a whole record, `values` has two doubles for each node, and `re` and `im` have room for each mode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_project(
    sphere: *const gridgraft_amss_sphere,
    values: *const f64,
    spin: c_int,
    max_l: c_int,
    re: *mut f64,
    im: *mut f64,
) -> c_int {
    // SAFETY: the caller's contract. The values are copied, so no array is borrowed when the modes are written.
    entry("gridgraft_amss_project", || unsafe {
        let sphere = read_sphere(sphere)?;
        let values = memory::collect(array("values", values, 2 * sphere.nodes())?.iter().copied())?;
        write_modes(&sphere, &Given(values.as_chunks().0), spin, max_l, [re, im])
    })
}

/// Sets seven `integrals`: the ADM mass, the momentum and the angular momentum. What the mirrors cancel is 0.
///
/// `fields` are 17: the three that `admmass_bssn_` wrote, chi, K, the metric and A. Returns 0, or 1 with nothing
/// written.
///
/// # Safety
/// As for `gridgraft_amss_interpolate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_adm_integrals(
    patch: *const gridgraft_amss_patch,
    sphere: *const gridgraft_amss_sphere,
    fields: *const gridgraft_amss_field,
    integrals: *mut f64,
) -> c_int {
    // SAFETY: the caller's contract.
    entry("gridgraft_amss_adm_integrals", || unsafe {
        write_integrals(&read_sphere(sphere)?, &read_patch(patch, fields, FLUX_FIELDS as c_int)?, integrals)
    })
}

/// # Safety
/// `re` and `im` are null or have room for each mode.
pub(super) unsafe fn write_modes(
    sphere: &Sphere,
    fields: &impl OnSphere,
    spin: c_int,
    max_l: c_int,
    [re, im]: [*mut f64; 2],
) -> Result {
    let (spin, max_l) = (within("spin", spin, 0..=MAX_DEGREE)?, within("max_l", max_l, 0..=MAX_DEGREE)?);
    let outputs = [("re", re), ("im", im)];
    outputs.iter().try_for_each(|&(name, output)| check_host(name, output))?;
    let modes = sphere.modes(fields, spin, max_l)?;
    for (part, (name, output)) in outputs.into_iter().enumerate() {
        // SAFETY: the caller's contract. Each output is borrowed alone.
        let output = unsafe { array_mut(name, output, modes.len()) }?;
        output.iter_mut().zip(&modes).for_each(|(value, mode)| *value = mode[part]);
    }
    Ok(())
}

/// # Safety
/// `integrals` is null or has room for seven.
pub(super) unsafe fn write_integrals(sphere: &Sphere, fields: &impl OnSphere, integrals: *mut f64) -> Result {
    let found = sphere.adm_integrals(fields)?;
    // SAFETY: the caller's contract. No other array is borrowed now.
    unsafe { array_mut("integrals", integrals, found.len()) }?.copy_from_slice(&found);
    Ok(())
}

/// # Safety
/// That of the symbols.
unsafe fn read_patch<'a>(
    patch: *const gridgraft_amss_patch,
    fields: *const gridgraft_amss_field,
    field_count: c_int,
) -> Result<Patch<'a>> {
    // SAFETY: each record is whole, each list has the length that is given, and each array has its block's shape.
    unsafe {
        let (patch, fields) = (value("patch", patch)?, Fields::read("fields", fields, field_count)?);
        let given = array("blocks", patch.blocks, at_least("block_count", patch.block_count, 1)?)?;
        let local = |block| read_block(block, patch.symmetry, &fields);
        let blocks = given.iter().map(|block| (!block.arrays.is_null()).then(|| local(block)).transpose());
        Ok(Patch {
            layout: Layout { bounds: patch.bounds, boxes: given.iter().map(|block| block.owns).collect() },
            blocks: blocks.collect::<Result<_>>()?,
            mirrors: arguments::mirrors(patch.symmetry)?,
            discretisation: scheme()?.discretisation(),
            signs: fields.signs,
        })
    }
}

/// # Safety
/// The block is this rank's, with its extents, their coordinates, and an array of that shape for each field.
unsafe fn read_block<'a>(
    block: &gridgraft_amss_block,
    symmetry: c_int,
    fields: &Fields,
) -> Result<Block<'a>> {
    // SAFETY: the caller's contract.
    unsafe {
        let geometry = arguments::geometry(block.shape, block.axes, &symmetry)?;
        Ok(Block { geometry, fields: fields.on(block, geometry.shape.points())? })
    }
}

/// # Safety
/// That of the symbols.
pub(super) unsafe fn read_sphere(sphere: *const gridgraft_amss_sphere) -> Result<Sphere> {
    // SAFETY: it is null or a whole record.
    let given = unsafe { value("sphere", sphere) }?;
    let (count, columns) =
        (within("rings", given.rings, 1..=MOST_NODES)?, within("columns", given.columns, 1..=MOST_NODES)?);
    // SAFETY: each list has a value for each ring.
    let (rings, weights) =
        unsafe { (array("cos_theta", given.cos_theta, count)?, array("weights", given.weights, count)?) };
    let (radius, step) = (given.radius, given.dphi);
    ensure!(radius > 0.0 && radius.is_finite(), "the radius is {radius}, but must be positive");
    ensure!(step > 0.0 && step.is_finite(), "dphi is {step}, but must be positive");
    for (n, (cosine, weight)) in rings.iter().zip(weights).enumerate() {
        ensure!(cosine.abs() < 1.0, "cos_theta[{n}] is {cosine}, but must lie between -1 and 1");
        ensure!(weight.is_finite(), "weights[{n}] is {weight}, but must be finite");
    }
    Ok(Sphere { radius, rings: rings.to_vec(), weights: weights.to_vec(), columns, step })
}
