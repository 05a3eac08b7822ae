//! Property tests of parsers, on proptest, and a [`Mutator`] that damages samples for them.
//! docs/architecture.md has the variables that choose their rounds and inputs.

mod mutator;

use std::alloc::System;
use std::cell::Cell;

pub use fastrand::Rng;
pub use mutator::Mutator;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner, contextualize_config};

/// The `#[global_allocator]` of a binary with property tests.
pub type Heap = cap::Cap<System>;

/// Inputs have a few kilobytes, so a round that needs more than this has run away.
pub const fn bounded_heap() -> Heap {
    Heap::new(System, 512 << 20)
}

/// Checks `property` on `rounds` inputs from `generate`. The property panics if it does not hold,
/// and else tells whether the parser took the input. Some must be taken, or nothing was tested.
///
/// The test starts again in a process of its own, so that a hang or a full heap fails it alone. That
/// process ends inside this call, so a property makes its own temporary files.
pub fn check<I: AsRef<[u8]>>(
    rounds: u32,
    generate: impl Fn(&mut Rng) -> I,
    property: impl Fn(&I, &mut Rng) -> bool,
) {
    // A closure's type has the path of the test in which it stands.
    let test = std::any::type_name_of_val(&property).trim_end_matches("::{{closure}}");
    let config = contextualize_config(Config {
        cases: rounds,
        rng_seed: RngSeed::Fixed(0),
        test_name: Some(test),
        timeout: 120_000,
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    });
    let (left, any_taken) = (Cell::new(config.cases), Cell::new(false));
    let outcome = TestRunner::new(config).run(&proptest::num::u64::ANY, |seed| {
        let mut rng = Rng::with_seed(seed);
        any_taken.set(property(&generate(&mut rng), &mut rng) || any_taken.get());
        left.update(|left| left - 1);
        assert!(left.get() > 0 || any_taken.get(), "the parser refused every input");
        Ok(())
    });
    if let Err(TestError::Fail(why, seed)) = outcome {
        panic!(
            "{why}\non:\n{}",
            String::from_utf8_lossy(generate(&mut Rng::with_seed(seed)).as_ref())
        );
    }
    outcome.unwrap();
}

/// One of `choices`.
pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// One of the words of `choices`, which have a space between them.
pub fn word<'a>(rng: &mut Rng, choices: &'a str) -> &'a str {
    pick(rng, &choices.split(' ').collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[global_allocator]
    static HEAP: Heap = bounded_heap();

    #[test]
    #[should_panic(expected = "on:\nsample")]
    fn a_full_heap_fails_with_its_input() {
        check(1, |_| "sample", |_, _| !std::hint::black_box(vec![0_u8; 600 << 20]).is_empty());
    }

    #[test]
    #[should_panic(expected = "on:\nsample")]
    fn a_property_that_takes_nothing_fails() {
        check(3, |_| "sample", |_, _| false);
    }
}
