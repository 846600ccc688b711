//! Where each invocation's trace lies, and what a departure from it says.

use cts_gen_model::scalar::Scalar;
use cts_gen_reference::survey::{Departure, DepartureKind, Trace};
use cts_gen_spirv::record::{Entry, Sites, UNWRITTEN};
use cts_gen_spirv::text::{self, Names};
use cts_gen_spirv::{Module, opcode::Opcode};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How the reason of a traced case begins, if an instruction is to blame. The lines after its first explain it.
#[doc(hidden)]
pub const WRONG_INSTRUCTION: &str = "the first wrong instruction is ";

/// The entries of all invocations that are followed.
const MOST_ENTRIES: usize = 1 << 21;

/// Asks for a case with a trace.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    /// A buffer, and the place of a value that was wrong in it.
    pub wrong: Option<(String, usize)>,
    /// Only this part of so many of the results is written down.
    pub part: Option<(Range<usize>, usize)>,
}

#[derive(Clone, Debug)]
pub struct Tracing {
    pub sites: Sites,
    pub groups: [u32; 3],
    pub local_size: [u32; 3],
    pub wrong: Option<(String, usize)>,
}

/// The entries of each invocation, in the evaluator's order. The last of each takes all that do not fit.
#[derive(Clone, Debug)]
pub struct Places(Vec<Range<usize>>);

/// In the evaluator's order: workgroup by workgroup, with x the fastest.
pub fn global_ids(groups: [u32; 3], size: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let places = |[x, y, z]: [u32; 3]| (0..x * y * z).map(move |number| [number % x, number / x % y, number / x / y]);
    let global =
        move |group: [u32; 3], local: [u32; 3]| std::array::from_fn(|axis| group[axis] * size[axis] + local[axis]);
    places(groups).flat_map(move |group| places(size).map(move |local| global(group, local)))
}

impl Tracing {
    /// As many workgroups are followed as fit, from that of the invocation `first` on.
    pub fn places(&self, longest: usize, first: u32) -> Places {
        let [size, groups] = [self.local_size, self.groups].map(|sides| sides.iter().product::<u32>() as usize);
        // A device that goes another way may make more entries, and the first of those shows that.
        let capacity = (longest + 2).min(MOST_ENTRIES / size);
        let (followed, mut end) = (MOST_ENTRIES / size / capacity, 0);
        let place = |invocation: usize| {
            let (start, distance) = (end, (invocation / size + groups - first as usize / size) % groups);
            end += if distance < followed { capacity } else { 1 };
            start..end
        };
        Places((0..size * groups).map(place).collect())
    }

    /// The first contents of the trace, and of its table.
    pub fn contents(&self, places: &Places) -> [Vec<u8>; 2] {
        let [width, height] = [0, 1].map(|axis| (self.groups[axis] * self.local_size[axis]) as usize);
        let mut table = vec![0; places.0.len()];
        for ([x, y, z], own) in global_ids(self.groups, self.local_size).zip(&places.0) {
            table[(z as usize * height + y as usize) * width + x as usize] = own.start;
        }
        table.extend(places.0.iter().flat_map(|own| own.clone().map(|place| (place + 1).min(own.end - 1))));
        let trace = UNWRITTEN.map(u32::to_le_bytes).as_flattened().repeat(places.0.last().map_or(0, |last| last.end));
        [trace, table.into_iter().flat_map(|place| (place as u32).to_le_bytes()).collect()]
    }

    pub fn read(&self, places: &Places, bytes: &[u8]) -> Trace {
        let (all, _) = bytes.as_chunks::<{ size_of::<Entry>() }>();
        let entry = |bytes: &[u8; 16]| std::array::from_fn(|word| u32::from_le_bytes(bytes.as_chunks().0[word]));
        let own =
            |place: &Range<usize>| all.get(place.start..place.end - 1).unwrap_or_default().iter().map(entry).collect();
        Trace { sites: self.sites.clone(), entries: places.0.iter().map(own).collect() }
    }

    /// `assembly` is the module's text.
    pub fn describe(&self, departure: &Departure, module: &Module, names: &Names, assembly: &str) -> String {
        let (label, place) = departure.place;
        let mut blocks = module.ir.functions.iter().flat_map(|function| &function.blocks);
        let Some(instruction) =
            blocks.find(|block| block.label_id() == Some(label)).map(|own| &own.instructions[place])
        else {
            return String::new();
        };
        let name = match module.opcode(instruction) {
            Opcode::Glsl(extended) => format!("{extended:?}"),
            Opcode::Core(_) => format!("Op{}", instruction.class.opname),
        };
        let at = match instruction.result_id {
            Some(id) => format!("at %{}", names.name(id)),
            None => format!("at the end of %{}", names.name(label)),
        };
        let line = module.source_line(instruction).map_or(String::new(), |line| format!(" ({line})"));
        let mut lines = vec![format!("{WRONG_INSTRUCTION}{name} {at}{line}")];
        let id = instruction.result_id.map(|id| format!("%{}", names.name(id)));
        let own = text::parse(assembly).into_iter().find(|any| id.is_some() && any.result.as_deref() == id.as_deref());
        lines.extend(own.map(|own| assembly[own.range].to_owned()));

        let size: u32 = self.local_size.iter().product();
        let who = format!("invocation {} of workgroup {}", departure.invocation % size, departure.invocation / size);
        lines.push(format!("in {who}:"));
        for (id, values) in &departure.operands {
            lines.push(format!("  operand  %{} = {}", names.name(*id), shown(values)));
        }
        match &departure.kind {
            DepartureKind::Value { component, scalar, actual, allowed } => {
                let component = component.map_or(String::new(), |number| format!(" in component {number}"));
                lines.push(format!("  actual   {}{component}", scalar.show(*actual)));
                lines.push(format!("  allowed  {}", allowed.describe(*scalar)));
            }
            DepartureKind::Way { expected } => {
                lines.push(format!("  it should lead to %{}, and the device went elsewhere", names.name(*expected)));
            }
            DepartureKind::Stopped => return format!("{who} writes nothing more from {name} {at}{line} on"),
            DepartureKind::Garbled => return "the device gets the code wrong that writes the trace".into(),
        }
        lines.join("\n")
    }
}

fn shown(values: &[(Scalar, u64)]) -> String {
    match values {
        [(scalar, bits)] => scalar.show(*bits),
        _ => format!("[{}]", values.iter().map(|(scalar, bits)| scalar.decimal(*bits)).collect::<Vec<_>>().join(", ")),
    }
}
