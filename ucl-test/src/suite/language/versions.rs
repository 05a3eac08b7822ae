//! What OpenCL C 2.0 and 3.0 add, on devices that have only 1.2 too.

use ucl::{ErrorKind, Program, Shape, Source};

use crate::suite::common::launch;
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    work_group_functions_cover_the_block_in_order,
    c11_atomics_count_lock_and_hand_over,
    the_checking_mode_follows_the_later_versions,
];

fn source() -> Source {
    Source::from_text(include_str!("versions.cl")).option("-cl-std=CL3.0")
}

fn work_group_functions_cover_the_block_in_order(cx: &Context) -> Outcome {
    let program = cx.build_source(&source())?;
    // Neither block is a whole number of warps, and the first has less than one.
    [[5, 2], [35, 3]].into_iter().try_for_each(|block| check_collectives(&program, block))
}

fn check_collectives(program: &Program, [width, height]: [usize; 2]) -> Outcome {
    let (queue, count) = (program.device().queue()?, 4 * width * height);
    let x = Vec::from_iter((0..count as i32).map(|i| i * 37 % 211 - 50));
    let mut expected = vec![0; 12 * count];
    for (left, top) in [(0, 0), (width, 0), (0, height), (width, height)] {
        let place = |item: usize| (top + item / width) * 2 * width + left + item % width;
        let values = Vec::from_iter((0..width * height).map(|item| i64::from(x[place(item)])));
        for (item, &own) in values.iter().enumerate() {
            let (all, before, through) =
                (values.iter().copied(), &values[..item], &values[..=item]);
            expected[12 * place(item)..][..12].copy_from_slice(&[
                (item + 1000 * height) as i64,
                all.clone().sum(),
                all.clone().fold(own, i64::min),
                all.map(|it| i64::from(it as u32)).fold(0, i64::max),
                through.iter().sum::<i64>() << 32,
                before.iter().sum(),
                before.iter().copied().fold(i32::MAX.into(), i64::min),
                through.iter().copied().fold(own, i64::max),
                values[width + 3],
                values.contains(&-50).into(),
                (!values.contains(&0)).into(),
                ((own as i32).trailing_zeros() + 100 * (own as u8).trailing_zeros()).into(),
            ]);
        }
    }
    let (x, mut out) = (queue.upload(&x)?, queue.zeros::<i64>(12 * count)?);
    let shape = Shape::exact([2 * width, 2 * height]).block([width, height]);
    launch!(queue, program.kernel("collectives")?, shape, (&x, &mut out))?;
    assert_same(&queue.download(&out)?, &expected);
    Ok(())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ucl::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Totals {
    sum: i32,
    lowest: i32,
    bits: i32,
    swapped: i32,
    wide: i64,
    real: f32,
    staged: u32,
}

fn c11_atomics_count_lock_and_hand_over(cx: &Context) -> Outcome {
    check_atomics(&cx.build_source(&source())?)
}

fn check_atomics(program: &Program) -> Outcome {
    let (queue, blocks, items) = (program.device().queue()?, 24, 24 * 32);
    let mut totals = queue.upload(&[Totals::default()])?;
    let (mut of_blocks, mut results) = (queue.zeros::<i32>(24)?, queue.zeros::<i32>(4)?);
    let shape = Shape::exact(items as usize).block(32);
    launch!(queue, program.kernel("atomics")?, shape, (&mut totals, &mut of_blocks, &mut results))?;
    let expected = Totals {
        sum: -items * (items - 1) / 2,
        lowest: 6 - items,
        bits: 0xff,
        swapped: 9,
        wide: i64::from(items) << 32,
        real: items as f32 / 2.0,
        staged: 2 * items as u32,
    };
    assert_eq!(queue.download(&totals)?, [expected]);
    assert_eq!(queue.download(&results)?, [blocks, blocks * (blocks - 1) / 2, 70, 7]);
    Ok(())
}

fn the_checking_mode_follows_the_later_versions(cx: &Context) -> Outcome {
    let device = cx.open(cx.settings().checking(true));
    let program = device.program(&source()).build()?;
    check_collectives(&program, [5, 2])?;
    check_atomics(&program)?;

    let queue = device.queue()?;
    let (mut of_blocks, mut results) = (queue.zeros::<i32>(1)?, queue.zeros::<i32>(4)?);
    let (shape, arguments) = (Shape::exact(1).block(1), (ucl::Null, &mut of_blocks, &mut results));
    let launched = launch!(queue, program.kernel("atomics")?, shape, arguments);
    assert_fails(launched, ErrorKind::Check, &[":40: ", "totals[0], which is null"]);
    Ok(())
}
