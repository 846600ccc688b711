//! A worker process, as its parent sees it.

use super::channel::Channel;
use super::protocol::{self, Devices, Reply, Request, Start};
use crate::Unusable;
use crate::process::{self, Child};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::process::Command;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

/// How soon a waiting parent notices a deadline or a request to stop.
const POLL: Duration = Duration::from_millis(50);
/// How long a worker may take to exit.
const GRACE: Duration = Duration::from_secs(10);
/// Only the end of a case's output is kept.
const LOG_BYTES: u64 = 16 << 10;
/// A capture has a limit too, since a driver may print in a loop until it is stopped.
const CAPTURE_BYTES: u64 = 256 << 20;

pub(super) struct Worker {
    child: Child,
    channel: Channel,
    output: File,
}

/// Why no reply came.
pub(super) enum Silence {
    Died,
    Late,
    Bloated,
    Stopped,
}

pub(super) struct Death {
    /// Such as `SIGSEGV` or `exit status: 1`.
    pub(super) cause: String,
    pub(super) signal: Option<String>,
    is_clean: bool,
}

impl Worker {
    pub(super) fn spawn(
        arguments: &[String],
        environment: &[(&str, &str)],
        setup: &[u8],
        start: Start,
        extras: &[String],
    ) -> Result<Self, Unusable> {
        let spawn = || {
            let mut command = Command::new(std::env::current_exe()?);
            command.args(arguments).envs(environment.iter().copied());
            // It is opened twice, so that reading does not move the place where the worker writes.
            let file = tempfile::NamedTempFile::new()?;
            let output = file.reopen()?;
            let (child, sender, receiver) = process::spawn_worker(command, &file.into_file())?;
            io::Result::Ok(Self { child, channel: Channel::new(sender, receiver)?, output })
        };
        let mut worker = spawn().map_err(|error| {
            let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
            let help = format!("workers need a writable temporary folder ({variable}); --in-process does without them");
            Unusable::new(format!("cannot start a worker process: {error}"), help)
        })?;
        worker.channel.send(setup.to_vec());
        worker.tell(&start);
        worker.tell(&extras);
        Ok(worker)
    }

    /// Waits until the worker has opened its driver.
    pub(super) fn ready(&mut self, limit: Duration, stopped: impl Fn() -> bool) -> Result<Devices, Unusable> {
        let problem = match self.receive(Instant::now() + limit, |_| false, stopped) {
            Ok(Reply::Ready(devices)) => return devices,
            Err(Silence::Died) => format!("the Vulkan driver crashed at start-up ({})", self.death().cause),
            _ => format!("the Vulkan driver did not start within {} s", limit.as_secs()),
        };
        let help = match self.printed(0..u64::MAX).trim() {
            "" => "it printed nothing; VK_LOADER_DEBUG=all makes the loader say what it loads".to_owned(),
            printed => format!("it printed:\n{printed}"),
        };
        Err(Unusable::new(problem, help))
    }

    pub(super) fn send(&mut self, number: usize, job: &impl serde::Serialize) {
        self.tell(&Request::Run(number, job));
    }

    /// Asks an idle worker to exit. What it prints from the place that this gives is its [`last_words`](Self::last_words).
    pub(super) fn retire(&mut self) -> u64 {
        let printed = self.output.metadata().map_or(0, |metadata| metadata.len());
        self.tell(&Request::<()>::Retire);
        printed
    }

    /// Waits for the exit. `None` if it was silent and clean.
    pub(super) fn last_words(mut self, from: u64, stopped: impl Fn() -> bool) -> Option<String> {
        let ending = match self.receive(Instant::now() + GRACE, |_| false, stopped) {
            Err(Silence::Stopped) => return None,
            Err(Silence::Late) => Some(format!("did not end within {} s", GRACE.as_secs())),
            _ => Some(self.death()).filter(|death| !death.is_clean).map(|death| format!("ended with {}", death.cause)),
        };
        match (ending, self.printed(from..u64::MAX).trim()) {
            (None, "") => None,
            (None, printed) => Some(format!("while closing, the driver printed:\n{printed}")),
            (Some(ending), "") => Some(format!("while closing, the driver {ending}")),
            (Some(ending), printed) => Some(format!("while closing, the driver {ending}, and printed:\n{printed}")),
        }
    }

    fn tell(&mut self, message: &impl serde::Serialize) {
        self.channel.send(protocol::line(message).expect("a job can be written as JSON"));
    }

    /// While the worker is silent, `too_large` is asked about its resident MiB. An rlimit or a job object's limit
    /// would not do, since they also count memory that GPU drivers only reserve.
    pub(super) fn receive(
        &mut self,
        deadline: Instant,
        mut too_large: impl FnMut(u64) -> bool,
        stopped: impl Fn() -> bool,
    ) -> Result<Reply, Silence> {
        while !stopped() {
            match self.channel.receive(POLL) {
                Ok(line) => return serde_json::from_slice(&line).map_err(|_| Silence::Died),
                Err(RecvTimeoutError::Disconnected) => return Err(Silence::Died),
                Err(_) if Instant::now() >= deadline => return Err(Silence::Late),
                Err(_) if process::resident_mebibytes(self.child.id()).is_some_and(&mut too_large) => {
                    return Err(Silence::Bloated);
                }
                Err(_) => {}
            }
        }
        Err(Silence::Stopped)
    }

    /// How a worker ended that has closed its channel.
    pub(super) fn death(&mut self) -> Death {
        let deadline = Instant::now() + GRACE;
        while Instant::now() < deadline {
            if let Ok(Some(status)) = self.child.try_wait() {
                let signal = process::signal_name(status);
                let cause = signal.clone().unwrap_or_else(|| status.to_string());
                return Death { cause, signal, is_clean: status.success() };
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Death { cause: "a broken channel".to_owned(), signal: None, is_clean: false }
    }

    /// That range of what the worker, its driver and its layers have printed.
    pub(super) fn printed(&self, range: Range<u64>) -> String {
        self.end_of_printed(range, LOG_BYTES)
    }

    pub(super) fn printed_in_full(&self, range: Range<u64>) -> String {
        self.end_of_printed(range, CAPTURE_BYTES)
    }

    fn end_of_printed(&self, range: Range<u64>, most: u64) -> String {
        let end = range.end.min(self.output.metadata().map_or(0, |metadata| metadata.len()));
        let start = range.start.max(end.saturating_sub(most)).min(end);
        let mut bytes = vec![0; (end - start) as usize];
        let mut output = &self.output;
        if let Err(error) = output.seek(SeekFrom::Start(start)).and_then(|_| output.read_exact(&mut bytes)) {
            return format!("[cannot read the driver's output: {error}]\n");
        }
        match start.saturating_sub(range.start) {
            0 => String::from_utf8_lossy(&bytes).into_owned(),
            cut => format!("[{cut} bytes left out]\n{}", String::from_utf8_lossy(&bytes)),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        drop(self.child.kill());
        // Not `wait`: a process that is stuck in a kernel driver may never go.
        self.death();
    }
}
