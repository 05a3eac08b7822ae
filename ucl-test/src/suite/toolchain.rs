//! How the host backend runs its compiler.

use ucl::Settings;

use crate::{Context, Outcome};

cases![compiler_is_asked_for_its_version_once, interrupted_build_leaves_no_folder];

fn compiler_is_asked_for_its_version_once(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    cx.skip_unless(cfg!(unix), "the compiler's stand-in is a shell script")?;
    if cx.role().is_some() {
        for name in ["first", "second"] {
            let source = format!("__kernel void {name}(void) {{}}");
            cx.open(Settings::plain()).program_from_text(source).build()?;
        }
        return Ok(());
    }
    let compiler = std::env::var("CXX").ok().filter(|name| !name.is_empty());
    let compiler = compiler.unwrap_or("c++".into());
    cx.write("noting.sh", format!("echo \"$1\" >> runs\nexec {compiler} \"$@\"\n"))?;
    cx.subprocess("build").env("CXX", "sh noting.sh").current_dir(cx.folder()).run()?;
    let runs = std::fs::read_to_string(cx.folder().join("runs"))?;
    assert_eq!(
        runs.lines().map(|first| first == "--version").collect::<Vec<_>>(),
        [true, false, false]
    );
    Ok(())
}

/// The compiler's stand-in signals the builder's whole group, as Ctrl-C does.
fn interrupted_build_leaves_no_folder(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    cx.skip_unless(cfg!(unix), "the compiler's stand-in is a shell script")?;
    if cx.role().is_some() {
        cx.open(Settings::plain()).program_from_text("__kernel void k(void) {}").build()?;
        return Ok(());
    }
    let temporary = cx.folder().join("my tmp");
    std::fs::create_dir(&temporary)?;
    for signal in ["INT", "TERM", "KILL"] {
        let script =
            format!("[ \"$1\" = --version ] && exit\nls \"$TMPDIR\" > seen\nkill -{signal} 0\n");
        cx.write("signalling.sh", script)?;
        let builder = cx.subprocess("build").env("CXX", "sh signalling.sh");
        let mut builder = builder.env("TMPDIR", &temporary).command();
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut builder, 0);
        assert!(!builder.current_dir(cx.folder()).output()?.status.success());
        assert_eq!(std::fs::read_to_string(cx.folder().join("seen"))?, "program.cpp\n");
        // The folder goes just after the process.
        while std::fs::read_dir(&temporary)?.next().is_some() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }
    Ok(())
}
