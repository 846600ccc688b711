//! What a parent and its worker say to each other: one JSON value a line.
//! The parent sends a [`Setup`], a [`Start`], the names of its [extras](crate::extras), and then [`Request`]s.

use crate::capture::Executable;
use crate::execution::Finished;
use crate::vulkan::Driver;
use crate::{DeviceOptions, Unusable};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Phase};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};

#[derive(Serialize, Deserialize)]
pub(super) struct Setup<W> {
    pub(super) device: DeviceOptions,
    pub(super) captures: bool,
    pub(super) workload: W,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Start {
    AtOnce,
    /// The device may have been lost, so it must first show that it works.
    AfterProbe,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request<J> {
    Run(usize, J),
    /// Close the driver, and exit as any program does.
    Retire,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Devices {
    pub(super) all: Vec<DeviceInfo>,
    pub(super) chosen: usize,
    uuid: [u8; 16],
}

impl Devices {
    pub(super) fn of(driver: &Driver) -> Self {
        Self { all: driver.devices.clone(), chosen: driver.chosen, uuid: driver.uuid() }
    }

    pub(super) fn device(&self) -> &DeviceInfo {
        &self.all[self.chosen]
    }

    /// Whether a case would meet the same device and driver, whatever their place in the list.
    pub(super) fn has_same_choice(&self, other: &Self) -> bool {
        let (one, two) = (self.device(), other.device());
        self.uuid == other.uuid
            && (&one.name, &one.driver, one.vulkan) == (&two.name, &two.driver, two.vulkan)
            && (&one.features, &one.extensions) == (&two.features, &two.extensions)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Ready(Result<Devices, Unusable>),
    /// `printed` is how many bytes of output the worker has written so far.
    Entered {
        job: usize,
        phase: Phase,
        printed: u64,
    },
    /// What the job that the driver entered last was compiled to.
    Compiled(Vec<Executable>),
    /// A sweep has come this far, in parts of [`WHOLE_SWEEP`](crate::WHOLE_SWEEP).
    Swept(u64),
    /// The driver is done with the job that it entered last.
    Left {
        printed: u64,
    },
    Done {
        job: usize,
        finished: Box<Finished>,
    },
    /// Preparing the job ran away, so the worker exits with its other jobs undone.
    GaveUp {
        job: usize,
        outcome: Box<Outcome>,
    },
}

pub(super) fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.write_all(b"\n")?;
    Ok(line)
}
