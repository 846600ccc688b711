//! Puts a group into words: what its cases test, the labels that they fail with, and those that pass.

use super::axes::Contrast;
use super::case::Case;
use super::symptom::Symptom;
use super::traits::Trait;
use super::{Failed, Group};
use crate::report::{Tally, suite_of};
use crate::wording::{count, one_line};
use cts_gen_model::Status;
use std::collections::{BTreeMap, BTreeSet};

/// The most names or labels in a list.
const LISTED: usize = 3;

/// `passes` are all of the run's, and `rule` is what joined the members.
pub(super) fn group(members: &[&Failed], rule: &[&Trait], passes: &[&Case]) -> Group {
    let symptom = &members[0].symptom;
    let is_failure = !matches!(symptom, Symptom::Improved(_) | Symptom::BadCase);
    let beside = Contrast::new(members.iter().map(|one| one.case).collect(), if is_failure { passes } else { &[] });
    let conditions = beside.conditions();

    let mut title = what_is_tested(members, rule, !conditions.is_empty());
    let is_said = |label: &&str| members.len() == 1 || title.eq_ignore_ascii_case(label);
    let unsaid = conditions.iter().filter(|one| !one.failing.iter().all(is_said));
    let failing: Vec<_> = unsaid.map(|one| format!("{}={}", one.axis, labels(&one.failing))).collect();
    if !failing.is_empty() {
        title += &format!(" with {}", failing.join(" and "));
    }
    if *symptom != Symptom::WrongValues {
        title += &format!(" ({symptom})");
    }
    let passing: Vec<_> = conditions.iter().map(|one| format!("{}={}", one.axis, labels(&one.passing))).collect();
    let contrast = match beside.passes.len() as u64 {
        0 => None,
        1 if passing.is_empty() => Some("1 case like it passes".to_owned()),
        others if passing.is_empty() => Some(format!("{} like it pass", count(others, "case"))),
        _ => Some(format!("passes with {}", passing.join(" or "))),
    };
    let whole: Vec<_> = beside.whole_axes().into_iter().take(LISTED).collect();

    let (new, known): (Vec<&Failed>, Vec<_>) = members.iter().partition(|one| one.outcome.status.is_unexpected());
    let names = |some: &[&Failed]| some.iter().map(|one| one.case.name.to_owned()).collect();
    // The plainest module is the easiest to read.
    let plainest = new.iter().min_by_key(|one| (one.outcome.status == Status::Timeout, one.traits.len()));
    Group {
        title: one_line(&title),
        breadth: (!whole.is_empty()).then(|| format!("in every {}", list(whole))),
        contrast,
        example: plainest.map_or_else(String::new, |one| one.case.name.to_owned()),
        cases: names(&new),
        known: names(&known),
    }
}

fn what_is_tested(members: &[&Failed], rule: &[&Trait], has_conditions: bool) -> String {
    if let [only] = members {
        return only.case.name.to_owned();
    }
    let opcodes: BTreeSet<_> = members.iter().filter_map(|member| member.opcode).collect();
    let is_shared =
        |member: &&Failed| opcodes.iter().any(|opcode| member.traits.iter().any(|one| one.is_opcode(opcode)));
    let named = members.iter().filter(|member| member.opcode.is_some()).count();
    if opcodes.len() <= LISTED && 2 * named > members.len() && members.iter().all(is_shared) {
        return if has_conditions { list(&opcodes) } else { format!("{} in {}", list(&opcodes), place(members)) };
    }
    let place = place(members);
    let is_one_entry = members.iter().all(|member| member.case.entry == members[0].case.entry);
    let is_readable = |one: &&&Trait| !one.is_plumbing() && one.work().is_some();
    match rule.iter().find(is_readable).filter(|_| !is_one_entry && rule.len() == 1) {
        Some(telling) => format!("{telling} in {place}"),
        None => place,
    }
}

/// How their names begin.
fn place(members: &[&Failed]) -> String {
    let mut suites = BTreeMap::<&str, Vec<&str>>::new();
    members.iter().for_each(|member| suites.entry(member.case.suite()).or_default().push(member.case.name));
    let mut suites: Vec<_> = suites.into_values().collect();
    suites.sort_by_key(|names| std::cmp::Reverse(names.len()));
    match &suites[..] {
        [names] => pattern(names),
        _ => list(suites.iter().map(|names| format!("{}.*", suite_of(names[0])))),
    }
}

/// Such as `spirv.mesh.cull.*`. A suite alone says little, so then it is `spirv.sampling.{fetch,query}`.
fn pattern(names: &[&str]) -> String {
    let starts = names[0].match_indices('.').map(|(dot, _)| &names[0][..=dot]);
    let start = starts.take_while(|start| names.iter().all(|name| name.starts_with(start))).last().unwrap_or_default();
    let next: Tally = names.iter().filter_map(|name| name[start.len()..].split('.').next()).map(Into::into).collect();
    let next: Vec<_> = next.entries().iter().map(|(part, _)| part.as_str()).collect();
    match start.strip_suffix('.') {
        Some(stem) if stem != suite_of(names[0]) => format!("{start}*"),
        _ => format!("{start}{{{}}}", abridged(next).join(",")),
    }
}

fn abridged(all: Vec<&str>) -> Vec<&str> {
    let more = (all.len() > LISTED).then_some("...");
    all.into_iter().take(LISTED).chain(more).collect()
}

/// Such as `f16|f64`.
fn labels(all: &BTreeSet<&str>) -> String {
    abridged(all.iter().copied().collect()).join("|")
}

/// Such as `a, b and c`, or `a, b and 5 more`.
fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > LISTED {
        let more = items.split_off(LISTED - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
