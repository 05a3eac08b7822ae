//! Timelines and profiles, through the API and the environment.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use ucl::{Device, ErrorKind, Shape, Trace};

use super::common::{self, launch};
use crate::{Context, Outcome, Subprocess, assert_fails};

cases![
    profile_counts_kernels_and_bytes,
    timeline_has_one_track_per_queue,
    environment_asks_for_a_trace_and_a_profile;
    once:
    unwritable_trace_is_reported_at_once,
    trace_replaces_no_other_file,
    processes_that_share_the_variable_keep_their_traces,
    each_rank_has_a_trace,
    next_run_replaces_the_trace,
];

/// Uploads 4000 bytes, launches `append` once on one queue and twice on another, and downloads 8.
fn work(device: &Device) -> Outcome {
    let text = include_str!("kernels/common.cl");
    let name = "my \"odd\" \\ kernels.cl";
    let append = device.program_from_file(name).embed(name, text).build()?.kernel("append")?;
    let (first, second, graph) = (device.queue()?, device.queue()?, device.graph());
    let mut x = first.upload(&[0; 1000])?;
    launch!(first, append, Shape::exact(1), (1, &mut x))?;
    launch!(graph, append, Shape::exact(1), (2, &mut x))?;
    (0..2).try_for_each(|_| second.replay(&graph))?;
    assert_eq!(second.download(&x.slice(..2)?)?, [122, 0]);
    Ok(device.finish()?)
}

fn check_timeline(file: &Path) -> Outcome {
    let trace: Value = serde_json::from_slice(&std::fs::read(file)?)?;
    let events = trace["traceEvents"].as_array().expect("it lists events");
    let named = |name: &str| events.iter().filter(|it| it["name"] == name).collect::<Vec<_>>();
    let number = |event: &Value, key: &str| event[key].as_f64().expect("it is a number");
    let (mut launches, upload, download) =
        (named("append"), named("upload")[0], named("download")[0]);
    launches.sort_by(|a, b| number(a, "tid").total_cmp(&number(b, "tid")));
    let tracks: Vec<_> = launches.iter().map(|launch| &launch["tid"]).collect();
    assert_eq!(tracks, [&upload["tid"], &download["tid"], &download["tid"]]);
    assert_ne!(upload["tid"], download["tid"]);
    assert_eq!((&upload["args"]["bytes"], &download["args"]["bytes"]), (&4000.into(), &8.into()));
    assert_eq!(named("my \"odd\" \\ kernels.cl")[0]["cat"], "build");
    for slices in [vec![upload, launches[0]], vec![launches[1], launches[2], download]] {
        assert!(named("thread_name").iter().any(|track| track["tid"] == slices[0]["tid"]));
        // Perfetto drops slices that overlap on a track.
        let ends_before = |a, b| number(a, "ts") + number(a, "dur") <= number(b, "ts") + 0.002;
        assert!(slices.windows(2).all(|pair| ends_before(pair[0], pair[1])), "{slices:?}");
    }
    Ok(())
}

fn profile_counts_kernels_and_bytes(cx: &Context) -> Outcome {
    let trace = Trace::new();
    work(&cx.open(cx.settings().trace(trace.clone())))?;
    let profile = trace.profile();
    let row = |name| profile.entries().iter().find(|entry| entry.name == name).expect(name);
    let figures = |name| (row(name).category, row(name).count, row(name).bytes);
    assert_eq!(figures("append"), ("kernel", 3, 0));
    assert_eq!(
        [figures("upload"), figures("download")],
        [("transfer", 1, 4000), ("transfer", 1, 8)]
    );
    assert!(!row("append").time.is_zero());
    Ok(())
}

fn timeline_has_one_track_per_queue(cx: &Context) -> Outcome {
    let (trace, file) = (Trace::new(), cx.folder().join("my trace.json"));
    work(&cx.open(cx.settings().trace(trace.clone())))?;
    trace.save(&file)?;
    assert_fails(trace.save(cx.folder()), ErrorKind::Io, &["trace"]);
    check_timeline(&file)
}

fn environment_asks_for_a_trace_and_a_profile(cx: &Context) -> Outcome {
    if cx.role().is_some() {
        return work(&ucl::open(cx.id())?);
    }
    let file = cx.folder().join("out.json");
    let printed = cx.subprocess("traced").env("UCL_TRACE", &file).env("UCL_PROFILE", "1").run()?;
    let rows: Vec<Vec<_>> = printed.lines().map(|row| row.split_whitespace().collect()).collect();
    assert!(rows.iter().any(|row| row.starts_with(&["kernel", "append", "3"])), "{printed}");
    assert!(rows.iter().any(|row| row.contains(&"upload") && row.ends_with(&["3.9", "KiB"])));
    check_timeline(&file)
}

fn unwritable_trace_is_reported_at_once(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        let file = cx.folder().join("no such folder/out.json");
        return cx.subprocess("traced").env("UCL_TRACE", file).run().map(drop);
    }
    let saxpy = ucl::open(cx.id()).and_then(|device| device.program(&common::source()).build());
    assert_fails(saxpy, ErrorKind::Io, &["UCL_TRACE", "no such folder"]);
    Ok(())
}

fn trace_replaces_no_other_file(cx: &Context) -> Outcome {
    if cx.role().is_some() {
        assert_fails(
            ucl::open(cx.id()),
            ErrorKind::Io,
            &["UCL_TRACE", "notes.json", "not a trace"],
        );
        return Ok(());
    }
    let notes = cx.write("notes.json", "{\"days\": 365}")?;
    cx.subprocess("traced").env("UCL_TRACE", &notes).run()?;
    assert_fails(Trace::new().save(&notes), ErrorKind::Io, &["not a trace"]);
    assert_eq!(std::fs::read_to_string(notes)?, "{\"days\": 365}");
    Ok(())
}

/// A process that fills `bytes` bytes, by which its trace is known.
fn filler(cx: &Context, bytes: u64) -> Command {
    cx.subprocess(&bytes.to_string()).env("UCL_TRACE", cx.folder().join("out.json")).command()
}

fn fill(cx: &Context, bytes: &str) -> Outcome {
    let device = ucl::open(cx.id())?;
    let _zeros = device.queue()?.zeros::<u8>(bytes.parse()?)?;
    Ok(device.finish()?)
}

/// Each file's name, and the bytes that its process filled.
fn traces(cx: &Context) -> Outcome<Vec<(String, u64)>> {
    let mut traces = Vec::new();
    for file in std::fs::read_dir(cx.folder())? {
        let file = file?;
        let trace: Value = serde_json::from_slice(&std::fs::read(file.path())?)?;
        let mut events = trace["traceEvents"].as_array().expect("it lists events").iter();
        let bytes = events.find_map(|event| event["args"]["bytes"].as_u64());
        traces.push((file.file_name().display().to_string(), bytes.expect("it has the fill")));
    }
    traces.sort();
    Ok(traces)
}

fn processes_that_share_the_variable_keep_their_traces(cx: &Context) -> Outcome {
    if let Some(bytes) = cx.role() {
        return fill(cx, bytes);
    }
    cx.skip_unless(cfg!(unix), "jobs are known by their process groups")?;
    let together = [100, 200, 300].map(|bytes| filler(cx, bytes).spawn());
    for process in together {
        Subprocess::judge(process?.wait_with_output()?)?;
    }
    Subprocess::judge(filler(cx, 400).output()?)?;
    let (names, mut bytes): (Vec<_>, Vec<_>) = traces(cx)?.into_iter().unzip();
    assert_eq!(names, ["out.1.json", "out.2.json", "out.3.json", "out.json"]);
    bytes[..3].sort_unstable();
    assert_eq!(bytes, [100, 200, 300, 400]);
    Ok(())
}

fn each_rank_has_a_trace(cx: &Context) -> Outcome {
    if let Some(bytes) = cx.role() {
        return fill(cx, bytes);
    }
    for (variable, rank) in [("OMPI_COMM_WORLD_RANK", 0), ("PMI_RANK", 1), ("SLURM_PROCID", 2)] {
        Subprocess::judge(filler(cx, 100 + rank).env(variable, rank.to_string()).output()?)?;
    }
    let expected = [("out.json", 100), ("out.rank1.json", 101), ("out.rank2.json", 102)];
    assert_eq!(traces(cx)?, expected.map(|(name, bytes)| (name.to_owned(), bytes)));
    Ok(())
}

fn next_run_replaces_the_trace(cx: &Context) -> Outcome {
    if let Some(bytes) = cx.role() {
        return fill(cx, bytes);
    }
    for bytes in [100, 200] {
        let mut run = filler(cx, bytes);
        // As a shell starts each command.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut run, 0);
        Subprocess::judge(run.output()?)?;
    }
    assert_eq!(traces(cx)?, [("out.json".to_owned(), 200)]);
    Ok(())
}
