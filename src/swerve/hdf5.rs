//! swerve's output file.
//!
//! It calls HDF5's C interface, because the safe crate changes settings that the host shares with us.

use std::ffi::{CStr, c_int, c_void};
use std::{io, ptr};

use gridgraft_kernels::shallow_water::COMPONENTS;
use gridgraft_runtime::{Error, Result, ensure};
use hdf5_metno_sys::h5::{H5open, herr_t, hsize_t};
use hdf5_metno_sys::h5d::{H5Dclose, H5Dcreate2, H5Dget_space, H5Dwrite};
use hdf5_metno_sys::h5e::{H5E_DEFAULT, H5E_auto2_t, H5Eget_auto2, H5Eset_auto2};
use hdf5_metno_sys::h5f::{H5F_ACC_TRUNC, H5F_SCOPE_LOCAL, H5Fclose, H5Fcreate, H5Fflush};
use hdf5_metno_sys::h5i::hid_t;
use hdf5_metno_sys::h5p::{H5P_CLS_DATASET_CREATE, H5P_DEFAULT, H5Pclose, H5Pcreate, H5Pset_chunk};
use hdf5_metno_sys::h5s::{H5S_seloper_t::H5S_SELECT_SET, H5Sclose, H5Screate_simple, H5Sselect_hyperslab};
use hdf5_metno_sys::h5t::H5T_NATIVE_FLOAT;
use parking_lot::{Mutex, MutexGuard};

use super::Extents;

const DATASET: &CStr = c"SwerveOutput";
const RANK: usize = 5;

/// Calls a function of HDF5, for which a negative result is a failure. The caller supplies the `unsafe`.
macro_rules! hdf5 {
    ($function:ident($($argument:expr),* $(,)?)) => {
        check(stringify!($function), || $function($($argument),*))
    };
}

fn check<T: Default + PartialOrd>(function: &str, call: impl FnOnce() -> T) -> Result<T> {
    // SAFETY: this thread's `errno` is always there to be written.
    unsafe { *libc::__errno_location() = 0 };
    let (result, cause) = (call(), io::Error::last_os_error());
    let failed = result < T::default();
    ensure!(!failed || cause.raw_os_error() == Some(0), "{function} failed: {cause}");
    ensure!(!failed, "{function} failed");
    Ok(result)
}

/// An open object, and the function that closes it.
struct Object(hid_t, unsafe extern "C" fn(hid_t) -> herr_t);

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the object is ours, and is closed once.
        unsafe { self.1(self.0) };
    }
}

/// Our turn at HDF5, which may not be thread-safe. It prints no errors of its own until this ends.
struct Turn {
    printer: H5E_auto2_t,
    data: *mut c_void,
    _lock: MutexGuard<'static, ()>,
}

impl Turn {
    fn take() -> Result<Self> {
        static LOCK: Mutex<()> = Mutex::new(());
        let mut turn = Self { printer: None, data: ptr::null_mut(), _lock: LOCK.lock() };
        // SAFETY: the pointers are to locals. A printer that HDF5 cannot hand over is left in place.
        unsafe {
            hdf5!(H5open())?;
            if H5Eget_auto2(H5E_DEFAULT, &mut turn.printer, &mut turn.data) >= 0 {
                H5Eset_auto2(H5E_DEFAULT, None, ptr::null_mut());
            }
        }
        Ok(turn)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.printer.is_some() {
            // SAFETY: these are the values that HDF5 gave us.
            unsafe { H5Eset_auto2(H5E_DEFAULT, self.printer, self.data) };
        }
    }
}

/// A file with one dataset, `[frame][y][x][layer][component]`. It is whole after each frame.
pub struct Output<'a> {
    path: &'a CStr,
    frame: [hsize_t; RANK],
    /// The dataset and then its file, which is the order in which they close.
    objects: Vec<Object>,
}

impl<'a> Output<'a> {
    /// Replaces the file at `path` with one that has `frames` frames of zeros.
    pub fn create(path: &'a CStr, frames: usize, extents: Extents) -> Result<Self> {
        let Extents { nx, ny, layers, .. } = extents;
        let bytes = ny * extents.row_len() * size_of::<f32>();
        ensure!(bytes < 1 << 32, "a frame has {bytes} bytes, but a chunk of HDF5 must be under 4 GiB");
        let [frame, whole] =
            [1, frames].map(|frames| [frames, ny, nx, layers, COMPONENTS].map(|n| n as hsize_t));
        // SAFETY: each array has `RANK` extents, and each object is open until the block ends.
        let objects = Turn::take().and_then(|_turn| unsafe {
            let space = dataspace(&whole)?;
            let layout = Object(hdf5!(H5Pcreate(*H5P_CLS_DATASET_CREATE))?, H5Pclose);
            hdf5!(H5Pset_chunk(layout.0, RANK as c_int, frame.as_ptr()))?;
            let file =
                Object(hdf5!(H5Fcreate(path.as_ptr(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT))?, H5Fclose);
            let (name, float) = (DATASET.as_ptr(), *H5T_NATIVE_FLOAT);
            let dataset =
                hdf5!(H5Dcreate2(file.0, name, float, space.0, H5P_DEFAULT, layout.0, H5P_DEFAULT))?;
            Ok(vec![Object(dataset, H5Dclose), file])
        });
        Ok(Self { path, frame, objects: objects.map_err(|error| about(path, error))? })
    }

    /// Writes frame number `index`.
    pub fn write(&self, index: usize, state: &[f32]) -> Result {
        assert_eq!(state.len() as hsize_t, self.frame.iter().product(), "a frame is a whole state");
        let (dataset, start) = (self.objects[0].0, [index as hsize_t, 0, 0, 0, 0]);
        // SAFETY: each array has `RANK` extents, and `state` fills the selection.
        let written = Turn::take().and_then(|_turn| unsafe {
            let (source, target) = (dataspace(&self.frame)?, Object(hdf5!(H5Dget_space(dataset))?, H5Sclose));
            let (start, count) = (start.as_ptr(), self.frame.as_ptr());
            hdf5!(H5Sselect_hyperslab(target.0, H5S_SELECT_SET, start, ptr::null(), count, ptr::null()))?;
            hdf5!(H5Dwrite(
                dataset,
                *H5T_NATIVE_FLOAT,
                source.0,
                target.0,
                H5P_DEFAULT,
                state.as_ptr().cast()
            ))?;
            hdf5!(H5Fflush(dataset, H5F_SCOPE_LOCAL)).map(drop)
        });
        written.map_err(|error| about(self.path, error))
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        let _turn = Turn::take();
        self.objects.clear();
    }
}

fn dataspace(extents: &[hsize_t; RANK]) -> Result<Object> {
    // SAFETY: there are `RANK` extents.
    Ok(Object(unsafe { hdf5!(H5Screate_simple(RANK as c_int, extents.as_ptr(), ptr::null())) }?, H5Sclose))
}

fn about(path: &CStr, error: Error) -> Error {
    error.about(format_args!("filename is {path:?}, which cannot be written"))
}
