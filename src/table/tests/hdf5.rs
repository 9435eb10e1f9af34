use std::io::Write;

use super::{assert_fails, config, fixture, read, spelled};
use crate::random::Random;
use crate::table::Table;

fn bytes() -> Vec<u8> {
    std::fs::read(fixture("samples/table.h5")).unwrap()
}

#[test]
fn the_only_group_is_the_table_from_a_path_a_stream_and_gzip() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&bytes()).unwrap();
    let from_path = Table::read(&fixture("samples/table.h5"), &config(""));
    for table in [from_path, read(bytes(), r#""table": "sales""#), read(gzip.finish().unwrap(), "")] {
        let table = table.unwrap();
        assert_eq!((table.rows(), &table.describe()["format"]), (20, &"hdf5".into()));
        let values = |name| spelled(&table.column(name).unwrap().take(&[0, 9, 19]).unwrap());
        assert_eq!(
            ["unique_id", "ds", "y"].map(values),
            ["007|007|007", "2024-02-20|2024-02-29|2024-03-10", "0|81|361"]
        );
    }
    assert_fails(read(bytes(), r#""table": "sale""#), &["data.table", "did you mean `sales`"]);
}

#[test]
fn a_file_that_is_cut_short_or_changed_anywhere_causes_no_panic() {
    let (whole, mut random) = (bytes(), Random::new(0, 0));
    for _ in 0..100 {
        let at = 8 + random.below(whole.len() - 8);
        assert_fails(read(&whole[..at], ""), &["cut short or damaged"]);
        let mut changed = whole.clone();
        changed[at] ^= 1 << random.below(8);
        assert!(read(changed, "").map_or(true, |table| table.rows() == 20));
    }
}
