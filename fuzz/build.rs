//! Compiles the host that the `calls` target runs.

fn main() {
    println!("cargo::rerun-if-changed=calls");
    println!("cargo::rerun-if-changed=../include");
    if std::env::var_os("CARGO_CFG_FUZZING").is_some() {
        let mut build = cc::Build::new();
        build.cpp(true).std("c++17").opt_level(0).debug(true).flag("-fsanitize=address");
        build.include("../include").file("calls/calls.cpp").compile("calls");
    }
}
