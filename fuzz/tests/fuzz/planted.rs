//! A bench whose compiler takes some opcodes for others. The evaluator runs both the right and the wrong program.

use cts_gen_fuzz::bench::Bench;
use cts_gen_fuzz::{Features, Program};
use cts_gen_generator::suite::Suite;
use cts_gen_generator::{CaseFile, Library};
use cts_gen_model::case::{Case, Step};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::registry::Registry;
use cts_gen_model::verdict::Verdict;
use cts_gen_model::{DeviceInfo, Phase, Status, Version};

pub fn case_of(yaml: &str) -> Result<Case, String> {
    let library = Library::new([
        ("cases/common.yaml", include_str!("../../../cases/common.yaml")),
        ("templates/companion.spvasm", include_str!("../../../templates/companion.spvasm")),
        ("templates/components.spvasm", include_str!("../../../templates/components.spvasm")),
        ("templates/stage.spvasm", include_str!("../../../templates/stage.spvasm")),
    ]);
    let suite = Suite::new(library, vec![CaseFile::new("<memory>/program.yaml", yaml)]);
    let (sources, errors) = suite.sources();
    assert!(errors.is_empty(), "{}\n{yaml}", errors[0]);
    suite.plan(&sources[0]).and_then(|planned| planned.case()).map_err(|error| error.to_string())
}

/// A Vulkan 1.4 device with just these features.
pub fn device_with(features: &[&str]) -> DeviceInfo {
    let structs = &Registry::get().feature_structs;
    let home = |name: &str| structs.iter().position(|home| home.features.iter().any(|own| own == name)).unwrap();
    DeviceInfo {
        vulkan: Version(1, 4),
        features: features.iter().map(|name| (name.to_string(), home(name))).collect(),
        extensions: ["VK_KHR_maintenance8", "VK_KHR_maintenance9"].map(String::from).into(),
        limits: [("maxPerStageDescriptorStorageBuffers".to_owned(), 32)].into(),
        ..DeviceInfo::default()
    }
}

/// One with all that the fuzzer can use.
pub fn rich_device() -> DeviceInfo {
    let mut device = device_with(&[]);
    for (home, own) in Registry::get().feature_structs.iter().enumerate() {
        device.features.extend(own.features.iter().map(|name| (name.clone(), home)));
        device.extensions.extend(own.extensions.iter().cloned());
    }
    let classes = ["BASIC", "VOTE", "ARITHMETIC", "BALLOT", "SHUFFLE", "SHUFFLE_RELATIVE", "CLUSTERED", "QUAD"];
    device
        .properties
        .extend(classes.map(|class| format!("subgroupSupportedOperations=VK_SUBGROUP_FEATURE_{class}_BIT")));
    device
        .properties
        .extend(Stage::RUNNABLE.iter().map(|stage| format!("subgroupSupportedStages={}", stage.flag_name())));
    device.limits.extend([("subgroupSize".into(), 32), ("maxImageDimension2D".into(), 4096)]);
    device
}

pub fn only_32_bits() -> Features {
    Features::of(&device_with(&[]))
}

pub struct Planted {
    /// Each opcode, and what it is taken for.
    pub faults: [(&'static str, &'static str); 2],
    /// Only programs whose case files hold this text are compiled wrongly.
    pub trigger: &'static str,
    pub workers: usize,
    /// It stops when these are spent.
    pub batches: usize,
}

impl Planted {
    pub fn new(right: &'static str, wrong: &'static str) -> Self {
        Self { faults: [(right, wrong), ("", "")], trigger: "", workers: 1, batches: usize::MAX }
    }

    pub fn outcome(&self, program: &Program) -> Outcome {
        let yaml = program.to_yaml();
        let case = match case_of(&yaml) {
            Ok(case) => case,
            Err(cause) => return Outcome::new(&program.name, Status::Fail, cause).in_phase(Phase::Generate),
        };
        // Where the wrong program is undefined, the right results are among what it may give.
        let faults = if yaml.contains(self.trigger) { &self.faults[..] } else { &[] };
        let wrong = faults.iter().fold(yaml, |text, (right, wrong)| text.replace(right, wrong));
        let compiled = case_of(&wrong).unwrap_or_else(|_| case.clone());
        let buffers = results(&compiled);
        let verdict = Verdict::of(&case, |_, buffer| &buffers[buffer]);
        let status = if verdict.mismatches.is_empty() { Status::Pass } else { Status::Fail };
        let mut outcome = Outcome::new(&program.name, status, "");
        outcome.verdict = verdict;
        outcome
    }
}

/// The buffers, holding the lowest of each value's allowed results.
fn results(case: &Case) -> Vec<Vec<u8>> {
    let mut buffers = case.data.contents.clone();
    for step in &case.plan.steps {
        let Step::Check { buffer, expected } = *step else { continue };
        let expected = &case.data.expected[expected];
        let values: Vec<u64> = expected.values.iter().map(|allowed| allowed.ranges().next().unwrap().0).collect();
        expected.layout.write(&mut buffers[buffer], &values);
    }
    buffers
}

impl Bench for Planted {
    fn build(&self, program: &Program) -> Result<Case, String> {
        case_of(&program.to_yaml())
    }

    fn run(&mut self, programs: &[Program]) -> Option<Vec<Outcome>> {
        self.batches = self.batches.checked_sub(1)?;
        Some(programs.iter().map(|program| self.outcome(program)).collect())
    }

    fn workers(&self) -> usize {
        self.workers
    }
}
