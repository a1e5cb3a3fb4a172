//! Compiles the weak references to the host's callbacks.

fn main() {
    println!("cargo::rerun-if-changed=src/amss/callbacks.c");
    // The benchmark plays the host, so the libraries that it loads must find its callback.
    println!("cargo::rustc-link-arg-benches=-Wl,--export-dynamic-symbol=set_escalar_parameter_");
    cc::Build::new().file("src/amss/callbacks.c").compile("callbacks");
    // Our threads and exit handler would outlive a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // A host that defines one of our names must not capture the aliases that jump to it.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions");
}
