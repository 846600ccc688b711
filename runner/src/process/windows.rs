//! Job objects and exceptions.

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle};
use std::process::{Command, ExitStatus};
use std::ptr;
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::{self as win32, DUPLICATE_SAME_ACCESS, DuplicateHandle};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

pub(crate) type Sender = PipeWriter;
pub(crate) type Receiver = PipeReader;

/// Comes before the handle that a worker replies on, so that no other input passes for one.
const GREETING: &[u8; 8] = b"cts-gen\n";
const POLL: Duration = Duration::from_millis(2);

/// A process in a job object. Windows ends the job when its last handle closes: with this value, or with this process.
pub(crate) struct Child(Box<dyn ChildWrapper>);

impl Child {
    fn spawn(command: Command) -> io::Result<Self> {
        // SAFETY: this only sets flags, which children inherit. Without them a crash waits for a click in a dialog.
        unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
        let child = CommandWrap::from(command).wrap(JobObject).wrap(KillOnDrop).spawn()?;
        // The job keeps what the outer wrapper asked for. That would also wait for a process that is stuck in a driver.
        Ok(Self(child.into_inner()))
    }

    pub(crate) fn id(&self) -> u32 {
        self.0.id()
    }

    pub(crate) fn kill(&mut self) -> io::Result<()> {
        self.0.start_kill()
    }

    /// Of the process itself, whatever else is left in its job.
    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.inner_mut().try_wait()
    }
}

/// Starts a worker that reads its standard input, and replies on a pipe where no driver's printing can reach.
pub(crate) fn spawn_worker(mut command: Command, output: &File) -> io::Result<(Child, Sender, Receiver)> {
    let ((their_receiver, mut sender), (receiver, their_sender)) = (io::pipe()?, io::pipe()?);
    command.stdin(their_receiver).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let child = Child::spawn(command)?;
    // An inherited handle would also reach the other workers, which would keep the pipe open after this one's death.
    let worker = child.0.process_handle().ok_or(io::ErrorKind::Unsupported)?.as_raw_handle();
    let (ours, mut theirs) = (their_sender.as_raw_handle(), ptr::null_mut());
    // SAFETY: both handles are open, and `theirs` has room for the new one.
    if unsafe { DuplicateHandle(GetCurrentProcess(), ours, worker, &mut theirs, 0, 0, DUPLICATE_SAME_ACCESS) } == 0 {
        return Err(io::Error::last_os_error());
    }
    sender.write_all(GREETING)?;
    sender.write_all(&(theirs as usize).to_le_bytes())?;
    Ok((child, sender, receiver))
}

/// `None` if it took too long. Nothing that it started outlives the call.
pub(crate) fn run_within(command: Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let (mut child, started) = (Child::spawn(command)?, Instant::now());
    while started.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL);
    }
    Ok(None)
}

/// Makes this process a worker. Gives its channel and the file that its output goes to.
pub(crate) fn become_worker() -> io::Result<(Sender, Receiver, File)> {
    let mut receiver = PipeReader::from(io::stdin().as_handle().try_clone_to_owned()?);
    let (mut greeting, mut handle) = ([0; GREETING.len()], [0; size_of::<usize>()]);
    if !io::stdin().is_terminal() {
        receiver.read_exact(&mut greeting)?;
    }
    if greeting != *GREETING {
        return Err(io::Error::other("its input is not from a pool"));
    }
    receiver.read_exact(&mut handle)?;
    // SAFETY: the parent has put this handle into this process, for it alone to own.
    let sender = unsafe { PipeWriter::from_raw_handle(usize::from_le_bytes(handle) as _) };
    // Ctrl-C and Ctrl-Break reach every process of a console, and here they would look like a crash.
    extern "system" fn ignore(_event: u32) -> i32 {
        win32::TRUE
    }
    // SAFETY: the handler has the type that is asked for, and does nothing.
    unsafe { SetConsoleCtrlHandler(Some(ignore), win32::TRUE) };
    Ok((sender, receiver, io::stdout().as_handle().try_clone_to_owned()?.into()))
}

/// Ends the process without detaching a driver that may be stuck.
pub(crate) fn exit_now() -> ! {
    // SAFETY: a process may end itself at any time.
    unsafe { TerminateProcess(GetCurrentProcess(), 0) };
    std::process::abort()
}

/// A process that dies of an exception has that as its exit code.
pub(crate) fn signal_name(status: ExitStatus) -> Option<String> {
    let name = match status.code()? {
        win32::STATUS_ACCESS_VIOLATION => "STATUS_ACCESS_VIOLATION",
        win32::STATUS_BREAKPOINT => "STATUS_BREAKPOINT",
        win32::STATUS_HEAP_CORRUPTION => "STATUS_HEAP_CORRUPTION",
        win32::STATUS_ILLEGAL_INSTRUCTION => "STATUS_ILLEGAL_INSTRUCTION",
        win32::STATUS_INTEGER_DIVIDE_BY_ZERO => "STATUS_INTEGER_DIVIDE_BY_ZERO",
        win32::STATUS_INTEGER_OVERFLOW => "STATUS_INTEGER_OVERFLOW",
        // `abort` raises it too.
        win32::STATUS_STACK_BUFFER_OVERRUN => "STATUS_STACK_BUFFER_OVERRUN",
        win32::STATUS_STACK_OVERFLOW => "STATUS_STACK_OVERFLOW",
        // The warnings and errors among NTSTATUS values. An exit with -1 is neither.
        other if matches!(other as u32 >> 28, 0x8 | 0xc) => return Some(format!("exception {other:#x}")),
        _ => return None,
    };
    Some(name.to_owned())
}
