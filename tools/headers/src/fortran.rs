//! Prints the Fortran module: an interface for each C symbol, and the tables of the BSSN fields.

use std::fs;
use std::path::Path;

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{GEOMETRY, MAX_FIELDS, MAXWELL_PARITY, NAMES, PARITY, SPEED};

use crate::{FAMILIES, Result, declarations};

const LINE_LENGTH: usize = 110;

/// C does not say whether a pointer is to one value or to an array. These names are one value.
const SCALARS: &str = "apply_bam_bc apply_enforce_ga b_z chitiny co dimensions dt dummy eps fact finite gw \
    keep_resident_state lev lowest mode nx ny nz order patch result rk4 speed stage symmetry t time \
    unused use_zero_matter xmax xmin ymax ymin zmax zmin";

/// The names that are one value in one symbol alone, and their type there.
const OWN_SCALARS: [(&str, &str, &str); 10] = [
    ("l2normhelper_", "total", "real(c_double)"),
    ("fderivs_", "sx sy sz", "real(c_double)"),
    ("fdderivs_", "sx sy sz", "real(c_double)"),
    ("global_interp_", "px py pz", "real(c_double)"),
    ("global_interp_ss_", "px py pz", "real(c_double)"),
    ("global_interpind_", "px py pz", "real(c_double)"),
    ("global_interpind1d_", "px py pz", "real(c_double)"),
    ("pointcopy_", "px py pz given", "real(c_double)"),
    ("rungekutta4_scalar_", "f0 f1 total", "real(c_double)"),
    ("rungekutta4_cplxscalar_", "f0 f1 total", "complex(c_double_complex)"),
];

/// The arrays that may be device memory, which Fortran can hold only by address.
const ADDRESSES: &str = "buffer device_buffer";

/// The arrays that some calls take as null.
const OPTIONAL: &str = "matter_host region sources src3_host_key state_host_key state_soa";

/// Writes `gridgraft/gridgraft.f90` if it differs. `everything` has the names of the library's items.
pub fn write(folder: &Path, everything: &[String], left_out: &[String]) -> Result {
    let mut symbols: Vec<_> = everything
        .iter()
        .filter(|name| name.starts_with("gridgraft_") && !left_out.contains(name))
        .cloned()
        .collect();
    for module in FAMILIES.iter().flat_map(|(_, _, modules)| *modules) {
        symbols.extend(declarations::functions_of(module)?);
    }
    // Fortran cannot tell a symbol from its other spellings.
    let is_alias = |name: &str| symbols.contains(&(name.to_lowercase() + "_"));
    let wanted = |name: &str| symbols.iter().any(|symbol| symbol == name) && !is_alias(name);
    let header = declarations::print(everything, wanted, &[])?.replace(",\n    ", ", ");

    let (mut public, mut interfaces, mut comment) = (String::new(), Vec::new(), String::new());
    for line in header.lines() {
        if let Some(words) = line.strip_prefix("//") {
            comment += &format!("      !>{words}\n");
            continue;
        }
        if let Some((head, parameters)) = line.strip_suffix(");").and_then(|line| line.split_once('(')) {
            let (result, symbol) = type_and_name(head);
            public += &format!("   public :: {}\n", fortran_name(symbol));
            interfaces.push(comment.clone() + &interface(symbol, result, parameters)?);
        }
        comment.clear();
    }
    let text = include_str!("module.f90.in")
        .replace("@PUBLIC@\n", &public)
        .replace("@FIELDS@\n", &fields())
        .replace("@INTERFACES@\n", &interfaces.join("\n"));
    let path = folder.join("gridgraft/gridgraft.f90");
    if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
        fs::write(path, text)?;
    }
    Ok(())
}

/// A name in Fortran has at most 63 characters.
fn fortran_name(symbol: &str) -> String {
    symbol.trim_end_matches('_').replace("_for_host_views", "_for_views")
}

/// Splits `const double *f`. The type of a pointer to a function is `callback`.
fn type_and_name(declaration: &str) -> (&str, &str) {
    if let Some((name, _)) = declaration.split_once("(*").and_then(|(_, rest)| rest.split_once(')')) {
        return ("callback", name);
    }
    let (c_type, name) = declaration.split_at(declaration.rfind([' ', '*']).map_or(0, |last| last + 1));
    (c_type.trim(), name)
}

fn interface(symbol: &str, result: &str, parameters: &str) -> Result<String> {
    let mut depth = 0;
    let parameters = parameters.split(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    });

    // Neighbours of one type share a declaration.
    let (mut names, mut groups) = (Vec::new(), Vec::<(String, String)>::new());
    for (c_type, name) in parameters.filter(|&parameter| parameter != "void").map(type_and_name) {
        let name = name.trim_matches('_');
        let (attributes, shape) = argument(symbol, name, c_type)?;
        match groups.last_mut() {
            Some((last, list)) if *last == attributes => *list += &format!(", {name}{shape}"),
            _ => groups.push((attributes, format!("{name}{shape}"))),
        }
        names.push(name);
    }
    let (mut unit, mut suffix) = ("subroutine", "");
    if result != "void" {
        (unit, suffix) = ("function", " result(returned)");
        groups.push((by_value(result)?.to_owned(), "returned".to_owned()));
    }

    let (name, names) = (fortran_name(symbol), names.join(", "));
    let mut text = statement(6, &format!("{unit} {name}({names}){suffix} bind(c, name=\"{symbol}\")"));
    text += "         import\n";
    text.extend(groups.iter().map(|(attributes, list)| statement(9, &format!("{attributes} :: {list}"))));
    Ok(text + &format!("      end {unit}\n"))
}

/// An argument's type with its attributes, and its shape.
fn argument(symbol: &str, name: &str, c_type: &str) -> Result<(String, &'static str)> {
    let is_among = |names: &str| names.split_whitespace().any(|listed| listed == name);
    let target = c_type.strip_suffix('*').map(|target| target.replace("const", ""));
    let Some(target) = target.filter(|target| target.trim() != "void" && !is_among(ADDRESSES)) else {
        return Ok((format!("{}, value", by_value(c_type)?), ""));
    };
    let own = OWN_SCALARS.iter().find(|(owner, names, _)| *owner == symbol && is_among(names));
    let kind = own.map_or_else(|| by_value(target.trim()), |(.., kind)| Ok(kind))?;
    let is_const = c_type.rsplit('*').nth(1).is_some_and(|target| target.contains("const"));
    let intent = if is_const { "in" } else { "inout" };
    let optional = if is_among(OPTIONAL) { ", optional" } else { "" };
    let shape = if own.is_some() || is_among(SCALARS) { "" } else { "(*)" };
    Ok((format!("{kind}, intent({intent}){optional}"), shape))
}

fn by_value(c_type: &str) -> Result<&'static str> {
    Ok(match c_type {
        "double" => "real(c_double)",
        "float" => "real(c_float)",
        "int" => "integer(c_int)",
        "int64_t" => "integer(c_int64_t)",
        "size_t" => "integer(c_size_t)",
        "char" => "character(kind=c_char)",
        "callback" => "type(c_funptr)",
        _ if c_type.ends_with('*') => "type(c_ptr)",
        _ => return Err(format!("{} has no Fortran type for {c_type}", file!()).into()),
    })
}

/// Indents a statement, and continues it over as many lines as it needs.
fn statement(indent: usize, words: &str) -> String {
    let (mut text, mut line) = (String::new(), " ".repeat(indent));
    for word in words.replace("(c, ", "(c,\0").split_inclusive(' ') {
        if line.len() + word.len() >= LINE_LENGTH {
            text += &(line + "&\n");
            line = " ".repeat(indent + 6);
        }
        line += &word.replace('\0', " ");
    }
    text + &line + "\n"
}

fn fields() -> String {
    let numbered = |names: &[&str], first: usize, count: &str| -> String {
        let constant = |(name, index): (&&str, usize)| {
            format!(
                "   integer(c_int), parameter, public :: gridgraft_bssn_{} = {index}\n",
                name.to_lowercase()
            )
        };
        names.iter().chain([&count]).zip(first..).map(constant).collect()
    };
    let table = |name: &str, values: &[f64], shape: &str| {
        let values: Vec<_> = values.iter().map(|value| format!("{value:?}d0")).collect();
        let values = values.join(", ");
        let words = format!("gridgraft_bssn_{name}({shape}0:{}) =", MAX_FIELDS - 1);
        statement(
            3,
            &format!(
                "real(c_double), parameter, public :: {words} reshape([{values}], [{shape}{MAX_FIELDS}])"
            ),
        )
    };
    [
        "   !> The index of each field in a state, from 0, and the number of fields with each matter model.\n",
        &numbered(&NAMES, 0, "fields"),
        &numbered(Matter::Scalar.names(), GEOMETRY, "scalar_fields"),
        &numbered(Matter::Maxwell.names(), GEOMETRY, "maxwell_fields"),
        "\n   !> Each field's signs under the mirrors in x, y and z, in every model but Maxwell's.\n",
        &table("parity", PARITY.as_flattened(), "3, "),
        "\n   !> The same with Maxwell fields, where Kphi is odd.\n",
        &table("maxwell_parity", MAXWELL_PARITY.as_flattened(), "3, "),
        "\n   !> The speed at which each field leaves through the radiative boundary.\n",
        &table("speed", &SPEED, ""),
    ]
    .concat()
}
