//! Images that kernels write, and images of one and of three dimensions.

use ucl::vector::{Float4, Int4, Uint4};
use ucl::{Addressing, DeviceKind, ErrorKind, Kernel, Sampler, Sandbox, Shape, Source};

use super::common::{assert_waits, launch};
use crate::{Context, Outcome, assert_fails};

cases![
    written_image_is_read_by_the_next_kernel_and_by_the_host,
    texels_are_read_and_written_as_halves,
    volume_and_line_are_written,
    texture_is_written_into_its_buffer,
    read_write_images_see_their_own_writes,
    volume_and_line_are_sampled_as_specified,
    writes_are_ordered_between_queues,
    graph_replays_writes,
    sandbox_writes_a_copy,
    unfit_outputs_are_refused,
    write_outside_is_found_and_spoils_the_image,
    races_on_texels_are_found,
];

fn kernel(cx: &Context, name: &str) -> Outcome<Kernel> {
    cx.skip_unless(cx.info().capabilities.images, "the device has no images")?;
    Ok(cx.build(include_str!("kernels/image_writes.cl"))?.kernel(name)?)
}

const RAMP: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

fn plane() -> Shape {
    Shape::exact([3, 2]).block([3, 2])
}

fn written_image_is_read_by_the_next_kernel_and_by_the_host(cx: &Context) -> Outcome {
    let (scale, queue) = (kernel(cx, "scale")?, cx.queue());
    let (from, mut between) = (queue.image([3, 2], &RAMP)?, queue.image([3, 2], &[9.0_f32; 6])?);
    let mut to = queue.image([3, 2], &[Float4::from([9.0; 4]); 6])?;
    launch!(queue, scale, Shape::exact(3), (&from, &mut between, 2.0_f32))?;
    launch!(queue, scale, plane(), (&between, &mut to, -1.0_f32))?;
    let doubled = [2.0, 4.0, 6.0, 9.0, 9.0, 9.0];
    assert_eq!(queue.download_image(&to)?, doubled.map(|x| Float4::from([-x, 0.0, 0.0, -1.0])));
    let mut matrix = queue.matrix::<f32>(2, 3)?;
    queue.copy_from_image(&between, &mut matrix)?;
    assert_eq!(queue.download(&matrix)?, doubled);
    assert_fails(
        queue.copy_from_image(&between, &mut queue.zeros(5)?),
        ErrorKind::Invalid,
        &["2 x 3"],
    );
    Ok(())
}

fn texels_are_read_and_written_as_halves(cx: &Context) -> Outcome {
    let (halve, queue) = (kernel(cx, "halve")?, cx.queue());
    let from = queue.image([1, 1], &[Float4::from([0.1, -2049.0, 1e6, 3.0])])?;
    let mut to = queue.image([1, 1], &[Float4::default()])?;
    launch!(queue, halve, Shape::exact([1, 1]), (&from, &mut to))?;
    // A `half` has 11 bits, and ends at 65,504.
    let expected = [1.5, f32::INFINITY, -1024.0, 1638.0 / 32768.0];
    assert_eq!(queue.download_image(&to)?, [Float4::from(expected)]);
    Ok(())
}

fn volume_and_line_are_written(cx: &Context) -> Outcome {
    let (number, queue) = (kernel(cx, "number")?, cx.queue());
    let mut volume = queue.image([5, 3, 2], &[Int4::from([9; 4]); 30])?;
    let mut line = queue.image(5, &[Uint4::from([9; 4]); 5])?;
    assert_eq!((volume.width(), volume.height(), volume.depth(), line.height()), (5, 3, 2, 1));
    launch!(queue, number, Shape::exact([5, 3, 2]), (&mut volume, &mut line))?;
    assert_eq!(
        queue.download_image(&volume)?,
        Vec::from_iter((0..30).map(|i| Int4::from([i, -2, 0, 2])))
    );
    assert_eq!(
        queue.download_image(&line)?,
        [0, 1, 2, 3, 4].map(|x| Uint4::from([u32::MAX - x, 1, 2, 1]))
    );
    Ok(())
}

fn texture_is_written_into_its_buffer(cx: &Context) -> Outcome {
    let (square, line) = (kernel(cx, "square")?, cx.queue().zeros::<i32>(4)?);
    launch!(cx.queue(), square, Shape::exact(3), (&mut line.texture()?,))?;
    assert_eq!(cx.queue().download(&line)?, [4, 5, 8, 0]);
    Ok(())
}

fn read_write_images_see_their_own_writes(cx: &Context) -> Outcome {
    let (scale, queue) = (kernel(cx, "scale")?, cx.queue());
    let (mut a, mut b) = (queue.image([3, 2], &RAMP)?, queue.image([3, 2], &RAMP)?);
    launch!(queue, scale, plane(), (&a, &mut b, 10.0_f32))?;
    launch!(queue, kernel(cx, "twice")?, plane(), (&mut b,))?;
    launch!(queue, scale, plane(), (&b, &mut a, 2.0_f32))?;
    assert_eq!(queue.download_image(&a)?, RAMP.map(|x| 20.0 * x + 4.0));

    let texel = |i: i32| Int4::from([i, -i, 2 * i, 7]);
    let mut volume = queue.image([3, 2, 4], &Vec::from_iter((0..24).map(texel)))?;
    let (mut line, mut facts) = (queue.image(3, &[50_u32; 3])?, queue.zeros::<i32>(6)?);
    let rows = Shape::exact([3, 2, 4]).block(3);
    launch!(queue, kernel(cx, "mirror")?, rows, (&mut volume, &mut line, &mut facts, &mut b))?;
    assert_eq!(
        queue.download_image(&volume)?,
        Vec::from_iter((0..24).map(|i| texel(i + 2 - i % 3 * 2)))
    );
    assert_eq!(queue.download_image(&line)?, [3, 2, 1]);
    assert_eq!(queue.download(&facts)?, [3, 2, 4, 0, 32, 1]);
    assert_eq!(queue.download_image(&b)?, [14.0, 24.0, 34.0, 42.0, 52.0, 62.0]);
    Ok(())
}

/// The texel at `place` of an image of `size`, whose texels are `value` of their indices.
pub(super) fn sampled(
    value: impl Fn(usize) -> f32,
    size: &[usize],
    place: [f32; 3],
    (addressing, is_linear): (Addressing, bool),
) -> f32 {
    let corner = |corner: usize| {
        let (mut index, mut weight) = (0, 1.0);
        for (axis, &length) in size.iter().enumerate().rev() {
            let (side, u, n) = (corner >> axis & 1, place[axis], length as i64);
            let i = if is_linear { (u - 0.5).floor() } else { u.floor() } as i64 + side as i64;
            weight *= if is_linear { 1.0 - (u - 0.5 - i as f32).abs() } else { 1.0 - side as f32 };
            let folded = i.rem_euclid(2 * n);
            index = index * n
                + match addressing {
                    Addressing::ClampToEdge => i.clamp(0, n - 1),
                    Addressing::Repeat => folded % n,
                    Addressing::Mirror => folded.min(2 * n - 1 - folded),
                    _ => (0..n).contains(&i).then_some(i)?,
                };
        }
        Some(weight * value(index as usize))
    };
    (0..1 << size.len()).filter_map(corner).sum()
}

/// Every defined sampler, with what [`sampled`] needs of it and the units of its places in `size`.
pub(super) fn samplers(size: [usize; 3]) -> Vec<(Sampler, (Addressing, bool), [f32; 3])> {
    use Addressing::{Border, ClampToEdge, Mirror, Repeat};
    let mut all = Vec::new();
    for addressing in [ClampToEdge, Border, Repeat, Mirror] {
        for (sampler, is_linear) in
            [(Sampler::nearest(addressing), false), (Sampler::linear(addressing), true)]
        {
            all.push((sampler.normalized(), (addressing, is_linear), size.map(|it| it as f32)));
            if matches!(addressing, ClampToEdge | Border) {
                all.push((sampler, (addressing, is_linear), [1.0; 3]));
            }
        }
    }
    all
}

/// Places in and around an image. They are odd quarters of a texel, so 8 bits hold the products of
/// their weights.
pub(super) fn places() -> Vec<[f32; 3]> {
    let quarters =
        |i: i32| [i % 23 - 4, i % 7 - 1, i % 11 - 2].map(|halves| (2 * halves + 1) as f32 / 4.0);
    (0..256).map(quarters).collect()
}

/// Whether blends of texels that are whole numbers are right. A GPU's texture units round as they go.
pub(super) fn is_near(cx: &Context, got: &[f32], wanted: &[f32]) -> bool {
    let error = if cx.info().kind == DeviceKind::Gpu { 0.25 } else { 0.0 };
    got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() <= error)
}

fn volume_and_line_are_sampled_as_specified(cx: &Context) -> Outcome {
    const SIZE: [usize; 3] = [8, 2, 4];
    let (sample, queue, value) =
        (kernel(cx, "sample")?, cx.queue(), |i: usize| (i * 7 % 67) as f32 - 9.0);
    let texels = Vec::from_iter((0..64).map(value));
    let (volume, line) = (queue.image(SIZE, &texels)?, queue.image(8, &texels[..8])?);
    let (places, mut out) = (places(), queue.zeros::<Float4>(256)?);
    for (sampler, how, [a, b, c]) in samplers(SIZE) {
        let at =
            Vec::from_iter(places.iter().map(|[x, y, z]| Float4::from([x / a, y / b, z / c, 0.0])));
        launch!(
            queue,
            sample,
            Shape::exact(256).block(32),
            (&volume, &line, sampler, &queue.upload(&at)?, &mut out)
        )?;
        for (i, (&place, got)) in places.iter().zip(queue.download(&out)?).enumerate() {
            let [x, z] = [i.saturating_sub(2).min(7), i.saturating_sub(1).min(3)];
            let [volume, line] =
                [&SIZE[..], &SIZE[..1]].map(|size| sampled(value, size, place, how));
            let wanted = [volume, line, value(x + 8 + 16 * z), value(1 + 16 * (i & 1))];
            assert!(
                is_near(cx, &<[f32; 4]>::from(got), &wanted),
                "{sampler:?} at {place:?}: {got:?}, not {wanted:?}"
            );
        }
    }
    Ok(())
}

fn writes_are_ordered_between_queues(cx: &Context) -> Outcome {
    let (scale, reader, writer) = (kernel(cx, "scale")?, cx.queue(), cx.device().queue()?);
    let from = reader.image([3, 2], &RAMP)?;
    let (mut shared, mut to) = (reader.image([3, 2], &RAMP)?, reader.image([3, 2], &RAMP)?);
    launch!(reader, scale, plane(), (&from, &mut to, 0.0_f32))?;
    reader.finish()?;
    let hold = cx.hold(&writer)?;
    launch!(writer, scale, plane(), (&from, &mut shared, 2.0_f32))?;
    launch!(reader, scale, plane(), (&shared, &mut to, 3.0_f32))?;
    launch!(writer, scale, plane(), (&from, &mut shared, 5.0_f32))?;
    assert_waits(reader)?;
    drop(hold);
    assert_eq!(reader.download_image(&to)?, RAMP.map(|x| 6.0 * x));
    assert_eq!(reader.download_image(&shared)?, RAMP.map(|x| 5.0 * x));
    Ok(())
}

fn graph_replays_writes(cx: &Context) -> Outcome {
    let (scale, queue, graph) = (kernel(cx, "scale")?, cx.queue(), cx.device().graph());
    let (mut a, mut b) = (queue.image([3, 2], &RAMP)?, queue.image([3, 2], &RAMP)?);
    // SAFETY: there is one item for each texel.
    unsafe {
        graph.launch(&scale, plane(), (&a, &mut b, 2.0_f32))?;
        graph.launch(&kernel(cx, "twice")?, plane(), (&mut b,))?;
        graph.launch(&scale, plane(), (&b, &mut a, 1.0_f32))?;
    }
    let mut wanted = RAMP;
    for _ in 0..3 {
        queue.replay(&graph)?;
        wanted = wanted.map(|x| 2.0 * x + 2.0);
        assert_eq!(queue.download_image(&a)?, wanted);
    }
    Ok(())
}

fn sandbox_writes_a_copy(cx: &Context) -> Outcome {
    let (mut scale, queue) = (kernel(cx, "scale")?.bind(), cx.queue());
    let (from, mut to) = (queue.image([3, 2], &RAMP)?, queue.image([3, 2], &[0.0_f32; 6])?);
    launch!(queue, scale.kernel(), plane(), (&from, &mut to, -1.0_f32))?;
    scale.set_shape(Shape::exact(3)).set_args((&from, &mut to, 2.0_f32))?;
    let sandbox = Sandbox::new(queue, scale)?;
    // SAFETY: each item has a texel.
    unsafe { sandbox.kernel().run(queue) }?;
    sandbox.fetch_images(queue)?;
    let copies = sandbox.outputs().map(|(index, bytes, _)| Ok((index, queue.download(&bytes)?)));
    let wanted = bytemuck::cast_slice(&[2.0_f32, 4.0, 6.0, -4.0, -5.0, -6.0]).to_vec();
    assert_eq!(copies.collect::<ucl::Result<Vec<_>>>()?, [(1, wanted)]);
    assert_eq!(queue.download_image(&to)?, RAMP.map(|x| -x));
    Ok(())
}

fn unfit_outputs_are_refused(cx: &Context) -> Outcome {
    let (scale, queue, one) = (kernel(cx, "scale")?, cx.queue(), Shape::exact(1));
    let (image, mut integers) = (queue.image([1, 1], &[0.0_f32])?, queue.image([1, 1], &[0])?);
    let (mut volume, edge) =
        (queue.image([1, 1, 1], &[0.0_f32])?, Sampler::nearest(Addressing::Border));
    for (result, phrase) in [
        (launch!(queue, scale, one, (&image, &image, 1.0_f32)), "pass it as `&mut`"),
        (launch!(queue, scale, one, (&image, &mut integers, 1.0_f32)), "the kernel writes `f32`"),
        (launch!(queue, scale, one, (&image, &mut volume, 1.0_f32)), "a 3D image was"),
        (launch!(queue, scale, one, (image.sampled(edge), &image, 1.0_f32)), "with a sampler"),
    ] {
        assert_fails(result, ErrorKind::Argument, &[phrase]);
    }
    let deepest = cx.info().max_image_3d[2];
    assert_fails(queue.image([1, 1, deepest + 1], &[0]), ErrorKind::Invalid, &["depth"]);
    assert_fails(queue.image([1, 2, 3], &[0]), ErrorKind::Invalid, &["1 x 2 x 3"]);
    Ok(())
}

const FAULTY: &str = "__kernel void put(__write_only image3d_t volume, int y, int step) {
    write_imagei(volume, (int4)(1, y, step * (int)get_global_id(0), 0), (int4)(7, 7, 7, (int)get_global_id(0)));
}
__kernel void shift(__read_write image2d_t plane) {
    int x = get_global_id(0);
    write_imagei(plane, (int2)(x, 0), read_imagei(plane, (int2)(x + 1, 0)));
}";

fn write_outside_is_found_and_spoils_the_image(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().capabilities.images, "the device has no images")?;
    let (program, queue) = (cx.build_source(&Source::from_text(FAULTY).checked())?, cx.queue());
    let (put, two) = (program.kernel("put")?, Shape::exact(2));
    let mut volume = queue.image([2, 1, 2], &[0; 4])?;
    let finish = |launched: ucl::Result<()>| launched.and_then(|()| queue.finish());
    let phrase = "<source>:2: work-item (0, 0, 0) of put wrote volume[...][1], which has 1 element";
    assert_fails(
        finish(launch!(queue, put, two, (&mut volume, 1, 1))),
        ErrorKind::Check,
        &[phrase],
    );
    assert!(queue.download_image(&volume).is_err_and(|it| it.to_string().contains(phrase)));
    queue.copy_to_image(&queue.zeros(4)?, &mut volume)?;
    launch!(queue, put, two, (&mut volume, 0, 1))?;
    assert_eq!(queue.download_image(&volume)?, [0, 7, 0, 7]);
    let shifted = launch!(
        queue,
        program.kernel("shift")?,
        Shape::exact(1),
        (&mut queue.image([1, 1], &[0])?,)
    );
    assert_fails(finish(shifted), ErrorKind::Check, &["read plane[...][1], which has 1 element"]);
    Ok(())
}

fn races_on_texels_are_found(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    let device = cx.open(cx.settings().checking(true));
    let (program, queue, two) =
        (device.program_from_text(FAULTY).build()?, device.queue()?, Shape::exact(2));
    let (put, shift) = (program.kernel("put")?, program.kernel("shift")?);
    // With one channel, both items write the same value.
    launch!(queue, put, two, (&mut queue.image([2, 1, 2], &[0; 4])?, 0, 0))?;
    let mut volume = queue.image([2, 1, 2], &[Int4::from([0; 4]); 4])?;
    launch!(queue, put, two, (&mut volume, 0, 1))?;
    assert_fails(
        launch!(queue, put, two, (&mut volume, 0, 0)),
        ErrorKind::Check,
        &["wrote volume[0][0][1]", "a race"],
    );
    let mut plane = queue.image([3, 1], &[1, 2, 3])?;
    assert_fails(
        launch!(queue, shift, two, (&mut plane,)),
        ErrorKind::Check,
        &["wrote plane[0][1]", "a race"],
    );
    Ok(())
}
