//! The input as people type it, and the output when it cannot be written.

use std::fs;

use gridgraft_punctures::input::parse;
use gridgraft_punctures::output::{NAMES, write};
use gridgraft_punctures::{Masses, solve};

fn clean() -> String {
    let vectors = ["P_plus", "P_minus", "S_plus", "S_minus"]
        .map(|name| format!("{name}x=0.01 {name}y=0 {name}z=-2e-2"));
    let pairs = format!(
        "mp=-1 mm=-1 Mp=0.6 Mm=0.4 admtol=1e-8 b=3 nA=8 nB=9 nphi=4 Newtontol=5e-12 Newtonmaxit=50 {}",
        vectors.join(" ")
    );
    pairs.split(' ').map(|pair| format!("ABE::{}\n", pair.replace('=', " = "))).collect()
}

#[test]
fn an_untidy_file_gives_the_clean_ones_problem() {
    let (text, problem) = (clean(), parse(&clean()).unwrap());
    assert_eq!(
        (problem.sizes, problem.half_distance, problem.holes[1].spin),
        ([8, 9, 4], 3.0, [0.01, 0.0, -0.02])
    );
    assert_eq!(problem.masses, Masses::Target { masses: [0.6, 0.4], tolerance: 1e-8 });
    for untidy in [
        format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")),
        text.replace('\n', "\r"),
        text.replace("ABE::", " abe :: ").replace(" = ", "\u{a0}=\t\"").replace('\n', "\" # a = b\n"),
        text.replace("nphi", "NPHI").replace("= 8", "= +8.0").replace("0.6", ".6"),
        format!("ABE::b = none\ncgh::b = 7\n#{}\n{text}", "x".repeat(999)),
    ] {
        assert_eq!(parse(&untidy), Ok(problem), "{untidy}");
    }
}

#[test]
fn a_refusal_names_its_line_or_key() {
    for (line, words) in [
        ("ABE::MP = 1", "line 24: MP could be mp, a bare mass, or Mp"),
        ("ABE::b = 2,5", "line 24: b is \"2,5\""),
        ("ABE::nA = 8.5", "line 24: nA is 8.5, but must be a whole number"),
        ("ABE::nB = 257", "nB is 257"),
        ("ABE::nA = 256\nABE::nB = 256\nABE::nphi = 66", "at most 4194304"),
        ("ABE::mp = 0\nABE::mm = 0", "both 0"),
        ("Two holes", "line 24 is not of the form"),
    ] {
        let error = parse(&(clean() + line)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_failed_write_leaves_the_earlier_files_and_no_others() {
    let (folder, problem) = (tempfile::tempdir().unwrap(), parse(&clean()).unwrap());
    let [data, table] = NAMES.map(|name| folder.path().join(name));
    fs::write(&data, "earlier").unwrap();
    fs::create_dir(&table).unwrap();
    assert!(
        write(folder.path(), &problem, &solve(&problem).unwrap()).unwrap_err().to_string().contains(NAMES[1])
    );
    assert_eq!(
        (fs::read_to_string(data).unwrap(), fs::read_dir(folder.path()).unwrap().count()),
        ("earlier".into(), 2)
    );
}
