//! What is said of an entry that has no effect.

use crate::expand::family::Family;
use crate::read::keys::CASE_KEYS;
use crate::render::templates::Template;
use cts_gen_input::{Error, Place, nearest};

/// The entry `name` stands under `key`.
pub fn idle(key: &str, name: &str, place: &Place, family: &Family, template: &Template) -> Error {
    let is_crossed = || family.keys.entries("matrix").unwrap_or_default().iter().any(|axis| *axis.key == *name);
    let is_axis = family.axes().iter().any(|axis| *axis.name == *name);
    let warning = place.warning(match key {
        "vars" => format!("nothing uses the variable `{name}`"),
        "spread" if is_crossed() => return place.warning(format!("`matrix` has the axis `{name}` too, and wins")),
        "matrix" | "spread" => format!("nothing uses the axis `{name}`, so it changes only the names of the cases"),
        "slots" => format!("tera leaves the slot `$<{name}>` out of every case"),
        "defines" => format!("no GLSL `shader` gets the macro `{name}` and mentions it"),
        "includes" => "`includes` has no effect without a GLSL `shader`".into(),
        "when" => "this condition holds for every point, so it drops none".into(),
        "max_rows" => "`max_rows` has no effect".into(),
        "lengths" => format!("`{name}` has no runtime array, so its length has no effect"),
        "constants" => format!("`{name}` is never a constant operand that takes these values"),
        _ => format!("`{name}` under `{key}` is empty or overridden in every case"),
    });
    match key {
        "max_rows" => {
            warning.help("it caps only sets, yields to `rows` and `dispatch`, and cannot raise a graphics stage's cap")
        }
        "constants" => warning.help("an operand that is loaded takes its values from `buffers`"),
        "vars" if is_axis => warning.help("the axis of that name overrides it"),
        "vars" | "matrix" | "spread" if family.keys.get("shader").is_some() => {
            warning.help("tera does not render a `shader`: pass the value on under `defines` or `specialize`")
        }
        "vars" | "matrix" | "spread" if template.optional.contains(name) => {
            warning.help("the template knows it, but does not read it beside the other variables of this case")
        }
        "vars" | "matrix" | "spread" => match (nearest(name, &template.optional), nearest(name, CASE_KEYS)) {
            // An axis that is named as its list is, such as `stages`, is far likelier than a misplaced key.
            (Some(meant), _) if is_axis && name.strip_suffix('s') == Some(meant.as_ref()) => {
                warning.help(format!("did you mean `{meant}`?"))
            }
            (_, Some(key)) if key == name => {
                warning.help(format!("the key `{key}` stands beside `vars`, not under it"))
            }
            (Some(meant), _) => warning.help(format!("did you mean `{meant}`?")),
            (_, Some(key)) => warning.help(format!("did you mean the key `{key}`, which stands beside `vars`?")),
            _ => warning,
        },
        _ => warning,
    }
}
