//! Process groups and signals.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::Duration;

pub(crate) use std::process::Child;
pub(crate) type Sender = UnixStream;
pub(crate) type Receiver = UnixStream;

/// Starts a worker with a socket as its standard input, where no driver's printing can reach.
pub(crate) fn spawn_worker(mut command: Command, output: &File) -> io::Result<(Child, Sender, Receiver)> {
    type Request = (Command, mpsc::Sender<io::Result<Child>>);
    // The parent-death signal comes when the spawning *thread* ends, so one thread that never ends spawns them all.
    static SPAWNER: LazyLock<mpsc::Sender<Request>> = LazyLock::new(|| {
        let (sender, requests) = mpsc::channel::<Request>();
        thread::spawn(|| requests.into_iter().for_each(|(mut command, answer)| drop(answer.send(command.spawn()))));
        sender
    });
    let (ours, theirs) = UnixStream::pair()?;
    // In a group of its own, a worker does not get the terminal's Ctrl-C, which would look like a crash.
    command.stdin(OwnedFd::from(theirs)).stdout(output.try_clone()?).stderr(output.try_clone()?).process_group(0);
    let (answer, child) = mpsc::channel();
    SPAWNER.send((command, answer)).map_err(|_| io::ErrorKind::BrokenPipe)?;
    Ok((child.recv().map_err(io::Error::other)??, ours.try_clone()?, ours))
}

/// `None` if it took too long. Nothing that it started outlives the call.
pub(crate) fn run_within(mut command: Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let group = Group::new()?;
    let mut child = command.process_group(group.leader.id() as i32).spawn()?;
    let (sender, ended) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || sender.send(child.wait()));
        let status = ended.recv_timeout(timeout).ok();
        drop(group);
        status.transpose()
    })
}

/// A process group that ends with this value, or with this process, however that ends.
///
/// A parent-death signal would reach only a child, and not what that child has started. So the group's leader is a
/// shell that waits for a pipe of ours to close, and then kills the group.
struct Group {
    leader: Child,
}

impl Group {
    fn new() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read -r line; kill -s KILL 0"]);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { leader: shell.process_group(0).spawn()? })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: this only sends a signal, to a group whose leader has not been waited for.
        unsafe { libc::killpg(self.leader.id() as libc::pid_t, libc::SIGKILL) };
        drop(self.leader.wait());
    }
}

/// Makes this process a worker. Gives its channel and the file that its output goes to.
pub(crate) fn become_worker() -> io::Result<(Sender, Receiver, File)> {
    unsafe extern "C" {
        #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
    }
    // SAFETY: nothing has used C's `stdout` yet. Unbuffered, a driver's last words survive its crash.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IONBF, 0) };
    #[cfg(target_os = "linux")]
    // SAFETY: this only sets a signal number on the process.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
    }
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    channel.local_addr()?;
    Ok((channel.try_clone()?, channel, io::stdout().as_fd().try_clone_to_owned()?.into()))
}

/// Ends the process without running the exit handlers of a driver that may be stuck.
pub(crate) fn exit_now() -> ! {
    // SAFETY: `_exit` may be called at any time.
    unsafe { libc::_exit(0) }
}

pub(crate) fn signal_name(status: ExitStatus) -> Option<String> {
    let name = match status.signal()? {
        libc::SIGABRT => "SIGABRT",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGILL => "SIGILL",
        libc::SIGKILL => "SIGKILL",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGTERM => "SIGTERM",
        libc::SIGTRAP => "SIGTRAP",
        other => return Some(format!("signal {other}")),
    };
    Some(name.to_owned())
}
