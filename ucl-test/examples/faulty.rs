//! Runs faulty kernels or their twins for scripts/compare_checkers.py, on the default device.
//!
//! `faulty FAMILY` lists a family's kernels. `faulty FAMILY (faulty | mended) (optimised | debug) KERNEL...`
//! runs those, and prints each name before its launch. It ends if the device is lost or hangs.

use std::error::Error;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use ucl::ErrorKind;
use ucl_test::faulty::FAMILIES;

/// A split barrier can hang a GPU.
const PATIENCE: Duration = Duration::from_secs(5);

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let named =
        FAMILIES.into_iter().find(|it| arguments.first().is_some_and(|name| name == it.name));
    let family = named.ok_or("the first argument is bounds, races, barriers or unwritten")?;
    let [_, form, build, names @ ..] = &arguments[..] else {
        family.faults().iter().for_each(|fault| println!("{}", fault.name));
        return Ok(());
    };
    let device = ucl::open_default()?;
    let builder = family.program(&device, form == "faulty");
    let program = if build == "debug" { builder.debug() } else { builder }.build()?;
    let queue = device.queue()?;
    for fault in family.faults().iter().filter(|fault| names.iter().any(|name| name == fault.name))
    {
        println!("running {}", fault.name);
        let (_running, ended) = channel::<()>();
        std::thread::spawn(move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                std::process::abort();
            }
        });
        // SAFETY: a fault can harm only this process, which is there to be watched.
        match unsafe { fault.run(&program, &queue)? } {
            Err(error) if error.kind() == ErrorKind::Check => {
                println!("checked {}: {error}", fault.name)
            }
            outcome => outcome?,
        }
    }
    Ok(())
}
