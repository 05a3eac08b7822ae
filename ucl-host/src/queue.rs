//! A queue: a thread that does jobs in order.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError, mpsc};
use std::time::Instant;

use ucl_core::backend::{
    Command, Event, Failed, HeldCommand, Paused, Queue, downcast, lock, spawn_with_stack,
};
use ucl_core::{Error, ErrorKind, Result};

use crate::event::{HostEvent, Progress, happens_soon};
use crate::kernel::HostKernel;
use crate::{threads, transfer};

enum Job {
    Run(HeldCommand),
    OnFailure(Failed),
    Stamp(Arc<OnceLock<Instant>>),
    Follow(HostEvent),
    Pause(Paused),
}

/// Jobs on their way to the queue's thread.
#[derive(Default)]
struct Inbox {
    mail: Mutex<Mail>,
    /// How many there have been. It changes only under the lock.
    count: AtomicU64,
    arrived: Condvar,
}

#[derive(Default)]
struct Mail {
    jobs: Vec<Job>,
    asleep: bool,
    closed: bool,
}

pub(crate) struct HostQueue {
    inbox: Arc<Inbox>,
    progress: Arc<Progress>,
}

impl HostQueue {
    /// Its work is shared among at most `threads` threads.
    pub fn start(threads: usize) -> Result<Self> {
        let queue = Self { inbox: Arc::default(), progress: Arc::new(Progress::new()) };
        let (inbox, progress) = (queue.inbox.clone(), queue.progress.clone());
        spawn_with_stack("ucl-queue", threads::STACK_BYTES, move || {
            serve(&inbox, &progress, threads)
        })?;
        Ok(queue)
    }

    /// Adds a job, and gives its number.
    fn push(&self, job: Job) -> u64 {
        let mut mail = lock(&self.inbox.mail);
        mail.jobs.push(job);
        let number = self.inbox.count.fetch_add(1, Relaxed) + 1;
        if std::mem::take(&mut mail.asleep) {
            drop(mail);
            self.inbox.arrived.notify_one();
        }
        number
    }
}

impl Queue for HostQueue {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        // A build that fails must refuse the launch, and not leave its outputs unwritten later.
        if let Command::Launch(launch) = command {
            downcast::<HostKernel>(&**launch.kernel)?.stand_in(launch)?;
        }
        match command {
            Command::Launch(_)
            | Command::Copy { .. }
            | Command::Fill { .. }
            | Command::Transform(_) => {
                self.push(Job::Run(HeldCommand::new(command)));
                Ok(())
            }
            Command::Prefetch { .. } | Command::CopyImage { .. } => Ok(()),
            _ => Err(unknown_command()),
        }
    }

    fn on_failure(&self, failed: Failed) {
        self.push(Job::OnFailure(failed));
    }

    fn record(&self, timed: bool) -> Result<Arc<dyn Event>> {
        let time = timed.then(Arc::default);
        let job = match &time {
            Some(time) => self.push(Job::Stamp(Arc::clone(time))),
            None => self.inbox.count.load(Relaxed),
        };
        Ok(Arc::new(HostEvent { progress: self.progress.clone(), job, time }))
    }

    fn wait_for(&self, event: &Arc<dyn Event>) -> Result<bool> {
        let event = downcast::<HostEvent>(&**event);
        Ok(event.map(|event| self.push(Job::Follow(event.clone()))).is_ok())
    }

    unsafe fn pause(&self, paused: Paused) -> Result<()> {
        self.push(Job::Pause(paused));
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.progress.wait(self.inbox.count.load(Relaxed))
    }
}

impl Drop for HostQueue {
    fn drop(&mut self) {
        lock(&self.inbox.mail).closed = true;
        self.inbox.arrived.notify_one();
    }
}

/// The life of a queue's thread.
fn serve(inbox: &Inbox, progress: &Progress, threads: usize) {
    let mut batch = Vec::new();
    let mut taken = 0;
    loop {
        happens_soon(|| inbox.count.load(Relaxed) > taken);
        let mut mail = lock(&inbox.mail);
        while mail.jobs.is_empty() {
            if mail.closed {
                return;
            }
            mail.asleep = true;
            mail = inbox.arrived.wait(mail).unwrap_or_else(PoisonError::into_inner);
        }
        std::mem::swap(&mut mail.jobs, &mut batch);
        drop(mail);
        taken += batch.len() as u64;
        for job in batch.drain(..) {
            progress.advance(perform(job, progress, threads));
        }
        batch.shrink_to(4096);
    }
}

fn perform(job: Job, progress: &Progress, threads: usize) -> Result<()> {
    match job {
        // SAFETY: it came through `submit`, whose caller keeps it valid until it has run.
        Job::Run(command) => return command.with(|command| unsafe { run(command, threads) }),
        Job::Stamp(time) => _ = time.set(Instant::now()),
        Job::OnFailure(failed) => _ = progress.claim().map(failed),
        Job::Follow(event) => event.progress.reach(event.job),
        Job::Pause(paused) => {
            let (resume, resumed) = mpsc::channel::<()>();
            paused(Box::new(move || drop(resume)));
            _ = resumed.recv();
        }
    }
    Ok(())
}

/// # Safety
/// The command is fit for `Queue::submit`.
unsafe fn run(command: &Command<'_>, threads: usize) -> Result<()> {
    // SAFETY: that is all that these ask.
    unsafe {
        match *command {
            Command::Launch(ref launch) => {
                downcast::<HostKernel>(&**launch.kernel)?.run(launch, threads)?
            }
            Command::Copy { from, to, width, rows } => {
                transfer::copy(from, to, width, rows, threads)?
            }
            Command::Fill { buffer, offset, bytes, pattern } => {
                transfer::fill(buffer.handle() + offset, bytes, pattern, threads)
            }
            #[cfg(feature = "fft")]
            Command::Transform(ref transform) => crate::fft::HostFft::run(transform, threads)?,
            _ => return Err(unknown_command()),
        }
    }
    Ok(())
}

fn unknown_command() -> Error {
    Error::new(ErrorKind::Unsupported, "the host has no graphs of its own")
}
