//! The names that OpenCL C 2.0 adds, and the text of the built-ins that ucl writes in OpenCL C.

use crate::Scalar;
use crate::library::Operation;

pub(crate) const RELAXED: i128 = 0;
pub(crate) const SEQUENTIAL: i128 = 5;
pub(crate) const BLOCK: i128 = 1;
pub(crate) const DEVICE: i128 = 2;

/// The value of an order or a scope, as Clang numbers them.
pub(crate) fn enumerator(name: &str) -> Option<i128> {
    Some(match name.strip_prefix("memory_")? {
        "order_relaxed" => RELAXED,
        "order_acquire" => 2,
        "order_release" => 3,
        "order_acq_rel" => 4,
        "order_seq_cst" => SEQUENTIAL,
        "scope_work_item" => 0,
        "scope_work_group" => BLOCK,
        "scope_device" => DEVICE,
        "scope_all_svm_devices" | "scope_all_devices" => 3,
        "scope_sub_group" => 4,
        _ => return None,
    })
}

/// What a function of C11's atomics does, and whether it takes an order.
pub(crate) fn atomic(name: &str) -> Option<(&str, bool)> {
    let rest = name.strip_prefix("atomic_")?;
    let operation = rest.strip_suffix("_explicit").unwrap_or(rest);
    let is_known = match operation.strip_prefix("fetch_") {
        Some(change) => matches!(change, "add" | "sub" | "or" | "xor" | "and" | "min" | "max"),
        None => {
            matches!(operation, "load" | "store" | "exchange" | "flag_test_and_set" | "flag_clear")
                || matches!(operation, "compare_exchange_strong" | "compare_exchange_weak")
                || rest == "init"
        }
    };
    is_known.then_some((operation, operation != rest))
}

/// What a work-group function does, which is what a sub-group's does.
pub(crate) fn collective(name: &str) -> Option<Operation> {
    let rest = name.strip_prefix("work_group_")?;
    let is_ours = !rest.starts_with("shuffle") && !matches!(rest, "ballot" | "barrier");
    Operation::named(&format!("sub_group_{rest}")).filter(|_| is_ours)
}

/// The built-in of OpenCL C 1.2 that means the same where all blocks are whole.
pub(crate) fn older_name(name: &str) -> Option<&'static str> {
    match name {
        "work_group_barrier" => Some("barrier"),
        "get_enqueued_local_size" => Some("get_local_size"),
        "get_enqueued_num_sub_groups" => Some("get_num_sub_groups"),
        _ => None,
    }
}

/// Whether it is a function that takes no values, and has a section of its own name.
pub(crate) fn is_query(name: &str) -> bool {
    matches!(name, "get_local_linear_id" | "get_global_linear_id" | "sub_group_elect")
}

pub(super) fn is_function(name: &str) -> bool {
    matches!(name, "ctz" | "atomic_work_item_fence" | "read_imageh" | "write_imageh")
        || is_query(name)
        || older_name(name).is_some()
        || atomic(name).is_some()
        || collective(name).is_some()
}

/// A section of `prelude/derived.cl`, with the placeholders for this type filled in.
pub(crate) fn section(name: &str, (scalar, lanes): (Scalar, u8)) -> String {
    let mut sections = include_str!("../../prelude/derived.cl").split("\n//: ").skip(1);
    let text = sections.find_map(|it| it.strip_prefix(name)?.strip_prefix(['\r', '\n']));
    with_types(text.unwrap_or_default(), (scalar, lanes))
}

/// `text` with the placeholders for this type filled in.
pub(crate) fn with_types(text: &str, (scalar, lanes): (Scalar, u8)) -> String {
    let width = if lanes == 1 { String::new() } else { lanes.to_string() };
    let unsigned = crate::constant::integer_of(scalar.size(), false);
    [("$T", scalar), ("$U", unsigned), ("$I", Scalar::I32), ("$W", Scalar::F32)].into_iter().fold(
        text.into(),
        |text: String, (placeholder, scalar)| {
            text.replace(placeholder, &format!("{}{width}", scalar.kernel_name()))
        },
    )
}
