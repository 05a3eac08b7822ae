//! Copies between two devices that reach each other's memory. Here both are the device under test.

use ucl::flow::Tasks;
use ucl::{Device, Error, ErrorKind, Shape, Submit};

use super::common::{self, assert_waits, count};
use crate::wrap::{Bare, Call, Failing, Recording};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    direct_copy_is_one_command_for_any_shape,
    source_outlasts_a_direct_copy_that_is_held_up,
    direct_copy_refuses_spoiled_data_and_replaces_it,
    failed_call_in_a_direct_copy_gives_no_wrong_data,
    tasks_move_data_directly,
];

/// Two devices, each with a driver's device of its own behind what `wrap` makes of it.
fn pair<W>(cx: &Context, wrap: fn(&Bare) -> W, bare: fn(&W) -> &Bare) -> Outcome<[(W, Device); 2]> {
    let open = || -> Outcome<_> {
        let wrapper = wrap(&Bare::open(cx.id())?);
        let device = bare(&wrapper).device(cx.settings());
        Ok((wrapper, device))
    };
    let pair = [open()?, open()?];
    let is_direct = pair[1].1.copies_directly_from(&pair[0].1)?;
    assert!(is_direct || !(cx.is_on("cuda") || cx.is_on("host")));
    cx.skip_unless(is_direct, "its copies between devices go through the host")?;
    Ok(pair)
}

fn recorded(cx: &Context) -> Outcome<[(Recording, Device); 2]> {
    pair(cx, Recording::new, Recording::bare)
}

fn direct_copy_is_one_command_for_any_shape(cx: &Context) -> Outcome {
    let [(reads, source), (writes, target)] = recorded(cx)?;
    let (near, far) = (source.queue()?, target.queue()?);
    let copies = || [&reads, &writes].map(|side| side.count(Call::Copy));
    // The last has more rows than one call of CUDA's takes.
    for (rows, columns, on) in [(1, 300_001, &near), (5, 3, &far), (70_000, 2, &near)] {
        let mut from = near.matrix::<i32>(rows, columns + 1)?;
        near.write(&count(rows * (columns + 1)), &mut from)?;
        let (mut line, mut to) = (far.zeros(rows * columns)?, far.matrix(rows, columns + 2)?);
        let [read, written] = copies();
        on.copy(&from.block(.., 1..)?, &mut line)?;
        on.copy(&from.block(.., 1..)?, &mut to.block_mut(.., 1..=columns)?)?;
        assert_eq!(copies(), [read, written + 2]);
        let row = |row| (1..=columns).map(move |column| (row * (columns + 1) + column) as i32);
        assert_same(&far.download(&line)?, &(0..rows).flat_map(row).collect::<Vec<_>>());
        let framed = (0..rows).flat_map(|number| [0].into_iter().chain(row(number)).chain([0]));
        assert_same(&far.download(&to)?, &framed.collect::<Vec<_>>());
    }
    Ok(())
}

fn source_outlasts_a_direct_copy_that_is_held_up(cx: &Context) -> Outcome {
    let [(_, source), (_, target)] = recorded(cx)?;
    let (near, far) = (source.queue()?, target.queue()?);
    let (mut changed, dropped) = (near.upload(&[1, 2])?, near.upload(&[3, 4])?);
    let mut to = far.zeros::<i32>(4)?;
    // Each call is made once before a queue is held, as a driver may wait for all to prepare it.
    far.copy(&changed, &mut to.slice_mut(2..)?)?;
    far.fill(&mut to, 9)?;
    far.finish()?;
    let hold = cx.hold(&far)?;
    far.copy(&changed, &mut to.slice_mut(..2)?)?;
    near.fill(&mut changed, 9)?;
    assert_waits(&near)?;
    drop(hold);
    let hold = cx.hold(&far)?;
    far.copy(&dropped, &mut to.slice_mut(2..)?)?;
    drop(dropped);
    let reused = near.zeros::<i32>(2)?;
    drop(hold);
    assert_eq!(far.download(&to)?, [1, 2, 3, 4]);
    assert_eq!([near.download(&changed)?, near.download(&reused)?], [[9, 9], [0, 0]]);
    Ok(())
}

fn direct_copy_refuses_spoiled_data_and_replaces_it(cx: &Context) -> Outcome {
    let [(_, source), (_, target)] = recorded(cx)?;
    let (near, far) = (source.queue()?, target.queue()?);
    let (mut bad, mut good) = (near.upload(&[1])?, far.upload(&[2])?);
    near.fail_if_set(&near.upload(&[1_u32])?, &mut bad, Error::user("it diverged"))?;
    for on in [&far, &near] {
        assert_fails(on.copy(&bad, &mut good), ErrorKind::User, &["it diverged"]);
    }
    near.copy(&good, &mut bad)?;
    assert_eq!([near.download(&bad)?, far.download(&good)?], [[2], [2]]);
    Ok(())
}

fn failed_call_in_a_direct_copy_gives_no_wrong_data(cx: &Context) -> Outcome {
    let [(reads, source), (writes, target)] = pair(cx, Failing::new, Failing::bare)?;
    let (near, far) = (source.queue()?, target.queue()?);
    for (failing, on) in [(&reads, &near), (&reads, &far), (&writes, &near), (&writes, &far)] {
        for passes in 0_usize.. {
            let (mut from, mut to) = (near.upload(&[passes + 1; 999])?, far.zeros(999)?);
            failing.fail_call(passes, ErrorKind::Driver);
            let (copied, failed) = (on.copy(&from, &mut to), failing.disarm());
            near.zero(&mut from)?;
            if copied.is_ok() {
                assert_same(&far.download(&to)?, &[passes + 1; 999]);
            }
            let _reported = [source.finish(), target.finish()];
            if failed.is_none() {
                assert!(passes > 0 && copied.is_ok(), "{passes}: {copied:?}");
                break;
            }
        }
    }
    Ok(())
}

fn tasks_move_data_directly(cx: &Context) -> Outcome {
    let [(first, one), (second, other)] = recorded(cx)?;
    let tasks = Tasks::new([&one, &other])?;
    let (append, x) = (tasks.program(&common::source())?, tasks.zeros::<i32>(1)?);
    for digit in 1..=4_i32 {
        let task = tasks.task().on([&one, &other][digit as usize % 2]);
        // SAFETY: the one item has an element.
        unsafe { task.launch(&append.kernel("append")?, Shape::exact(1), (digit, x.write())) }?;
    }
    tasks.wait()?;
    assert_eq!([first, second].map(|side| side.count(Call::Copy)), [2, 1]);
    assert_eq!(tasks.get(&x)?, [1234]);
    Ok(())
}
