//! Processes that cannot outlive their parent. Each platform has a file, with the same names in it.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub(crate) use platform::{Child, Receiver, Sender, become_worker, exit_now, run_within, signal_name, spawn_worker};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

pub(crate) fn resident_mebibytes(process: u32) -> Option<u64> {
    let (mut system, process) = (System::new().ok()?, Pid::from_u32(process));
    let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, only_memory);
    Some(system.process(process)?.memory() >> 20)
}
