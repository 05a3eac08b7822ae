//! Maps.

use ucl::algo::Map;
use ucl::vector::Float2;
use ucl::{ErrorKind, Null, Pod, Queue, Source, Zeroable};

use super::{lengths, scrambled};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    reaches_each_element_of_any_view_and_no_other,
    takes_functions_structs_tables_and_several_outputs,
    takes_managed_and_mirrored_buffers_and_host_slices,
    a_mistake_in_the_code_is_shown_at_its_own_line,
    arguments_that_do_not_fit_are_refused,
];

/// Its types differ in size, and it leaves some elements early.
pub(super) fn check_views(queue: &Queue, lengths: &[usize]) -> Outcome {
    let map = Map::new("a, x, y", "y += a * x; if (x % 2) return; y ^= i;");
    for (&len, offset) in lengths.iter().flat_map(|len| [(len, 0), (len, 3)]) {
        let mut ys = scrambled(offset + len + 5);
        let xs: Vec<u8> = ys.iter().map(|y| (y >> 9) as u8).collect();
        let (x, mut y, range) = (queue.upload(&xs)?, queue.upload(&ys)?, offset..offset + len);
        // SAFETY: the code touches only its own elements.
        unsafe { map.run(queue, (7_u32, x.slice(range.clone())?, y.slice_mut(range.clone())?))? };
        for (i, at) in range.enumerate() {
            let index = if xs[at] % 2 == 1 { 0 } else { i as u32 };
            ys[at] = ys[at].wrapping_add(7 * u32::from(xs[at])) ^ index;
        }
        assert_same(&queue.download(&y)?, &ys);
    }
    Ok(())
}

fn reaches_each_element_of_any_view_and_no_other(cx: &Context) -> Outcome {
    check_views(cx.queue(), &lengths(cx))
}

fn takes_functions_structs_tables_and_several_outputs(cx: &Context) -> Outcome {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Line {
        slope: f32,
        x: f32,
    }
    let helpers = "typedef struct { float slope, x; } Line;
        float height(Line line, float x) { return line.slope * (x - line.x) + LIFT; }";
    let map = Map::new(
        "Line line, short kind, const float table[], point, x",
        "x = kind * 2;  // A member may have a parameter's name.
         point = (float2)(line.x, height(line, table[kind]));",
    )
    .with(Source::from_text(helpers).define("LIFT", 100));
    let queue = cx.queue();
    let (kinds, table) = (queue.upload(&[2_i16, 0, 1, 2, 1])?, queue.upload(&[4.0_f32, 6.0, 9.0])?);
    let (mut points, mut doubled) = (queue.zeros::<Float2>(5)?, queue.zeros::<i64>(5)?);
    let line = Line { slope: 0.5, x: 2.0 };
    // SAFETY: each kind is an index into the table.
    unsafe { map.run(queue, (line, &kinds, &table, &mut points, &mut doubled))? };
    let heights = [103.5, 101.0, 102.0, 103.5, 102.0];
    assert_eq!(queue.download(&points)?, heights.map(|height| Float2::from([2.0, height])));
    assert_eq!(queue.download(&doubled)?, [4, 0, 2, 4, 2]);
    Ok(())
}

fn takes_managed_and_mirrored_buffers_and_host_slices(cx: &Context) -> Outcome {
    let (queue, scale) = (cx.queue(), Map::new("x, y, a", "y = a * x"));
    // SAFETY: here and below, the code touches only its own elements.
    let scaled: Vec<f32> = unsafe { scale.apply(queue, &[1.0_f32, 2.0, 3.0], (1.5_f32,))? };
    assert_eq!(scaled, [1.5, 3.0, 4.5]);

    let mut mirrored = queue.mirrored::<f64, f32>(3)?;
    // SAFETY: as above.
    unsafe { scale.run(queue, (&queue.upload(&scaled)?, &mut mirrored, 2.0_f32))? };
    mirrored.update_host(queue, ..)?;
    assert_eq!(*mirrored.host()?, [3.0, 6.0, 9.0]);

    cx.skip_unless(cx.info().capabilities.managed_memory, "the device has no managed memory")?;
    let mut managed = queue.managed::<f32>(3)?;
    // SAFETY: as above.
    unsafe { scale.run(queue, (&mirrored, &mut managed, -1.0_f32))? };
    assert_eq!(queue.download(&managed)?, [-3.0, -6.0, -9.0]);
    Ok(())
}

fn a_mistake_in_the_code_is_shown_at_its_own_line(cx: &Context) -> Outcome {
    let (x, mut y) = (cx.queue().zeros::<f32>(4)?, cx.queue().zeros::<f32>(4)?);
    // SAFETY: none of these builds.
    let mut run = |code| unsafe { Map::new("x, y", code).run(cx.queue(), (&x, &mut y)) };
    let phrases = ["map `y = x; y += speed`", "<expression>:2", "`speed`"];
    assert_fails(run("y = x;\ny += speed"), ErrorKind::Build, &phrases);
    assert_fails(run("x = y"), ErrorKind::Build, &["<expression>:1"]);
    assert_fails(run("y = x +"), ErrorKind::Build, &["map `y = x +`", "<expression>"]);
    assert_fails(run("y = (x"), ErrorKind::Build, &["map `y = (x`", "<expression>"]);
    Ok(())
}

fn arguments_that_do_not_fit_are_refused(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (x, mut y) = (queue.zeros::<f32>(4)?, queue.upload(&[5.0_f32; 4])?);
    macro_rules! refused {
        ($parameters:literal, $args:expr, $kind:ident, $phrase:literal) => {
            let (map, args) = (Map::new($parameters, "y = 1"), $args);
            // SAFETY: the code touches only its own element.
            let result = unsafe { map.run(queue, args) };
            assert_fails(result, ErrorKind::$kind, &["map `y = 1`", $phrase]);
        };
    }
    refused!("x, y", (&mut y,), Argument, "takes (x, y), but the tuple has 1");
    refused!("x, y", (x.slice(1..)?, &mut y), Argument, "`x` has 3 elements, but `y` has 4");
    refused!("x, y", (&x, &y), Argument, "no output");
    refused!("y[]", (&mut y,), Argument, "needs a buffer without `[]`");
    refused!("x[], y", (1.0_f32, &mut y), Argument, "`x[]` is a buffer");
    refused!("x, y", (Null, &mut y), Argument, "`x` has to be");
    refused!("x, y", ([0_u8; 5], &mut y), Argument, "name its type");
    refused!("float *x, y", (&x, &mut y), Argument, "`float *x` is not a parameter");
    refused!("y, y", (&x, &mut y), Argument, "two parameters");
    refused!("i, y", (&x, &mut y), Argument, "`i` is the element's index");
    refused!("float4 x, y", (&x, &mut y), Build, "the elements of `x` have 4 bytes");
    refused!("int x, y", (&x, &mut y), Argument, "a buffer of `f32`");
    let padded = queue.memory_builder().padded_rows().matrix::<f32>(2, 2)?;
    let column = y.view_mut().reshape(4, 1)?;
    refused!("x, y", (&padded, column), Argument, "`x` has 2 rows of 2, but `y` has 4 of 1");
    assert_eq!(queue.download(&y)?, [5.0; 4]);
    Ok(())
}
