//! Seeded property tests of the readers of CUDA C++ and of its probes.

use ucl_core::{DataType, Detail, Parameter, ParameterKind, Signature};
use ucl_harness::property::{Mutator, Rng, check, pick};

use super::{Definitions, types};

/// What may lie around a kernel, and must not be taken for it.
const NEIGHBOURS: [&str; 10] = [
    "// k(int no) {\n",
    "/* } k(int no) { */",
    "const char *text = \"} k(int no) {\\\"\";",
    "const char *raw = R\"x(\" } k(int no) {\n)\")x\";",
    "char close = '}', quote = '\\'';",
    "struct S { int k(int no) { return 1'000; } };",
    "template <class T> T other(T no) { if (no) { k(no); } }",
    "namespace inner { void helper() noexcept {} }",
    "__global__ void k(int);",
    "\n#define CALL(no) k(no)\n;",
];

/// Declarations in which `@` is the name.
const PARAMETERS: [&str; 9] = [
    "int @",
    "const float *__restrict__ @",
    "Pair<int, Pair<int, char>> @",
    "unsigned long long @ = f(1, 2)",
    "ns::real @[]",
    "const struct Cell *const @",
    "enum Mode @",
    "double *__restrict @",
    "const __grid_constant__ Table @",
];

/// The names that `source` gives to the `count` parameters of the kernel `name`.
fn names(source: &str, name: &str, count: usize) -> Vec<Option<String>> {
    let unnamed = Parameter::new(ParameterKind::Value, DataType::Unknown, "?");
    let mut kernel = Signature::new(name, vec![unnamed; count], Detail::Sizes);
    Definitions::scan([source].into_iter()).name_parameters(&mut kernel);
    kernel.parameters.into_iter().map(|parameter| parameter.name).collect()
}

fn source(rng: &mut Rng) -> String {
    let list = [0, 1, 2].map(|index| {
        let name = if rng.u8(..4) == 0 { String::new() } else { format!("name{index}") };
        pick(rng, &PARAMETERS).replace('@', &name)
    });
    let [a, b, c, d] = [(); 4].map(|()| pick(rng, &NEIGHBOURS));
    let kernel = format!("__global__ void __launch_bounds__(64) k({})", list.join(", "));
    format!("{a} namespace one::two {{ {b} extern \"C\" {{ {c} {kernel} {{ {d} }} }} }}")
}

#[test]
fn a_kernels_names_are_found_among_any_neighbours() {
    check(300, source, |source, _| {
        let written = |index| Some(format!("name{index}")).filter(|name| source.contains(name));
        assert_eq!(names(source, "k", 3), [0, 1, 2].map(written));
        assert_eq!(Definitions::scan([&**source].into_iter()).namespace_of("k"), "one::two::");
        true
    });
}

#[test]
fn damaged_source_gives_only_names_that_it_has() {
    let samples = [1, 2, 3].map(|seed| source(&mut Rng::with_seed(seed)));
    let mutator = Mutator::new(&samples, "namespace extern R\" ' \" \\ # < > /* // é");
    let damaged = |rng: &mut Rng| mutator.text(rng);
    check(500, damaged, |source, _| {
        let names: Vec<_> = names(source, "k", 3).into_iter().flatten().collect();
        assert!(names.iter().all(|name| source.contains(name)));
        !names.is_empty()
    });
}

#[test]
fn damaged_probes_give_numbers_of_the_size_that_they_state() {
    let probes = ["_Z 9ucl_probe I 9ucl_types I J f 6float3 4Cell P K y E E E @ _Z 9ucl_probe I \
        8ucl_bits I J Ly 67109888 E Ly 201327617 E Ly 536875008 E Ly 134219779 E E E E"];
    let mutator = Mutator::new(&probes, "v b 6__half 5char1 5long0 11double4_32a é");
    let damaged = |rng: &mut Rng| mutator.text(rng).replace(' ', "");
    check(500, damaged, |text, _| {
        let parameters = text.split_once('@').and_then(|(a, b)| types::parameters(a, b));
        for parameter in parameters.iter().flatten() {
            if let DataType::Number { scalar, lanes, size, .. } = parameter.data {
                assert!(size > 0 && size == scalar.size() * lanes, "{parameter}");
            }
        }
        parameters.is_some()
    });
}
