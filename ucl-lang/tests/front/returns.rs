//! Returns before a barrier that cannot be rewritten for an OpenCL driver that needs that.

use ucl_lang::{Dialect, Driver, Options, Target};

use crate::{assert_refused, sources, translate};

fn kernel(test: &str, rest: &str) -> String {
    format!(
        "kernel void k(global int *x, local int *t, int n) {{\n if ({test}) return;\n{rest}\n}}"
    )
}

#[test]
fn a_return_that_would_strand_other_items_is_refused_with_both_lines() {
    let large = format!("{} barrier(1);", "x[n] += n * 3;".repeat(6000));
    for (rest, reason) in [
        ("event_t e = async_work_group_copy(t, x, 9, 0); wait_group_events(1, &e);", "group copy"),
        ("if (n) goto in; while (x[0]) { in: barrier(1); }", "`goto`"),
        ("switch (n) { case 0: if (x[0]) { case 1: barrier(1); } }", "`switch`"),
        (&large, "too large"),
    ] {
        let text = kernel("get_local_id(0) > n", rest);
        assert_refused(translate(&text, Dialect::OpenCl), &["k.cl:2", "k.cl:3", reason]);
        translate(&text, Dialect::Cuda).unwrap();
    }
}

#[test]
fn one_that_all_items_take_or_that_follows_a_group_copy_is_accepted() {
    let copy = "event_t e = async_work_group_copy(t, x, 9, 0); wait_group_events(1, &e);";
    let text = kernel("get_group_id(0) > n", copy);
    assert!(translate(&text, Dialect::OpenCl).unwrap().code.contains("return"));
    let text =
        kernel("get_local_id(0) > n", "barrier(1);").replacen("{\n", &format!("{{{copy}"), 1);
    assert!(translate(&text, Dialect::OpenCl).unwrap().code.contains("goto"));
}

#[test]
fn only_a_loop_that_items_may_leave_apart_is_rewritten_or_refused_for_pocl() {
    let mut target = Target::new(Dialect::OpenCl);
    target.driver = Driver::PoclCpu;
    let code = |turns: &str, body: &str| {
        let text = kernel("!n", &format!("for (int i = 0; i < {turns}; ++i) {{\n{body} }}"));
        ucl_lang::translate(&sources(&[("k.cl", &text)]), &Options::default(), &target)
    };
    let votes = |turns, body| code(turns, body).unwrap().code.contains("ballot");
    assert!(votes("get_local_id(0)", "if (i < n) barrier(1);"));
    assert!(!votes("get_local_id(0)", "barrier(1);") && !votes("n", "if (i < 2) barrier(1);"));
    let copy =
        "if (i < n) { event_t e = async_work_group_copy(t, x, 9, 0); wait_group_events(1, &e); }";
    assert_refused(code("get_local_id(0)", copy), &["k.cl:3", "k.cl:4", "group copy"]);
}
