//! Finds the entries that change no case, by trying them. A search for a variable's name would not do: a template has
//! names of its own, and may read a variable only beside certain others.

use super::stages::{Stages, Work};
use super::wording;
use crate::expand::axis::Axis;
use crate::expand::family::{Family, Point};
use crate::expand::scope::{Scope, has_word, tags};
use crate::inputs::rows::GRAPHICS_TUPLES;
use crate::inputs::values::Expression;
use crate::plan::Planned;
use crate::read::yaml::{Entry, Node};
use crate::render::stages::scopes;
use crate::render::templates::Template;
use crate::render::{refuse_slips, slots};
use cts_gen_input::{Error, Place, Result};
use indexmap::IndexMap;
use regex::Regex;
use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;
use tera::Value;

/// An entry is tried at this many points. If there are more, it gets the benefit of the doubt.
const TRIES: usize = 4096;
/// Bounds the renderings for one variable at one point.
const MOST_LITERALS: usize = 32;
/// Text that no template holds.
const STAND_IN: &str = "0451_7357";
/// The keys that are not rendered with a point's variables, or are only rendered to make those.
const UNRENDERED: [&str; 7] = ["name", "inline", "vars", "matrix", "spread", "when", "checks"];
/// The mappings from the module's buffers and constants to values.
const BY_NAME: [&str; 11] = [
    "buffers",
    "files",
    "constants",
    "specialize",
    "lengths",
    "descriptors",
    "ranges",
    "expect",
    "images",
    "samplers",
    "attributes",
];

struct Suspect {
    warning: Error,
    tries: usize,
    /// Whether its name stands anywhere that could use it.
    is_mentioned: bool,
}

/// Entries are known by their places, so one that several families share is cleared by any of them.
#[derive(Default)]
struct Ledger {
    suspects: IndexMap<Place, Suspect>,
    cleared: HashSet<Place>,
}

/// The template's text, and the values of the other keys.
type Rendering = (String, Vec<Value>);

/// Warns of the entries of `chosen` that have an effect neither there nor in `others`.
pub fn idle_entries(
    chosen: &[&Family],
    others: &[&Family],
    defaults: Option<&Node>,
    stages: &impl Stages,
) -> Vec<Error> {
    let mut ledger = Ledger::default();
    for family in chosen {
        // A case cannot take a default axis away, but only give it a single value.
        let pinned = family.axes().iter().filter(|axis| axis.values.len() == 1 && overrides_default(axis, defaults));
        pinned.for_each(|axis| ledger.clear(&axis.place));
        ledger.examine(family, true, stages);
    }
    for family in others {
        if entries(family).any(|(_, _, place)| ledger.is_open(place)) {
            ledger.examine(family, false, stages);
        }
    }
    let Ledger { suspects, cleared } = ledger;
    let is_excused = |place: &Place, one: &Suspect| cleared.contains(place) || (one.is_mentioned && one.tries > TRIES);
    suspects.into_iter().filter(|(place, one)| !is_excused(place, one)).map(|(_, one)| one.warning).collect()
}

fn overrides_default(axis: &Axis, defaults: Option<&Node>) -> bool {
    let keys = defaults.into_iter().flat_map(Node::entries).flatten();
    let mut axes =
        keys.filter(|key| ["matrix", "spread"].contains(&&*key.key)).flat_map(|key| key.value.entries()).flatten();
    axes.any(|default| default.key == axis.name && default.place != axis.place)
}

/// Each entry that could be idle: the key that it stands under, its own name, and its place.
fn entries(family: &Family) -> impl Iterator<Item = (&'static str, &str, &Place)> {
    let keys = &family.keys;
    let mapped = ["vars", "matrix", "spread", "slots", "defines"].into_iter().chain(BY_NAME).flat_map(move |key| {
        keys.entries(key).unwrap_or_default().iter().map(move |entry| (key, &*entry.key, &entry.place))
    });
    // A built-in axis has variables that not every template needs.
    let of_axes = family.axis_variables().filter(|var| var.place.is_in_same_text(&keys.place));
    mapped
        .chain(of_axes.map(|var| ("vars", &*var.key, &var.place)))
        .chain(keys.items("when").iter().map(|node| ("when", "", &node.place)))
        .chain(keys.items("includes").iter().map(|node| ("includes", "", &node.place)))
        .chain(keys.get("max_rows").map(|node| ("max_rows", "", &node.place)))
}

impl Ledger {
    fn is_open(&self, place: &Place) -> bool {
        !self.cleared.contains(place) && self.suspects.get(place).is_some_and(|one| one.tries <= TRIES)
    }

    /// Counts a try, if the entry needs one.
    fn wants_try(&mut self, place: &Place) -> bool {
        let is_open = self.is_open(place);
        self.suspects.get_mut(place).into_iter().for_each(|one| one.tries += usize::from(is_open));
        is_open
    }

    fn clear(&mut self, place: &Place) {
        self.cleared.insert(place.clone());
    }

    fn clear_all(&mut self, family: &Family) {
        entries(family).for_each(|(_, _, place)| self.clear(place));
    }

    fn examine(&mut self, family: &Family, is_chosen: bool, stages: &impl Stages) {
        if entries(family).next().is_none() {
            return;
        }
        let Ok(expansion) = family.expand(stages.tera()) else { return self.clear_all(family) };
        let (name, point) = &expansion.cases[0];
        let Some(template) = stages.template_at(family, name, point) else { return self.clear_all(family) };
        // Some unused variables are errors, which need no warning beside them.
        if refuse_slips(family, &template).is_err() {
            return self.clear_all(family);
        }
        let in_text = |key, name| family.keys.items(key).iter().flat_map(Node::text).any(|text| has_word(text, name));
        for (key, name, place) in entries(family) {
            if is_chosen && !self.suspects.contains_key(place) {
                let warning = family.blame(wording::idle(key, name, place, family, &template));
                self.suspects.insert(place.clone(), Suspect { warning, tries: 0, is_mentioned: false });
            }
            let is_variable = ["vars", "matrix", "spread"].contains(&key);
            let is_mentioned = !is_variable || family.uses(name) || template.has_word_in_tera(name);
            if let Some(suspect) = self.suspects.get_mut(place) {
                suspect.is_mentioned |= is_mentioned;
            }
            // An axis that stands only in the name is the very mistake to find.
            if is_variable && (in_text("when", name) || (key == "vars" && in_text("name", name))) {
                self.clear(place);
            }
        }
        for axis in family.axes() {
            if axis.values.iter().flat_map(|value| &value.vars).any(|var| in_text("when", &var.key)) {
                self.clear(&axis.place);
            }
        }
        expansion.dropping.iter().for_each(|condition| self.clear(&condition.place));
        for (name, point) in &expansion.cases {
            // A case with an error shows nothing about its entries.
            if self.try_point(family, name, point, stages).is_none() {
                return self.clear_all(family);
            }
        }
    }

    fn try_point(&mut self, family: &Family, name: &str, point: &Point, stages: &impl Stages) -> Option<()> {
        let render_but = |without: &str, stand_in: Option<&str>| {
            let scope = || family.scope_but(stages.tera(), point, without, stand_in);
            stages.guarded(family, name, Work::Rendering, || rendering(family, &scope().ok()?, stages).ok())
        };
        let written = LazyCell::new(|| render_but("", None));
        // Left out, it may fall back on the same value. As other text, it may be as true as before.
        let is_read = |variable: &str| {
            let written = Some(written.as_ref()?);
            let differs = |stand_in: Option<&str>| render_but(variable, stand_in).as_ref() != written;
            if differs(None) || differs(Some(STAND_IN)) {
                return Some(true);
            }
            // It may only be compared with a value that it does not have.
            let template = stages.template_at(family, name, point)?;
            Some(literals_beside(variable, family, &template).into_iter().any(|literal| differs(Some(literal))))
        };
        for (axis, _) in family.values(point) {
            if self.wants_try(&axis.place) && is_read(&axis.name)? {
                self.clear(&axis.place);
            }
        }
        for var in family.variables(point).ok()? {
            let axis = owner(family, point, var);
            let is_wanted = self.wants_try(&var.place) || axis.is_some_and(|axis| self.is_open(&axis.place));
            if is_wanted && is_read(&var.key)? {
                self.clear(&var.place);
                axis.into_iter().for_each(|axis| self.clear(&axis.place));
            }
        }
        let checks = family.keys.get("checks").and_then(|node| node.text().ok()).unwrap_or_default();
        for slot in family.keys.entries("slots").ok()? {
            let has_slot = |text: &str| slots::names(text).any(|name| name == &*slot.key);
            if self.wants_try(&slot.place) && (has_slot(checks) || has_slot(&written.as_ref()?.0)) {
                self.clear(&slot.place);
            }
        }
        self.try_glsl_options(family, name, point, stages)?;
        self.try_values(family, name, point, stages)
    }

    fn try_glsl_options(&mut self, family: &Family, name: &str, point: &Point, stages: &impl Stages) -> Option<()> {
        let find = || stages.shaders(family, &family.scope(stages.tera(), point)?);
        let shader = LazyCell::new(|| stages.guarded(family, name, Work::Rendering, find).ok());
        for define in family.keys.entries("defines").ok()? {
            if self.wants_try(&define.place) && shader.as_ref()?.iter().any(|one| one.uses_macro(&define.key)) {
                self.clear(&define.place);
            }
        }
        for folder in family.keys.items("includes") {
            if self.wants_try(&folder.place) && shader.as_ref()?.iter().any(|one| one.is_glsl()) {
                self.clear(&folder.place);
            }
        }
        Some(())
    }

    /// The entries whose effect depends on the module.
    fn try_values(&mut self, family: &Family, name: &str, point: &Point, stages: &impl Stages) -> Option<()> {
        let keys = &family.keys;
        let scope =
            LazyCell::new(|| stages.guarded(family, name, Work::Rendering, || family.scope(stages.tera(), point)));
        let planned =
            LazyCell::new(|| stages.guarded(family, name, Work::Rendering, || stages.plan(family, name, point)));
        let recipe = || {
            let Planned { plan, origin } = planned.as_ref().ok()?;
            Some(origin.original(plan)?.recipe)
        };
        let is_given = |entry: &Entry| {
            let scope = scope.as_ref().ok()?;
            let values = stages.guarded(family, name, Work::Rendering, || Expression::parse(&entry.value, Some(scope)));
            Some(!values.ok()?.is_empty())
        };
        let takes_constants = |operand: &str| {
            let Some(entry) = keys.entries("constants").ok()?.iter().find(|entry| *entry.key == *operand) else {
                return Some(false);
            };
            Some(is_given(entry)? && planned.as_ref().ok()?.plan.constants.iter().any(|one| one.name == operand))
        };
        for key in BY_NAME {
            for entry in keys.entries(key).unwrap_or_default() {
                let has_effect = match key {
                    _ if !self.wants_try(&entry.place) => continue,
                    "buffers" => is_given(entry)? && !takes_constants(&entry.key)?,
                    "files" => !scope.as_ref().ok()?.text(&entry.value).ok()?.trim().is_empty(),
                    "constants" => takes_constants(&entry.key)?,
                    "lengths" => recipe()?.buffers.iter().any(|one| one.is_named(&entry.key) && one.layout.has_array()),
                    _ => is_given(entry)?,
                };
                if has_effect {
                    self.clear(&entry.place);
                }
            }
        }
        if let Some(cap) = keys.get("max_rows").filter(|cap| self.wants_try(&cap.place)) {
            let recipe = recipe()?;
            let mut inputs = recipe.buffers.iter().filter(|buffer| buffer.is_row_input()).flat_map(|one| &one.fill);
            let is_in_reach = recipe.extent.is_some() || recipe.max_rows <= Some(GRAPHICS_TUPLES);
            if recipe.rows.is_none() && is_in_reach && inputs.any(|fill| !recipe.sets.is_literal(fill)) {
                self.clear(&cap.place);
            }
        }
        Some(())
    }
}

/// The quoted texts and the numbers in each tag that compares the variable.
fn literals_beside<'a>(variable: &str, family: &'a Family, template: &'a Template) -> Vec<&'a str> {
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'|-?\b\d+\b"#).expect("the pattern is valid"));
    let own = family.keys.values().flat_map(Node::texts).map(|(text, _)| text);
    let compares =
        |tag: &&str| has_word(tag, variable) && ["==", "!=", " in ", " is "].iter().any(|sign| tag.contains(sign));
    let literals = own.chain(template.sources()).flat_map(tags).filter(compares).flat_map(|tag| LITERAL.find_iter(tag));
    let distinct: BTreeSet<&str> = literals.map(|literal| literal.as_str().trim_matches(['"', '\''])).collect();
    distinct.into_iter().take(MOST_LITERALS).collect()
}

/// The axis whose value at `point` brings the variable.
fn owner<'a>(family: &'a Family, point: &'a [u32], var: &Entry) -> Option<&'a Axis> {
    let mut values = family.values(point);
    values.find(|(_, value)| value.vars.iter().any(|own| own.place == var.place)).map(|(axis, _)| axis)
}

fn rendering(family: &Family, scope: &Scope, stages: &impl Stages) -> Result<Rendering> {
    let (template, scopes) = (stages.template(family, scope)?, scopes(&family.keys, scope)?);
    let text = scopes.iter().map(|scope| template.render(scope, family.place())).collect::<Result<_>>()?;
    let scope = &scopes[0];
    let rendered = family.keys.all().iter().filter(|entry| !UNRENDERED.contains(&&*entry.key));
    Ok((text, rendered.map(|entry| scope.value(&entry.value)).collect::<Result<_>>()?))
}
