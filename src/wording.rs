//! Text that is fit to print.

use indicatif::HumanCount;

/// Such as `1 case` or `1,024 cases`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Without the escape sequences and control characters that a terminal would obey and XML forbids.
pub fn printable(text: &str) -> String {
    let allowed = |c: &char| matches!(c, '\n' | '\t') || !(c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'));
    console::strip_ansi_codes(text).chars().filter(allowed).collect()
}

pub fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}
