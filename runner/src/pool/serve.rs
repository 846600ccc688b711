//! The inside of a worker. A job passes through four threads: read, prepare, execute, judge.
//! So the one that calls the driver does nothing else.

use super::protocol::{self, Devices, Reply, Request, Setup, Start};
use super::{Workload, bad_case};
use crate::execution::Execution;
use crate::sweep::SweepJob;
use crate::vulkan::Driver;
use crate::{Unusable, heap, process, watchdog};
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Phase, Status};
use serde::de::DeserializeOwned;
use std::convert::Infallible;
use std::io::{self, BufRead, BufReader, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Instant;

#[derive(Clone)]
struct Parent(Arc<Mutex<process::Sender>>);

impl Parent {
    fn tell(&self, reply: &Reply) {
        let sent = protocol::line(reply)
            .and_then(|line| self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(&line));
        if sent.is_err() {
            process::exit_now();
        }
    }
}

/// The body of a worker process. It returns only if the process was not started by a [`Pool`](super::Pool).
pub fn serve<W: Workload>() -> io::Result<Infallible> {
    let (sender, receiver, output) = process::become_worker()?;
    heap::keep_little();
    let mut requests = BufReader::new(receiver);
    let parent = &Parent(Arc::new(Mutex::new(sender)));
    let setup: Setup<W> = receive(&mut requests);
    let start: Start = receive(&mut requests);
    let extras: Vec<String> = receive(&mut requests);
    let printed = || output.metadata().map_or(0, |metadata| metadata.len());

    thread::scope(|scope| {
        let (to_prepare, jobs) = mpsc::channel::<(usize, W::Job)>();
        // Bounded, because these carry whole buffers.
        let (to_execute, prepared) = mpsc::sync_channel(1);
        let (to_judge, executed) = mpsc::sync_channel::<(usize, Execution)>(1);

        scope.spawn(move || {
            while let Request::Run(number, job) = receive(&mut requests) {
                drop(to_prepare.send((number, job)));
            }
            drop(to_prepare);
            // Nothing more comes. This waits for the channel to close, in case the driver does not.
            receive::<()>(&mut requests)
        });
        let mut driver = open(&setup, start, &extras).unwrap_or_else(|unusable| {
            parent.tell(&Reply::Ready(Err(unusable)));
            process::exit_now()
        });
        parent.tell(&Reply::Ready(Ok(Devices::of(&driver))));
        if setup.captures {
            let parent = parent.clone();
            driver.capture_executables(move |executables| parent.tell(&Reply::Compiled(executables)));
        }

        let (workload, device) = (&setup.workload, driver.info().clone());
        scope.spawn(move || {
            for (number, job) in jobs {
                give_up_on_runaway(parent.clone(), number, W::name(&job));
                drop(to_execute.send((number, prepare(workload, &job, &device))));
            }
        });
        scope.spawn(move || {
            let mut trimmer = heap::Trimmer::new();
            for (job, execution) in executed {
                parent.tell(&Reply::Done { job, finished: Box::new(or_abort(|| execution.judge())) });
                trimmer.trim_if_due();
            }
        });
        for (job, work) in prepared {
            let execution = match work {
                Ok(work) => {
                    let enter = |phase| parent.tell(&Reply::Entered { job, phase, printed: printed() });
                    let execution =
                        or_abort(|| work.execute(&mut driver, enter, &|part| parent.tell(&Reply::Swept(part))));
                    parent.tell(&Reply::Left { printed: printed() });
                    execution
                }
                Err(outcome) => Execution::ended(*outcome),
            };
            let device_lost = execution.outcome.status == Status::Crash;
            drop(to_judge.send((job, execution)));
            // The parent replaces a worker whose device was lost. No other case may meet that driver.
            if device_lost {
                loop {
                    thread::park();
                }
            }
        }
        // A driver that is built with sanitizers or for coverage reports from its exit handlers.
        drop(driver);
        std::process::exit(0)
    })
}

fn open(setup: &Setup<impl Workload>, start: Start, extras: &[String]) -> Result<Driver, Unusable> {
    let mut driver = Driver::open(&setup.device, setup.workload.compiles_only())?;
    if start == Start::AfterProbe {
        driver.probe()?;
    }
    // Only now, so that a driver which fails for an extra is not taken for one whose device has gone.
    driver.add_extras(extras);
    Ok(driver)
}

/// The parent's next message. A worker ends with its channel, whatever the driver is doing.
fn receive<T: DeserializeOwned>(requests: &mut impl BufRead) -> T {
    let mut line = Vec::new();
    let message = requests.read_until(b'\n', &mut line).ok().and_then(|_| serde_json::from_slice(&line).ok());
    message.unwrap_or_else(|| process::exit_now())
}

/// A panic in one thread would leave the others waiting for it.
fn or_abort<T>(work: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| std::process::abort())
}

fn give_up_on_runaway(parent: Parent, job: usize, name: String) {
    watchdog::on_runaway(move |complaint| {
        let outcome = Box::new(bad_case(&name, Status::Timeout, complaint));
        parent.tell(&Reply::GaveUp { job, outcome });
        process::exit_now();
    });
}

pub(super) enum Work {
    Case(Box<Case>),
    Sweep(SweepJob),
}

impl Work {
    pub(super) fn execute(
        self,
        driver: &mut Driver,
        enter: impl FnMut(Phase),
        swept: &(dyn Fn(u64) + Sync),
    ) -> Execution {
        match self {
            Self::Case(case) => driver.execute(*case, enter),
            Self::Sweep(job) => {
                heap::keep_much();
                Execution::ended(driver.sweep(&job, enter, swept))
            }
        }
    }
}

pub(super) fn prepare<W: Workload>(workload: &W, job: &W::Job, device: &DeviceInfo) -> Result<Work, Box<Outcome>> {
    let started = Instant::now();
    let prepare = || match workload.prepare_sweep(job, device) {
        Some(sweep) => sweep.map(Work::Sweep),
        None => workload.prepare(job, device).map(|case| Work::Case(Box::new(case))),
    };
    let prepared = panic::catch_unwind(AssertUnwindSafe(prepare)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Box::new(bad_case(
            &W::name(job),
            Status::Fail,
            format!("cts-gen panicked: {}", message.unwrap_or("no message")),
        )))
    });
    prepared.map_err(|mut outcome| {
        outcome.seconds = started.elapsed().as_secs_f64();
        outcome
    })
}
