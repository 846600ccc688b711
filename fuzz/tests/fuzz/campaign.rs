//! The search, and how what it finds is put down to causes.

use crate::planted::{Planted, case_of, only_32_bits};
use cts_gen_fuzz::campaign::{Campaign, Cause, News};
use cts_gen_fuzz::generate::Programs;
use cts_gen_fuzz::lift::lift;
use cts_gen_fuzz::{Program, Totals};

const SUBTRACTION: (&str, &str) = ("OpISub", "OpIAdd");
const SHIFT: (&str, &str) = ("OpShiftRightArithmetic", "OpShiftRightLogical");

struct Searched {
    totals: Totals,
    causes: Vec<Cause>,
    found: Vec<Program>,
}

fn search(mut bench: Planted, seed: u64, programs: u64, known: &[Program]) -> Searched {
    let mut found = Vec::new();
    let mut tell = |_: &Planted, news: News| {
        if let News::Found(finding, _) = news {
            found.push(finding.program.clone());
        }
    };
    let mut campaign = Campaign::new(&mut bench, &mut tell);
    known.iter().for_each(|program| drop(campaign.know(program)));
    let (totals, causes) = campaign.run(&Programs::new(only_32_bits(), seed, 10..=120), 0..programs, None);
    Searched { totals, causes, found }
}

fn planted(faults: [(&'static str, &'static str); 2]) -> Planted {
    Planted { faults, ..Planted::new("", "") }
}

#[test]
fn one_fault_is_one_finding_that_stands_for_all_of_its_failures() {
    let Searched { totals, causes, found } = search(Planted::new(SUBTRACTION.0, SUBTRACTION.1), 3, 60, &[]);
    assert_eq!((totals.programs, totals.refused), (60, 0));
    let listings: Vec<_> = found.iter().map(Program::listing).collect();
    assert!(matches!(&listings[..], [only] if only.len() == 1 && only[0].contains("OpISub")), "{listings:#?}");
    assert!(matches!(totals.findings[..], [(_, failures)] if failures > 15), "{totals:?}");
    assert!(causes[0].needs.starts_with("ISub of 32 bits"), "{causes:?}");
    assert!(totals.unreduced.is_empty() && totals.unrepeatable.is_empty());
}

#[test]
fn a_common_fault_does_not_hide_a_second() {
    let Searched { causes, .. } = search(planted([SUBTRACTION, SHIFT]), 4, 60, &[]);
    let mut needs: Vec<&str> = causes.iter().filter_map(|cause| cause.needs.split(' ').next()).collect();
    needs.sort_unstable();
    assert_eq!(needs, ["ISub", "ShiftRightArithmetic"]);
}

#[test]
fn a_saved_finding_explains_another_night_s_failures_but_not_a_new_fault_s() {
    let saved = search(planted([SUBTRACTION, ("", "")]), 5, 16, &[]).found[0].to_yaml();
    let known = [lift(&case_of(&saved).unwrap(), |program| case_of(&program.to_yaml())).unwrap()];
    let Searched { totals, causes, found } = search(planted([SUBTRACTION, ("", "")]), 6, 40, &known);
    assert!(found.is_empty() && totals.findings.is_empty());
    assert!(
        matches!(&causes[..], [Cause { is_known: true, failures: 10.., needs, .. }] if !needs.contains(',')),
        "{causes:?}"
    );

    let Searched { found, .. } = search(planted([SUBTRACTION, SHIFT]), 6, 40, &known);
    assert!(matches!(&found[..], [only] if only.listing()[0].contains(SHIFT.0)), "{found:#?}");
}

#[test]
fn a_fault_of_large_workgroups_is_one_finding_whichever_instruction_shows_it() {
    let bench = Planted { trigger: "local_size: 64", ..planted([SUBTRACTION, SHIFT]) };
    let Searched { causes, .. } = search(bench, 4, 60, &[]);
    assert!(
        matches!(&causes[..], [Cause { failures: 10.., needs, .. }] if needs == "a workgroup of over 32"),
        "{causes:?}"
    );
}

#[test]
fn a_correct_compiler_gives_no_finding() {
    let Searched { totals, found, .. } = search(Planted::new("", ""), 3, 20, &[]);
    assert!(found.is_empty() && totals.findings.is_empty());
    assert!(totals.programs == 20 && totals.values_checked >= 20 * 128);
}

#[test]
fn failures_that_a_stop_leaves_unreduced_are_still_named() {
    let Searched { totals, found, .. } = search(Planted { batches: 1, ..planted([SUBTRACTION, SHIFT]) }, 3, 1000, &[]);
    assert!(found.is_empty() && totals.programs == 16);
    assert!(!totals.unreduced.is_empty(), "{totals:?}");
}
