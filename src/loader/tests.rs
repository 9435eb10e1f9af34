//! The loader over a source whose items are their own numbers.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Batch, BatchSource, DType, Epoch, Field, Loader, Request, Slot};
use crate::config::parse_options;
use crate::error::{Error, ErrorKind, Result};
use crate::random::Random;

struct Numbers {
    groups: Vec<usize>,
    fields: [Field; 2],
    filled: AtomicUsize,
    stalled: AtomicBool,
    faulty: bool,
}

impl BatchSource for Numbers {
    fn items(&self) -> usize {
        self.groups[self.groups.len() - 1]
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn groups(&self) -> Option<&[usize]> {
        Some(&self.groups)
    }

    fn fill(&self, request: &Request, slots: &mut [Slot]) -> Result<()> {
        wait_until(|| !self.stalled.load(Ordering::SeqCst));
        self.filled.fetch_add(1, Ordering::SeqCst);
        match request.items[0] {
            1 if self.faulty => return Err(Error::data("planted fault")),
            2 if self.faulty => panic!("planted panic"),
            _ => {}
        }
        slots[0].values().iter_mut().zip(&request.items).for_each(|(out, &item)| *out = item as u64);
        slots[1].shorten(1);
        slots[1].values().fill(request.random.clone().bits());
        Ok(())
    }
}

fn numbers(groups: &[usize]) -> Numbers {
    let fields = [Field::new("item", DType::U64, &[]), Field::new("noise", DType::U64, &[3])];
    Numbers { groups: groups.to_vec(), fields, filled: 0.into(), stalled: false.into(), faulty: false }
}

fn over(source: Arc<Numbers>, options: Value, weights: Option<&[f64]>) -> Result<Arc<Loader>> {
    Loader::new(source, parse_options(&options.to_string())?, weights).map(Arc::new)
}

fn loader(items: usize, options: Value) -> Arc<Loader> {
    over(Arc::new(numbers(&[0, items])), options, None).unwrap()
}

fn next(epoch: &mut Epoch) -> Option<Batch> {
    epoch.next(Duration::MAX).unwrap()
}

fn items(batch: &Batch) -> Vec<u64> {
    batch.arrays[0].values().to_vec()
}

fn epoch(loader: &Arc<Loader>) -> Vec<Vec<u64>> {
    let mut epoch = loader.begin().unwrap();
    std::iter::from_fn(|| next(&mut epoch)).map(|batch| items(&batch)).collect()
}

fn sorted(mut items: Vec<u64>) -> Vec<u64> {
    items.sort_unstable();
    items
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn ranks_share_every_item_in_as_many_batches() {
    let mut random = Random::new(0, 0);
    for _ in 0..200 {
        let (count, size, ranks) = (1 + random.below(60), 1 + random.below(9), 1 + random.below(5));
        let drop_last = random.below(2) == 0;
        let options =
            |rank| json!({"batch_size": size, "rank": rank, "world_size": ranks, "drop_last": drop_last, "threads": 0});
        let shares: Vec<_> = (0..ranks).map(|rank| epoch(&loader(count, options(rank)))).collect();
        assert!(shares.iter().all(|share| share.len() == shares[0].len()));
        let mut all = sorted(shares.concat().concat());
        let given = all.len();
        all.dedup();
        if drop_last {
            assert_eq!([given, all.len()], [count - count % (size * ranks); 2]);
        } else {
            assert!(all.into_iter().eq(0..count as u64) && given < count + ranks);
        }
    }
}

#[test]
fn batches_depend_on_the_seed_and_the_epoch_but_not_on_threads() {
    let run = |options: Value| {
        let loader = loader(500, options);
        let epochs = [(); 3].map(|()| loader.begin().unwrap()).map(|mut epoch| {
            let batches = std::iter::from_fn(|| next(&mut epoch));
            batches.map(|batch| (items(&batch), batch.arrays[1].values::<u64>().to_vec())).collect::<Vec<_>>()
        });
        assert!(epochs[0][0].0 != epochs[1][0].0 && epochs[0][0].1 != epochs[1][0].1);
        epochs
    };
    let alone = run(json!({"threads": 0}));
    assert_eq!(alone, run(json!({"threads": 1, "prefetch": 1})));
    assert_eq!(alone, run(json!({"threads": 5})));
    assert_ne!(alone, run(json!({"seed": 1})));
}

#[test]
fn epochs_of_fixed_length_finish_one_pass_before_the_next() {
    let loader = loader(15, json!({"batch_size": 5, "batches_per_epoch": 2}));
    let stream = [epoch(&loader), epoch(&loader), epoch(&loader)].concat().concat();
    assert!(stream.chunks(15).all(|pass| sorted(pass.to_vec()).into_iter().eq(0..15)));
    assert_ne!(stream[..15], stream[15..]);
}

#[test]
fn samplers_draw_in_the_stated_proportions() {
    let draw = |options, weights| epoch(&over(Arc::new(numbers(&[0, 1, 1, 4])), options, weights).unwrap()).concat();
    assert_eq!(draw(json!({"sampler": "in_order"}), None), [0, 1, 2, 3]);
    assert_eq!(draw(json!({"sampler": "last"}), None), [0, 3]);
    for (sampler, weights, sixths) in [
        ("by_series", None, [3.0, 1.0, 1.0, 1.0]),
        ("weighted", Some(&[0.0, 4e307, 0.0, 2e307][..]), [0.0, 4.0, 0.0, 2.0]),
        ("weighted", Some(&[1.0, 9.0, 5.0]), [1.0, 5.0 / 3.0, 5.0 / 3.0, 5.0 / 3.0]),
    ] {
        let drawn = draw(json!({"sampler": sampler, "batch_size": 6000, "batches_per_epoch": 2}), weights);
        for (item, sixths) in (0..).zip(sixths) {
            let (count, expected) = (drawn.iter().filter(|&&drawn| drawn == item).count() as f64, 2000.0 * sixths);
            assert!((count - expected).abs() <= 4.0 * f64::sqrt(expected), "{sampler}: {count} of item {item}");
        }
    }
}

#[test]
fn a_trillion_items_need_no_memory() {
    let mut epoch = loader(1 << 40, json!({"batch_size": 512})).begin().unwrap();
    assert_eq!(epoch.remaining(), 1 << 31);
    assert!(items(&next(&mut epoch).unwrap()).iter().any(|&item| item > 1 << 39));
}

#[test]
fn a_position_from_before_an_option_existed_has_its_default() {
    let mut older = loader(10, json!({"batch_size": 3})).position();
    older["options"].as_object_mut().unwrap().remove("seed").unwrap();
    loader(10, json!({"batch_size": 3})).restore(&older.to_string()).unwrap();
    let error = loader(10, json!({"batch_size": 3, "seed": 4})).restore(&older.to_string()).unwrap_err();
    assert!(error.to_string().contains("`seed` was 0 and is now 4"), "{error}");
}

#[test]
fn any_position_can_be_restored_but_only_in_its_own_loader() {
    let new = || loader(10, json!({"batch_size": 3}));
    let unbroken = new();
    let stream = [epoch(&unbroken), epoch(&unbroken), epoch(&unbroken)].concat();
    for given in 0..=4 {
        let (first, second) = (new(), new());
        first.set_epoch(1).unwrap();
        let mut begun = first.begin().unwrap();
        (0..given).for_each(|_| drop(next(&mut begun)));
        second.restore(&first.position().to_string()).unwrap();
        second.set_epoch(1 + given as u64 / 4).unwrap();
        assert_eq!(epoch(&second), stream[4 + given..8 + given / 4 * 4]);
        // An epoch that was left is not taken up again.
        assert_eq!(epoch(&first), stream[8..]);
    }
    let saved = unbroken.position().to_string();
    let refusal = |loader: Arc<Loader>, saved: &str| loader.restore(saved).unwrap_err().to_string();
    assert!(refusal(loader(10, json!({"batch_size": 4})), &saved).contains("`batch_size` was 3 and is now 4"));
    assert!(refusal(loader(11, json!({"batch_size": 3})), &saved).contains("other data"));
    assert!(refusal(new(), &saved.replace("\"batch\":0", "\"batch\":4")).contains("at batch 4"));
    assert!(refusal(new(), "{}").contains("not a loader's position"));
}

#[test]
fn the_next_epoch_is_ready_before_it_begins_and_no_more_than_that() {
    let source = Arc::new(numbers(&[0, 6]));
    let loader = over(source.clone(), json!({"batch_size": 1, "prefetch": 4, "threads": 1}), None).unwrap();
    epoch(&loader);
    wait_until(|| source.filled.load(Ordering::SeqCst) >= 6 + 3);
    source.stalled.store(true, Ordering::SeqCst);
    assert!(next(&mut loader.begin().unwrap()).is_some());
    assert!(source.filled.load(Ordering::SeqCst) <= 6 + 4);
    source.stalled.store(false, Ordering::SeqCst);
}

#[test]
fn waiting_gives_up_and_dropping_stops_the_threads() {
    let source = Arc::new(Numbers { stalled: true.into(), ..numbers(&[0, 100]) });
    let mut epoch = over(source.clone(), json!({"sampler": "in_order"}), None).unwrap().begin().unwrap();
    assert!(epoch.next(Duration::from_millis(5)).unwrap().is_none());
    source.stalled.store(false, Ordering::SeqCst);
    let (kept, watch): (_, Weak<_>) = (next(&mut epoch).unwrap(), Arc::downgrade(&source));
    drop((epoch, source));
    assert_eq!(watch.strong_count(), 0);
    assert!(items(&kept).into_iter().eq(0..32));
}

#[test]
fn an_error_or_a_panic_arrives_in_place_of_its_batch() {
    for threads in [0, 2] {
        let source = Arc::new(Numbers { faulty: true, ..numbers(&[0, 4]) });
        let options = json!({"sampler": "in_order", "batch_size": 1, "threads": threads});
        let mut epoch = over(source, options, None).unwrap().begin().unwrap();
        let outcomes = [(); 4].map(|()| epoch.next(Duration::MAX).map(|batch| items(&batch.unwrap())[0]));
        assert_eq!(
            outcomes.map(|o| o.map_err(|e| e.kind())),
            [Ok(0), Err(ErrorKind::Data), Err(ErrorKind::Internal), Ok(3)]
        );
    }
}

#[test]
fn chosen_batches_come_back_in_order() {
    let loader = loader(50, json!({"batch_size": 2, "prefetch": 2}));
    epoch(&loader);
    let mut epoch = loader.begin_chosen();
    (1..9).for_each(|len| epoch.submit(&vec![len as i64; len], None).unwrap());
    (1..9).for_each(|len| assert_eq!(items(&next(&mut epoch).unwrap()), vec![len as u64; len]));
    assert!(next(&mut epoch).is_none());
    assert!(epoch.submit(&[50], None).unwrap_err().message().contains("no item 50"));
    assert!(epoch.submit(&[0], Some(&[f32::NAN])).unwrap_err().message().contains("draw"));
    assert!(loader.begin().unwrap().submit(&[0], None).is_err());
}

#[test]
fn bad_options_are_named() {
    for (options, weights, words) in [
        (json!({"batchsize": 1}), None, "did you mean `batch_size`"),
        (json!({"batch_size": 0}), None, "batch_size is 0"),
        (json!({"rank": 2, "world_size": 2}), None, "rank is 2"),
        (json!({"sampler": "random"}), None, "`shuffled`"),
        (json!({"sampler": "weighted"}), None, "needs weights"),
        (json!({}), Some(&[1.0][..]), "must be `weighted`"),
        (json!({"sampler": "weighted"}), Some(&[1.0, 2.0]), "each of the 3 items, or for each of the 1 series"),
        (json!({"sampler": "weighted"}), Some(&[1.0, -2.0, 1.0]), "weight 1 is -2"),
        (json!({"sampler": "weighted"}), Some(&[0.0; 3]), "above 0"),
    ] {
        let error = over(Arc::new(numbers(&[0, 3])), options, weights).err().unwrap();
        assert!(error.message().contains(words), "{error}");
    }
}
