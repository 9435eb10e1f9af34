//! Keeps include/ferrocast.h equal to what cbindgen makes of src/capi.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_committed_header_matches_the_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/capi/mod.rs"));
    builder.generate().unwrap().write(&mut generated);
    // cbindgen takes the renamed `CText` for a plain name, and puts a space after it.
    let generated = String::from_utf8(generated).unwrap().replace("const char * ", "const char *");

    let header = root.join("include/ferrocast.h");
    if env::var_os("FERROCAST_WRITE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read_to_string(&header).unwrap() == generated, "include/ferrocast.h is out of date; run `make header`");
}
