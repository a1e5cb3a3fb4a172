//! NVRTC, which turns CUDA C++ into machine code.

use std::error::Error;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::OnceLock;

use gridgraft_kernels::Function;
use gridgraft_kernels::system::print::cuda::constants;
use gridgraft_runtime::{Result, ensure, error, settings, threads};
use libloading::Library;

use super::driver_version;

/// The options of every program.
pub(super) const OPTIONS: [&str; 2] = ["--std=c++17", "--ptxas-options=-v"];

/// The source of some kernels, and how to compile it.
#[derive(Clone, Debug, Hash)]
pub struct Program {
    /// Tells this program from all others, its variants included. It is part of a file name.
    pub name: String,
    /// The printed functions, followed by the hand-written loops.
    pub source: String,
    /// Options for NVRTC, beside the architecture.
    pub options: &'static [&'static str],
}

impl Program {
    /// Hand-written `loops`, after the `sizes` and the `functions` that they use.
    pub fn new(name: &str, sizes: &[(&str, usize)], functions: &[Function], loops: &str) -> Self {
        let printed: String = functions.iter().map(Function::cuda).collect();
        Self { name: name.into(), source: constants(sizes) + &printed + loops, options: &[] }
    }
}

/// Lists the programs that a host may need on the architecture with this number.
pub type Programs = fn(u32) -> Result<Vec<Program>>;

/// What NVRTC makes of a [`Program`].
pub struct Compiled {
    /// The machine code.
    pub cubin: Vec<u8>,
    /// The compiler's remarks, with the registers and spills of each kernel.
    pub log: String,
}

/// A loaded copy of NVRTC.
pub struct Nvrtc {
    library: Library,
    /// The name or path that it was opened by.
    pub path: PathBuf,
    /// Its major and minor version.
    pub version: (c_int, c_int),
}

type Handle = *mut c_void;

/// Calls a function of NVRTC, given the types of its arguments. The caller supplies the `unsafe`.
macro_rules! nvrtc {
    ($library:expr, $function:ident($($argument:expr => $type:ty),*)) => {
        match $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($function)) {
            Ok(function) => match function($($argument),*) {
                0 => Ok(()),
                status => Err(error!("{} failed with status {status}", stringify!($function))),
            },
            Err(_) => Err(error!("this NVRTC is too old: it has no {}", stringify!($function))),
        }
    };
}

/// The NVRTC of this process: the first that is found and that the driver, if any, can use.
pub fn nvrtc() -> Result<&'static Nvrtc> {
    static FOUND: OnceLock<Result<Nvrtc>> = OnceLock::new();
    FOUND.get_or_init(|| threads::aside(search)).as_ref().map_err(Clone::clone)
}

fn search() -> Result<Nvrtc> {
    let named = settings()?.nvrtc.as_deref();
    let candidates = match named {
        Some(folder) if folder.is_dir() => copies_in(folder).collect(),
        Some(file) => vec![file.to_owned()],
        None => usual_places(&settings()?.toolkits),
    };
    let mut problem = match named {
        Some(path) => error!("GRIDGRAFT_NVRTC is {path:?}, but there is no NVRTC there"),
        None => error!(
            "NVRTC (libnvrtc.so) was not found: set GRIDGRAFT_NVRTC or CUDA_HOME, \
             or run `gridgraft warm` on a node that has it"
        ),
    };
    for path in candidates {
        match Nvrtc::open(&path) {
            Ok(Some(nvrtc)) => return Ok(nvrtc),
            Ok(None) => {}
            Err(error) => problem = error,
        }
    }
    Err(problem)
}

fn copies_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"].map(|name| folder.join(name)).into_iter()
}

/// The loader's own path, and then the toolkits that the environment names.
fn usual_places(named: &[PathBuf]) -> Vec<PathBuf> {
    let toolkits = named.iter().map(PathBuf::as_path).chain([Path::new("/usr/local/cuda")]);
    let folders = toolkits.flat_map(|root| ["lib64", "lib"].map(|folder| root.join(folder)));
    [PathBuf::new()].into_iter().chain(folders).flat_map(|folder| copies_in(&folder)).collect()
}

impl Nvrtc {
    /// `None` if there is no such file. It is an error if there is one that is of no use.
    fn open(path: &Path) -> Result<Option<Self>> {
        let mut version = (0, 0);
        // SAFETY: the library is NVIDIA's, the signature is that of its header, and the pointers are to locals.
        let library = unsafe {
            let library = match Library::new(path) {
                Ok(library) => library,
                Err(_) if !path.exists() => return Ok(None),
                Err(cause) => {
                    return Err(error!("NVRTC cannot be loaded: {}", cause.source().unwrap_or(&cause)));
                }
            };
            nvrtc!(library, nvrtcVersion(&mut version.0 => *mut c_int, &mut version.1 => *mut c_int))
                .map_err(|_| error!("{path:?} is not NVRTC"))?;
            library
        };
        if let Ok((supported, _)) = driver_version() {
            let (major, minor) = version;
            ensure!(
                major <= supported,
                "NVRTC is {major}.{minor}, but the driver runs only code from CUDA {supported}"
            );
        }
        Ok(Some(Self { library, path: path.to_owned(), version }))
    }

    /// Checks that it knows `sm_{architecture}`. One that does not say is given the benefit of the doubt.
    pub fn check(&self, architecture: u32) -> Result {
        let mut count = 0;
        // SAFETY: the signatures are those of NVRTC's header, and the list has the size that it gave.
        let known = unsafe {
            nvrtc!(self.library, nvrtcGetNumSupportedArchs(&mut count => *mut u32)).and_then(|()| {
                let mut known = vec![0; count as usize];
                nvrtc!(self.library, nvrtcGetSupportedArchs(known.as_mut_ptr() => *mut u32)).map(|()| known)
            })
        };
        let (Ok(known), (major, minor)) = (known, self.version) else { return Ok(()) };
        ensure!(
            known.contains(&architecture),
            "NVRTC {major}.{minor} cannot compile for sm_{architecture}, only for {known:?}"
        );
        Ok(())
    }

    /// Compiles `program` for `sm_{architecture}`. This needs no GPU, but does need a large stack.
    pub fn compile(&self, program: &Program, architecture: u32) -> Result<Compiled> {
        let c_string = |text: &str| CString::new(text).map_err(|cause| error!("{cause}"));
        let (source, name) = (c_string(&program.source)?, c_string(&format!("{}.cu", program.name))?);
        let target = format!("--gpu-architecture=sm_{architecture}");
        let options = [target.as_str()].into_iter().chain(OPTIONS).chain(program.options.iter().copied());
        let options = options.map(c_string).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (library, mut handle) = (&self.library, ptr::null_mut());

        // Reads one of the program's results, through its pair of functions.
        macro_rules! fetch {
            ($size:ident, $get:ident) => {{
                let mut size = 0;
                nvrtc!(library, $size(handle => Handle, &mut size => *mut usize)).and_then(|()| {
                    let mut bytes = vec![0; size];
                    nvrtc!(library, $get(handle => Handle, bytes.as_mut_ptr() => *mut u8)).map(|()| bytes)
                })
            }};
        }

        // SAFETY: the signatures are those of NVRTC's header. The strings outlive the calls, each
        // buffer has the size that NVRTC asked for, and the handle is not used once destroyed.
        let (status, log, cubin) = unsafe {
            nvrtc!(library, nvrtcCreateProgram(
                &mut handle => *mut Handle, source.as_ptr() => *const c_char, name.as_ptr() => *const c_char,
                0 => c_int, ptr::null() => *const c_void, ptr::null() => *const c_void
            ))?;
            let status = nvrtc!(library, nvrtcCompileProgram(
                handle => Handle, options.len() as c_int => c_int, options.as_ptr() => *const *const c_char
            ));
            let results = (
                status,
                fetch!(nvrtcGetProgramLogSize, nvrtcGetProgramLog),
                fetch!(nvrtcGetCUBINSize, nvrtcGetCUBIN),
            );
            nvrtc!(library, nvrtcDestroyProgram(&mut handle => *mut Handle))?;
            results
        };
        let log = String::from_utf8_lossy(&log?).trim_end_matches(['\0', '\n']).to_owned();
        let (major, minor) = self.version;
        ensure!(
            status.is_ok(),
            "NVRTC {major}.{minor} cannot compile {} for sm_{architecture}: {log}",
            program.name
        );
        Ok(Compiled { cubin: cubin?, log })
    }
}
