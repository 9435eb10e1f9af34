//! Killed processes, full disks and scarce memory.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use ferrocast::Dataset;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;

use crate::prepare::rows;
use crate::{FERROCAST, Folder, Run, csv, daily};

const LONG_FIT: &str = "fit stores.csv --output model --checkpoint checkpoint --resume --horizon 3 \
    --set model.lags=14 --set model.ar_layers=[16] --set model.quantiles=[0.1,0.9] --set train.validation=20 \
    --set train.steps=12000 --set train.checkpoint_steps=97 --set train.log=log";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

impl Folder {
    /// Runs a command after the shell has run `limits`.
    fn run_within(&self, limits: &str, arguments: &str) -> Run {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{limits} && exec \"$0\" {arguments}"), FERROCAST]).current_dir(self.0.path());
        command.output().unwrap().into()
    }

    /// Starts the long fit, and kills it `delay` after it writes a new checkpoint. False if it ended first.
    fn kill_after_a_checkpoint(&self, delay: Duration) -> bool {
        let checkpoint = || fs::read(self.path("checkpoint")).ok();
        let old = checkpoint();
        let mut child = self.command(LONG_FIT).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while checkpoint() == old && child.try_wait().unwrap().is_none() {
            sleep(Duration::from_micros(200));
        }
        sleep(delay);
        child.kill().unwrap();
        child.wait().unwrap().code().is_none()
    }

    /// The log, less the clock's readings.
    fn losses(&self) -> Vec<Value> {
        let mut records: Vec<Value> = self.text("log").lines().map(|line| line.parse().unwrap()).collect();
        records.iter_mut().for_each(|record| record["seconds"] = Value::Null);
        records
    }
}

#[test]
fn a_fit_killed_at_random_moments_ends_with_the_bits_of_an_unbroken_one() {
    let (unbroken, killed) = (Folder::new(), Folder::new());
    unbroken.output(LONG_FIT);
    let (mut random, mut kills) = (0x5eed_u64, 0);
    for _ in 0..12 {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        kills += u32::from(killed.kill_after_a_checkpoint(Duration::from_micros((random >> 33) % 8000)));
    }
    assert!(kills > 0, "the fit is too short to be interrupted");
    killed.run(LONG_FIT).ends_with(0, &["resuming from checkpoint at step"]);
    assert!(killed.read("model") == unbroken.read("model"), "the models differ");
    assert!(killed.losses() == unbroken.losses(), "the logs differ");
}

#[test]
fn a_full_disk_is_an_error_and_leaves_the_last_checkpoint_whole() {
    let (unbroken, full) = (Folder::new(), Folder::new());
    let fit =
        "fit daily.csv --output model --checkpoint checkpoint --set model.lags=30 --set train.checkpoint_steps=50";
    unbroken.output(fit);
    full.output(fit);
    let before = (full.names(), full.read("checkpoint"));
    // With the signal ignored, a write past the first 512 bytes fails as it would on a full disk.
    full.run_within("trap '' XFSZ && ulimit -f 1", fit).ends_with(1, &["cannot write checkpoint", "too large"]);
    assert!((full.names(), full.read("checkpoint")) == before);
    full.run(&format!("{fit} --resume")).ends_with(0, &["resuming"]);
    assert!(full.read("model") == unbroken.read("model"));
}

/// A dataset of 200 days, and commands with the days that they give it: in place, in a new file, and afresh.
fn prepared() -> (Folder, [(&'static str, u64); 3]) {
    let folder = Folder::new();
    for (name, days) in [("old.csv", 0..200), ("few.csv", 200..220), ("many.csv", 200..400)] {
        folder.write(name, rows(60, days));
    }
    folder.output(RESET);
    let commands = [
        ("prepare few.csv --output data --append", 220),
        ("prepare many.csv --output data --append", 400),
        ("prepare old.csv many.csv --output data", 400),
    ];
    (folder, commands)
}

const RESET: &str = "prepare old.csv --output data";

impl Folder {
    /// Those of the dataset, all of whose values must pass their checksums.
    fn days(&self) -> u64 {
        let dataset = Dataset::open(&self.path("data")).unwrap();
        dataset.verify().unwrap();
        dataset.describe()["rows"].as_u64().unwrap() / 60
    }

    fn sizes(&self) -> Vec<u64> {
        let entries = fs::read_dir(self.path("data")).unwrap();
        let mut sizes: Vec<u64> = entries.map(|entry| entry.unwrap().metadata().unwrap().len()).collect();
        sizes.sort_unstable();
        sizes
    }
}

#[test]
fn a_prepare_or_an_append_killed_at_random_moments_leaves_a_whole_dataset() {
    let ((folder, commands), mut random, mut kills) = (prepared(), 0x5eed_u64, 0);
    for (command, days) in commands {
        let started = Instant::now();
        folder.output(command);
        let (usual, sizes) = (started.elapsed(), folder.sizes());
        folder.output(RESET);
        for _ in 0..12 {
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let mut child = folder.command(command).stdout(Stdio::null()).spawn().unwrap();
            // The writing comes last, and so do most of the kills.
            sleep(usual.mul_f64(((random >> 33) as f64 / 2f64.powi(31)).sqrt()));
            child.kill().unwrap();
            kills += u32::from(child.wait().unwrap().code().is_none());
            if folder.days() != 200 {
                assert_eq!(folder.days(), days);
                folder.output(RESET);
            }
        }
        folder.output(command);
        assert_eq!((folder.days(), folder.sizes()[2..].to_vec()), (days, sizes[2..].to_vec()));
        folder.output(RESET);
    }
    assert!(kills > 0, "the commands are too short to be interrupted");
}

#[test]
fn a_disk_that_fills_at_any_stage_leaves_the_previous_dataset_whole() {
    let (folder, commands) = prepared();
    for (command, days) in commands {
        let (before, mut blocks) = (folder.sizes(), 1);
        loop {
            // Without the trap, the signal kills the command in the very write that passes the limit.
            let killed = folder.run_within(&format!("ulimit -c 0 && ulimit -f {blocks}"), command);
            if killed.status == Some(0) {
                break;
            }
            assert_eq!((killed.status, folder.days()), (None, 200));
            let full = folder.run_within(&format!("trap '' XFSZ && ulimit -f {blocks}"), command);
            full.ends_with(1, &["cannot write to", "too large"]);
            assert_eq!((folder.days(), &folder.sizes()), (200, &before));
            blocks = 2 * blocks + 40;
        }
        assert_eq!(folder.days(), days);
        folder.output(RESET);
    }
}

#[test]
fn every_output_reports_a_full_disk() {
    let folder = Folder::new();
    for flag in ["--output /dev/full", "--output model --profile /dev/full", "--output model --set train.log=/dev/full"]
    {
        folder.run(&format!("fit daily.csv {flag}")).ends_with(1, &["cannot write /dev/full", "No space left"]);
    }
    let output = folder.command("forecast daily.csv").stdout(File::create("/dev/full").unwrap()).output();
    Run::from(output.unwrap()).ends_with(1, &["cannot write", "No space left"]);
}

#[test]
fn input_past_a_limit_is_refused_in_little_memory_with_the_limit_named() {
    let folder = Folder::new();
    folder.write("long.yaml", "# padding\n".repeat(110_000));
    folder.write("deep.yaml", format!("model: {}{}", "[".repeat(100_000), "]".repeat(100_000)));
    let level = |n: usize| format!("a{n}: &a{n} [{}]", vec![format!("*a{}", n - 1); 9].join(","));
    folder.write("aliases.yaml", csv("a0: &a0 x", (1..12).map(level)));
    folder.write("echo.yaml", format!("a: &a {}\nb: [{}]", "x".repeat(900_000), "*a,".repeat(50)));
    folder.write("grid.csv", "ds,y\n1,1\n2,1\n3,1\n4,1\n900000000000,1\n");
    let columns = |cell: fn(usize) -> String| (0..200_000).map(cell).collect::<Vec<_>>().join(",");
    folder.write("wide.csv", csv(&columns(|n| format!("c{n}")), [columns(|_| "1".into())]));
    let sparse = |series: u64| [0, 1, 2, 3, 1000 + series * series].map(|time| format!("{series},{time},1"));
    folder.write("row.csv", daily(5) + &"9".repeat(17 << 20));
    folder.write("sparse.csv", csv("unique_id,ds,y", (0..3000).flat_map(sparse)));
    folder.write("bomb.csv.gz", [gzip(&daily(5)), gzip(&"2024-01-06,1\n".repeat(100_000)).repeat(2000)].concat());
    for (arguments, words) in [
        ("forecast daily.csv --config long.yaml", "limit of 1048576 bytes"),
        ("forecast daily.csv --config /dev/zero", "limit of 1048576 bytes"),
        ("forecast daily.csv --config deep.yaml", "limit of 32 levels"),
        ("forecast daily.csv --config aliases.yaml", "limit of 100000 values"),
        ("forecast daily.csv --config echo.yaml", "limit of 1048576 bytes"),
        ("compare /dev/zero /dev/zero", "limit of 67108864 bytes"),
        ("forecast daily.csv --horizon 1000001", "1000000"),
        ("forecast daily.csv --set model.lags=1000001", "1000000"),
        ("forecast daily.csv --set model.lags=7 --set model.ar_layers=[65536,65536,65536]", "parameters; the limit is"),
        ("forecast grid.csv", "line 6"),
        ("forecast sparse.csv --set data.frequency=\"'1'\"", "100 steps a row"),
        ("forecast wide.csv", "limit of 100000"),
        ("forecast row.csv", "limit of 16 MiB"),
        ("forecast bomb.csv.gz", "limit of 300 times"),
    ] {
        // The cap is on address space, of which glibc reserves 64 MB for each thread however little is used.
        folder.run_within("export MALLOC_ARENA_MAX=2 && ulimit -v 1000000", arguments).ends_with(2, &[words]);
    }
}

#[test]
fn a_truncated_gzip_file_is_an_error_not_a_shorter_history() {
    let folder = Folder::new();
    let bytes = gzip(&daily(3000));
    folder.write("cut.csv.gz", &bytes[..bytes.len() / 2]);
    folder.run("forecast cut.csv.gz").ends_with(2, &["cut.csv.gz"]);
}
