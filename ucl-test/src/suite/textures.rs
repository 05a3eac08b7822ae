//! CUDA's texture and surface objects. On CUDA these cases ask the hardware.

use ucl::vector::{Float4, Int4};
use ucl::{Addressing, ErrorKind, Kernel, Language, Sampler, Shape, Source};

use super::common::launch;
use super::image_writes::{is_near, places, sampled, samplers};
use crate::{Context, Outcome, assert_fails};

cases![
    fetch_reads_a_buffer_and_gives_zero_outside,
    images_are_addressed_and_filtered_as_on_cuda,
    image_has_one_level_and_no_layers,
    references_are_passed_after_the_parameters,
    weights_have_eight_bits,
    textures_and_surfaces_share_images_with_portable_kernels,
    surfaces_count_bytes_and_heed_their_modes,
    unfit_objects_and_offsets_are_refused,
];

/// The kernel of this name as C and, where that takes another way, as C++.
fn kernels(cx: &Context, name: &str) -> Outcome<Vec<Kernel>> {
    cx.skip_unless(cx.info().capabilities.images, "the device has no images")?;
    let source = Source::from_text(include_str!("kernels/textures.cu")).language(Language::Cuda);
    let templates = cx.is_on("host").then(|| source.clone().define("TEMPLATES", 1));
    [source].iter().chain(&templates).map(|it| Ok(cx.build_source(it)?.kernel(name)?)).collect()
}

fn block(items: impl ucl::Extent) -> Shape {
    Shape::grid(1).block(items)
}

fn fetch_reads_a_buffer_and_gives_zero_outside(cx: &Context) -> Outcome {
    let queue = cx.queue();
    for fetch in kernels(cx, "fetch")? {
        let reals = queue.upload(&[1.5_f32, 2.5, 3.5])?.texture()?;
        let pairs = queue.upload(&[[-1, 0, 0, 2], [3, 0, 0, -4]].map(Int4::from))?.texture()?;
        let mut out = queue.zeros::<f32>(8)?;
        launch!(queue, fetch, block(4), (&reals, &pairs, &mut out))?;
        assert_eq!(queue.download(&out)?, [3.5, -1.0, 2.5, 2.0, 1.5, 3.0, 0.0, -4.0]);
    }
    Ok(())
}

/// What `sample` reads at `places` of images of 8, 8 x 2 and 8 x 2 x 4 of the `texels`.
fn read(
    kernel: &Kernel,
    texels: &[f32],
    sampler: Sampler,
    places: &[[f32; 3]],
) -> Outcome<Vec<[f32; 4]>> {
    let queue = kernel.device().queue()?;
    let (line, plane) = (queue.image(8, &texels[..8])?, queue.image([8, 2], &texels[..16])?);
    let volume = queue.image([8, 2, 4], texels)?;
    let at = queue
        .upload(&Vec::from_iter(places.iter().map(|&[x, y, z]| Float4::from([x, y, z, 0.0]))))?;
    let mut out = queue.zeros::<Float4>(places.len())?;
    let [line, plane, volume] = [&line, &plane, &volume].map(|it| it.sampled(sampler));
    launch!(queue, kernel, block(places.len()), (line, plane, volume, &at, &mut out))?;
    Ok(queue.download(&out)?.into_iter().map(Into::into).collect())
}

fn images_are_addressed_and_filtered_as_on_cuda(cx: &Context) -> Outcome {
    const SIZE: [usize; 3] = [8, 2, 4];
    let value = |i: usize| (i * 7 % 67) as f32 - 9.0;
    let (texels, places) = (Vec::from_iter((0..64).map(value)), places());
    for sample in kernels(cx, "sample")? {
        for (sampler, how, [a, b, c]) in samplers(SIZE) {
            let at = Vec::from_iter(places.iter().map(|[x, y, z]| [x / a, y / b, z / c]));
            for (&place, got) in places.iter().zip(read(&sample, &texels, sampler, &at)?) {
                let wanted = [1, 2, 3].map(|axes| sampled(value, &SIZE[..axes], place, how));
                assert!(
                    is_near(cx, &got, &wanted),
                    "{sampler:?} at {place:?}: {got:?}, not {wanted:?}"
                );
            }
        }
    }
    Ok(())
}

fn image_has_one_level_and_no_layers(cx: &Context) -> Outcome {
    let queue = cx.queue();
    for level in kernels(cx, "level")? {
        let (image, mut out) = (queue.image([2, 1], &[7, -300])?, queue.zeros::<i32>(1)?);
        launch!(queue, level, block(1), (&image, &mut out))?;
        assert_eq!(queue.download(&out)?, [-300]);
        if let Ok(layer) = level.program().kernel("layer") {
            let launched = launch!(queue, layer, block(1), (&image, &mut queue.zeros::<f32>(1)?));
            assert_fails(
                launched.and_then(|()| queue.finish()),
                ErrorKind::Fault,
                &["<source>:42", "`tex2DLayered`"],
            );
        }
    }
    Ok(())
}

fn references_are_passed_after_the_parameters(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().capabilities.images, "the device has no images")?;
    let source = Source::from_text(include_str!("kernels/references.cu")).language(Language::Cuda);
    let (queue, functor) = (cx.queue(), source.clone().define("FUNCTOR", 1));
    let cells = queue.upload(&[[0, 0, 0, 7], [0, 0, 0, 8]].map(Int4::from))?.texture()?;
    let plane = queue.image([3, 1], &[2.0_f32, 4.0, 8.0])?;
    for source in [source].iter().chain((!cx.is_on("opencl")).then_some(&functor)) {
        let gather = cx.build_source(source)?.kernel("gather")?;
        let names = gather.signature().parameters.iter().filter_map(|it| it.name.as_deref());
        assert_eq!(Vec::from_iter(names), ["out", "cells", "plane", "copy"]);
        let (mut out, mut copy) = (queue.zeros::<f32>(2)?, queue.image([2, 1], &[0.0_f32; 2])?);
        let blended = plane.sampled(Sampler::linear(Addressing::ClampToEdge));
        launch!(queue, gather, block(2), (&mut out, &cells, blended, &mut copy))?;
        assert_eq!(queue.download(&out)?, [7203.0, 8206.0]);
        assert_eq!(queue.download_image(&copy)?, [7203.0, 8206.0]);
    }
    Ok(())
}

fn weights_have_eight_bits(cx: &Context) -> Outcome {
    let texels = Vec::from_iter((0..64).map(|i| 256.0 * i as f32));
    let places = [0.25, 0.75, 77.125, 200.875, 255.75].map(|steps| [0.5 + steps / 256.0, 0.5, 0.5]);
    for sample in kernels(cx, "sample")? {
        let got = read(&sample, &texels, Sampler::linear(Addressing::ClampToEdge), &places)?;
        assert_eq!(got, [0.0, 1.0, 77.0, 201.0, 256.0].map(|it| [it, it, it, 0.0]));
    }
    Ok(())
}

fn textures_and_surfaces_share_images_with_portable_kernels(cx: &Context) -> Outcome {
    let (copies, queue, other) = (kernels(cx, "copy")?, cx.queue(), cx.device().queue()?);
    let scale = cx.build(include_str!("kernels/image_writes.cl"))?.kernel("scale")?;
    let texels = |w: fn(f32) -> f32| {
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|x| Float4::from([0.0, 0.0, 0.0, w(x)]))
    };
    for copy in copies {
        let (mut a, mut b) =
            (queue.image([3, 2], &texels(|x| x))?, queue.image([3, 2], &texels(|_| 0.0))?);
        launch!(queue, copy, block([3, 2]), (&a, &mut b))?;
        assert_eq!(queue.download_image(&b)?, texels(|x| x + 1.0));
        queue.copy_to_image(&queue.upload(&texels(|x| -x))?, &mut a)?;
        launch!(queue, copy, block([3, 2]), (&a, &mut b))?;
        launch!(other, copy, block([3, 2]), (&b, &mut a))?;
        assert_eq!(queue.download_image(&a)?, texels(|x| 2.0 - x));

        let (doubling, adding) = (cx.device().graph(), cx.device().graph());
        launch!(doubling, scale, block([3, 2]), (&a, &mut b, 2.0_f32))?;
        launch!(adding, copy, block([3, 2]), (&b, &mut a))?;
        for graph in [&doubling, &adding, &doubling, &adding] {
            queue.replay(graph)?;
        }
        assert_eq!(queue.download_image(&a)?, texels(|x| 4.0 * (2.0 - x) + 3.0));
    }
    Ok(())
}

fn surfaces_count_bytes_and_heed_their_modes(cx: &Context) -> Outcome {
    let queue = cx.queue();
    for poke in kernels(cx, "poke")? {
        let mut volume = queue.image([2, 1, 2], &[5_u32, 6, 0x0403_0201, 0x4030_2010])?;
        let mut out = queue.zeros::<u32>(4)?;
        launch!(queue, poke, block(2), (&mut volume, &mut out))?;
        assert_eq!(queue.download_image(&volume)?, [5, 6, 0x0403_0301, 0x4030_3010]);
        assert_eq!(queue.download(&out)?, [5, 0, 6, 0]);
        // On CUDA, a trap would end the context.
        if !cx.is_on("cuda") {
            let outside =
                launch!(queue, poke, block(1), (&mut queue.image([1, 1, 1], &[0_u32])?, &mut out));
            let error = outside.and_then(|()| queue.finish()).unwrap_err().to_string();
            assert!(error.contains("<source>:32") && error.contains("surface"), "{error}");
        }
    }
    Ok(())
}

fn unfit_objects_and_offsets_are_refused(cx: &Context) -> Outcome {
    let (queue, blend) = (cx.queue(), Sampler::linear(Addressing::ClampToEdge));
    for copy in kernels(cx, "copy")? {
        let (integers, mut image) =
            (queue.image([1, 1], &[0])?, queue.image([1, 1], &[Float4::from([0.0; 4])])?);
        let repeat = Sampler::nearest(Addressing::Repeat);
        let mut texture = queue.zeros::<f32>(4)?.texture()?;
        for (result, phrase) in [
            (launch!(queue, copy, block(1), (integers.sampled(blend), &mut image)), "blends"),
            (launch!(queue, copy, block(1), (integers.sampled(repeat), &mut image)), "normalised"),
            (launch!(queue, copy, block(1), (&integers, &mut texture)), "as a surface"),
        ] {
            assert_fails(result, ErrorKind::Argument, &[phrase]);
        }
        let shifted = launch!(queue, copy, block(1).offset(1), (&integers, &mut image));
        assert_fails(shifted, ErrorKind::Shape, &["no global offset"]);
    }
    Ok(())
}
