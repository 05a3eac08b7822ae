//! Input within a limit is taken, and input past it is refused, whatever stack the caller has.

use ucl_lang::Dialect;

use crate::{DIALECTS, assert_refused, sources, translate, translate_sources};

fn in_kernel(body: &str) -> String {
    format!(
        "#define F(x) x\nint f(int x) {{ return x; }} kernel void k(global int *o, int a) {{ {body} }}"
    )
}

#[test]
fn nesting_is_bounded() {
    let shapes = [
        ("", "(a + ", "1", ")", ";"),
        ("", "f(", "1", ")", ";"),
        ("", "abs(", "1", ")", ";"),
        ("", "o[", "1", "]", ";"),
        ("", "F(", "1", ")", ";"),
        ("", "- ", "1", "", ";"),
        ("", "a ? 1 : ", "1", "", ";"),
        ("", "a = ", "1", "", ";"),
        ("int4 v = ", "(int4)(", "1", ")", ";"),
        ("int x = ", "{", "1", "}", ";"),
        ("int ", "(", "x", ")", ";"),
        ("", "{", "", "}", ""),
        ("", "if (a) {", ";", "}", ""),
        ("", "while (a) ", ";", "", ""),
        ("\n#if ", "(", "1", ")", "\n#endif\n"),
    ];
    let check = move || {
        for (before, open, middle, close, after) in shapes {
            let nest =
                |n| in_kernel(&[before, &open.repeat(n), middle, &close.repeat(n), after].concat());
            translate(&nest(256), Dialect::Host).unwrap();
            assert_refused(translate(&nest(257), Dialect::Host), &["limit of 256"]);
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn long_chains_are_bounded() {
    let sum = |terms| in_kernel(&format!("o[0] = a{};", " + a".repeat(terms)));
    translate(&sum(16_384), Dialect::Cuda).unwrap();
    assert_refused(translate(&sum(16_385), Dialect::Cuda), &["limit of 16384 operators"]);
    let chain =
        |branches| in_kernel(&format!("if (a) ; {} else ;", "else if (a) ; ".repeat(branches)));
    translate(&chain(4096), Dialect::Cuda).unwrap();
    assert_refused(translate(&chain(4097), Dialect::Cuda), &["limit of 4096 branches"]);
    let table = format!("constant float t[] = {{ {} }};", "1.0f / 3, ".repeat(17_000));
    translate(&table, Dialect::Cuda).unwrap();
}

#[test]
fn the_tallest_tree_fits_the_stack() {
    // Each comparison adds a conversion, and the branches lie around them all.
    let tall = format!("o[0] = get_global_id(0){};", " < 0.5f".repeat(16_384));
    let body = format!("if (a) ; {} else {tall}", "else if (a) ; ".repeat(4096));
    for dialect in DIALECTS {
        translate(&in_kernel(&body), dialect).unwrap();
    }
    let ring = "struct S { struct S *next[1][1][1]; } s;";
    let chain = format!("{ring} s{};", ".next[0][0][0][0]".repeat(16_000));
    assert_refused(translate(&in_kernel(&chain), Dialect::Host), &["limit of 16384 operators"]);
}

#[test]
fn types_are_bounded() {
    let structs = |count: u64| {
        let each = (0..count).map(|n| format!("typedef struct {{ T{n} a; }} T{};", n + 1));
        format!("typedef int T0; {}", each.collect::<String>())
    };
    type Body<'a> = &'a dyn Fn(u64) -> String;
    let cases: [(Body<'_>, u64, &str); 6] = [
        (&|n| format!("int {}p;", "*".repeat(n as usize)), 64, "limit of 64"),
        (&|n| format!("int p{};", "[1]".repeat(n as usize)), 64, "limit of 64"),
        (&structs, 64, "limit of 64"),
        (&|n| format!("typedef char big[{n}];"), 4 << 30, "limit of 4 GiB"),
        (&|n| format!("int x __attribute__((aligned(1 << {n})));"), 12, "4096"),
        (&|n| format!("int sparse[] = {{ [{n}] = 1 }};"), 1 << 20, "skip more than"),
    ];
    for (body, limit, why) in cases {
        translate(&in_kernel(&body(limit)), Dialect::Cuda).unwrap();
        assert_refused(translate(&in_kernel(&body(limit + 1)), Dialect::Host), &[why]);
    }
    let overflowing = in_kernel("int big[1L << 40][1L << 40];");
    assert_refused(translate(&overflowing, Dialect::Host), &["limit of 4 GiB"]);
}

#[test]
fn includes_are_bounded() {
    let nest = |depth: usize| {
        let mut sources = sources(&[("0", ""), (&depth.to_string(), "")]);
        let file = |n: usize| (n.to_string().into(), format!("#include \"{}\"", n + 1).into());
        sources.embedded.extend((0..depth).map(file));
        translate_sources(&sources)
    };
    nest(200).unwrap();
    assert_refused(nest(201), &["limit of 200"]);
}

#[test]
fn source_is_bounded() {
    // The root counts as 1 KiB.
    let with_last = |bytes: usize| {
        let root = "#include \"a\"\n".repeat(63) + "#include \"b\"";
        let [a, b] = [1 << 20, bytes].map(|bytes| "/".repeat(bytes));
        translate_sources(&sources(&[("k.cl", &root), ("a", &a), ("b", &b)]))
    };
    with_last((1 << 20) - 1024).unwrap();
    assert_refused(with_last((1 << 20) - 1023), &["limit of 64 MiB"]);
}

#[test]
fn an_include_cycle_is_refused() {
    let sources = sources(&[("a.h", "#include \"b.h\""), ("b.h", "#include \"a.h\"")]);
    assert_refused(translate_sources(&sources), &["limit of 200", "#pragma once"]);
}

#[test]
fn includes_that_double_are_refused() {
    let padding = " ".repeat(100_000);
    let text = |n: usize| format!("//{padding}\n#include \"{0}\"\n#include \"{0}\"", n + 1);
    let mut sources = sources(&[("0", ""), ("60", "")]);
    sources.embedded.extend((0..60).map(|n| (n.to_string().into(), text(n).into())));
    assert_refused(translate_sources(&sources), &["limit of 64 MiB"]);
}

#[test]
fn macros_that_double_are_refused() {
    let word = "w".repeat(1000);
    let doubling: String = (0..60).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    let text = format!("#define M0 {word}\n{doubling}M60");
    assert_refused(translate(&text, Dialect::Host), &["k.cl:62: ", "limit of 64 MiB"]);
}

#[test]
fn a_kernels_arguments_are_bounded() {
    let kernel = |bytes| {
        format!(
            "typedef struct {{ char a[{bytes}]; }} S; kernel void k(char c, global S *p, S s) {{}}"
        )
    };
    translate(&kernel(32_748), Dialect::Host).unwrap();
    assert_refused(
        translate(&kernel(32_749), Dialect::Host),
        &["k.cl:1: ", "32765 bytes", "32764"],
    );
    let function = |count: usize| format!("void f(int{});", ", int".repeat(count - 1));
    translate(&function(4096), Dialect::Host).unwrap();
    assert_refused(translate(&function(4097), Dialect::Host), &["limit of 4096 parameters"]);
}

#[test]
fn names_are_bounded() {
    let typedef = |bytes| format!("typedef int {};", "w".repeat(bytes));
    translate(&typedef(1024), Dialect::Host).unwrap();
    assert_refused(translate(&typedef(1025), Dialect::Host), &["limit of 1024 bytes"]);
}

#[test]
fn statement_expressions_share_one_limit() {
    let nest = |depth, terms| {
        let close = format!("; }}){}", " + a".repeat(terms));
        in_kernel(&format!("o[0] = {}a{};", "({ ".repeat(depth), close.repeat(depth)))
    };
    translate(&nest(2, 16_000), Dialect::Cuda).unwrap();
    assert_refused(translate(&nest(4, 16_000), Dialect::Cuda), &["limit of 16384 operators"]);
    assert_refused(translate(&nest(257, 0), Dialect::Cuda), &["limit of 256"]);
}

#[test]
fn the_data_of_variables_is_bounded() {
    let variable =
        |name| format!("struct {{ char gap[9 << 20], last; }} {name} = {{ .last = 1 }};\n");
    let first = translate(&variable("a"), Dialect::Cuda).unwrap();
    assert_eq!(first.variables[0].initial.len(), (9 << 20) + 1);
    let both = translate(&(variable("a") + &variable("b")), Dialect::Cuda);
    assert_refused(both, &["k.cl:2: ", "limit of 16 MiB"]);
}
