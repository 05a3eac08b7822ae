//! Between C++ names as they are written and as they are compiled.

use std::collections::HashMap;
use std::fmt;

use crate::Signature;
use cpp_demangle::{DemangleOptions, Symbol};

/// A symbol can refer to its own parts, so its name can double with every few letters.
const MOST_GROWTH: usize = 256;

/// Text that fails when it has no room left.
struct Bounded {
    text: String,
    room: usize,
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.room = self.room.checked_sub(more.len()).ok_or(fmt::Error)?;
        self.text.write_str(more)
    }
}

/// `ns::scale<double>` for its symbol, or with `parameters`, `ns::scale<double>(double*)`.
/// A name that is not mangled gives `None`.
pub fn demangle(symbol: &str, parameters: bool) -> Option<String> {
    let options = DemangleOptions::new().no_return_type();
    let options = if parameters { options } else { options.no_params() };
    let mut name = Bounded { text: String::new(), room: MOST_GROWTH * symbol.len() };
    let symbol = Symbol::new(Some(symbol).filter(|symbol| symbol.starts_with("_Z"))?).ok()?;
    symbol.structured_demangle(&mut name, &options).ok()?;
    Some(name.text.replace("(anonymous namespace)::", "").replace("ucl_cuda::", ""))
}

/// Gives kernels their written names. Those of overloads include their parameters.
pub fn name_kernels(kernels: &mut [Signature]) {
    let mut uses = HashMap::<String, usize>::new();
    for kernel in &mut *kernels {
        kernel.name = demangle(&kernel.symbol, false).unwrap_or_else(|| kernel.symbol.clone());
        *uses.entry(kernel.name.clone()).or_default() += 1;
    }
    for kernel in kernels.iter_mut().filter(|kernel| uses[&kernel.name] > 1) {
        kernel.name = demangle(&kernel.symbol, true).unwrap_or_else(|| kernel.symbol.clone());
    }
}

/// The symbol of a variable, which is mangled only if it is in a namespace.
pub fn of_variable(name: &str) -> String {
    let name = name.trim_start_matches("::");
    if !name.contains("::") {
        return name.to_owned();
    }
    let parts: Vec<_> = name.split("::").map(|part| format!("{}{part}", part.len())).collect();
    format!("_ZN{}E", parts.concat())
}

/// The template arguments of the demangled name of one of our probes.
pub fn template_arguments(name: &str) -> Vec<&str> {
    let inner = name.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>')).unwrap_or("");
    let mut depth = 0;
    let at_comma = |c| {
        depth += i32::from("<([{".contains(c)) - i32::from(">)]}".contains(c));
        c == ',' && depth == 0
    };
    inner.split(at_comma).map(str::trim).filter(|argument| !argument.is_empty()).collect()
}

/// The `unsigned long long` template arguments in a symbol that has no others.
pub fn numbers(symbol: &str) -> Vec<u64> {
    let literals = symbol.split("Ly").skip(1);
    literals.filter_map(|literal| literal.split_once('E')?.0.parse().ok()).collect()
}

#[test]
fn a_name_that_doubles_at_each_step_is_given_up() {
    let symbol = |steps: &str| {
        let pairs: String = steps.chars().map(|n| format!("S_IS{n}_S{n}_E")).collect();
        format!("_Z1k1PIiiE{pairs}")
    };
    assert_eq!(
        demangle(&symbol("0"), true).unwrap(),
        "k(P<int, int>, P<P<int, int>, P<int, int> >)"
    );
    assert_eq!(demangle(&symbol("0123456789ABCDEFGHIJKLMNOPQRSTUV"), true), None);
}
