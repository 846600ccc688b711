//! Subgroup operations, in places where the lanes that take part can be known, and with no lane read that may not.

use super::builder::{BOOL, Builder, Id, WORD, of};
use super::{integer, memory};
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;

const SUBGROUP: &str = "%u32_3";
const MASK: Numeric = of(Scalar::U32, 4);
const SCANS: [&str; 3] = ["Reduce", "InclusiveScan", "ExclusiveScan"];

/// Whether the operations of the `class`, such as `BALLOT`, may stand here.
fn may_use(b: &Builder, class: &str, kind: Numeric) -> bool {
    // A device may join lanes from different turns of a loop, and their results are then unconstrained.
    let is_known = b.mix.is_maximal || !b.flow.is_in_divergent_loop;
    let has_type = kind.scalar == Scalar::U32 || b.features.has("shaderSubgroupExtendedTypes");
    // The evaluator has no record of the subgroups of tasks and meshes.
    let is_recorded = !matches!(b.tree.stage, Stage::Task | Stage::Mesh);
    is_known && is_recorded && has_type && b.features.has_subgroups(b.tree.stage, class)
}

fn operation(b: &mut Builder, names: &[&str], kind: Numeric, operands: &[&str]) -> Id {
    let names: Vec<String> = names.iter().map(|name| format!("GroupNonUniform{name}")).collect();
    let name = b.name(&names.iter().map(String::as_str).collect::<Vec<_>>());
    b.op(name, kind, &[&[SUBGROUP], operands].concat())
}

pub fn reduction(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    const NAMES: [&str; 10] =
        ["IAdd", "IAdd", "IMul", "UMin", "UMax", "SMin", "SMax", "BitwiseAnd", "BitwiseOr", "BitwiseXor"];
    may_use(b, "ARITHMETIC", kind).then(|| {
        let (x, scan) = (b.value(kind, depth), b.pick(&SCANS));
        if may_use(b, "CLUSTERED", kind) && b.chance(20) {
            let cluster = b.pick(&["%u32_1", "%u32_2", "%u32_4"]);
            return operation(b, &NAMES, kind, &["ClusteredReduce", &x, cluster]);
        }
        operation(b, &NAMES, kind, &[scan, &x])
    })
}

/// A choice by what holds in the other lanes.
pub fn vote(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    (may_use(b, "VOTE", WORD) && may_use(b, "ARITHMETIC", WORD)).then(|| {
        let (own, scan) = (integer::condition(b, 1, depth.min(1)), b.pick(&SCANS));
        let holds = match b.random.below(5) {
            0 => operation(b, &["Elect"], BOOL, &[]),
            1 => operation(b, &["LogicalAnd", "LogicalOr", "LogicalXor"], BOOL, &[scan, &own]),
            _ => operation(b, &["All", "Any", "AllEqual"], BOOL, &[&own]),
        };
        let scalar = of(kind.scalar, 1);
        let [x, y] = b.pair(scalar, depth);
        let chosen = b.op("Select", scalar, &[&holds, &x, &y]);
        b.adapt(&chosen, scalar, kind)
    })
}

pub fn ballot(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    if !may_use(b, "BALLOT", kind) {
        return None;
    }
    if b.chance(35) {
        let x = b.value(kind, depth);
        return Some(operation(b, &["BroadcastFirst"], kind, &[&x]));
    }
    // A search of a ballot with no bit set gives an undefined value.
    let is_all = b.chance(30);
    let own = if is_all { "%true".into() } else { integer::condition(b, 1, depth.min(1)) };
    let (mask, scan) = (operation(b, &["Ballot"], MASK, &[&own]), b.pick(&SCANS));
    let word = match b.random.below(3) {
        0 => b.op("CompositeExtract", WORD, &[&mask, "0"]),
        1 if is_all => operation(b, &["BallotFindLSB", "BallotFindMSB"], WORD, &[&mask]),
        _ => operation(b, &["BallotBitCount"], WORD, &[scan, &mask]),
    };
    Some(b.adapt(&word, WORD, kind))
}

/// The value of another lane. All are active, where a whole workgroup is together.
pub fn shuffle(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let mut names = Vec::new();
    for (class, own) in [
        ("SHUFFLE", &["GroupNonUniformShuffle", "GroupNonUniformShuffleXor"][..]),
        ("SHUFFLE_RELATIVE", &["GroupNonUniformShuffleUp", "GroupNonUniformShuffleDown"]),
        ("BALLOT", &["GroupNonUniformBroadcast"]),
        ("QUAD", &["GroupNonUniformQuadSwap", "GroupNonUniformQuadBroadcast"]),
    ] {
        names.extend(own.iter().filter(|_| may_use(b, class, kind)));
    }
    if names.is_empty() || b.tree.stage != Stage::Compute || !b.flow.is_uniform || b.tree.local_size < 64 {
        return None;
    }
    names.extend(b.features.has("shaderSubgroupRotate").then_some("GroupNonUniformRotateKHR"));
    let (name, x, near) = (b.name(&names), b.value(kind, depth), format!("%u32_{}", b.random.below(3)));
    let lane = match &name["GroupNonUniform".len()..] {
        "Shuffle" | "ShuffleXor" | "RotateKHR" if b.chance(60) => {
            // The mask of an Xor and the distance of a rotation must be uniform.
            let any = if name.ends_with("Shuffle") { b.shaped(WORD, 1) } else { memory::uniform(b) };
            let size = b.op("Load", WORD, &["%SubgroupSize"]);
            b.op("UMod", WORD, &[&any, &size])
        }
        _ => near,
    };
    let other = b.op(name, kind, &[SUBGROUP, &x, &lane]);
    if !name.ends_with("Up") && !name.ends_with("Down") {
        return Some(other);
    }
    // Lanes that would read from outside the subgroup keep their own.
    let (own, size) = (b.op("Load", WORD, &["%SubgroupLocalInvocationId"]), b.op("Load", WORD, &["%SubgroupSize"]));
    let source = b.op(if name.ends_with("Up") { "ISub" } else { "IAdd" }, WORD, &[&own, &lane]);
    let is_inside = b.op("ULessThan", BOOL, &[&source, &size]);
    let is_inside = b.adapt(&is_inside, BOOL, of(Scalar::Bool, kind.components));
    Some(b.op("Select", kind, &[&is_inside, &other, &x]))
}
