//! Gives each kernel a second body for the host, which runs a whole block as loops over its items.
//!
//! A *region* is the code between two barriers, and a *row* is the items that differ only along x.
//! Each region becomes a loop over rows, and within that, *item loops* for the compiler to vectorise.
//! That order is valid because items may see each other's writes only after a barrier.
//!
//! | Step | Does |
//! |---|---|
//! | [`inline`], [`tidy`] | Copy the kernel with its helpers, and give each variable its smallest scope |
//! | [`split`] | Cuts it into regions. What is uniform in the block runs once, between them |
//! | [`roll`] | Knows which items have returned, or stay out of a branch or loop with barriers |
//! | [`stages`] | Lets sub-groups exchange their values between two regions |
//! | [`segments`], [`rows`] | Move branches and loops that neighbours take together out of the item loops |
//! | [`items`], [`indices`] | Write an item loop, with addresses that the compiler can see are consecutive |
//! | [`keep`] | Gives each variable that outlives an item loop a slot for each item |

mod frame;
mod helpers;
mod indices;
mod items;
mod keep;
mod pending;
mod roll;
mod rows;
mod segments;
mod split;
mod stages;
mod tidy;

use self::frame::Frame;
use self::helpers::Helpers;
use super::inline::{self, Obstacle};
use super::uses;
use crate::Options;
use crate::report::Report;
use crate::tree::{Block, ExprKind, Function, FunctionId, Module};

/// A kernel with at most this many nodes, its helpers counted at each call, has them all inlined.
const INLINED_NODES: usize = 8_000;

/// The slots of at least so many items have to fit on a worker's stack.
const SMALL_BLOCK: u64 = 64;

pub(super) fn run(module: &mut Module<'_>, options: &Options, report: &mut Report) {
    let helpers = Helpers::of(module);
    for id in (0..module.functions.len()).map(FunctionId) {
        let Function { name, place, is_kernel: true, body: Some(_), .. } = module[id] else {
            continue;
        };
        // One that cannot tell its items apart has loops of its own for the compiler to vectorise.
        let is_alone = module[id].required_block == Some([1; 3]) || !helpers[id].asks_id;
        module[id].is_small = helpers[id].nodes <= INLINED_NODES;
        if is_alone && !uses::waits(&module[id]) {
            continue;
        }
        let outcome = match options.debug {
            true => Err(Obstacle { place, reason: "is built for a debugger" }),
            false => whole_block(module, id, &helpers),
        };
        let slow = if uses::waits(&module[id]) { "on fibers" } else { "one item at a time" };
        match outcome {
            Err(_) if options.debug && !uses::waits(&module[id]) => {}
            Err(Obstacle { place, reason }) => {
                report.note(
                    place,
                    &format!("kernel `{name}` runs {slow}, which is slow, because it {reason}"),
                );
            }
            Ok(_) if module[id].block_limit < Function::MOST_ITEMS => {
                let limit = module[id].block_limit;
                let message = format!(
                    "kernel `{name}` runs {slow}, which is slow, in blocks of over {limit} items, \
                     because it {}",
                    keep::FULL
                );
                report.note(place, &message);
            }
            Ok(_) if uses::waits(&module[id]) => {
                report.note(place, &format!("kernel `{name}` runs as loops between its barriers"));
            }
            Ok(_) => {}
        }
        module[id].whole_block = outcome.ok();
    }
}

fn whole_block<'a>(
    module: &mut Module<'a>,
    kernel: FunctionId,
    helpers: &Helpers,
) -> Result<Block<'a>, Obstacle> {
    let is_small = module[kernel].is_small;
    let flat = inline::flatten(module, kernel, is_small)
        .or_else(|_| inline::flatten(module, kernel, false))?;
    refuse_shared_literals(&flat)?;
    loop {
        let (mut frame, mut flat) = (Frame::new(module, kernel, helpers), flat.clone());
        stages::place_slots(&mut frame, &mut flat);
        let statements = tidy::run(&mut frame, &flat.statements);
        frame.planar = keep::planar_arrays(&frame, &statements);
        let statements = split::run(&mut frame, &statements)?;
        let (outcome, kernel) =
            (keep::run(frame, &statements, &flat.local_variables), &mut module[kernel]);
        // Smaller blocks need fewer slots.
        let is_full = outcome.as_ref().is_err_and(|it| it.reason == keep::FULL);
        if !is_full || kernel.required_block.is_some() || kernel.block_limit <= SMALL_BLOCK {
            return outcome;
        }
        kernel.block_limit /= 2;
    }
}

/// A function has one object for each compound literal, which all items would share.
fn refuse_shared_literals(flat: &inline::Flat<'_>) -> Result<(), Obstacle> {
    let mut outcome = Ok(());
    uses::each_expression(&flat.statements, &mut |expr| {
        let (ExprKind::Address(object) | ExprKind::Decay(object)) = expr.kind else { return };
        let mut wholes = std::iter::successors(Some(object), |part| uses::whole(part));
        if wholes.any(|it| matches!(it.kind, ExprKind::Compound(_)) && it.is_object()) {
            outcome = Err(Obstacle { place: expr.place, reason: "points to a compound literal" });
        }
    });
    outcome
}
