//! The launches that make up a step, written down before any is run.

use std::ffi::CStr;

use super::api::Gemm;
use super::source::{BLOCK, Source, WARP};
use super::view::{Access, View};

/// The counters at the start of each lane's scratch space, by which a kernel's blocks learn which is last.
pub(super) const TICKETS: usize = 256;
/// Scratch space is handed out in multiples of so many words, as cuBLAS wants its workspace aligned.
pub(super) const SCRATCH_ALIGNMENT: usize = 64;
/// These fill the largest card several times over. Beyond that, a thread takes several values.
const MAX_BLOCKS: usize = 4096;
/// With fewer plain terms to add, a thread does not repay a second round of sums.
pub(super) const ROWS_PER_THREAD: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Argument {
    Pointer(View),
    Word(u32),
    Long(u64),
}

macro_rules! conversions {
    ($($value:ident: $type:ty => $argument:expr;)*) => {
        $(impl From<$type> for Argument {
            fn from($value: $type) -> Self {
                $argument
            }
        })*
    };
}

conversions! {
    view: View => Self::Pointer(view);
    view: Option<View> => view.map_or(Self::Long(0), Self::Pointer);
    size: usize => Self::Word(size as u32);
    flag: bool => Self::Word(flag.into());
    word: u32 => Self::Word(word);
    number: f32 => Self::Word(number.to_bits());
    long: u64 => Self::Long(long);
    number: f64 => Self::Long(number.to_bits());
}

/// A kernel's arguments, in order. One that follows `..` is a list of them.
macro_rules! arguments {
    (@ $list:ident) => {};
    (@ $list:ident .. $more:expr $(, $($rest:tt)*)?) => {
        $list.extend($more);
        arguments!(@ $list $($($rest)*)?);
    };
    (@ $list:ident $one:expr $(, $($rest:tt)*)?) => {
        $list.extend([$crate::device::cuda::task::Argument::from($one)]);
        arguments!(@ $list $($($rest)*)?);
    };
    ($($all:tt)*) => {{
        let mut list: Vec<$crate::device::cuda::task::Argument> = Vec::new();
        arguments!(@ list $($all)*);
        list
    }};
}
pub(super) use arguments;

#[derive(Clone, Copy)]
pub(super) enum Work {
    Kernel { source: Source, name: &'static CStr, grid: [u32; 2] },
    Product(Gemm),
}

/// Whose time a task's is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Instruction(usize),
    Optimiser,
    /// It moves the run on, or hands results over.
    Plan,
}

pub(super) struct Task {
    pub(super) work: Work,
    pub(super) owner: Owner,
    /// As the kernel takes them.
    arguments: Vec<u8>,
    /// Where addresses in the scratch space lie among them.
    relocations: Vec<usize>,
    /// The memory that it shares with other tasks.
    views: Vec<View>,
    /// In words, with the tickets.
    pub(super) scratch_len: usize,
    /// Whether it reads what the task before it left in the scratch space.
    pub(super) is_chained: bool,
}

impl Task {
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        self.views.iter().any(|own| other.views.iter().any(|view| own.conflicts_with(view)))
    }

    /// Its arguments, on a lane whose scratch space lies at `scratch`.
    pub(super) fn arguments(&self, scratch: u64) -> Vec<u8> {
        let mut bytes = self.arguments.clone();
        for &at in &self.relocations {
            let address = scratch + bytemuck::pod_read_unaligned::<u64>(&bytes[at..at + 8]);
            bytes[at..at + 8].copy_from_slice(&address.to_ne_bytes());
        }
        bytes
    }
}

/// Tasks in an order in which they may run one after another.
pub(super) struct Tasks {
    pub(super) list: Vec<Task>,
    owner: Owner,
    /// The end of the scratch space that the owner keeps between its tasks.
    kept: usize,
    is_chained: bool,
}

impl Tasks {
    pub(super) fn new() -> Self {
        Self { list: Vec::new(), owner: Owner::Plan, kept: TICKETS, is_chained: false }
    }

    pub(super) fn begin(&mut self, owner: Owner) {
        (self.owner, self.kept, self.is_chained) = (owner, TICKETS, false);
    }

    /// Space for the next task alone.
    pub(super) fn temporary(&self, len: usize) -> View {
        View::row(4 * self.kept as u64, len, Access::Scratch)
    }

    /// Space for all of the owner's further tasks, which therefore stay on one lane.
    pub(super) fn scratch(&mut self, rows: usize, cols: usize) -> View {
        let view = self.temporary(rows * cols).matrix(0, rows, cols);
        self.kept += view.len().next_multiple_of(SCRATCH_ALIGNMENT);
        view
    }

    pub(super) fn tickets(&self) -> View {
        View::row(0, TICKETS, Access::Scratch)
    }

    pub(super) fn push(&mut self, work: Work, arguments: Vec<Argument>) {
        let (mut bytes, mut relocations, mut views, mut scratch_len) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for argument in arguments {
            let long = match argument {
                Argument::Word(word) => {
                    bytes.extend(word.to_ne_bytes());
                    continue;
                }
                Argument::Long(long) => long,
                Argument::Pointer(view) => view.address(),
            };
            bytes.resize(bytes.len().next_multiple_of(8), 0);
            match argument {
                Argument::Pointer(view) if view.access == Access::Scratch => {
                    relocations.push(bytes.len());
                    scratch_len = scratch_len.max(long as usize / 4 + view.len());
                }
                Argument::Pointer(view) => views.push(view),
                _ => {}
            }
            bytes.extend(long.to_ne_bytes());
        }
        let (owner, is_chained) = (self.owner, std::mem::replace(&mut self.is_chained, self.kept > TICKETS));
        self.list.push(Task { work, owner, arguments: bytes, relocations, views, scratch_len, is_chained });
    }

    pub(super) fn launch(&mut self, source: Source, name: &'static CStr, grid: [usize; 2], arguments: Vec<Argument>) {
        self.push(Work::Kernel { source, name, grid: grid.map(|blocks| blocks.max(1) as u32) }, arguments);
    }

    /// A kernel that shares `len` values between its threads with `EACH`.
    pub(super) fn each(&mut self, source: Source, name: &'static CStr, len: usize, arguments: Vec<Argument>) {
        self.launch(source, name, [len.div_ceil(BLOCK).min(MAX_BLOCKS), 1], arguments);
    }

    /// A kernel with a `Team` of about `threads` for each of `pieces`. Those two are its last parameters.
    pub(super) fn teams(
        &mut self,
        source: Source,
        name: &'static CStr,
        [pieces, threads]: [usize; 2],
        first: Vec<Argument>,
    ) {
        let threads = threads.next_power_of_two().min(WARP);
        self.launch(source, name, [pieces.div_ceil(BLOCK / threads), 1], arguments![..first, threads, pieces]);
    }

    /// A kernel that calls `sum_rows`, and whose last parameters are `SUMMING`.
    pub(super) fn sums(&mut self, source: Source, name: &'static CStr, [rows, cols]: [usize; 2], first: Vec<Argument>) {
        let across = cols.next_power_of_two().min(WARP);
        let tiles = cols.div_ceil(across);
        let splits = rows.div_ceil(ROWS_PER_THREAD * BLOCK / across).min(TICKETS / tiles).max(1);
        let partials = (splits > 1).then(|| self.temporary(splits * cols));
        self.launch(source, name, [tiles, splits], arguments![..first, across, partials, self.tickets()]);
    }
}
