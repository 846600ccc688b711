//! The search, and the grouping of what it finds.

use crate::planted::{Planted, only_32_bits};
use cts_gen_fuzz::Totals;
use cts_gen_fuzz::campaign::{Campaign, News};

/// Also gives the listing of each finding that was told.
fn search(mut bench: Planted, programs: u64) -> (Totals, Vec<Vec<String>>) {
    let mut found = Vec::new();
    let mut tell = |_: &Planted, news: News| {
        if let News::Found(finding) = news {
            found.push(finding.program.listing());
        }
    };
    let totals = Campaign::new(&mut bench, &mut tell).run(&only_32_bits(), 3, 0..programs, None);
    (totals, found)
}

#[test]
fn one_fault_is_one_finding_that_stands_for_all_of_its_failures() {
    let (totals, found) = search(Planted::new("OpISub", "OpIAdd"), 40);
    assert_eq!((totals.programs, totals.refused), (40, 0));
    assert!(matches!(&found[..], [only] if only.len() == 1 && only[0].contains("OpISub")), "{found:#?}");
    assert!(matches!(totals.findings[..], [(_, failures)] if failures > 10), "{totals:?}");
    assert!(totals.unreduced.is_empty() && totals.unrepeatable.is_empty());
}

#[test]
fn a_correct_compiler_gives_no_finding() {
    let (totals, found) = search(Planted::new("OpISub", "OpISub"), 20);
    assert!(found.is_empty() && totals.findings.is_empty());
    assert!(totals.programs == 20 && totals.values_checked >= 20 * 128);
}

#[test]
fn failures_that_a_stop_leaves_unreduced_are_still_named() {
    let (totals, found) = search(Planted { batches: 1, ..Planted::new("OpISub", "OpIAdd") }, 1000);
    assert!(found.is_empty() && totals.programs == 16);
    assert!(!totals.unreduced.is_empty(), "{totals:?}");
}
