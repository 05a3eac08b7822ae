//! Listing, choosing and opening devices.

use ucl::{DeviceKind, ErrorKind, Shape};

use super::common::{self, check_saxpy, launch};
use crate::{Context, Outcome, assert_fails};

cases![
    device_opens_by_its_id_and_its_backend,
    facts_are_plausible,
    a_child_process_sees_the_same_devices,
    clean_source_builds_with_an_empty_log,
    device_opened_twice_survives_one_drop,
    device_reopens_after_it_was_closed,
    environment_chooses_the_default,
    missing_index_lists_the_devices_present,
    resources_of_another_device_are_refused;
    once: best_device_is_a_gpu_if_there_is_one,
    unknown_backend_lists_those_present,
    bad_switch_is_named,
    missing_drivers_leave_the_others_working,
    missing_compiler_says_what_to_install,
];

fn device_opens_by_its_id_and_its_backend(cx: &Context) -> Outcome {
    let queue = ucl::open(cx.id())?.queue()?;
    assert_eq!(queue.device().info().id, cx.id());
    assert_eq!(queue.download(&queue.upload(&[1, 2, 3])?)?, [1, 2, 3]);
    assert_eq!(ucl::open(&format!(" {} ", cx.id().to_uppercase()))?, *queue.device());
    assert_eq!(ucl::open(cx.info().backend())?.info().backend(), cx.info().backend());
    Ok(())
}

fn a_child_process_sees_the_same_devices(cx: &Context) -> Outcome {
    let seen =
        format!("[{:?}]", ucl::devices().iter().map(ToString::to_string).collect::<Vec<_>>());
    if cx.role().is_some() {
        println!("{seen}");
    } else {
        let child = cx.subprocess("list").run()?;
        assert!(child.contains(&seen), "{seen} in the parent, but {child}");
    }
    Ok(())
}

fn clean_source_builds_with_an_empty_log(cx: &Context) -> Outcome {
    assert_eq!(cx.build(r#"__kernel void say(int n) { printf("%d %s", n, "times"); }"#)?.log(), "");
    Ok(())
}

fn facts_are_plausible(cx: &Context) -> Outcome {
    let info = cx.info();
    let listed: Vec<_> = ucl::devices().into_iter().filter(|it| it.id == cx.id()).collect();
    assert_eq!(listed.iter().map(|it| &it.name).collect::<Vec<_>>(), [&info.name]);
    for text in [&info.name, &info.vendor, &info.driver_version] {
        assert!(!text.is_empty() && text.trim() == text && !text.contains('\0'), "{info:?}");
    }
    assert!(info.compute_units >= 1 && info.warp_width.is_power_of_two(), "{info:?}");
    assert!(info.sub_group_width.is_power_of_two(), "{info:?}");
    assert!((1 << 20..=info.total_memory).contains(&info.max_allocation), "{info:?}");
    assert!((1..=info.total_memory).contains(&cx.device().free_memory()?), "{info:?}");
    assert!(info.max_block.iter().all(|side| (1..=info.max_block_items).contains(side)));
    assert!(info.max_grid.iter().all(|&blocks| blocks >= 65_535), "{info:?}");
    assert!(info.max_local_memory >= 16 << 10 && info.max_constant_memory >= 64 << 10);
    assert_eq!(info.capabilities.images, info.max_texture > 0);
    assert!(info.kind != DeviceKind::Cpu || info.shares_host_memory);
    if cx.is_on("cuda") {
        assert_eq!((info.kind, info.warp_width, info.fp64), (DeviceKind::Gpu, 32, true));
        assert!(info.clock_mhz > 100 && info.uuid.is_some(), "{info:?}");
    }
    Ok(())
}

fn device_opened_twice_survives_one_drop(cx: &Context) -> Outcome {
    let shared = [ucl::open(cx.id())?, ucl::open(cx.id())?];
    let apart = [ucl::open_with(cx.id(), cx.settings())?, ucl::open_with(cx.id(), cx.settings())?];
    assert!(shared[0] == shared[1] && apart[0] != apart[1]);
    for [dropped, kept] in [shared, apart] {
        let saxpy = kept.program(&common::source()).build()?.kernel("saxpy")?;
        check_saxpy(&dropped.program(&common::source()).build()?.kernel("saxpy")?)?;
        drop(dropped);
        check_saxpy(&saxpy)?;
    }
    Ok(())
}

fn device_reopens_after_it_was_closed(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        // Only a new process has nothing else that keeps the driver's context.
        return cx.subprocess("alone").run().map(drop);
    }
    for _ in 0..2 {
        let device = ucl::open(cx.id())?;
        let weak = device.downgrade();
        check_saxpy(&device.program(&common::source()).build()?.kernel("saxpy")?)?;
        drop(device);
        assert!(weak.upgrade().is_none());
    }
    Ok(())
}

fn environment_chooses_the_default(cx: &Context) -> Outcome {
    match cx.role() {
        Some("present") => {
            assert_eq!(ucl::open_default()?.info().id, cx.id());
            assert_eq!(ucl::open_with("default", cx.settings())?.info().id, cx.id());
            let like: Vec<_> = ucl::devices_like("default")?.into_iter().map(|it| it.id).collect();
            assert_eq!(like, [cx.id()]);
        }
        Some(_) => drop(assert_fails(ucl::open_default(), ErrorKind::NotFound, &["UCL_DEVICE"])),
        None => {
            cx.subprocess("present").env("UCL_DEVICE", cx.id()).run()?;
            cx.subprocess("absent").env("UCL_DEVICE", format!("{}99", cx.id())).run()?;
        }
    }
    Ok(())
}

fn missing_index_lists_the_devices_present(cx: &Context) -> Outcome {
    for index in ["999", "-1", "", "first", "18446744073709551616"] {
        let name = format!("{}:{index}", cx.info().backend());
        assert_fails(ucl::open(&name), ErrorKind::NotFound, &[&name, cx.id(), &cx.info().name]);
    }
    Ok(())
}

fn resources_of_another_device_are_refused(cx: &Context) -> Outcome {
    let (queue, other) = (cx.queue(), cx.open(cx.settings()).queue()?);
    let append = common::kernel(cx, "append")?;
    let (mut own, mut foreign) = (queue.upload(&[1])?, other.upload(&[2])?);
    for result in [
        launch!(queue, append, Shape::exact(1), (3, &mut foreign)),
        launch!(other, append, Shape::exact(1), (3, &mut own)),
        queue.fill(&mut foreign, 3),
        queue.write(&[3], &mut foreign),
        queue.download(&foreign).map(drop),
        foreign.resize(queue, 2),
        other.replay(&cx.device().graph()),
        cx.device().graph().fill(&mut foreign, 3),
    ] {
        assert_fails(result, ErrorKind::Invalid, &["another device", "opened separately"]);
    }
    for info in ucl::devices().iter().filter(|info| info.id != cx.id()) {
        let mut foreign = ucl::open_with(&info.id, cx.settings())?.queue()?.upload(&[2])?;
        let result = launch!(queue, append, Shape::exact(1), (3, &mut foreign));
        assert_fails(result, ErrorKind::Invalid, &[&info.id, cx.id()]);
    }
    assert_eq!((queue.download(&own)?, other.download(&foreign)?), (vec![1], vec![2]));
    Ok(())
}

fn best_device_is_a_gpu_if_there_is_one(_: &Context) -> Outcome {
    let (all, best) = (ucl::devices(), ucl::open_default()?);
    let has_gpu = all.iter().any(|info| info.kind == DeviceKind::Gpu);
    assert_eq!(best.info().kind == DeviceKind::Gpu, has_gpu);
    if all.iter().any(|info| info.backend() == "cuda" && !info.shares_host_memory) {
        assert_eq!(best.info().backend(), "cuda");
    }
    Ok(())
}

fn unknown_backend_lists_those_present(_: &Context) -> Outcome {
    for name in ["vulkan:0", "", ":", "cuda0"] {
        assert_fails(ucl::open(name), ErrorKind::NotFound, &["cuda, opencl, host"]);
    }
    Ok(())
}

fn bad_switch_is_named(cx: &Context) -> Outcome {
    let Some(name) = cx.role() else {
        let names = ["UCL_CHECK", "UCL_PROFILE", "UCL_CACHE", "UCL_CACHE_MIB"];
        return names.iter().try_for_each(|it| cx.subprocess(it).env(it, "maybe").run().map(drop));
    };
    assert_fails(ucl::open(cx.id()), ErrorKind::Invalid, &[name, "maybe"]);
    Ok(())
}

fn missing_drivers_leave_the_others_working(cx: &Context) -> Outcome {
    cx.skip_unless(cfg!(all(feature = "host", feature = "opencl")), "a backend is not built in")?;
    cx.skip_unless(cfg!(unix), "no variable hides a driver from this system's OpenCL loader")?;
    if cx.role().is_none() {
        let hidden = cx.subprocess("hidden").env("CUDA_VISIBLE_DEVICES", "");
        let mut hidden = hidden.env("OCL_ICD_VENDORS", cx.folder()).command();
        return crate::Subprocess::judge(hidden.env_remove("OCL_ICD_FILENAMES").output()?)
            .map(drop);
    }
    let cuda = assert_fails(ucl::open("cuda"), ErrorKind::Unavailable, &["cuda"]).to_string();
    // A driver that is installed is only hidden.
    assert!(
        cuda.contains("install NVIDIA's driver") || cuda.contains("CUDA_VISIBLE_DEVICES"),
        "{cuda}"
    );
    assert_fails(ucl::open("opencl:0"), ErrorKind::Unavailable, &["install"]);
    let missing = ucl::backends().into_iter().filter(|backend| backend.devices.is_err());
    assert_eq!(missing.map(|backend| backend.name).collect::<Vec<_>>(), ["cuda", "opencl"]);
    let queue = ucl::open("host")?.queue()?;
    assert_eq!(queue.download(&queue.upload(&[4, 5])?)?, [4, 5]);
    assert!(!["cuda", "opencl"].contains(&ucl::open_default()?.info().backend()));
    Ok(())
}

fn missing_compiler_says_what_to_install(cx: &Context) -> Outcome {
    cx.skip_unless(cfg!(all(feature = "host", feature = "cuda")), "a backend is not built in")?;
    if cx.role().is_none() {
        let nowhere = cx.folder().join("nowhere");
        let bare = cx.subprocess("bare").env("PATH", cx.folder()).env("CXX", "");
        return bare.env("UCL_NVRTC", nowhere).env("UCL_CACHE", "0").run().map(drop);
    }
    let built = ucl::open("host").and_then(|host| host.program(&common::source()).build());
    let advice = match std::env::consts::OS {
        "windows" => "MinGW",
        "macos" => "xcode",
        _ => "apt",
    };
    assert_fails(built, ErrorKind::Unavailable, &["install", "C++", advice]);
    #[cfg(feature = "cuda")]
    assert!(
        ucl::compile_for_cuda(&common::source(), "sm_90")
            .is_err_and(|error| error.to_string().contains("UCL_NVRTC"))
    );
    Ok(())
}
