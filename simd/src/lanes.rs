//! Vectors of numbers with the usual operators.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::slice;

use pulp::Simd;

macro_rules! operator {
    ($name:ident: $($trait:ident $method:ident $pulp:ident),*) => {$(
        impl<S: Simd> $trait for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$pulp(self.1, other.1))
            }
        }
    )*};
}

macro_rules! lanes {
    ($name:ident $real:ident $vector:ident $mask:ident: $splat:ident $load:ident $store:ident $add:ident
     $sub:ident $mul:ident $div:ident $neg:ident $fma:ident $less:ident $select:ident $abs:ident $sqrt:ident) => {
        #[doc = concat!("As many `", stringify!($real), "` as fit a register of `S`.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name<S: Simd>(S, S::$vector);

        impl<S: Simd> $name<S> {
            /// The number of lanes.
            pub const LANES: usize = size_of::<S::$vector>() / size_of::<$real>();

            /// `value` in every lane.
            #[inline(always)]
            pub fn splat(simd: S, value: $real) -> Self {
                Self(simd, simd.$splat(value))
            }

            /// The token of the instruction set.
            #[inline(always)]
            pub fn simd(self) -> S {
                self.0
            }

            /// Reads the start of `source`, which must fill every lane.
            #[inline(always)]
            pub fn load(simd: S, source: &[$real]) -> Self {
                Self(simd, bytemuck::pod_read_unaligned(bytemuck::must_cast_slice(&source[..Self::LANES])))
            }

            /// Writes every lane to the start of `target`.
            #[inline(always)]
            pub fn store(self, target: &mut [$real]) {
                target[..Self::LANES].copy_from_slice(self.lanes());
            }

            /// Reads the start of `source`. Lanes past its end are zero.
            #[inline(always)]
            pub fn load_partial(simd: S, source: &[$real]) -> Self {
                if source.len() >= Self::LANES { Self::load(simd, source) } else { Self(simd, simd.$load(source)) }
            }

            /// Writes the lanes that fit `target`.
            #[inline(always)]
            pub fn store_partial(self, target: &mut [$real]) {
                if target.len() >= Self::LANES { self.store(target) } else { self.0.$store(target, self.1) }
            }

            /// The lanes.
            #[inline(always)]
            pub fn lanes(&self) -> &[$real] {
                bytemuck::cast_slice(slice::from_ref(&self.1))
            }

            /// The first lane.
            #[inline(always)]
            pub fn first(self) -> $real {
                self.lanes()[0]
            }

            /// Applies `function` to each lane. Simple bit arithmetic is vectorised again.
            #[inline(always)]
            pub fn map(mut self, function: impl Fn($real) -> $real) -> Self {
                for lane in bytemuck::cast_slice_mut(slice::from_mut(&mut self.1)) {
                    *lane = function(*lane);
                }
                self
            }

            /// `self * factor + term`, rounded once.
            #[inline(always)]
            pub fn mul_add(self, factor: Self, term: Self) -> Self {
                Self(self.0, self.0.$fma(self.1, factor.1, term.1))
            }

            /// Where `self < other`.
            #[inline(always)]
            pub fn less(self, other: Self) -> S::$mask {
                self.0.$less(self.1, other.1)
            }

            /// `yes` where `mask` holds, and `no` elsewhere.
            #[inline(always)]
            pub fn select(mask: S::$mask, yes: Self, no: Self) -> Self {
                Self(yes.0, yes.0.$select(mask, yes.1, no.1))
            }

            /// The absolute value.
            #[inline(always)]
            pub fn fabs(self) -> Self {
                Self(self.0, self.0.$abs(self.1))
            }

            /// The square root.
            #[inline(always)]
            pub fn sqrt(self) -> Self {
                Self(self.0, self.0.$sqrt(self.1))
            }
        }

        impl<S: Simd> Neg for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0, self.0.$neg(self.1))
            }
        }

        operator!($name: Add add $add, Sub sub $sub, Mul mul $mul, Div div $div);
    };
}

lanes!(F64 f64 f64s m64s: splat_f64s partial_load_f64s partial_store_f64s add_f64s sub_f64s mul_f64s
    div_f64s neg_f64s mul_add_f64s less_than_f64s select_f64s abs_f64s sqrt_f64s);
lanes!(F32 f32 f32s m32s: splat_f32s partial_load_f32s partial_store_f32s add_f32s sub_f32s mul_f32s
    div_f32s neg_f32s mul_add_f32s less_than_f32s select_f32s abs_f32s sqrt_f32s);
