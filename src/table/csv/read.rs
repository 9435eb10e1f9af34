//! Reads a CSV stream in parallel, holding only a few blocks of it at a time.

use std::collections::BTreeMap;
use std::io::Read;
use std::mem::take;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::blocks::{Block, Blocks, Parser, row_too_long};
use super::encoding::{self, Transcoder};
use super::layout::Layout;
use super::run::{Rules, Run};
use super::settle::{Settled, settle_text, typed};
use super::{BOM, Dialect, Problem, Role};
use crate::config::{Auto, DataConfig};
use crate::error::{Result, Warning};
use crate::table::limits::{MAX_ROW_BYTES, check_shape};
use crate::table::read::Sink;
use crate::table::spelling::{Habit, Mark};
use crate::table::{Contents, Format};
use crate::threads::{Threads, lock};

/// Small enough for a block and its fields to stay in a core's cache.
pub(in crate::table) const BLOCK_BYTES: usize = 512 << 10;
/// How much of a file is looked at for its layout, unless its lines are very long.
const HEAD_BYTES: usize = 256 << 10;

/// `head` is a copy of the source's first bytes.
pub(in crate::table) fn read(
    head: &[u8],
    source: &mut (dyn Read + Send),
    config: &DataConfig,
    threads: Threads,
    block_bytes: usize,
    mut sink: Option<&mut Sink>,
) -> Result<Contents> {
    let utf16 = encoding::utf16(head);
    let source: Box<dyn Read + Send> = match utf16 {
        Some(encoding) => Box::new(Transcoder::new(source, encoding)),
        None => Box::new(source),
    };
    let mut blocks = Blocks::new(source, block_bytes);
    let (layout, windows_1252) = read_layout(&mut blocks, config)?;
    let in_chunks = sink.is_some();
    let rules = Rules {
        decimal: config.decimal.given().map(Mark::new),
        comma_separated: layout.habit == Habit::CommaSeparated,
        iso_dates: config.date_format == Auto::Auto,
        offsets: !in_chunks,
    };
    let roles = layout.names.iter().map(|name| Role::of(name, config)).collect();
    let parser = Parser { layout: &layout, roles, rules };
    let mut bytes = 0;
    let mut drain = |whole: &mut Block| {
        bytes += block_bytes;
        // Long text makes few cells of many bytes.
        let cells = (whole.rows * whole.runs.len()).max(bytes / 16);
        let Some(sink) = sink.as_mut().filter(|sink| cells >= sink.cells) else { return Ok(()) };
        (bytes, whole.rows) = (0, 0);
        (sink.accept)(chunk(&layout, take(&mut whole.runs), take(&mut whole.jumps), config)?)
    };
    let whole = Block { lines: layout.preamble, windows_1252, ..Block::default() };
    let Block { runs, jumps, short_line, footer_line, windows_1252, .. } =
        read_rows(blocks, &parser, whole, threads, &mut drain)?;

    let mut warnings = Vec::new();
    let mut warn = |code, message: Option<String>| warnings.extend(message.map(|message| Warning::new(code, message)));
    warn(
        "no_header",
        layout
            .header_line
            .is_none()
            .then(|| "the file has no header, so its columns are called `column 1`, `column 2` and so on".into()),
    );
    warn(
        "skipped_lines",
        layout.units_line.map(|line| format!("line {line} has no number or date, and is left out as a row of units")),
    );
    warn(
        "skipped_lines",
        footer_line.map(|line| {
            format!("the table ends above line {}; the totals or notes from there on are left out", line + 1)
        }),
    );
    warn(
        "short_rows",
        short_line.map(|line| {
            format!(
                "some rows have fewer fields than the header, first line {}; the rest are taken as missing",
                line + 1
            )
        }),
    );
    warn(
        "encoding",
        windows_1252.then(|| {
            "the file is not UTF-8, and is read as Windows-1252; if names look wrong, save it as UTF-8".into()
        }),
    );

    let encoding = utf16.map_or(if windows_1252 { "Windows-1252" } else { "UTF-8" }, |encoding| encoding.name());
    if in_chunks {
        return Ok(Contents { warnings, ..chunk(&layout, runs, jumps, config)? });
    }
    let (mut columns, mut marks) = (Vec::new(), Vec::new());
    for (index, run) in runs.into_iter().enumerate() {
        if layout.names[index].is_empty() && matches!(&run, Run::Text(text) if text.interner.labels().len() == 0) {
            continue;
        }
        let (column, mark) = typed(&layout.name(index), run, config, &mut warnings)?;
        columns.push(column);
        marks.extend(mark);
    }
    let Settled { columns, habit, date_order } = settle_text(columns, marks, layout.habit, config, &mut warnings)?;
    let dialect = Dialect { encoding, habit, date_order, ..layout.dialect(jumps) };
    Ok(Contents { warnings, ..Contents::from_source(columns, Format::Csv(dialect)) })
}

/// Some of a file's rows, with their text as it stands.
fn chunk(layout: &Layout, runs: Vec<Run>, jumps: Vec<(usize, u64)>, config: &DataConfig) -> Result<Contents> {
    let columns = runs.into_iter().enumerate().map(|(at, run)| typed(&layout.name(at), run, config, &mut Vec::new()));
    let (columns, marks) = columns.collect::<Result<_>>()?;
    Ok(Contents::from_source(columns, Format::Csv(Dialect { marks, ..layout.dialect(jumps) })))
}

impl Layout {
    fn name(&self, index: usize) -> String {
        if self.names[index].is_empty() { format!("column {}", index + 1) } else { self.names[index].clone() }
    }

    fn dialect(&self, jumps: Vec<(usize, u64)>) -> Dialect {
        let Self { separator, header_line, habit, .. } = *self;
        Dialect { separator, encoding: "UTF-8", header_line, habit, date_order: None, jumps, marks: Vec::new() }
    }
}

/// Also says whether the start of the file is in Windows-1252. Leaves `blocks` at the first row.
fn read_layout(blocks: &mut Blocks<impl Read>, config: &DataConfig) -> Result<(Layout, bool)> {
    let mut size = HEAD_BYTES;
    let end = loop {
        blocks.fill(size)?;
        let ends = || memchr::memchr2_iter(b'\n', b'\r', &blocks.pending);
        if blocks.ended() {
            break blocks.pending.len();
        } else if ends().nth(20).is_some() || size >= MAX_ROW_BYTES {
            break ends().next_back().ok_or_else(row_too_long)?;
        }
        size *= 2;
    };
    let start = if blocks.pending.starts_with(BOM) { BOM.len() } else { 0 };
    let head = &blocks.pending[start..end];
    let layout = Layout::new(&encoding::decode(head), config)?;
    let preamble = start + encoding::length_of_lines(&blocks.pending[start..], layout.preamble);
    let windows_1252 = str::from_utf8(head).is_err();
    blocks.pending.drain(..preamble);
    Ok((layout, windows_1252))
}

/// Is shown the rows so far after each block, and may take them away.
type Drain<'a> = &'a mut (dyn FnMut(&mut Block) -> Result<()> + Send);

/// Joins parsed blocks in the order of the file, in whatever order they come.
struct Joiner<'a> {
    drain: Drain<'a>,
    whole: Result<Block>,
    next: usize,
    early: BTreeMap<usize, Result<Block, Problem>>,
}

impl Joiner<'_> {
    /// Says whether all is well so far.
    fn accept(&mut self, index: usize, block: Result<Block, Problem>) -> bool {
        self.early.insert(index, block);
        while let (Ok(whole), Some(block)) = (&mut self.whole, self.early.remove(&self.next)) {
            self.next += 1;
            let joined = block.map_err(|problem| problem.after(whole.lines)).and_then(|block| append(whole, block));
            if let Err(error) = joined.and_then(|()| (self.drain)(whole)) {
                self.whole = Err(error);
            }
        }
        self.whole.is_ok()
    }
}

fn append(whole: &mut Block, block: Block) -> Result<()> {
    check_shape(whole.rows + block.rows, block.runs.len())?;
    if whole.runs.is_empty() {
        whole.runs = block.runs;
    } else {
        whole.runs.iter_mut().zip(block.runs).try_for_each(|(run, next)| run.append(next))?;
    }
    whole.jumps.extend(block.jumps.iter().map(|(row, line)| (whole.rows + row, whole.lines + line)));
    whole.short_line = whole.short_line.or(block.short_line.map(|line| whole.lines + line));
    whole.footer_line = block.footer_line.map(|line| whole.lines + line);
    whole.windows_1252 |= block.windows_1252;
    whole.rows += block.rows;
    whole.lines += block.lines;
    Ok(())
}

/// Each worker takes its turn to read a block, parses it alone, and takes its turn to join it.
fn read_rows(
    blocks: Blocks<impl Read + Send>,
    parser: &Parser,
    start: Block,
    threads: Threads,
    drain: Drain,
) -> Result<Block> {
    let source = Mutex::new(Some((blocks, 0)));
    let joiner = Mutex::new(Joiner { drain, whole: Ok(start), next: 0, early: BTreeMap::new() });
    let work = |most_blocks: usize| {
        let (mut bytes, mut fields) = (Vec::new(), Vec::new());
        for _ in 0..most_blocks {
            let mut turn = lock(&source);
            let Some((blocks, count)) = &mut *turn else { break };
            let (index, last) = (*count, blocks.next(parser.layout.separator, &mut bytes));
            *count += 1;
            turn.take_if(|_| !matches!(last, Ok(false)));
            drop(turn);
            let block = last.and_then(|last| parser.parse(&bytes, last, &mut fields));
            if !lock(&joiner).accept(index, block) {
                *lock(&source) = None;
            }
        }
    };
    // A small file ends here, without a thread.
    work(if threads.count() == 1 { usize::MAX } else { 1 });
    if lock(&source).is_some() {
        threads.install(|| (0..threads.count()).into_par_iter().for_each(|_| work(usize::MAX)))?;
    }
    joiner.into_inner().unwrap_or_else(PoisonError::into_inner).whole
}
