use std::fs;
use std::sync::Arc;

use arrow_array::types::{Int8Type, UInt32Type};
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use serde_json::json;

use super::*;
use crate::random::Random;
use crate::table::TimeUnit;

const FRAMES: [&str; 5] = ["pandas.parquet", "pandas.feather", "polars.parquet", "polars.arrow", "polars.arrows"];

fn from_batches(batches: &[RecordBatch]) -> Table {
    Table::from_arrow(RecordBatchIterator::new(batches.iter().cloned().map(Ok), batches[0].schema())).unwrap()
}

#[test]
fn files_from_pandas_and_polars_are_read() {
    let expected = "key,category,time,day,y,count,price,flag\n\
        007,007,2024-10-27T02:00:00+02:00,2024-02-28,1.5,1,19.99,true\n\
        NA,NA,2024-10-27T02:00:00+01:00,2024-02-29,,,,false\n\
        ,,2024-10-27T03:00:00+01:00,,-2,3,-0.1,\n\
        007,007,,1969-12-31,1e30,4,3,true\n";
    for name in FRAMES {
        let path = fixture("frames").join(name);
        for table in [Table::read(&path, &config("")), read(fs::read(&path).unwrap(), "")] {
            let table = table.unwrap();
            let (nested, usable) = table.columns().split_last().unwrap();
            assert_eq!(written(&Table::new(usable.to_vec()).unwrap()), expected, "{name}");
            assert_fails(nested.labels(), &["`nested`", "List"]);
        }
    }
}

#[test]
fn a_codec_that_we_lack_spoils_only_its_column() {
    let table = Table::read(&fixture("frames/brotli.parquet"), &config("")).unwrap();
    assert_eq!(table.columns()[0].as_floats(), Some(&[1.0, 2.0][..]));
    assert_fails(table.columns()[1].labels(), &["`note`", "Brotli"]);
}

#[test]
fn a_cut_file_is_never_a_shorter_table() {
    for name in FRAMES {
        let whole = fs::read(fixture("frames").join(name)).unwrap();
        for length in (8..whole.len()).step_by(8).chain([whole.len() - 1]) {
            assert_fails(read(&whole[..length], ""), &["cut short"]);
        }
    }
}

#[test]
fn types_survive_slices_chunks_and_the_way_back() {
    let keys = [Some("skipped"), Some("007"), None, Some("a label too long to be inlined"), Some("007")];
    let whole = [Some(9), Some(1), None, Some(3), Some(1)];
    let ticks = whole.map(|value| value.map(|value| i64::from(value) * 86_400_000));
    let arrays: [ArrayRef; 16] = [
        Arc::new(StringArray::from_iter(keys)),
        Arc::new(LargeStringArray::from_iter(keys)),
        Arc::new(StringViewArray::from_iter(keys)),
        Arc::new(DictionaryArray::<Int8Type>::from_iter(keys)),
        Arc::new(DictionaryArray::<UInt32Type>::new(
            vec![Some(0), Some(1), None, Some(0), Some(1)].into(),
            Arc::new(Int32Array::from(vec![40, 7])),
        )),
        Arc::new(Int8Array::from_iter(whole)),
        Arc::new(UInt16Array::from_iter(whole.map(|value| value.map(|value| value as u16)))),
        Arc::new(UInt64Array::from_iter(whole.map(|value| value.map(|value| u64::MAX - value as u64)))),
        Arc::new(Float32Array::from_iter(whole.map(|value| value.map(|value| f32::from(value) / 10.0)))),
        Arc::new(BooleanArray::from_iter(whole.map(|value| value.map(|value| value > 1)))),
        Arc::new(
            Decimal128Array::from_iter(whole.map(|value| value.map(i128::from)))
                .with_precision_and_scale(9, 2)
                .unwrap(),
        ),
        Arc::new(
            Decimal128Array::from_iter(whole.map(|value| value.map(i128::from)))
                .with_precision_and_scale(38, 0)
                .unwrap(),
        ),
        Arc::new(Date32Array::from_iter(whole.map(|value| value.map(i32::from)))),
        Arc::new(Date64Array::from_iter(ticks)),
        Arc::new(TimestampSecondArray::from_iter(ticks).with_timezone("+05:30")),
        Arc::new(TimestampNanosecondArray::from_iter(ticks)),
    ];
    let named = arrays.into_iter().enumerate().map(|(index, array)| (format!("c{index}"), array, true));
    let batch = RecordBatch::try_from_iter_with_nullable(named).unwrap();
    let table = from_batches(&[batch.slice(1, 2), batch.slice(3, 0), batch.slice(3, 2)]);
    assert_eq!(table.to_arrow().unwrap(), batch.slice(1, 4));
    assert_eq!(table.to_json()[0]["c7"], json!("18446744073709551614"));
    let taken: Vec<Column> = table.columns().iter().map(|column| column.take(&[2]).unwrap()).collect();
    assert_eq!(Table::new(taken).unwrap().to_arrow().unwrap(), batch.slice(3, 1));
}

#[test]
fn every_format_that_we_write_reads_back() {
    let table = Table::new(vec![
        Column::text("unique_id", [Some("=a"), Some("007"), None]),
        Column::times("ds", vec![0, 3600, i64::MIN], TimeUnit::Seconds, Some("+01:00")).unwrap(),
        Column::floats("y", vec![0.1 + 0.2, f64::NAN, -1e-300]),
    ])
    .unwrap();
    let folder = tempfile::tempdir().unwrap();
    for (name, format) in [
        ("t.csv", "csv"),
        ("t.TSV", "csv"),
        ("t.csv.gz", "csv"),
        ("t.parquet", "parquet"),
        ("t.arrow", "arrow"),
        ("t.arrows.gz", "arrow"),
    ] {
        let path = folder.path().join(name);
        table.write(&path).unwrap();
        let back = Table::read(&path, &config("")).unwrap();
        assert_eq!((back.to_json(), &back.describe()["format"]), (table.to_json(), &json!(format)), "{name}");
    }
    assert_fails(table.write(&folder.path().join("t.xlsx")), &[".xlsx", ".parquet"]);
}

#[test]
fn a_wide_parquet_file_keeps_its_columns_apart() {
    let columns = (0..101).map(|index| Column::integers(&format!("c{index}"), vec![index, -index]));
    let table = Table::new(columns.collect()).unwrap();
    let file = tempfile::Builder::new().suffix(".parquet").tempfile().unwrap();
    table.write(file.path()).unwrap();
    assert_eq!(Table::read(file.path(), &config("")).unwrap().to_json(), table.to_json());
}

#[test]
fn row_groups_that_are_read_in_parallel_keep_their_order_and_labels() {
    let mut random = Random::new(3, 0);
    let keys: Vec<Option<String>> =
        (0..60_000).map(|_| Some(random.below(500)).filter(|key| *key > 0).map(|key| format!("k{key}"))).collect();
    let columns: [(_, ArrayRef, _); 2] = [
        ("key", Arc::new(StringArray::from_iter(&keys)), true),
        ("y", Arc::new(Int64Array::from_iter_values(0..60_000)), true),
    ];
    let batch = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(17_000)).build();
    let mut writer = ArrowWriter::try_new(file.as_file(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    assert_eq!(writer.close().unwrap().num_row_groups(), 4);
    let table = Table::read(file.path(), &Config::from_json(r#"{"run": {"threads": 3}}"#).unwrap()).unwrap();
    assert_eq!(table.to_arrow().unwrap(), batch);
}

#[test]
fn periods_of_pandas_are_their_first_moments() {
    // The ordinals of 2024-02-15, and the start_time that pandas gives for them.
    for (frequency, ordinal, start) in [
        ("Y-DEC", 54, "2024-01-01"),
        ("Y-JUN", 54, "2023-07-01"),
        ("Q-NOV", 216, "2023-12-01"),
        ("Q-MAR", 219, "2024-01-01"),
        ("2M", 649, "2024-02-01"),
        ("W-SUN", 2825, "2024-02-12"),
        ("W-WED", 2825, "2024-02-15"),
        ("B", 14_120, "2024-02-15"),
        ("h", 474_432, "2024-02-15T00:00:00"),
        ("min", 28_465_920, "2024-02-15T00:00:00"),
    ] {
        let metadata = std::collections::HashMap::from([
            ("ARROW:extension:name".to_owned(), "pandas.period".to_owned()),
            ("ARROW:extension:metadata".to_owned(), json!({"freq": frequency}).to_string()),
        ]);
        let field = arrow_schema::Field::new("ds", arrow_schema::DataType::Int64, true).with_metadata(metadata);
        let ordinals: ArrayRef = Arc::new(Int64Array::from(vec![ordinal]));
        let batch = RecordBatch::try_new(arrow_schema::Schema::new(vec![field]).into(), vec![ordinals]).unwrap();
        let mut parquet = Vec::new();
        let mut writer = ArrowWriter::try_new(&mut parquet, batch.schema(), None).unwrap();
        writer.write(&batch).unwrap();
        writer.close().unwrap();
        for table in [from_batches(&[batch]), read(parquet, "").unwrap()] {
            assert_eq!(spelled(&table.columns()[0]), start, "{frequency}");
        }
    }
}

#[test]
fn compressed_arrow_has_a_limit_on_its_growth() {
    use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
    let saved = |rows: usize| {
        let zeros: ArrayRef = Arc::new(Int64Array::from(vec![0; rows]));
        let batch = RecordBatch::try_from_iter([("y", zeros)]).unwrap();
        let zstd = || IpcWriteOptions::default().try_with_compression(Some(arrow_ipc::CompressionType::ZSTD)).unwrap();
        let mut file = FileWriter::try_new_with_options(Vec::new(), &batch.schema(), zstd()).unwrap();
        let mut stream = StreamWriter::try_new_with_options(Vec::new(), &batch.schema(), zstd()).unwrap();
        file.write(&batch).and_then(|()| stream.write(&batch)).unwrap();
        [file.into_inner().unwrap(), stream.into_inner().unwrap()]
    };
    saved(100_000).iter().for_each(|bytes| assert_eq!(read(bytes, "").unwrap().rows(), 100_000));
    saved(5_000_000).iter().for_each(|bytes| assert_fails(read(bytes, ""), &["limit of 300 times"]));
}
