//! Whether a routine of the host's can be judged alone. It cannot if the rest of the program, a file or the
//! environment can change what it does, as when an edit makes η an input.

use std::collections::BTreeSet;

use super::routines::FORTRAN;
use crate::objects::{CALLBACKS, Object};

/// The starts of names by which a routine reads its surroundings.
const INPUTS: [&str; 8] = [
    "_gfortran_st_read",
    "_gfortran_get_environment_variable",
    "_gfortran_getenv",
    "_gfortran_get_command",
    "_gfortran_getarg",
    "for_read",
    "getenv",
    "mpi_",
];

/// The object that defines a routine and all that it needs, or why the routine cannot be tried on those alone.
pub fn objects_of<'a>(start: &'a Object, host: &'a [Object]) -> Result<Vec<&'a Object>, String> {
    let mut needed = vec![start];
    let is_among = |object: &Object, list: &[&Object]| list.iter().any(|other| std::ptr::eq(*other, object));
    let mut at = 0;
    while let Some(&user) = needed.get(at) {
        if let Some(input) = user.needs.iter().find(|name| INPUTS.iter().any(|start| name.starts_with(start)))
        {
            return Err(format!("{} reads its surroundings, with {input}", user.name()));
        }
        if user.defines.contains("main") {
            return Err("it calls back into the program".into());
        }
        for object in host {
            let is_used =
                user.needs.intersection(&object.defines).any(|name| !CALLBACKS.contains(&name.as_str()));
            if is_used && !is_among(object, &needed) {
                needed.push(object);
            }
        }
        at += 1;
    }

    // Variables that only the replaced routines can reach, such as tables and workspace, do no harm.
    let is_replaced = |name: &str| FORTRAN.iter().any(|routine| routine.name == name);
    let outside = Vec::from_iter(host.iter().filter(|object| !is_among(object, &needed)));
    let variables: BTreeSet<_> = needed.iter().flat_map(|object| &object.variables).collect();
    for variable in variables {
        let touches =
            |object: &&&Object| object.variables.contains(variable) || object.needs.contains(variable);
        let is_door =
            |name: &String| !is_replaced(name) && outside.iter().any(|user| user.needs.contains(name));
        let is_reachable = outside.iter().any(|object| touches(&object))
            || needed.iter().filter(touches).any(|holder| holder.defines.iter().any(is_door));
        if is_reachable {
            return Err(format!("it may depend on {variable}, which the rest of the program can change"));
        }
    }
    Ok(needed)
}
