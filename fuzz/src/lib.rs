//! What the fuzz targets share. docs/contributing.md says how to run them.

pub mod archive;
pub mod faults;
#[path = "../../tests/common/forgery.rs"]
pub mod forgery;
pub mod jobs;
pub mod json;
pub mod seeds;
#[path = "../../tests/common/specimens.rs"]
mod specimens;
