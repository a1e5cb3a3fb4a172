//! What a program shows of a relink, in which the shim gives HyPar our WENO weights.

use crate::objects::Object;

/// HyPar's CPU routine. Its file holds much else, so it is wrapped and not replaced.
pub const WRAPPED: &str = "WENOFifthOrderCalculateWeights";

/// HyPar's GPU routine, which the shim defines. In HyPar's own object, it is also the start of each kernel's name.
pub const SHIMMED: &str = "gpuWENOFifthOrderCalculateWeights";

/// Whether the shim is a part of a program.
fn has_shim(program: &Object) -> bool {
    program.defines.contains(&format!("__wrap_{WRAPPED}"))
}

/// Whether a routine that a program defines is the shim's, and so calls the library.
pub fn is_shims(program: &Object, name: &str) -> bool {
    name == SHIMMED && has_shim(program)
}

/// Whether a program's CPU routine is sent to the library. `None` if it has no such routine.
pub fn is_wrapped(program: &Object) -> Option<bool> {
    // Only --wrap gives the shim's weak reference a definition.
    let lacks_wrap = program.weak_needs.contains(&format!("__real_{WRAPPED}"));
    program.defines.contains(WRAPPED).then(|| has_shim(program) && !lacks_wrap)
}

/// What a linked program lacks, if its CPU routine is not sent to the library.
pub fn advice(program: &Object) -> String {
    let shim = if has_shim(program) { "" } else { "the shim hypar_shim.c, and " };
    format!("On the CPU it never calls gridgraft's weights: its link lacks {shim}-Wl,--wrap={WRAPPED}.")
}
