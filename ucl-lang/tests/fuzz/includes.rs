//! Random graphs of headers, against a model that follows them by number.

use std::collections::BTreeSet;

use ucl_harness::property::{Rng, check, word};
use ucl_lang::{Dialect, Options, Sources, Target};

const PATHS: [&str; 6] = ["k.cl", "a.h", "my lib/b.h", "my lib/deep/c.h", "inc/d.h", "inc/é.h"];

/// A line for each file: how it guards itself, and the files that it includes.
fn graph(rng: &mut Rng) -> String {
    let file = |_| {
        let included: String = (0..rng.u8(..3)).map(|_| word(rng, "0 1 2 3 4 5")).collect();
        format!("{} {included}\n", word(rng, "once once macro macro none"))
    };
    PATHS.map(file).concat()
}

fn files(graph: &str) -> Vec<(&str, Vec<usize>)> {
    let numbers = |digits: &str| digits.bytes().map(|digit| usize::from(digit - b'0')).collect();
    let lines = graph.lines().filter_map(|line| line.split_once(' '));
    lines.map(|(guard, included)| (guard, numbers(included))).collect()
}

/// One of the ways in which the file `from` can name the file `to`.
fn spelling(rng: &mut Rng, from: usize, to: usize) -> String {
    let up = "../".repeat(PATHS[from].matches('/').count());
    match PATHS[to].strip_prefix("inc/").filter(|_| rng.bool()) {
        Some(name) => format!("<{name}>"),
        None => format!("\"{}{up}{}\"", word(rng, " ./"), PATHS[to]),
    }
}

/// The files in the order in which their ends are read, or nothing for a cycle without end.
fn follow(
    files: &[(&str, Vec<usize>)],
    file: usize,
    depth: usize,
    seen: &mut BTreeSet<usize>,
) -> Option<Vec<usize>> {
    let (guard, included) = &files[file];
    if !seen.insert(file) && *guard != "none" {
        return Some(Vec::new());
    } else if depth > 100 {
        return None;
    }
    let inner = included.iter().map(|&next| follow(files, next, depth + 1, seen));
    Some([inner.collect::<Option<Vec<_>>>()?.concat(), vec![file]].concat())
}

#[test]
fn headers_are_read_in_order_and_a_cycle_is_refused() {
    check(100, graph, |graph, rng| {
        let (files, mut sources) = (files(graph), Sources::default());
        sources.roots.push(PATHS[0].into());
        sources.include_dirs.push("inc".into());
        for (index, (guard, included)) in files.iter().enumerate() {
            let lines =
                included.iter().map(|&to| format!("#include {}\n", spelling(rng, index, to)));
            let text = format!("{}struct {{ int file{index}; }};\n", lines.collect::<String>());
            let text = match *guard {
                "once" => format!("#pragma once\n{text}"),
                "macro" => format!("#ifndef SEEN{index}\n#define SEEN{index}\n{text}#endif"),
                _ => text,
            };
            sources.embedded.insert(PATHS[index].into(), text.into());
        }
        let translate = |sources: &_| {
            ucl_lang::translate(sources, &Options::default(), &Target::new(Dialect::OpenCl))
        };
        let (mut reached, bundle) = (BTreeSet::new(), ucl_lang::bundle(&sources).unwrap());
        let Some(expected) = follow(&files, 0, 0, &mut reached) else {
            let error = translate(&sources).unwrap_err();
            assert!(error.message.contains("includes nest deeper"), "{error}");
            return false;
        };
        let translation = translate(&sources).unwrap();
        let read = translation.code.split("int file").skip(1).map(|it| it[..1].parse().unwrap());
        assert_eq!(read.collect::<Vec<usize>>(), expected);

        let all = bundle.headers.iter().fold(bundle.code.clone(), |all, header| all + &header.1);
        let bundled = (0..PATHS.len()).filter(|index| all.contains(&format!("file{index};")));
        assert_eq!(bundled.collect::<BTreeSet<_>>(), reached);

        // A saved program is rebuilt from the files that were read.
        sources.embedded = translation.files;
        assert_eq!(translate(&sources).unwrap().code, translation.code);
        true
    });
}

/// Random directives, in which each `#include` has a header of its own.
fn directives(rng: &mut Rng, depth: usize, headers: &mut usize) -> String {
    let mut text = String::new();
    for _ in 0..rng.u8(..5) {
        let (own, any) = (word(rng, "A B C"), word(rng, "A B C cl_a cl_b MEM_THREADS"));
        let [first, second] = [any, word(rng, "A B cl_a cl_b 0 1")].map(|name| {
            if rng.bool() && !name.starts_with(['0', '1']) {
                format!("defined {name}")
            } else {
                name.into()
            }
        });
        let condition = format!("{first} {} {second}", word(rng, "&& || == > &&! ||!"));
        text += &match rng.u8(..if depth < 3 { 6 } else { 4 }) {
            0 => format!("#define {own} {}\n", word(rng, "0 1 2 A cl_a")),
            1 => format!("#undef {any}\n"),
            2 | 3 => {
                *headers += 1;
                format!("#include \"{headers}\"\n")
            }
            _ => {
                let [a, b, c] = [(); 3].map(|()| directives(rng, depth + 1, headers));
                let test = word(rng, "ifdef ifndef if");
                let rest = [format!("#elif {condition}\n{b}"), format!("#else\n{c}")];
                let rest: String = rest.into_iter().filter(|_| rng.bool()).collect();
                format!("#{test} {any}\n{a}{rest}#endif\n")
            }
        };
    }
    text
}

#[test]
fn an_inventory_has_what_each_device_reads() {
    let program = |rng: &mut Rng| directives(rng, 0, &mut 0);
    check(500, program, |text, _| {
        let mut sources = Sources::default();
        sources.roots.push("k.cl".into());
        sources.embedded.insert("k.cl".into(), text.as_bytes().into());
        let headers = text.split('"').skip(1).step_by(2);
        sources.embedded.extend(headers.map(|name| (name.into(), "".into())));
        let needed = ucl_lang::inventory(&sources, &Options::default(), false).unwrap().files;
        for extensions in ["", "cl_a", "cl_b", "cl_a cl_b"] {
            for warp_width in [1, 32] {
                let mut target = Target::new(Dialect::OpenCl);
                target.extensions = extensions.split(' ').map(String::from).collect();
                target.warp_width = warp_width;
                let read =
                    ucl_lang::translate(&sources, &Options::default(), &target).unwrap().files;
                assert!(read.keys().all(|path| needed.contains_key(path)), "{target:?}");
            }
        }
        needed.len() > 1
    });
}
