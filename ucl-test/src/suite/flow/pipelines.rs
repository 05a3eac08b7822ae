//! Streams through stages.

use std::cell::Cell;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ucl::algo::Map;
use ucl::flow::{Pipeline, Stage, Step, Tag};
use ucl::{Buffer, Device, ErrorKind, Pinned, Queue, Shape};

use super::{PATIENCE, ramp, source, two_devices};
use crate::explore::Explorer;
use crate::suite::rules::rig::{bare, eventually};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    map_stage_runs_once_or_over_a_stream,
    what_a_map_stage_does_not_assign_is_zero,
    items_of_any_size_keep_their_order_in_a_farm,
    farm_gives_the_same_stream_under_the_explorer,
    stage_takes_tuples_and_tags,
    pinned_items_pass_through_a_farm,
    hooks_see_each_item_in_order,
    upload_and_download_go_on_while_a_neighbour_computes,
    farm_goes_on_while_one_device_is_busy,
    endless_stream_has_bounded_memory,
    failed_item_is_an_error_in_its_place,
    stage_that_cannot_be_built_is_refused;
    once:
    each_stage_has_its_own_time,
    dropped_or_forgotten_stream_leaves_nothing_behind,
    one_item_in_flight_allows_feedback,
];

type Words = Vec<u32>;
type Numbered = (Tag<u32>, Words);

/// `x = 2 * x + 1`.
fn affine<I>(devices: &[Device]) -> ucl::Result<Stage<I, I>>
where
    I: ucl::flow::Item<OnDevice = Buffer<u32>>,
{
    Stage::kernel(devices, &source(), "affine", |queue, kernel, mut x: Buffer<u32>| {
        // SAFETY: there is one item for each element.
        unsafe { queue.launch(kernel, Shape::exact(x.len()), (&mut x, 2_u32, 1_u32))? };
        Ok(x)
    })
}

fn odd_numbers(len: usize) -> Words {
    Vec::from_iter((1..).step_by(2).take(len))
}

fn what_a_map_stage_does_not_assign_is_zero(cx: &Context) -> Outcome {
    let map = Map::new("x, y", "if (x > 4) y = x");
    // SAFETY: the code touches only its own elements.
    let stage: Stage<Words, Words> = unsafe { Stage::map([cx.device()], &map, ())? };
    let mut pipeline = Pipeline::new().stage("map", stage);
    for _ in 0..3 {
        assert_eq!(pipeline.run(vec![7, 8, 9])?, [7, 8, 9]);
        assert_eq!(pipeline.run(vec![1, 5, 2])?, [0, 5, 0]);
    }
    Ok(())
}

fn map_stage_runs_once_or_over_a_stream(cx: &Context) -> Outcome {
    let map = Map::new("x, y, a", "y = a * x + i");
    // SAFETY: the code touches only its own elements.
    let stage: Stage<Vec<i16>, Vec<f32>> = unsafe { Stage::map([cx.device()], &map, (0.5_f32,))? };
    let mut pipeline = Pipeline::new().stage("map", stage);
    assert_eq!(pipeline.run(vec![2, -3])?, [1.0, -0.5]);
    let results = pipeline.stream([1, 2, 3, 4, 5].chunks(3).map(<[i16]>::to_vec));
    assert_eq!(results.collect::<ucl::Result<Vec<_>>>()?, [&[0.5, 2.0, 3.5][..], &[2.0, 3.5]]);
    assert_eq!(pipeline.stream([]).count(), 0);
    Ok(())
}

fn items_of_any_size_keep_their_order_in_a_farm(cx: &Context) -> Outcome {
    let mut pipeline = Pipeline::new()
        .then("make", |len| Ok(ramp(len)))
        .stage("farm", affine(&two_devices(cx))?)
        .then("count", |values: Words| Ok((values.len(), values)));
    let lens = [1 << 20, 0, 1, 4096, 64, 1 << 17].repeat(4);
    let results = pipeline.stream(lens.clone()).collect::<ucl::Result<Vec<_>>>()?;
    assert_eq!(Vec::from_iter(results.iter().map(|(len, _)| *len)), lens);
    results.iter().for_each(|(len, values)| assert_same(values, &odd_numbers(*len)));
    Ok(())
}

fn farm_gives_the_same_stream_under_the_explorer(cx: &Context) -> Outcome {
    const LENS: [usize; 8] = [4, 64, 4, 0, 32, 4, 64, 1];
    let explorer = Explorer::new(&[bare(cx), bare(cx)])?.bound(1).samples(10);
    let agreement = explorer.explore(|devices| {
        let mut pipeline = Pipeline::new().stage("farm", affine::<Words>(devices)?);
        pipeline.stream(LENS.map(ramp)).collect::<ucl::Result<Vec<_>>>()
    })?;
    assert_eq!(agreement.result, LENS.map(odd_numbers));
    Ok(())
}

fn stage_takes_tuples_and_tags(cx: &Context) -> Outcome {
    type Input = (Words, Words, Tag<u32>);
    let stage: Stage<Input, (Tag<String>, Words)> =
        Stage::kernel([cx.device()], &source(), "combine", |queue, kernel, item| {
            let (x, y, b): (Buffer<u32>, Buffer<u32>, u32) = item;
            let mut z = queue.zeros::<u32>(x.len().min(y.len()))?;
            // SAFETY: there is one item for each element of the shortest.
            unsafe { queue.launch(kernel, Shape::exact(z.len()), (&x, &y, &mut z, b))? };
            Ok((format!("b = {b}"), z))
        })?;
    let result =
        Pipeline::new().stage("combine", stage).run((vec![1, 2, 3], vec![4, 5], Tag(1)))?;
    assert_eq!(result, (Tag("b = 1".into()), vec![8, 10]));
    Ok(())
}

fn pinned_items_pass_through_a_farm(cx: &Context) -> Outcome {
    let queue = cx.queue().clone();
    let mut pipeline = Pipeline::new()
        .then("make", move |len| {
            let mut item: Pinned<u32> = queue.pinned(len)?;
            item.host_mut()?.copy_from_slice(&ramp(len));
            Ok(item)
        })
        .stage("farm", affine(&two_devices(cx))?);
    let lens = [1 << 17, 0, 256].repeat(5);
    let results = pipeline.stream(lens.clone()).collect::<ucl::Result<Vec<_>>>()?;
    assert_eq!(results.len(), lens.len());
    for (result, len) in results.iter().zip(lens) {
        assert_same(&result.host()?, &odd_numbers(len));
    }
    Ok(())
}

fn hooks_see_each_item_in_order(cx: &Context) -> Outcome {
    let (mut befores, mut afters) = (0.., 0..);
    let stage = affine::<Words>(&two_devices(cx))?
        .before(move |index, item| {
            assert_eq!((Some(index), item.len()), (befores.next(), 1));
            item.push(index as u32);
            Ok(())
        })
        .after(move |index, result| {
            assert_eq!((Some(index), result.len()), (afters.next(), 2));
            result.push(index as u32);
            Ok(())
        });
    let mut pipeline = Pipeline::new().stage("hooked", stage);
    let results = pipeline.stream(vec![vec![10]; 30]).collect::<ucl::Result<Vec<_>>>()?;
    assert_eq!(results, Vec::from_iter((0..30).map(|index| [21, 2 * index + 1, index])));
    Ok(())
}

/// A stage that changes nothing, and whose compute step waits for a signal at the item numbered `held`.
fn gated(devices: &[Device], held: u32) -> ucl::Result<(Stage<Numbered, Words>, mpsc::Sender<()>)> {
    let (go, gate) = mpsc::channel();
    let gate = Arc::new(std::sync::Mutex::new(gate));
    let stage = Stage::new(devices, |_| {
        let gate = gate.clone();
        Ok(move |_: &Queue, (number, values)| {
            if number == held {
                gate.lock().expect("not poisoned").recv_timeout(PATIENCE)?;
            }
            Ok(values)
        })
    })?;
    Ok((stage, go))
}

fn numbered(count: u32) -> impl Iterator<Item = Numbered> {
    (0..count).map(|number| (Tag(number), vec![number]))
}

/// Holds item 1 in its compute step until the stage has done `steps` of each kind.
fn goes_on_behind_item_1(devices: &[Device], steps: [(Step, u64); 3]) -> Outcome {
    let (stage, go) = gated(devices, 1)?;
    let (all_fed, fed) = mpsc::channel();
    // Item 0 is kept back until the stream has taken all items from its source.
    let stage = stage.before(
        move |index, _| {
            if index == 0 { Ok(fed.recv_timeout(PATIENCE)?) } else { Ok(()) }
        },
    );
    let mut pipeline = Pipeline::new().stage("gated", stage).in_flight(30);
    let source = numbered(20).chain(std::iter::from_fn(|| all_fed.send(()).ok().and(None)));
    let mut stream = pipeline.stream(source);
    assert_eq!(stream.next().transpose()?, Some(vec![0]));
    for (step, least) in steps {
        let times = || stream.times().into_iter().filter(|time| time.step == step);
        assert!(eventually(|| times().map(|time| time.items).sum::<u64>() >= least), "{step:?}");
    }
    go.send(())?;
    assert_eq!(stream.collect::<ucl::Result<Vec<_>>>()?.concat(), Vec::from_iter(1..20));
    Ok(())
}

fn upload_and_download_go_on_while_a_neighbour_computes(cx: &Context) -> Outcome {
    let steps = [(Step::Upload, 3), (Step::Compute, 1), (Step::Download, 1)];
    goes_on_behind_item_1(&[cx.device().clone()], steps)
}

fn farm_goes_on_while_one_device_is_busy(cx: &Context) -> Outcome {
    let steps = [(Step::Upload, 20), (Step::Compute, 15), (Step::Download, 15)];
    goes_on_behind_item_1(&two_devices(cx), steps)
}

fn endless_stream_has_bounded_memory(cx: &Context) -> Outcome {
    let stage = affine::<Words>(&[cx.device().clone()])?;
    let (mut pipeline, made) = (Pipeline::new().stage("affine", stage).in_flight(4), Cell::new(0));
    let endless = std::iter::repeat_with(|| vec![made.replace(made.get() + 1); 1024]);
    for (taken, result) in (0..500).zip(pipeline.stream(endless)) {
        assert_eq!(result?[1023], 2 * taken + 1);
        assert!(made.get() <= taken + 4);
    }
    assert!(cx.device().pool().usage().peak <= 4 * 4096);
    assert_eq!(cx.device().pool().usage().in_use, 0);
    Ok(())
}

fn failed_item_is_an_error_in_its_place(cx: &Context) -> Outcome {
    let stage = Stage::<Words, Words>::new([cx.device()], |_| {
        Ok(|_: &Queue, values: Buffer<u32>| {
            values.slice(..2)?;
            assert_ne!(values.len(), 3, "three will not do");
            Ok(values)
        })
    })?;
    let mut pipeline =
        Pipeline::new().then("parse", |text: &str| Ok(ramp(text.parse()?))).stage("check", stage);
    let mut results = pipeline.stream(["2", "two", "1", "3", "4"]);
    let mut next = || results.next().expect("each item has a result");
    assert_eq!(next()?, [0, 1]);
    assert_fails(next(), ErrorKind::User, &["item 1, stage `parse`: invalid digit"]);
    assert_fails(next(), ErrorKind::Invalid, &["item 2, stage `check`, compute on", cx.id()]);
    assert_fails(next(), ErrorKind::Panic, &["item 3, stage `check`", "three will not do"]);
    assert_eq!(next()?, [0, 1, 2, 3]);
    assert!(results.next().is_none());
    Ok(())
}

fn stage_that_cannot_be_built_is_refused(cx: &Context) -> Outcome {
    assert_fails(affine::<Words>(&[]), ErrorKind::Invalid, &["at least one device"]);
    let absent = Stage::<Words, Words>::kernel([cx.device()], &source(), "absent", |_, _, x| Ok(x));
    assert_fails(absent, ErrorKind::NotFound, &["absent", "affine"]);
    Ok(())
}

fn each_stage_has_its_own_time(_: &Context) -> Outcome {
    let nap = Duration::from_millis(2);
    let mut pipeline = Pipeline::new()
        .then("sleep", move |number: u32| {
            std::thread::sleep(nap);
            if number == 0 { Err("zero".into()) } else { Ok(number) }
        })
        .then("double", |number| Ok(2 * number));
    assert_eq!(pipeline.stream(0..5).flatten().sum::<u32>(), 20);
    let times = pipeline.times();
    let counts = times.iter().map(|time| (time.stage.as_str(), time.step, time.items));
    assert_eq!(Vec::from_iter(counts), [("sleep", Step::Rust, 5), ("double", Step::Rust, 4)]);
    assert!(times[0].busy >= 5 * nap);
    assert!(times[0].to_string().starts_with("stage `sleep`: 5 items in "));
    Ok(())
}

fn dropped_or_forgotten_stream_leaves_nothing_behind(_: &Context) -> Outcome {
    let (token, items) = (Arc::new(()), Arc::new(()));
    let held = token.clone();
    let mut pipeline =
        Pipeline::new().then("pass", move |item| Ok((item, Arc::strong_count(&held))));
    let endless = |start: u32| (start..).map(|number| (number, items.clone()));
    assert_eq!(pipeline.stream(endless(0)).next().transpose()?.map(|(item, _)| item.0), Some(0));
    assert_eq!(Arc::strong_count(&items), 1);
    let mut forgotten = std::mem::ManuallyDrop::new(pipeline.stream(endless(100)));
    forgotten.next();
    assert_eq!(pipeline.run((7, items.clone()))?.0.0, 7);
    drop(pipeline);
    assert_eq!((Arc::strong_count(&token), Arc::strong_count(&items)), (1, 1));
    Ok(())
}

fn one_item_in_flight_allows_feedback(_: &Context) -> Outcome {
    let mut pipeline = Pipeline::new().then("double", |number: u32| Ok(2 * number)).in_flight(1);
    let last = Cell::new(1);
    for result in pipeline.stream(std::iter::repeat_with(|| last.get()).take(10)) {
        last.set(result?);
    }
    assert_eq!(last.get(), 1024);
    Ok(())
}
