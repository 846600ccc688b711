//! The third stage: from a point of a family to its assembly, with variables and slots filled in.

pub mod checks;
pub mod companions;
mod filters;
pub mod shaders;
pub mod slots;
pub mod stages;
pub mod templates;

use crate::expand::family::Family;
use crate::expand::scope::Scope;
use crate::read::keys::{CASE_KEYS, Keys};
use checks::Checks;
use cts_gen_input::{Error, Result, limits, nearest};
use std::collections::BTreeSet;
use templates::Template;

pub struct Rendered {
    /// A whole module, or a fragment.
    pub text: String,
    pub checks: Option<Checks>,
}

pub fn render(family: &Family, template: &Template, scope: &Scope) -> Result<Rendered> {
    refuse_slips(family, template)?;
    let text = template.render(scope, family.place())?;
    let checks = family.keys.get("checks");
    let check_text = checks.map_or(Ok(""), |node| node.text())?;
    // A slot counts even where tera leaves it out at this point of the matrix.
    let with_slots: Vec<&str> = template.sources().chain([text.as_str(), check_text]).collect();
    let fillings = fillings(&family.keys, &with_slots, scope)?;
    if slots::filled_bytes(&text, &fillings) + slots::filled_bytes(check_text, &fillings) > limits::RENDERED_BYTES {
        return Err(Error::new(format!("the rendered text is past the limit of {} MiB", limits::RENDERED_BYTES >> 20)));
    }
    let checks = checks.map_or(Ok(None), |node| Checks::read(node, &fillings))?;
    Ok(Rendered { text: slots::fill(&text, &fillings).into_owned(), checks })
}

/// The unused variables that are errors. The others get warnings.
pub fn refuse_slips(family: &Family, template: &Template) -> Result<()> {
    refuse_misplaced_checks(family, template)?;
    refuse_misspelt_vars(family, template)
}

/// An `expect` or `checks` that stands among the variables, where nothing reads it, would check nothing.
fn refuse_misplaced_checks(family: &Family, template: &Template) -> Result<()> {
    let of_axes = family.axis_variables();
    let vars = family.keys.entries("vars")?.iter().chain(of_axes).map(|var| (&var.key, &var.place));
    for (name, place) in vars.chain(family.axes().iter().map(|axis| (&axis.name, &axis.place))) {
        let Some(key) = ["expect", "checks"].into_iter().find(|key| key.eq_ignore_ascii_case(name)) else { continue };
        if !template.has_word_in_tera(name) && !family.uses(name) {
            let error = place.error(format!("`{name}` is a variable here, which nothing uses, so it checks nothing"));
            return Err(error.help(format!("`{key}` is a key of the case: write it beside `vars`, not under it")));
        }
    }
    Ok(())
}

/// A variable that nothing uses, and that is nearly one of the template's optional ones, is a slip.
fn refuse_misspelt_vars(family: &Family, template: &Template) -> Result<()> {
    for var in family.keys.entries("vars")?.iter().filter(|var| !template.optional.contains(&*var.key)) {
        let Some(meant) = nearest(&var.key, &template.optional) else { continue };
        if !template.has_word(&var.key) && !family.uses(&var.key) {
            let error = var.place.error(format!("nothing uses the variable `{}`", var.key));
            return Err(match nearest(&var.key, CASE_KEYS.into_iter().chain([&*meant])).filter(|key| *key != meant) {
                Some(key) => error.help(format!("did you mean the key `{key}`, which stands beside `vars`?")),
                None => error.suggest(&var.key, [meant]),
            });
        }
    }
    Ok(())
}

/// Each slot that the case fills, with its text. One of `with_slots` must have it.
fn fillings(keys: &Keys, with_slots: &[&str], scope: &Scope) -> Result<Vec<(String, String)>> {
    let known = || with_slots.iter().flat_map(|text| slots::names(text));
    let mut fillings = Vec::new();
    for entry in keys.entries("slots")? {
        if known().all(|name| name != &*entry.key) {
            let error = entry.place.error(format!("the template has no slot `$<{}>`", entry.key));
            return Err(error.suggest(&entry.key, known().collect::<BTreeSet<_>>()));
        }
        fillings.push((entry.key.to_string(), scope.text(&entry.value)?));
    }
    Ok(fillings)
}
