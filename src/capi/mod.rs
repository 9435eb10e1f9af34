//! The C ABI: one file for each handle, and no logic. Its conventions stand at the top of
//! include/ferrocast.h, which is generated from these files, doc comments included.
//!
//! Pointers arrive as `Option<&T>`, `Option<Box<T>>` or `CText` wherever those have the same layout,
//! so most exports are safe code. Whatever else touches a raw pointer is in `ffi`.

// Names are C's, cbindgen sees only what is `pub`, and the header states every export's safety rules once.
#![allow(non_camel_case_types, unreachable_pub, clippy::missing_safety_doc)]

// The header lists functions in the order of these modules, so rustfmt must not sort them.
mod library;

mod error;

mod config;

mod column;
mod table;

mod dataset;
mod group;

mod cancel;
mod progress;
mod trainer;

mod preparer;

mod model;
mod predictor;

mod forecast;
mod parts;

mod backtest;
mod profile;

mod array;
mod arrow;
mod source;

mod samples;

mod spans;

mod loader;

mod epoch;

mod batch;

mod dlpack;
mod holidays;

mod exclusive;
mod ffi;
