//! Brings the quick tier up to date with the suite. It keeps the cases that it has, and adds the fewest that it can.
//!
//! ```sh
//! cts-gen audit --csv audit.csv
//! cts-gen list | cargo run --release -p cts-gen-analysis --example quick_tier -- audit.csv cases/quick.txt
//! ```

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::error::Error;
use std::{env, fs, io};

const HEAD: &str = "# The cases of `--quick`. analysis/examples/quick_tier.rs writes this file.";
/// Each of these cases stands for a bug that a driver has had.
const ALWAYS: &str = "spirv.regression.";

/// What each case has to offer, by its name.
type Offers<'a> = BTreeMap<&'a str, BTreeSet<String>>;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, audit, tier] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: cts-gen list | quick_tier AUDIT_CSV TIER_FILE".into());
    };
    let (names, before) = (io::read_to_string(io::stdin())?, fs::read_to_string(tier)?);
    let mut bugs: Offers = names.lines().map(|name| (name, BTreeSet::new())).collect();
    for row in csv::Reader::from_path(audit)?.deserialize() {
        let (case, _stage, _source, bug, _mutant, verdict): (String, String, String, String, String, String) = row?;
        let own = bugs.get_mut(&*case).ok_or_else(|| format!("{audit}: the list has no case {case}"))?;
        own.extend((verdict == "caught").then_some(bug));
    }
    let words: Offers = names.lines().map(|name| (name, words_of(name))).collect();

    let mut chosen: BTreeSet<&str> = before.lines().filter(|name| bugs.contains_key(name)).collect();
    let all: BTreeSet<_> = bugs.values().flatten().collect();
    println!(
        "{} cases caught {} of the {} bugs that the suite does",
        chosen.len(),
        had(&bugs, &chosen).len(),
        all.len()
    );
    chosen.extend(names.lines().filter(|name| name.starts_with(ALWAYS)));
    cover(&bugs, &mut chosen);
    cover(&words, &mut chosen);
    println!("{} of {} cases now catch {}", chosen.len(), bugs.len(), had(&bugs, &chosen).len());
    let lines: Vec<&str> = [HEAD].into_iter().chain(chosen).collect();
    Ok(fs::write(tier, lines.join("\n") + "\n")?)
}

/// Each part of a name, with its suite. The parts are what an author chose to vary, of which the audit may know nothing.
fn words_of(name: &str) -> BTreeSet<String> {
    let parts: Vec<&str> = name.split('.').collect();
    parts.iter().skip(2).map(|part| format!("{} {part}", parts[1])).collect()
}

fn had<'o>(offers: &'o Offers, chosen: &BTreeSet<&str>) -> BTreeSet<&'o String> {
    offers.iter().filter(|(name, _)| chosen.contains(*name)).flat_map(|(_, own)| own).collect()
}

/// Adds the case that offers most that is new, until none offers any.
fn cover<'a>(offers: &Offers<'a>, chosen: &mut BTreeSet<&'a str>) {
    let mut had = had(offers, chosen);
    // A case's gain can only have shrunk since it was counted.
    let mut best: BinaryHeap<_> = offers.iter().map(|(name, own)| (own.len(), Reverse(*name))).collect();
    while let Some((counted, Reverse(name))) = best.pop() {
        match offers[name].iter().filter(|one| !had.contains(one)).count() {
            0 => {}
            gain if gain < counted => best.push((gain, Reverse(name))),
            _ => {
                chosen.insert(name);
                had.extend(&offers[name]);
            }
        }
    }
}
