//! Checked programs: what they find, how they say it, and what they leave alone.

use ucl::flow::Tasks;
use ucl::tune::Tuner;
use ucl::{ErrorKind, Kernel, Local, Null, Program, Queue, Shape, Source, Submit, algo};

use super::common::{count, launch};
use crate::{Context, Outcome, assert_fails};

cases![
    each_way_to_an_element_is_checked_exactly,
    pointers_in_memory_keep_their_extents,
    the_next_wait_names_the_lowest_item_and_its_data_is_spoiled,
    a_bad_write_does_not_happen,
    a_matrix_is_checked_row_by_row,
    null_unset_and_misaligned_pointers_are_found,
    group_copies_and_barriers_are_checked,
    loops_end_after_a_refused_access,
    the_cause_is_reported_and_not_its_consequence,
    algorithms_tasks_and_the_tuner_report_it_and_go_on,
    images_are_checked_unless_their_sampler_addresses,
    graphs_and_saved_programs_stay_checked,
    a_device_checks_programs_that_did_not_ask,
    unpooled_buffers_have_their_exact_sizes,
    a_program_that_cannot_be_checked_says_so,
];

fn source(name: &str, text: &str) -> Source {
    Source::from_file(name).embed(name, text)
}

fn kernels() -> Source {
    source("k.cl", include_str!("kernels.cl"))
}

fn kernel(cx: &Context, name: &str) -> Outcome<Kernel> {
    Ok(cx.build_source(&kernels().checked())?.kernel(name)?)
}

fn one() -> Shape {
    Shape::grid(1).block(1)
}

/// What the next wait says, after its file's name.
#[track_caller]
fn found(queue: &Queue) -> String {
    let error = assert_fails(queue.finish(), ErrorKind::Check, &[".cl:"]).to_string();
    error.split_once(".cl:").map_or(String::new(), |(_, rest)| rest.into())
}

/// Asserts that the next wait blames the first item for `what`.
#[track_caller]
fn assert_finds(queue: &Queue, line: usize, what: &str) {
    assert_eq!(found(queue), format!("{line}: work-item (0, 0, 0) of {what}"));
}

fn each_way_to_an_element_is_checked_exactly(cx: &Context) -> Outcome {
    check_forms(cx, |source| source, 28)
}

fn pointers_in_memory_keep_their_extents(cx: &Context) -> Outcome {
    check_forms(cx, |source| source.define("STORED", 1), 35)
}

fn check_forms(cx: &Context, define: fn(Source) -> Source, forms: i32) -> Outcome {
    let (text, queue) = (include_str!("forms.cl"), cx.queue());
    let program = cx.build_source(&define(source("forms.cl", text)).checked())?;
    assert!(!program.log().contains("warning"), "{}", program.log());
    let (reach, lines) = (program.kernel("reach")?, Vec::from_iter(text.lines()));
    let comment = |line: usize| lines[line - 1].rsplit("// ").next().unwrap_or_default();
    for form in 0..forms {
        let start = format!("    FORM({form},");
        let own = 1 + lines.iter().position(|it| it.starts_with(&start)).expect("it is there");
        let line =
            comment(own).strip_prefix("line ").map_or(Ok(own), str::parse).expect("a number");
        for at in [7_i64, 8, -1, 1 << 20] {
            let (mut got, mut x) = (queue.zeros::<i32>(1)?, queue.upload(&Vec::from_iter(-4..12))?);
            let (c, local) = (queue.upload(&count(8))?, Local::<i32>::new(8));
            launch!(queue, reach, one(), (&mut got, x.slice_mut(4..12)?, &c, local, form, at))?;
            if at == 7 {
                assert_eq!(queue.download(&got)?, [7], "form {form}");
                continue;
            }
            // These start before the element, and end with it.
            let first = at
                - i64::from(at > 8)
                    * [(21, 1), (22, 2)].iter().find(|it| it.0 == form).map_or(0, |it| it.1);
            assert_finds(
                queue,
                line,
                &format!("reach {}[{first}], which has 8 elements", comment(line)),
            );
        }
    }
    Ok(())
}

fn the_next_wait_names_the_lowest_item_and_its_data_is_spoiled(cx: &Context) -> Outcome {
    let (queue, shift) = (cx.queue(), kernel(cx, "shift")?);
    assert_eq!(
        shift.signature().to_string(),
        "shift(__global float *y, __global const float *x, int by)"
    );
    let (x, mut y) = (queue.upload(&[2.0_f32; 1024])?, queue.zeros::<f32>(1024)?);
    let mut z = queue.zeros::<f32>(1024)?;
    launch!(queue, shift, Shape::exact(1024), (&mut y, &x, 1))?;
    launch!(queue, shift, Shape::exact(1024), (&mut z, &y, 0))?;
    let message = "k.cl:4: work-item (1023, 0, 0) of shift read x[1024], which has 1024 elements";
    assert_eq!(assert_fails(queue.finish(), ErrorKind::Check, &[]).to_string(), message);
    queue.finish()?;
    for spoiled in [&y, &z] {
        assert_fails(queue.download(spoiled), ErrorKind::Check, &["failed work wrote", message]);
    }
    assert_eq!(queue.download(&x)?, [2.0; 1024]);
    launch!(queue, shift, Shape::exact(1 << 16), (&mut y, &x, 500))?;
    assert!(found(queue).starts_with("4: work-item (524, 0, 0) of shift read x[1024]"));
    launch!(queue, kernel(cx, "box")?, Shape::exact([8, 4, 4]), (&mut queue.zeros::<i32>(20)?,))?;
    assert_eq!(found(queue), "10: work-item (7, 3, 1) of box wrote x[21], which has 20 elements");
    Ok(())
}

fn a_bad_write_does_not_happen(cx: &Context) -> Outcome {
    let (queue, poke, mut x) = (cx.queue(), kernel(cx, "poke")?, cx.queue().zeros::<i32>(3)?);
    for at in [1, -1, i64::from(u32::MAX), -1 << 50] {
        launch!(queue, poke, one(), (x.slice_mut(1..2)?, at))?;
        assert_finds(queue, 7, &format!("poke wrote x[{at}], which has 1 element"));
    }
    queue.zero(&mut x.slice_mut(1..2)?)?;
    // Where a device orders whole buffers, all of this one is spoiled.
    match queue.download(&x) {
        Err(_) if !cx.info().capabilities.concurrent_parts => {}
        values => assert_eq!(values?, [0; 3]),
    }
    Ok(())
}

fn a_matrix_is_checked_row_by_row(cx: &Context) -> Outcome {
    let (queue, poke) = (cx.queue(), kernel(cx, "poke")?);
    let mut matrix = queue.matrix::<i32>(4, 5)?;
    for at in [0_i64, 2, 5, 7] {
        launch!(queue, poke, one(), (matrix.block_mut(1..3, 1..4)?, at))?;
    }
    let written = queue.download(&matrix)?.into_iter().enumerate().filter(|it| it.1 == 1);
    assert_eq!(Vec::from_iter(written.map(|it| it.0)), [6, 8, 11, 13]);
    for at in [-1_i64, 3, 4, 8, 10] {
        launch!(queue, poke, one(), (matrix.block_mut(1..3, 1..4)?, at))?;
        assert_finds(
            queue,
            7,
            &format!("poke wrote x[{at}], which has 2 rows of 3 elements with a pitch of 5"),
        );
    }
    let mut padded = queue.memory_builder().padded_rows().matrix::<i32>(2, 5)?;
    launch!(queue, poke, one(), (&mut padded, 63_i64))?;
    queue.finish()?;
    launch!(queue, poke, one(), (&mut padded, 64_i64))?;
    assert_finds(queue, 7, "poke wrote x[64], which has 64 elements");
    Ok(())
}

fn null_unset_and_misaligned_pointers_are_found(cx: &Context) -> Outcome {
    let (queue, odd) = (cx.queue(), kernel(cx, "odd")?);
    launch!(queue, kernel(cx, "poke")?, one(), (Null, 2_i64))?;
    assert_finds(queue, 7, "poke wrote x[2], which is null");
    for (form, what) in [
        (1, "read through a null pointer"),
        (2, "wrote through a pointer that was never set"),
        (3, "read x at byte 4, whose address is not a multiple of 16"),
        (4, "read x at byte 4, whose address is not a multiple of 8"),
        (5, "read x[8], which has 8 elements"),
    ] {
        launch!(queue, odd, one(), (&mut queue.upload(&[0.1_f32; 8])?, form))?;
        assert_finds(queue, 15 + form as usize, &format!("odd {what}"));
    }
    Ok(())
}

fn group_copies_and_barriers_are_checked(cx: &Context) -> Outcome {
    let (queue, gather, block) = (cx.queue(), kernel(cx, "gather")?, Shape::grid(1).block(4));
    let (mut out, mut matrix) = (queue.zeros::<i32>(4)?, queue.matrix::<i32>(4, 3)?);
    queue.write(&count(12), &mut matrix)?;
    launch!(queue, gather, block, (&mut out, matrix.block(.., 1..2)?, 4, 3))?;
    assert_eq!(queue.download(&out)?, [1, 4, 7, 10]);
    launch!(queue, gather, block, (&mut out, &matrix, 4, 5))?;
    assert_finds(queue, 27, "gather read x[15], which has 12 elements");
    launch!(queue, gather, block, (&mut queue.zeros::<i32>(4)?, &matrix, 5, 1))?;
    assert_finds(queue, 27, "gather wrote tile[4], which has 4 elements");

    let (either, mut a, mut b) =
        (kernel(cx, "either")?, queue.zeros::<i32>(4)?, queue.zeros::<i32>(3)?);
    launch!(queue, either, block, (&mut a, &mut b))?;
    assert_eq!((queue.download(&a)?, queue.download(&b)?), (vec![0, 1, 0, 3], vec![0, 0, 2]));
    launch!(queue, either, block, (&mut b, &mut a))?;
    assert_eq!(found(queue), "37: work-item (3, 0, 0) of either wrote a[3], which has 3 elements");
    launch!(queue, kernel(cx, "sometimes")?, block, (&mut queue.zeros::<i32>(2)?, 1))?;
    assert_eq!(
        found(queue),
        "77: work-item (2, 0, 0) of sometimes wrote x[2], which has 2 elements"
    );
    Ok(())
}

fn loops_end_after_a_refused_access(cx: &Context) -> Outcome {
    let (queue, search) = (cx.queue(), kernel(cx, "search")?);
    for (form, what) in [(0, "read x[4]"), (1, "read x[100]"), (2, "wrote x[100]")] {
        launch!(queue, search, one(), (&mut queue.zeros::<i32>(4)?, form))?;
        assert_finds(queue, 42 + form as usize, &format!("search {what}, which has 4 elements"));
    }
    let block = Shape::grid(1).block(2);
    launch!(queue, kernel(cx, "search_together")?, block, (&mut queue.zeros::<i32>(4)?,))?;
    assert_finds(queue, 50, "search_together read x[4], which has 4 elements");
    launch!(
        queue,
        kernel(cx, "signal")?,
        Shape::grid(2).block(1),
        (&mut queue.zeros::<i32>(1)?, 1)
    )?;
    assert_finds(queue, 59, "signal wrote flag[1], which has 1 element");
    Ok(())
}

fn the_cause_is_reported_and_not_its_consequence(cx: &Context) -> Outcome {
    let (queue, items) = (cx.queue(), cx.info().max_block_items.min(1024));
    let (x, mut out) = (queue.upload(&count(items))?, queue.zeros::<i32>(items)?);
    launch!(queue, kernel(cx, "relay")?, Shape::grid(1).block(items), (&mut out, x.slice(1..)?))?;
    let last = items - 1;
    let cause =
        format!("67: work-item ({last}, 0, 0) of relay read x[{last}], which has {last} elements");
    assert_eq!(found(queue), cause);
    Ok(())
}

fn algorithms_tasks_and_the_tuner_report_it_and_go_on(cx: &Context) -> Outcome {
    let device = cx.open(cx.settings().checking_bounds(true));
    let (queue, poke) = (device.queue()?, device.program(&kernels()).build()?.kernel("poke")?);
    // SAFETY: checked launches reset the first element, and the sum below relies on that.
    let mut workspace = unsafe { queue.workspace() }?;
    launch!(queue, poke, one(), (ucl::Cast(&mut workspace), 0_i64))?;
    assert_eq!(queue.download(&workspace)?[0], 0);
    let mut x = queue.upload(&count(5000))?;
    let look_up = algo::Map::new("table[], x", "x = table[x];");
    // SAFETY: it is checked.
    unsafe { look_up.run(&queue, (x.slice(..9)?, &mut queue.upload(&[8, 9])?)) }?;
    assert_fails(queue.finish(), ErrorKind::Check, &["table[9], which has 9 elements"]);
    assert_eq!(algo::sum(&queue, &x)?, 4999 * 2500);

    let tuner = Tuner::new(&kernels(), "poke").blocks([1, 2]);
    // SAFETY: it is checked.
    let tuning = unsafe {
        tuner.run(&device, |variant, kernel| {
            let at = if variant.to_string().contains('2') { 5000_i64 } else { 0 };
            kernel.set_shape(Shape::exact(2)).set_args((&mut x, at)).map(drop)
        })
    }?;
    assert_fails(tuning.trials()[1].time.clone(), ErrorKind::Check, &["poke wrote x[5000]"]);

    let tasks = Tasks::new([&device])?;
    let (poke, data) = (tasks.program(&kernels())?.kernel("poke")?, tasks.zeros::<i32>(3)?);
    // SAFETY: it is checked.
    unsafe { tasks.task().launch(&poke, one(), (data.write(), 3_i64)) }?;
    assert_fails(tasks.get(&data), ErrorKind::Check, &["poke wrote x[3], which has 3 elements"]);
    Ok(())
}

fn images_are_checked_unless_their_sampler_addresses(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().capabilities.images, "the device has no images")?;
    let look = cx
        .build_source(&source("images.cl", include_str!("images.cl")).checked())?
        .kernel("look")?;
    let (queue, texels) = (cx.queue(), [1.0_f32, 2.0, 4.0, 8.0, 16.0, 32.0]);
    let (line, image) = (queue.upload(&texels)?.texture()?, queue.image([3, 2], &texels)?);
    let mut out = queue.zeros::<f32>(1)?;
    launch!(queue, look, one(), (&mut out, &line, &image, 0, 0.5_f32, 0.9_f32, 9.0_f32))?;
    assert_eq!(queue.download(&out)?, [49.0]);
    for (i, x, y, line_number, what) in [
        (6, 0.0_f32, 0.0_f32, 11, "line[6], which has 6"),
        (0, -0.1, 0.0, 4, "image[...][-1], which has 3"),
        (0, 0.9, 1.0, 4, "image[2], which has 2"),
    ] {
        launch!(queue, look, one(), (&mut out, &line, &image, i, x, y, 0.0_f32))?;
        assert_finds(queue, line_number, &format!("look read {what} elements"));
    }
    Ok(())
}

fn assert_checked(program: &Program) -> Outcome {
    let (queue, graph) = (program.device().queue()?, program.device().graph());
    let mut x = queue.zeros::<i32>(4)?;
    launch!(graph, program.kernel("poke")?, one(), (x.slice_mut(..2)?, 2_i64))?;
    for _ in 0..2 {
        let replayed = queue.replay(&graph);
        assert_eq!(replayed.is_err(), program.device().is_checking());
        let error = assert_fails(replayed.and_then(|()| queue.finish()), ErrorKind::Check, &[]);
        assert_eq!(
            error.to_string(),
            "k.cl:7: work-item (0, 0, 0) of poke wrote x[2], which has 2 elements"
        );
    }
    assert_eq!(program.unchecked(), None);
    Ok(())
}

fn reloaded(program: &Program, device: &ucl::Device) -> Outcome<Program> {
    // SAFETY: ucl has just made these bytes.
    Ok(unsafe { device.program_from_binary(&program.save().to_bytes()?) }?)
}

fn graphs_and_saved_programs_stay_checked(cx: &Context) -> Outcome {
    let program = cx.build_source(&kernels().checked())?;
    assert_checked(&program)?;
    let loaded = reloaded(&program, cx.device())?;
    assert!(loaded.was_reused());
    assert_checked(&loaded)
}

fn a_device_checks_programs_that_did_not_ask(cx: &Context) -> Outcome {
    let text = "\n".repeat(6) + "__kernel void poke(__global int *x, long at) { x[at] = 1; }";
    let plain = cx.build_source(&source("k.cl", &text))?;
    for settings in [cx.settings().checking_bounds(true), cx.settings().checking(true)] {
        let device = cx.open(settings);
        let loaded = reloaded(&plain, &device)?;
        assert_checked(&loaded)?;
        let (again, queue) = (reloaded(&loaded, cx.device())?, cx.queue());
        assert!(again.was_reused());
        let mut x = queue.zeros::<i32>(4)?;
        launch!(queue, again.kernel("poke")?, one(), (x.slice_mut(..2)?, 2_i64))?;
        queue.finish()?;
    }
    Ok(())
}

fn unpooled_buffers_have_their_exact_sizes(cx: &Context) -> Outcome {
    let device = cx.open(cx.settings().pooling(false));
    let (queue, pool) = (device.queue()?, device.pool());
    let x = queue.upload(&count(3))?;
    assert_eq!((queue.download(&x)?, pool.usage().in_use, pool.usage().cached), (count(3), 12, 0));
    drop(x);
    let _other = queue.zeros::<u8>(5)?;
    assert_eq!(pool.usage().in_use, 5);
    Ok(())
}

fn a_program_that_cannot_be_checked_says_so(cx: &Context) -> Outcome {
    cx.skip_unless(!cx.is_on("host"), "the host runs no other tool's code")?;
    let text = "__kernel void poke(__global int *x, long at) { x[at] = 1; }";
    let native = match cx.is_on("cuda") {
        true => Source::from_text("__global__ void poke(int *x, long at) { x[at] = 1; }")
            .language(ucl::Language::Cuda),
        false => Source::from_text(text),
    };
    let (device, plain) = (cx.open(cx.settings().checking_bounds(true)), cx.build_source(&native)?);
    assert_eq!(plain.unchecked(), None);
    // SAFETY: ucl has just made these bytes.
    let foreign = unsafe { device.program_from_binary(plain.save().native_code()) }?;
    let statement = foreign.unchecked().unwrap_or_default();
    assert!(
        statement.contains("a binary with no source, so the bounds of its reads"),
        "{statement}"
    );
    if cx.is_on("cuda") {
        let (program, queue) = (device.program(&native).build()?, device.queue()?);
        assert!(program.unchecked().is_some_and(|it| it.contains("is CUDA C++")));
        let launched =
            launch!(queue, program.kernel("poke")?, one(), (&mut queue.zeros::<i32>(2)?, 2_i64));
        assert_fails(launched, ErrorKind::Check, &["past the end", "offset 2 of its 2"]);
    }
    Ok(())
}
