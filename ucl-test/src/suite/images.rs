//! Textures, images and samplers as resources. What reading them gives is a matter of built-ins.

use ucl::vector::{Float2, Float4};
use ucl::{Addressing, ErrorKind, Image, Kernel, Sampler, Shape, Texture};

use super::common::{assert_waits, launch};
use crate::{Context, Outcome, assert_fails};

cases![
    texture_follows_its_buffer_and_keeps_it_alive,
    texture_is_ordered_with_writes_on_other_queues,
    texture_is_stale_after_a_resize,
    texture_shows_a_mirrored_vectors_device_side,
    samplers_address_and_blend,
    image_takes_new_texels,
    unfit_images_and_arguments_are_refused,
];

fn kernel(cx: &Context, name: &str) -> Outcome<Kernel> {
    if !cx.info().capabilities.images {
        assert_fails(cx.queue().image([1, 1], &[0]), ErrorKind::Unsupported, &["images"]);
        return cx.skip("the device has no images");
    }
    Ok(cx.build(include_str!("kernels/images.cl"))?.kernel(name)?)
}

fn fetch(cx: &Context, kernel: &Kernel, texture: &Texture<i32>) -> ucl::Result<Vec<i32>> {
    let mut out = cx.queue().zeros(2)?;
    launch!(cx.queue(), kernel, Shape::exact(2), (texture, &mut out))?;
    cx.queue().download(&out)
}

fn sample<T>(cx: &Context, image: &Image<T>, sampler: Sampler, at: [f32; 2]) -> Outcome<[f32; 4]> {
    let (at, mut out) = (cx.queue().upload(&[Float2::from(at)])?, cx.queue().zeros::<Float4>(1)?);
    launch!(cx.queue(), kernel(cx, "sample")?, Shape::exact(1), (image, sampler, &at, &mut out))?;
    Ok(cx.queue().download(&out)?[0].into())
}

fn texture_follows_its_buffer_and_keeps_it_alive(cx: &Context) -> Outcome {
    let (kernel, queue) = (kernel(cx, "fetch")?, cx.queue());
    let _neighbour = queue.upload(&[-1; 2])?;
    for len in [2, 1 << 18] {
        let mut buffer = queue.upload(&vec![5; len.min(cx.info().max_texture)])?;
        let texture = buffer.texture()?;
        assert_eq!(fetch(cx, &kernel, &texture)?, [5, 5]);
        queue.write(&[6], &mut buffer.slice_mut(1..2)?)?;
        drop(buffer);
        let _successor = queue.zeros::<i32>(len)?;
        assert_eq!(fetch(cx, &kernel, &texture)?, [5, 6]);
    }
    Ok(())
}

fn texture_is_ordered_with_writes_on_other_queues(cx: &Context) -> Outcome {
    let (kernel, reader, writer) = (kernel(cx, "fetch")?, cx.queue(), cx.device().queue()?);
    let (mut buffer, mut out) = (reader.upload(&[1, 2])?, reader.zeros::<i32>(2)?);
    let texture = buffer.texture()?;
    assert_eq!(fetch(cx, &kernel, &texture)?, [1, 2]);
    let hold = cx.hold(&writer)?;
    writer.fill(&mut buffer, 3)?;
    launch!(reader, kernel, Shape::exact(2), (&texture, &mut out))?;
    writer.fill(&mut buffer, 4)?;
    drop(texture);
    assert_waits(reader)?;
    drop(hold);
    assert_eq!(reader.download(&out)?, [3, 3]);
    Ok(())
}

fn texture_is_stale_after_a_resize(cx: &Context) -> Outcome {
    let (kernel, mut buffer) = (kernel(cx, "fetch")?, cx.queue().upload(&[1, 2])?);
    let texture = buffer.texture()?;
    buffer.resize(cx.queue(), 3)?;
    assert_fails(fetch(cx, &kernel, &texture), ErrorKind::Stale, &["`texture`", "resized"]);
    assert_eq!(fetch(cx, &kernel, &buffer.texture()?)?, [1, 2]);
    Ok(())
}

fn texture_shows_a_mirrored_vectors_device_side(cx: &Context) -> Outcome {
    let (kernel, mut x) = (kernel(cx, "fetch")?, cx.queue().mirrored::<i32, i32>(2)?);
    let texture = x.texture()?;
    for values in [[1, 2], [3, 4]] {
        x.host_mut()?.copy_from_slice(&values);
        x.update_device(cx.queue(), ..)?;
        assert_eq!(fetch(cx, &kernel, &texture)?, values);
    }
    Ok(())
}

fn samplers_address_and_blend(cx: &Context) -> Outcome {
    use Addressing::{Border, ClampToEdge, Mirror, Repeat};
    kernel(cx, "sample")?;
    let image = cx.queue().image([3, 2], &[1.0_f32, 2.0, 4.0, 8.0, 16.0, 32.0])?;
    assert_eq!((image.width(), image.height()), (3, 2));
    for (sampler, at, expected) in [
        (Sampler::nearest(ClampToEdge), [1.5, 1.5], 16.0),
        (Sampler::nearest(ClampToEdge), [7.5, -3.5], 4.0),
        (Sampler::nearest(Border), [3.5, 0.5], 0.0),
        (Sampler::nearest(Repeat).normalized(), [1.1, 0.75], 8.0),
        (Sampler::nearest(Mirror).normalized(), [1.1, 0.75], 32.0),
        (Sampler::linear(ClampToEdge), [2.0, 1.0], 13.5),
    ] {
        let texel = sample(cx, &image, sampler, at)?;
        assert_eq!(texel, [expected, 0.0, 0.0, 1.0], "{sampler:?} {at:?}");
    }
    Ok(())
}

fn image_takes_new_texels(cx: &Context) -> Outcome {
    kernel(cx, "sample")?;
    let (other, nearest) = (cx.device().queue()?, Sampler::nearest(Addressing::ClampToEdge));
    let mut image = other.image([2, 2], &[Float4::from([1.0; 4]); 4])?;
    assert_eq!(sample(cx, &image, nearest, [1.5, 1.5])?, [1.0; 4]);
    let mut matrix = other.matrix::<Float4>(2, 2)?;
    other.fill(&mut matrix.block_mut(1.., 1..)?, [2.0, 3.0, 4.0, 5.0].into())?;
    other.copy_to_image(&matrix, &mut image)?;
    assert_eq!(sample(cx, &image, nearest, [1.5, 1.5])?, [2.0, 3.0, 4.0, 5.0]);
    assert_eq!(sample(cx, &image, nearest, [0.5, 1.5])?, [0.0; 4]);
    assert_fails(other.copy_to_image(&matrix.row(0)?, &mut image), ErrorKind::Invalid, &["2 x 2"]);
    Ok(())
}

fn unfit_images_and_arguments_are_refused(cx: &Context) -> Outcome {
    let (sample, queue, widest) = (kernel(cx, "sample")?, cx.queue(), cx.info().max_image[0]);
    assert_fails(queue.image([1, 1], &[0.0_f64]), ErrorKind::Unsupported, &["`f64`", "texel"]);
    assert_fails(queue.image([2, 2], &[0; 3]), ErrorKind::Invalid, &["2 x 2", "3 texels"]);
    assert_fails(queue.image([widest + 1, 1], &[0]), ErrorKind::Invalid, &[&widest.to_string()]);
    assert_fails(queue.zeros::<f32>(0)?.texture(), ErrorKind::Invalid, &["0 texels"]);
    assert_fails(queue.pinned::<f32>(1)?.texture(), ErrorKind::Invalid, &["device or managed"]);

    let (image, buffer) = (queue.image([1, 1], &[0.0_f32])?, queue.zeros::<f32>(4)?);
    let (one, repeat) = (Shape::exact(1), Sampler::nearest(Addressing::Repeat));
    let (texture, valid) = (buffer.texture()?, repeat.normalized());
    let (integers, pick) = (queue.image([1, 1], &[0])?, kernel(cx, "pick")?);
    let linear = Sampler::linear(Addressing::Border);
    for (result, phrase) in [
        (
            launch!(queue, sample, one, (&integers, valid, &buffer, &buffer)),
            "the kernel reads `f32`",
        ),
        (launch!(queue, pick, one, (&image, valid, &buffer)), "texels are `f32`"),
        (launch!(queue, pick, one, (&integers, linear, &buffer)), "blends"),
        (launch!(queue, sample, one, (&image, repeat, &buffer, &buffer)), "normalised"),
        (launch!(queue, sample, one, (&texture, valid, &buffer, &buffer)), "a texture was"),
        (launch!(queue, sample, one, (&buffer, valid, &buffer, &buffer)), "a buffer of `f32` was"),
    ] {
        assert_fails(result, ErrorKind::Argument, &[phrase]);
    }
    Ok(())
}
