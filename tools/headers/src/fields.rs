//! Prints the tables of the BSSN fields as C constants.

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{GEOMETRY, MAX_FIELDS, MAXWELL_PARITY, NAMES, PARITY, SPEED};

/// The matter models that add fields, with their names in C.
const MODELS: [(Matter, &str); 2] = [(Matter::Scalar, "SCALAR"), (Matter::Maxwell, "MAXWELL")];

/// The body of the header.
pub fn print() -> String {
    let mut indices = enumerators(&NAMES, 0, "FIELDS");
    let mut names = table("char *const", "NAMES", NAMES.map(|name| format!("{name:?},")));
    for (matter, model) in MODELS {
        indices += &format!("\n  // The fields that the {matter:?} model adds, and the total with them.\n");
        indices += &enumerators(matter.names(), GEOMETRY, &format!("{model}_FIELDS"));
        names += &format!("\n// The names of the fields that the {matter:?} model adds.\n");
        let rows = matter.names().iter().map(|name| format!("{name:?},"));
        names += &table("char *const", &format!("{model}_NAMES"), rows);
    }
    let by_field = |name, row: fn(usize) -> String| {
        table("double", name, (0..MAX_FIELDS).map(|field| format!("{},  // {}", row(field), label(field))))
    };
    let parity = by_field("PARITY", |field| PARITY[field].map(|sign| format!("{sign:+.1}")).join(", "));
    let maxwell_parity = by_field("MAXWELL_PARITY", |field| {
        MAXWELL_PARITY[field].map(|sign| format!("{sign:+.1}")).join(", ")
    });
    let speed = by_field("SPEED", |field| format!("{:?}", SPEED[field]));
    format!(
        "\
#ifdef __GNUC__
#define GRIDGRAFT_TABLE __attribute__((unused)) static const
#else
#define GRIDGRAFT_TABLE static const
#endif

// The index of each field in a state. chi, the metric's diagonal and the lapse are stored minus one.
enum {{
{indices}
  // The most fields that a state can have.
  GRIDGRAFT_BSSN_MAX_FIELDS = {MAX_FIELDS}
}};

// The names of the fields of the geometry.
{names}
// Each field's signs under the mirrors in x, y and z: three doubles a field, for every model but Maxwell's.
{parity}
// The same with Maxwell fields, where Kphi is odd.
{maxwell_parity}
// The speed at which each field leaves through the radiative boundary, for every matter model.
{speed}
#undef GRIDGRAFT_TABLE"
    )
}

/// Numbers `names` from `first`, and gives the next number to `count`.
fn enumerators(names: &[&str], first: usize, count: &str) -> String {
    let numbered = names.iter().chain([&count]).zip(first..);
    numbered.map(|(name, index)| format!("  GRIDGRAFT_BSSN_{} = {index},\n", name.to_uppercase())).collect()
}

fn table(element: &str, name: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rows: String = rows.into_iter().map(|row| format!("  {row}\n")).collect();
    format!("GRIDGRAFT_TABLE {element} GRIDGRAFT_BSSN_{name}[] = {{\n{rows}}};\n")
}

/// Every name that a field's index goes by.
fn label(field: usize) -> String {
    let models = MODELS.iter().filter(|(matter, _)| field < matter.fields());
    let mut names: Vec<_> = models.map(|(matter, _)| matter.name(field)).collect();
    names.dedup();
    names.join(" or ")
}
