//! The choice of instruction set at run time.

/// An instruction set, with the proof that this CPU has it.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    /// One number at a time, on any CPU.
    Portable,
    /// AVX2 with fused multiply-add.
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    /// AVX-512.
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    /// NEON.
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Isa {
    /// The instruction sets that this CPU has, fastest first. The last is [`Isa::Portable`].
    pub fn available() -> Vec<Self> {
        let candidates = [
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
            Some(Self::Portable),
        ];
        candidates.into_iter().flatten().collect()
    }

    /// The name that `GRIDGRAFT_SIMD` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }
}

/// Makes a closure one that is called just once. Any other is called through a shim that is not inlined.
#[doc(hidden)]
#[inline(always)]
pub fn once<R>(closure: impl FnOnce() -> R) -> impl FnOnce() -> R {
    closure
}

/// Builds an expression once for each instruction set, and evaluates it for the given one.
///
/// ```
/// use gridgraft_simd::{F64, Isa, dispatch};
///
/// for isa in Isa::available() {
///     assert_eq!(dispatch!(isa, |simd| F64::splat(simd, 9.0).sqrt().first()), 3.0);
/// }
/// ```
#[macro_export]
macro_rules! dispatch {
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa {
            $crate::Isa::Portable => {
                let $simd = $crate::Scalar;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            $crate::Isa::Avx2($simd) => $simd.vectorize($crate::once(
                #[inline(always)]
                || $body,
            )),
            #[cfg(target_arch = "x86_64")]
            $crate::Isa::Avx512($simd) => $simd.vectorize($crate::once(
                #[inline(always)]
                || $body,
            )),
            #[cfg(target_arch = "aarch64")]
            $crate::Isa::Neon($simd) => $simd.vectorize($crate::once(
                #[inline(always)]
                || $body,
            )),
        }
    };
}
