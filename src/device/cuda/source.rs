//! The kernels' sources. Each is compiled for the card when a plan first needs it, and then kept.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::CStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::api::{Compiler, Context, Function, Module};
use crate::error::Result;

/// The threads of every block.
pub(super) const BLOCK: usize = 256;
pub(super) const WARP: usize = 32;

/// Names a folder in which compiled kernels outlive the process.
const CACHE_VARIABLE: &str = "FERROCAST_CUDA_CACHE";

macro_rules! sources {
    ($($variant:ident: $($file:literal),+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Source {
            $($variant),*
        }

        impl Source {
            #[cfg(test)]
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            fn files(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$(include_str!(concat!("kernels/", $file))),+]),*
                }
            }
        }
    };
}

sources! {
    Arrange: "arrange.cu";
    Attention: "attention.cu";
    Draw: "distribution.cuh", "draw.cu";
    Elementwise: "elementwise.cu";
    Embedding: "embedding.cu";
    History: "history.cu";
    Likelihood: "distribution.cuh", "likelihood.cu";
    Loss: "loss.cu";
    Lstm: "lstm.cu";
    Order: "order.cu";
    Product: "product.cu";
    Quantile: "distribution.cuh", "quantile.cu";
    Rows: "rows.cu";
    Step: "step.cu";
    Terms: "terms.cu";
    WideAttention: "attention.cu";
    Window: "window.cu";
}

impl Source {
    /// The columns of a head of attention that one thread holds.
    pub(super) fn held(self) -> usize {
        if self == Self::WideAttention { 32 } else { 8 }
    }

    pub(super) fn text(self) -> String {
        let constants =
            format!("constexpr int BLOCK = {BLOCK};\n[[maybe_unused]] constexpr int HELD = {};\n", self.held());
        [&[&constants, include_str!("kernels/prelude.cuh")], self.files()].concat().concat()
    }

    pub(super) fn name(self) -> String {
        format!("{self:?}.cu").to_lowercase()
    }
}

/// One card's kernels.
pub(super) struct Kernels {
    pub(super) context: &'static Context,
    pub(super) compiler: Compiler,
    modules: Mutex<HashMap<Source, Module>>,
}

impl Kernels {
    pub(super) fn open(index: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&Kernels>> = Mutex::new(Vec::new());
        let context = Context::open(index)?;
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kernels) = open.iter().find(|kernels| kernels.context.card.index == index) {
            return Ok(kernels);
        }
        let compiler = Compiler::find(context.major()?, context.card.architecture)?;
        let kernels = &*Box::leak(Box::new(Self { context, compiler, modules: Mutex::default() }));
        open.push(kernels);
        Ok(kernels)
    }

    pub(super) fn function(&self, source: Source, name: &CStr) -> Result<Function> {
        // A forked child must not wait for a lock that a thread of its parent held.
        self.context.major()?;
        let module = match self.modules.lock().unwrap_or_else(PoisonError::into_inner).entry(source) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let folder = std::env::var_os(CACHE_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from);
                let image = image(&self.compiler, source, folder.as_deref())?;
                // SAFETY: the image is the compiler's, and one from a file has passed its checksum.
                *entry.insert(unsafe { self.context.load(&image) }?)
            }
        };
        self.context.function(module, name)
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A file in `folder` starts with its checksum, so one that is cut short or half written is only compiled again.
pub(super) fn image(compiler: &Compiler, source: Source, folder: Option<&Path>) -> Result<Vec<u8>> {
    let (name, text) = (source.name(), source.text());
    let file = format!("{name}.{}.{:016x}", compiler.target, digest((&text, compiler.version)));
    let kept = folder.and_then(|folder| std::fs::read(folder.join(&file)).ok()).unwrap_or_default();
    if let Some((_, image)) = kept.split_first_chunk().filter(|(sum, image)| **sum == digest(image).to_le_bytes()) {
        return Ok(image.to_vec());
    }
    let (image, _) = compiler.compile(&name, &text)?;
    if let Some(folder) = folder {
        // A folder that cannot be written costs only the time to compile.
        let content = [&digest(&image[..]).to_le_bytes(), &image[..]].concat();
        let _ = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(folder.join(&file), content));
    }
    Ok(image)
}
