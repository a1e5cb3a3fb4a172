//! The choice of instruction set at run time.

use std::hint::black_box;
use std::mem::MaybeUninit;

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

/// Makes a closure one that is called just once, in an aligned frame. Any other closure is called
/// through a shim that is not inlined.
#[doc(hidden)]
#[inline(always)]
pub fn once<R>(closure: impl FnOnce() -> R) -> impl FnOnce() -> R {
    #[inline(always)]
    || {
        align_frame();
        closure()
    }
}

/// Starts the caller's stack frame on a cache line. LLVM does that for a local, but not for spilled
/// vectors. They would straddle two lines in most processes, as the stack starts at a random place.
#[inline(always)]
fn align_frame() {
    #[repr(align(64))]
    struct Anchor(#[expect(dead_code, reason = "an empty type gets no place")] u8);
    let anchor = MaybeUninit::<Anchor>::uninit();
    black_box(&anchor);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Where in its cache line a local of dispatched code lies.
    #[inline(never)]
    fn place_of_a_local(isa: Isa) -> usize {
        dispatch!(isa, |_simd| {
            let local = black_box(0_u8);
            black_box(&raw const local).addr() % 64
        })
    }

    #[inline(never)]
    fn below<const BYTES: usize>(isa: Isa) -> usize {
        let filler = [0_u8; BYTES];
        let place = place_of_a_local(isa);
        black_box(&filler);
        place
    }

    #[test]
    fn a_frame_lies_on_the_same_place_in_a_cache_line_wherever_the_stack_is() {
        for isa in Isa::available().into_iter().filter(|isa| !matches!(isa, Isa::Portable)) {
            let places = [below::<16>(isa), below::<32>(isa), below::<48>(isa), below::<64>(isa)];
            assert_eq!(places, [places[0]; 4], "{isa:?}");
        }
    }
}
