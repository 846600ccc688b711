//! A case's `stages`: the modules of a draw, each from the case's template or from a file.

use crate::expand::scope::Scope;
use crate::read::keys::Keys;
use cts_gen_input::{Place, Result};
use cts_gen_model::pipeline::Stage;

pub enum Listed {
    /// The template is rendered with this `stage`.
    Rendered(Stage),
    File(String),
}

/// An item may hold several, and a name with a dot is a file.
pub fn listed<'k>(keys: &'k Keys, scope: &Scope) -> Result<Vec<(Listed, &'k Place)>> {
    let mut all = Vec::new();
    for node in keys.items("stages") {
        let text = scope.text(node)?;
        let is_file = |word: &str| word.contains('.');
        // A file's name may hold spaces, where it is an item of its own.
        let is_one_file = is_file(&text)
            && text.split_whitespace().filter(|word| is_file(word)).count() == 1
            && keys.get("shader").is_some();
        let words = if is_one_file {
            vec![text.trim()]
        } else {
            text.split([' ', ',', '\n']).filter(|word| !word.is_empty()).collect()
        };
        for word in words {
            let listed = match Stage::RUNNABLE.iter().find(|stage| stage.name().eq_ignore_ascii_case(word)) {
                _ if is_file(word) => Listed::File(word.to_owned()),
                Some(_) if keys.get("shader").is_some() => {
                    return Err(node.place.error("beside a `shader`, `stages` lists the files of the other stages"));
                }
                Some(stage) => Listed::Rendered(*stage),
                None => {
                    let error = node.place.error(format!("`{word}` is neither a stage nor a file"));
                    return Err(error.suggest(word, Stage::RUNNABLE.iter().map(|stage| stage.name())));
                }
            };
            all.push((listed, &node.place));
        }
    }
    Ok(all)
}

/// One for each module that the template gives. That under test comes first: the one of the variable `stage`, or else
/// the last that is listed.
pub fn scopes<'t>(keys: &Keys, scope: &Scope<'t>) -> Result<Vec<Scope<'t>>> {
    let rendered = |(listed, _)| if let Listed::Rendered(stage) = listed { Some(stage.name()) } else { None };
    let mut names: Vec<&str> = listed(keys, scope)?.into_iter().filter_map(rendered).collect();
    let tested = scope.get("stage").and_then(|stage| stage.as_str()).or(names.last().copied());
    if let Some(place) = names.iter().position(|name| Some(*name) == tested) {
        names.remove(place);
    }
    let with_stage = |name: Option<&str>| {
        let mut own = scope.clone();
        name.into_iter().for_each(|name| own.set("stage", name.into()));
        own
    };
    Ok([tested].into_iter().chain(names.into_iter().map(Some)).map(with_stage).collect())
}
