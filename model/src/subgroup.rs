//! What a device chooses about subgroups: their size, and which invocation sits in which lane.

use crate::{DeviceInfo, Requirement, SubgroupSize, Subgroups, Version};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Taken where no device is known.
pub const DEFAULT_SIZE: u32 = 32;
/// A ballot has this many bits.
pub const MAX_SIZE: u32 = 128;
/// The words of a [`SubgroupRecord`] before an invocation's ballots.
pub const HEAD_WORDS: usize = 8;

/// A bit for each lane.
pub type Mask = u128;

/// The lanes below `lane`.
pub fn below(lane: u32) -> Mask {
    !Mask::MAX.unbounded_shl(lane)
}

/// The sizes that subgroups may have. `usual` is the likely one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    pub least: u32,
    pub usual: u32,
    pub most: u32,
}

impl Sizes {
    pub fn only(size: u32) -> Self {
        Self { least: size, usual: size, most: size }
    }

    pub fn of_device(device: &DeviceInfo) -> Option<Self> {
        let limit = |name: &str| device.limits.get(name).map(|size| *size as u32).filter(|size| is_size(*size));
        let usual = limit("subgroupSize")?;
        let (least, most) = (limit("minSubgroupSize").unwrap_or(usual), limit("maxSubgroupSize").unwrap_or(usual));
        Some(Self { least, usual, most })
    }

    /// With no device: the size nearest to the default that the requirements allow.
    pub fn assumed(requirements: &BTreeSet<Requirement>) -> Self {
        let device = |size: u32| {
            let names = ["minSubgroupSize", "subgroupSize", "maxSubgroupSize"];
            DeviceInfo { limits: names.map(|name| (name.to_owned(), size.into())).into(), ..DeviceInfo::default() }
        };
        let unmet = |size: u32| device(size).gate(requirements).err().map_or(0, |missing| missing.len());
        let distance = |size: u32| size.ilog2().abs_diff(DEFAULT_SIZE.ilog2());
        let best = (1..=MAX_SIZE).filter(|size| is_size(*size)).min_by_key(|size| (unmet(*size), distance(*size)));
        Self::only(best.unwrap_or(DEFAULT_SIZE))
    }

    /// What is left of them in one pipeline (Vulkan, "SubgroupSize").
    pub fn in_pipeline(self, asked: Subgroups, spirv: Version) -> Self {
        match asked.size {
            Some(SubgroupSize::Smallest) => Self::only(self.least),
            Some(SubgroupSize::Largest) => Self::only(self.most),
            Some(SubgroupSize::Exactly(size)) => Self::only(size),
            None if asked.size_may_vary(spirv) => self,
            None => Self::only(self.usual),
        }
    }
}

impl Subgroups {
    #[doc(hidden)]
    pub fn size_may_vary(self, spirv: Version) -> bool {
        self.size.is_none() && (self.may_vary || spirv >= Version(1, 6))
    }
}

pub fn is_size(size: u32) -> bool {
    size.is_power_of_two() && size <= MAX_SIZE
}

/// One invocation's place among the subgroups.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Member {
    pub size: u32,
    /// `SubgroupId`. A graphics stage has none, and gives the row of the subgroup's first member.
    pub subgroup: u32,
    pub lane: u32,
    /// `NumSubgroups`. In a graphics stage, the number of the subgroup's members.
    pub count: u32,
    /// How many ballots it took, of which `ballots` has the first.
    pub ballots_taken: u32,
    /// Who took part in each of its subgroup operations, where nothing guarantees that.
    pub ballots: Vec<Mask>,
}

/// The buffer into which the module under test writes each invocation's [`Member`].
///
/// It holds 32-bit words. The invocation with the global id (x, y, z), or of row x, has the `stride` words from
/// `((x * height + y) * depth + z) * stride` on: the five numbers of a `Member` in order, three unused words, and
/// four words for each ballot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubgroupRecord {
    /// The plan's last.
    pub buffer: usize,
    /// The most ballots of one invocation that it holds.
    pub capacity: u32,
    /// Of the dispatch, in invocations.
    pub height: u32,
    pub depth: u32,
    /// The module under test, without the code that writes this record.
    pub unrecorded: crate::pipeline::Module,
}

impl SubgroupRecord {
    /// Ballots past the capacity all go to one spare place.
    pub fn stride(&self) -> usize {
        HEAD_WORDS + if self.capacity == 0 { 0 } else { 4 * (self.capacity as usize + 1) }
    }

    /// That of the invocation with this global id.
    pub fn member(&self, bytes: &[u8], [x, y, z]: [u32; 3]) -> Option<Member> {
        let number = (x as usize * self.height as usize + y as usize) * self.depth as usize + z as usize;
        let own = bytes.get(4 * number * self.stride()..4 * (number + 1) * self.stride())?;
        let (head, rest) = own.split_at(4 * HEAD_WORDS);
        let [size, subgroup, lane, count, ballots_taken] =
            std::array::from_fn(|word| u32::from_le_bytes(head.as_chunks().0[word]));
        let kept = rest.as_chunks().0.iter().take(ballots_taken.min(self.capacity) as usize);
        Some(Member {
            size,
            subgroup,
            lane,
            count,
            ballots_taken,
            ballots: kept.map(|b| Mask::from_le_bytes(*b)).collect(),
        })
    }
}

/// What Vulkan asks of the subgroups of one dispatch or draw.
pub struct Rules {
    pub sizes: Sizes,
    /// `None` for a graphics stage.
    pub local_size: Option<[u32; 3]>,
    /// The pipeline requires full subgroups, or the module is of SPIR-V 1.6.
    pub are_full: bool,
}

impl Rules {
    /// Lanes filled in the order of the invocations, at the usual size.
    pub fn likely(&self, invocations: usize) -> Vec<Member> {
        let (size, group) = (self.sizes.usual, self.group_size().unwrap_or(invocations) as u32);
        let member = |number: u32| {
            let (index, lane) = (number % group, number % group % size);
            let (subgroup, count) = match self.local_size {
                Some(_) => (index / size, group.div_ceil(size)),
                None => (index - lane, size.min(group - (index - lane))),
            };
            Member { size, subgroup, lane, count, ..Member::default() }
        };
        (0..invocations as u32).map(member).collect()
    }

    fn group_size(&self) -> Option<usize> {
        self.local_size.map(|sides| sides.iter().product::<u32>() as usize)
    }

    /// How a message calls an invocation. They are numbered workgroup by workgroup.
    pub fn name(&self, number: usize) -> String {
        match self.group_size() {
            Some(size) => format!("invocation {} of workgroup {}", number % size, number / size),
            None => format!("row {number}"),
        }
    }

    /// The error is the first rule that the members break.
    pub fn check(&self, members: &[Member]) -> Result<(), String> {
        let group_size = self.group_size().unwrap_or(members.len()).max(1);
        for (group, own) in members.chunks(group_size).enumerate() {
            let mut subgroups = BTreeMap::<u32, BTreeMap<u32, usize>>::new();
            for (number, member) in (group * group_size..).zip(own) {
                let lanes = subgroups.entry(member.subgroup).or_default();
                let first = lanes.values().next().map_or(member, |first| &members[*first]);
                let peer = if self.local_size.is_some() { &members[0] } else { first };
                self.check_member(member, peer).map_err(|cause| format!("{} {cause}", self.name(number)))?;
                if let Some(other) = lanes.insert(member.lane, number) {
                    let both = format!("{} and {}", self.name(other), self.name(number));
                    return Err(format!("{both} are both in lane {} of one subgroup", member.lane));
                }
            }
            match self.local_size {
                Some([width, ..]) => self
                    .check_workgroup(own, &subgroups, width)
                    .map_err(|cause| format!("workgroup {group} {cause}"))?,
                None => check_draw(members, &subgroups)?,
            }
        }
        Ok(())
    }

    /// `peer` must have the same size.
    fn check_member(&self, &Member { size, lane, .. }: &Member, peer: &Member) -> Result<(), String> {
        let Sizes { least, most, .. } = self.sizes;
        let due = if least == most { least.to_string() } else { format!("a power of two from {least} to {most}") };
        match size {
            0 => Err("did not run, or has SubgroupSize 0".into()),
            _ if !is_size(size) || size < least || size > most => {
                Err(format!("has SubgroupSize {size}, and not {due}"))
            }
            _ if size != peer.size => Err(format!("has SubgroupSize {size}, where another has {}", peer.size)),
            _ if lane >= size => Err(format!("has SubgroupLocalInvocationId {lane} at SubgroupSize {size}")),
            _ => Ok(()),
        }
    }

    fn check_workgroup(&self, own: &[Member], subgroups: &Lanes, width: u32) -> Result<(), String> {
        let (size, found) = (own[0].size, subgroups.len() as u32);
        if let Some(member) = own.iter().find(|member| member.count != found) {
            return Err(format!("has {found} subgroups, but NumSubgroups is {}", member.count));
        }
        if let Some(id) = subgroups.keys().find(|id| **id >= found) {
            return Err(format!("has SubgroupId {id}, but NumSubgroups is {found}"));
        }
        let partial = subgroups.iter().find(|(_, lanes)| lanes.len() < size as usize);
        match partial.filter(|_| self.are_full && width.is_multiple_of(size)) {
            Some((id, lanes)) => {
                Err(format!("must have full subgroups, but subgroup {id} has {} of {size}", lanes.len()))
            }
            None => Ok(()),
        }
    }
}

/// By subgroup and lane, the number of each invocation.
type Lanes = BTreeMap<u32, BTreeMap<u32, usize>>;

fn check_draw(members: &[Member], subgroups: &Lanes) -> Result<(), String> {
    for (leader, lanes) in subgroups {
        if lanes.values().next() != Some(&(*leader as usize)) {
            return Err(format!("a subgroup's first lane broadcast its row as {leader}, which is not its row"));
        }
        if let Some(row) = lanes.values().find(|row| members[**row].count as usize != lanes.len()) {
            let (counted, found) = (members[*row].count, lanes.len());
            return Err(format!("row {row} has a ballot of {counted} lanes, but its subgroup has {found}"));
        }
    }
    Ok(())
}
