//! Variables that last as long as their program.

use ucl::{ErrorKind, Program, Shape, Source};

use crate::suite::common::{count, launch};
use crate::{Context, Outcome, assert_fails};

cases![
    global_variables_last_between_launches,
    each_program_has_its_own_variables,
    a_checked_kernel_names_the_variable_that_it_overruns,
];

fn source() -> Source {
    Source::from_text(include_str!("variables.cl")).option("-cl-std=CL2.0")
}

fn tally(cx: &Context, program: &Program) -> Outcome<Vec<i32>> {
    let queue = cx.queue();
    let (values, mut tickets) = (queue.upload(&count(10))?, queue.zeros::<i32>(10)?);
    launch!(queue, program.kernel("tally")?, Shape::exact(10), (&values, &mut tickets))?;
    let mut tickets = queue.download(&tickets)?;
    tickets.sort_unstable();
    Ok(tickets)
}

fn global_variables_last_between_launches(cx: &Context) -> Outcome {
    let (program, queue, other) = (cx.build_source(&source())?, cx.queue(), cx.device().queue()?);
    let signature = program.kernel("tally")?.signature().to_string();
    assert_eq!(signature, "tally(__global const int *values, __global int *tickets)");
    assert_eq!(tally(cx, &program)?, Vec::from_iter(7..17));
    let mut bins = program.variable::<i32>("bins")?;
    assert_eq!(other.download(&bins)?, [3, 3, 2, 2]);
    other.write(&[10, 20, 30, 40], &mut bins)?;
    assert_eq!(tally(cx, &program)?, Vec::from_iter(17..27));
    assert_eq!(other.download(&bins)?, [13, 23, 32, 42]);
    assert_eq!(other.download(&program.variable::<i32>("next_ticket::ticket")?)?, [27]);

    let mut out = queue.zeros::<i64>(5)?;
    launch!(queue, program.kernel("report")?, Shape::exact(1), (&mut out,))?;
    assert_eq!(queue.download(&out)?, [102, i64::from(b'a') - 2, 17, 4, 1 << 40]);

    let (graph, zero, mut ticket) =
        (cx.device().graph(), queue.zeros::<i32>(1)?, queue.zeros::<i32>(1)?);
    launch!(graph, program.kernel("tally")?, Shape::exact(1), (&zero, &mut ticket))?;
    (0..3).try_for_each(|_| queue.replay(&graph))?;
    assert_eq!(other.download(&bins)?, [16, 23, 32, 42]);
    assert_fails(program.variable::<f32>("bins"), ErrorKind::Invalid, &["`bins` does not hold"]);
    assert_fails(program.variable::<i32>("bin"), ErrorKind::NotFound, &["no variable `bin`"]);
    Ok(())
}

fn each_program_has_its_own_variables(cx: &Context) -> Outcome {
    let first = cx.build_source(&source())?;
    tally(cx, &first)?;
    // SAFETY: ucl has just made these bytes.
    let second = unsafe { cx.device().program_from_binary(&first.save().to_bytes()?)? };
    assert_eq!(tally(cx, &second)?, Vec::from_iter(7..17));
    assert_eq!(tally(cx, &first)?, Vec::from_iter(17..27));
    let kept = cx.device().kept_program(&"variables", || Ok(source()));
    assert_fails(kept, ErrorKind::Invalid, &["kept program", "`bins`"]);
    Ok(())
}

fn a_checked_kernel_names_the_variable_that_it_overruns(cx: &Context) -> Outcome {
    let program = cx.build_source(&source().checked())?;
    assert_eq!(tally(cx, &program)?, Vec::from_iter(7..17));
    let poked = launch!(cx.queue(), program.kernel("poke")?, Shape::exact(1), (4,));
    let phrases = [":32: ", "wrote bins[4], which has 4 elements"];
    assert_fails(poked.and_then(|()| cx.queue().finish()), ErrorKind::Check, &phrases);
    Ok(())
}
