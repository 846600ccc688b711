use crate::device::DeviceArgs;
use crate::exit::Exit;
use crate::report::Tally;
use crate::selection::Selection;
use crate::wording::count;
use crate::{Result, catalog};
use cts_gen_model::DeviceInfo;
use cts_gen_model::cooperative::MULTIPLY_ADD;
use cts_gen_model::subgroup::Sizes;
use cts_gen_runner::pool::Pool;
use std::io::{self, Write};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Args {
    /// Mark as the default the device that `run --device` would choose
    #[arg(long, value_name = "INDEX|NAME")]
    device: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Result {
    let catalog = Arc::new(args.selection.catalog()?);
    let mut options = DeviceArgs::default().pool_options();
    options.device.device = args.device.clone();
    let starting = Pool::start(catalog.clone(), options);
    let sources = args.selection.sources(&catalog)?;
    let pool = starting.ready()?;
    let devices = pool.devices();

    // The devices come first, because what they lack takes every case's module to find out.
    let mut out = io::stdout().lock();
    for device in devices {
        let default = if device.index == pool.device().index { ", the default" } else { "" };
        writeln!(out, "{}: {device} ({}{default})", device.index, device.kind)?;
        describe_subgroups(device, &mut out)?;
    }
    let (gates, errors) = catalog::for_each(&sources, |source| {
        let planned = catalog.plan(source)?;
        let missing = |device| DeviceInfo::gate(device, &planned.plan.requirements).err();
        Ok(devices.iter().map(|device| missing(device).filter(|_| !planned.needs_relay(device))).collect::<Vec<_>>())
    });
    if !errors.is_empty() {
        return Err(errors.into());
    }
    for device in devices {
        let skips = gates.iter().filter_map(|by_device| by_device[device.index].as_ref());
        let (runs, all) = (gates.len() - skips.clone().count(), count(gates.len() as u64, "case"));
        writeln!(out, "\nDevice {} can run {} of {all}", device.index, indicatif::HumanCount(runs as u64))?;
        write!(out, "{}", skips.flatten().map(|missing| format!("need {missing}")).collect::<Tally>())?;
    }
    Ok(Exit::Success)
}

/// Their sizes, and the cooperative multiply-adds.
fn describe_subgroups(device: &DeviceInfo, out: &mut impl Write) -> io::Result<()> {
    match Sizes::of_device(device) {
        Some(Sizes { least, usual, most }) if least < most => {
            writeln!(out, "   subgroups of {usual}, or of {least} to {most}")?
        }
        Some(sizes) => writeln!(out, "   subgroups of {}", sizes.usual)?,
        None => {}
    }
    let mut operations = device.properties.iter().filter(|property| property.contains(MULTIPLY_ADD));
    operations.try_for_each(|operation| writeln!(out, "   {operation}"))
}
