//! What a driver or a tool says is wrong, without what differs between two failures of one cause.

use crate::outcome::Outcome;
use regex::{Captures, Regex};
use std::sync::LazyLock;

const MESSAGE_CHARACTERS: usize = 120;

/// Temporary files, addresses, ids and numbers. The first group is what stays: a VUID, or a line of a driver's source.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let kept = r"VUID-\S+|\.(?:c|cc|cpp|h|rs):[0-9]+";
    let masked = r"\S*[/\\]\.tmp\S+|\b0x[0-9a-fA-F]+\b|%\w+|(?:\b|_|\bt)[0-9]+\b";
    Regex::new(&format!("({kept})|{masked}")).expect("it is valid")
});
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)error|exception|assert|fail|fatal|panic|unsupported|unhandled|unimplemented|unreachable")
        .expect("it is valid")
});

/// The first line of the log that says what is wrong. A heading, such as `ACO ERROR:`, serves only if no other does.
pub fn complaint(outcome: &Outcome) -> Option<String> {
    let lines = outcome.log.lines().filter(|line| COMPLAINT.is_match(line));
    lines.min_by_key(|line| line.trim_end().ends_with(':')).map(steady)
}

/// The start of the text, with `N` for what varies from run to run, or from case to case.
pub fn steady(text: &str) -> String {
    let mask = |found: &Captures| found.get(1).map_or("N", |kept| kept.as_str()).to_owned();
    VARYING.replace_all(text.trim(), mask).chars().take(MESSAGE_CHARACTERS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Status;

    #[test]
    fn a_heading_gives_way_to_what_it_announces() {
        let of = |log: &str| complaint(&Outcome::new("case", Status::Crash, "").with_log(log)).unwrap();
        assert_eq!(of("ACO ERROR:\n  Unsupported opcode: %16 = v_sub\nfatal"), "Unsupported opcode: N = v_sub");
        assert_eq!(of("ACO ERROR:\n  nothing more"), "ACO ERROR:");
    }
}
