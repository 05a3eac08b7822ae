//! Runs each case on each device, by starting this same binary under `mpirun`.
//!
//! It needs no other file. `UCL_TEST_DEVICES` names the devices, and `MPIRUN` the launcher. A case runs
//! by each route that MPI takes, and `UCL_TEST_REQUIRE=direct` fails it on CUDA unless that is both.

mod devices;
mod failures;
mod heat;
mod messages;
mod reductions;
mod routes;

use std::env;
use std::fmt::Debug;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};
use ucl::{ErrorKind, Result};
use ucl_mpi::{Cluster, Route, mpi};

const CASE: &str = "UCL_TEST_CASE";
const ONE_THREAD: &str = "mpi_for_one_thread_is_refused";
const PASSED: &str = "this rank passed";

type Case = (&'static str, usize, fn(&Cluster) -> Result<()>);

macro_rules! cases {
    ($($module:ident::$name:ident on $($ranks:literal)+,)*) => {
        &[$($((stringify!($name), $ranks, $module::$name),)+)*]
    };
}

const CASES: &[Case] = cases![
    devices::ranks_of_a_node_take_a_backends_devices_in_turn on 3,
    devices::ranks_of_different_communicators_take_devices_in_turn on 4,
    devices::id_means_that_device_and_a_missing_one_fails_every_rank on 2,
    devices::ranks_that_start_together_compile_once on 4,
    messages::buffers_views_and_blocks_arrive_and_nothing_else_changes on 2,
    messages::chunks_may_end_within_rows on 2,
    messages::ring_passes_halos_both_ways on 1 2 3,
    messages::halos_arrive_while_the_interior_is_still_running on 2,
    messages::mismatch_is_an_error_on_both_ranks on 2,
    messages::structs_are_compared_by_field on 2,
    messages::failure_of_one_rank_reaches_its_peers_and_no_further on 3,
    messages::message_over_2_gib_arrives on 2,
    reductions::every_operation_combines_all_ranks on 1 3,
    reductions::nan_on_any_rank_is_the_least_and_the_greatest on 2 3,
    reductions::integers_of_every_type_are_exact_or_an_error_on_every_rank on 3,
    reductions::overflow_in_a_later_chunk_leaves_no_half_result on 2,
    reductions::block_of_several_chunks_is_reduced_in_place on 2,
    reductions::disagreement_is_an_error_on_every_rank on 3,
    reductions::reproducible_sum_is_the_same_for_any_number_of_ranks on 1 4,
    routes::direct_route_copies_nothing_or_says_why_not on 2,
    routes::spoiled_data_is_not_sent_and_harms_no_later_message on 2,
    routes::only_the_thread_that_started_mpi_makes_a_cluster on 1,
    failures::failed_driver_call_gives_no_hang_and_no_wrong_data on 2,
    heat::strips_give_the_bits_of_one_device on 1 2 4,
];

fn main() -> ExitCode {
    if let Ok(name) = env::var(CASE) {
        return run_rank(&name);
    }
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(1);
    let cache = tempfile::tempdir().unwrap();
    let devices: Vec<String> = match env::var("UCL_TEST_DEVICES") {
        Ok(names) => names.split(',').map(String::from).collect(),
        Err(_) => ucl::devices().into_iter().map(|device| device.id).collect(),
    };
    assert!(!devices.is_empty(), "there is no device to test on");
    let mut trials = Vec::new();
    for device in devices {
        for &(name, ranks, _) in CASES {
            let (title, is_large) = (format!("{device}::{name}::on_{ranks}"), name.contains("gib"));
            let (device, cache) = (device.clone(), cache.path().to_owned());
            let trial = Trial::test(title, move || launch(name, ranks, &device, &cache));
            let kind = if is_large { "needs 5 GiB" } else { "" };
            trials.push(trial.with_ignored_flag(is_large).with_kind(kind));
        }
    }
    trials.push(Trial::test(ONE_THREAD, || launch(ONE_THREAD, 1, "host", &env::temp_dir())));
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn launch(case: &str, ranks: usize, device: &str, cache: &Path) -> Result<(), Failed> {
    let empty = tempfile::tempdir()?;
    let mut mpirun = Command::new(env::var_os("MPIRUN").unwrap_or("mpirun".into()));
    mpirun.args(["--oversubscribe", "--bind-to", "none", "--timeout", "300", "-n"]);
    mpirun.arg(ranks.to_string()).arg(env::current_exe()?).stdin(Stdio::null());
    mpirun.env(CASE, case).env("UCL_DEVICE", device).env("OMPI_MCA_mpi_yield_when_idle", "1");
    mpirun.env_remove("UCL_CACHE").env_remove("UCL_CHECK").env_remove("UCL_MPI_ROUTE");
    mpirun.env("UCL_CACHE_DIR", if case.ends_with("compile_once") { empty.path() } else { cache });
    if case.ends_with("in_turn") {
        mpirun.env("POCL_DEVICES", "pthread pthread");
        mpirun.env("UCL_DEVICE", device.split(':').next().unwrap_or(device));
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&empty.path().metadata()?) == 0 {
        mpirun.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
    }
    let output = mpirun.output().map_err(|error| format!("cannot start mpirun: {error}"))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let passed = output.status.success() && text.matches(PASSED).count() == ranks;
    if passed { Ok(()) } else { Err(format!("{}\n{text}", output.status).into()) }
}

fn run_rank(name: &str) -> ExitCode {
    // Unwinding would finalise MPI, which waits for the other ranks.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(1);
    }));
    if name == ONE_THREAD {
        let _universe = mpi::initialize();
        routes::mpi_for_one_thread_is_refused();
        println!("{PASSED}");
        return ExitCode::SUCCESS;
    }
    let universe = ucl_mpi::initialize().unwrap();
    let mut cluster = Cluster::open_default(&universe.world()).unwrap();
    let (.., case) = CASES.iter().find(|case| case.0 == name).unwrap();
    cluster.set_route(Route::Staged).unwrap();
    case(&cluster).unwrap();
    let insists = env::var("UCL_TEST_REQUIRE").is_ok_and(|it| it.contains("direct"));
    match cluster.set_route(Route::Direct) {
        Err(why) => assert!(!(insists && cluster.device().info().backend() == "cuda"), "{why}"),
        Ok(()) if name.ends_with("compile_once") => {}
        Ok(()) => case(&cluster).unwrap(),
    }
    // A cluster that outlives MPI refuses work and drops quietly.
    drop(universe);
    assert_fails(cluster.agree(Ok(())), ErrorKind::Unavailable, "MPI is not running");
    println!("{PASSED}");
    ExitCode::SUCCESS
}

#[track_caller]
fn assert_fails<T: Debug>(outcome: Result<T>, kind: ErrorKind, phrase: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(phrase), "{error:?}");
}
