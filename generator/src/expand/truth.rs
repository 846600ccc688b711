//! `False`, `no`, `off` and their like. They are text to tera, and so true in a condition.
//! They cannot simply become booleans, since `OpConstant{{ value }}` needs `False` as it was written.

use indexmap::IndexMap;
use tera::{Context, Value};

/// Text that no template holds, and that no filter for letter case changes.
const MARK: &str = "7357_0451";

fn truth_of(word: &str) -> Option<bool> {
    let is_one_of = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if is_one_of(&["true", "yes", "on"]) {
        return Some(true);
    }
    is_one_of(&["false", "no", "off", "null"]).then_some(false)
}

pub fn has_truth_word(value: &Value) -> bool {
    match (value.as_str(), value.as_array(), value.as_map()) {
        (Some(word), ..) => truth_of(word).is_some(),
        (_, Some(items), _) => items.iter().any(has_truth_word),
        (.., Some(entries)) => entries.values().any(has_truth_word),
        _ => false,
    }
}

fn respelt(value: &Value, spell: &dyn Fn(bool) -> Value) -> Value {
    if let Some(items) = value.as_array() {
        return items.iter().map(|item| respelt(item, spell)).collect::<Vec<_>>().into();
    }
    if let Some(entries) = value.as_map() {
        let entries = entries.iter().map(|(key, value)| (key.clone(), respelt(value, spell)));
        return entries.collect::<IndexMap<_, _>>().into();
    }
    value.as_str().and_then(truth_of).map_or_else(|| value.clone(), spell)
}

/// The context for one text. Each variable of `names` becomes a boolean, unless the text reads its letters.
/// The error is a variable that the text both prints and takes for true, though it says false.
pub fn settle<'n>(
    context: &Context,
    names: impl Iterator<Item = &'n str>,
    render: impl Fn(&Context) -> Option<String>,
) -> Result<Context, &'n str> {
    let mut settled = context.clone();
    for name in names {
        let Some(written) = context.get(name) else { continue };
        let spelt = |spell: &dyn Fn(bool) -> Value| {
            let mut changed = settled.clone();
            changed.insert_value(name.to_owned(), respelt(written, spell));
            changed
        };
        let marked = render(&spelt(&|_| MARK.into()));
        if marked == render(&settled) {
            let typed = spelt(&Value::from);
            settled = if render(&typed).is_some() { typed } else { settled };
            continue;
        }
        // Empty text is false. If only the printing differs with it, nothing tests the word.
        let emptied = render(&spelt(&|truth| if truth { MARK } else { "" }.into()));
        if let (Some(marked), Some(emptied)) = (marked, emptied)
            && marked.contains(MARK)
            && marked.replace(MARK, "") != emptied.replace(MARK, "")
        {
            return Err(name);
        }
    }
    Ok(settled)
}
