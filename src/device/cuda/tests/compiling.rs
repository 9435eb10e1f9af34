//! NVRTC alone, with no driver.

use crate::device::cuda::api::Compiler;
use crate::device::cuda::source::{Source, image};

/// The newest major version of CUDA to look for.
const NEWEST: u32 = 14;

#[test]
#[ignore = "make test-stand-in runs it"]
fn every_kernel_compiles_for_each_architecture() {
    std::thread::scope(|scope| {
        for architecture in [75, 89, 90, 120] {
            scope.spawn(move || {
                let compiler = Compiler::find(NEWEST, architecture).unwrap();
                assert_eq!(compiler.target, format!("sm_{architecture}"));
                for source in Source::ALL {
                    let (image, warnings) = compiler.compile(&source.name(), &source.text()).unwrap();
                    assert!(image.len() > 1 && warnings.trim().is_empty(), "{source:?}: {warnings}");
                }
            });
        }
    });
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn a_later_card_gets_the_nearest_code_that_it_runs() {
    assert!(Compiler::find(NEWEST, 990).unwrap().target.starts_with("compute_"));
    assert_eq!(Compiler::find(NEWEST, 109).unwrap().target, "sm_100");
    let error = Compiler::find(NEWEST, 30).err().unwrap();
    assert!(error.message().contains("too new for a GPU of the architecture sm_30"), "{error}");
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn a_kept_image_serves_again_unless_it_is_damaged() {
    let (compiler, folder) = (Compiler::find(NEWEST, 90).unwrap(), tempfile::tempdir().unwrap());
    let fetch = || image(&compiler, Source::Loss, Some(&folder.path().join("kernels"))).unwrap();
    let first = fetch();
    let path = std::fs::read_dir(folder.path().join("kernels")).unwrap().next().unwrap().unwrap().path();
    let (whole, file) = (std::fs::read(&path).unwrap(), std::fs::File::options().write(true).open(&path).unwrap());

    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(fetch() == first && file.metadata().unwrap().modified().unwrap() == std::time::UNIX_EPOCH);
    file.set_len(whole.len() as u64 - 1).unwrap();
    assert!(fetch() == first && std::fs::read(&path).unwrap() == whole);
}
