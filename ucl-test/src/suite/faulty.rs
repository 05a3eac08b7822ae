//! The checking mode finds each of the [faulty kernels](crate::faulty), and none of their twins.

use ucl::ErrorKind;

use crate::faulty::FAMILIES;
use crate::{Context, Outcome};

cases![
    each_bad_access_is_named,
    twins_of_bad_accesses_pass,
    each_race_is_named_and_its_twin_passes,
    each_split_barrier_is_named_and_its_twin_passes,
    each_unwritten_read_is_named_and_its_twin_passes,
];

fn check(cx: &Context, name: &str, is_faulty: bool) -> Outcome {
    let family = FAMILIES.into_iter().find(|family| family.name == name).expect("it exists");
    let queue = cx.open(cx.settings().checking(true)).queue()?;
    let program = family.program(queue.device(), is_faulty).build()?;
    let mut wrong = Vec::new();
    for fault in family.faults() {
        // SAFETY: the checking mode keeps bad accesses from happening.
        let outcome = unsafe { fault.run(&program, &queue) }.expect("its arguments fit");
        // Calls may be named between the two.
        let places = [':', ','].map(|next| format!("{}{next} ", fault.place));
        let is_right = match &outcome {
            Ok(()) => !is_faulty,
            Err(error) => error.to_string().split_once(&fault.report).is_some_and(|(before, _)| {
                is_faulty
                    && error.kind() == ErrorKind::Check
                    && places.iter().any(|it| before.contains(it))
            }),
        };
        if !is_right {
            let found = outcome.map_or_else(|error| error.to_string(), |()| "nothing".into());
            wrong.push(format!("for {}: {}\n    {found}", fault.place, fault.report));
        }
    }
    assert!(wrong.is_empty(), "with FAULTY={is_faulty}, it reported\n{}", wrong.join("\n"));
    Ok(())
}

fn check_on_the_host(cx: &Context, name: &str) -> Outcome {
    cx.only_on("host")?;
    check(cx, name, true)?;
    check(cx, name, false)
}

fn each_bad_access_is_named(cx: &Context) -> Outcome {
    check(cx, "bounds", true)
}

fn twins_of_bad_accesses_pass(cx: &Context) -> Outcome {
    check(cx, "bounds", false)
}

fn each_race_is_named_and_its_twin_passes(cx: &Context) -> Outcome {
    check_on_the_host(cx, "races")
}

fn each_split_barrier_is_named_and_its_twin_passes(cx: &Context) -> Outcome {
    check_on_the_host(cx, "barriers")
}

fn each_unwritten_read_is_named_and_its_twin_passes(cx: &Context) -> Outcome {
    check_on_the_host(cx, "unwritten")
}
