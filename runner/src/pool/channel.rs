//! Lines to and from a worker. A thread serves each way, since a Windows pipe has no timeouts.

use crate::process;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

pub(super) struct Channel {
    outgoing: mpsc::Sender<Vec<u8>>,
    incoming: mpsc::Receiver<Vec<u8>>,
}

impl Channel {
    pub(super) fn new(mut sender: process::Sender, receiver: process::Receiver) -> io::Result<Self> {
        let (outgoing, to_write) = mpsc::channel::<Vec<u8>>();
        let (read, incoming) = mpsc::channel();
        let mut lines = BufReader::new(receiver).split(b'\n').map_while(Result::ok);
        thread::Builder::new().spawn(move || to_write.iter().try_for_each(|line| sender.write_all(&line)))?;
        thread::Builder::new().spawn(move || lines.try_for_each(|line| read.send(line)))?;
        Ok(Self { outgoing, incoming })
    }

    /// A worker that cannot be written to is dead or stuck, which the next `receive` finds out.
    pub(super) fn send(&self, line: Vec<u8>) {
        drop(self.outgoing.send(line));
    }

    pub(super) fn receive(&self, timeout: Duration) -> Result<Vec<u8>, RecvTimeoutError> {
        self.incoming.recv_timeout(timeout)
    }
}
