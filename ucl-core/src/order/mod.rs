//! The order of work on one device, and what becomes of its failures.
//!
//! A queue's submissions are numbered, and each allocation has a [`History`] of
//! the submissions that touched it. Work goes through two steps:
//!
//! 1. A [`Submission`] takes its number and finds its conflicts on other queues. One lock, the
//!    schedule's, guards this for all queues and histories. It calls no driver.
//! 2. In its [`Turn`] on its own queue, it makes the driver's queue wait for those conflicts, and
//!    hands the work over. Other queues go on meanwhile.
//!
//! Turns are given out under the lock, so whoever waits for a turn waits only for earlier ones.

mod exit;
mod failures;
mod fate;
mod flags;
mod history;
mod hold;
mod lineage;
#[cfg(test)]
mod model;
mod pending;
mod point;
mod queue;
mod release;
mod schedule;
mod submission;
pub(crate) mod sync;
mod throttle;
mod timeline;
mod turn;
mod turnstile;
mod verdict;
mod wait;
mod worker;

pub(crate) use history::{SharedHistory, Span, Use};
pub(crate) use pending::Pending;
pub(crate) use point::{Point, QueueId};
pub(crate) use queue::{Mark, QueueOptions, QueueState};
pub(crate) use submission::Submission;
pub(crate) use throttle::ActivePause;
pub(crate) use timeline::Timeline;
pub(crate) use turn::Turn;
pub(crate) use verdict::Verdict;
