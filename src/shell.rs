//! Commands as people type them: for a POSIX shell, or on Windows for `cmd.exe`.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Shell {
    Posix,
    Cmd,
}

pub const NATIVE: Shell = if cfg!(windows) { Shell::Cmd } else { Shell::Posix };

impl Shell {
    /// The word that a program gets as `text`.
    pub fn quoted(self, text: &str) -> String {
        match self {
            Self::Posix => shlex::try_quote(text).unwrap_or_default().into_owned(),
            Self::Cmd if text.is_empty() => "\"\"".to_owned(),
            // `cmd.exe` expands variables within quotes, where nothing escapes a `%`.
            Self::Cmd => text.split('%').map(quoted_for_cmd).collect::<Vec<_>>().join("^%"),
        }
    }

    /// The same, where no program takes it for an option.
    pub fn path(self, path: &Path) -> String {
        match path.to_str() {
            None if self == Self::Posix => printed_by_the_shell(&Path::new(".").join(path)),
            Some(text) if text.starts_with('-') => self.quoted(&format!("./{text}")),
            _ => self.quoted(&path.to_string_lossy()),
        }
    }

    /// What goes before a command, for it to have this variable.
    pub fn setting(self, variable: &str, value: &str) -> String {
        match self {
            Self::Posix => format!("{variable}={}", self.quoted(value)),
            // Outside quotes, `^` escapes anything. A space before `&&` would be a part of the value.
            Self::Cmd => {
                let escaped = |one: char| if "\"%&()<>^|".contains(one) { format!("^{one}") } else { one.to_string() };
                format!("set {variable}={}&&", value.chars().map(escaped).collect::<String>())
            }
        }
    }

    /// The words of a command, which both kinds of quotes may join. On Windows a backslash is a part of a path, and
    /// escapes nothing. `None` if a quote is not closed.
    pub fn split(self, command: &str) -> Option<Vec<String>> {
        match self {
            Self::Posix => shlex::split(command),
            Self::Cmd => {
                // No command line holds a NUL.
                let words = shlex::split(&command.replace('\\', "\0"))?;
                Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
            }
        }
    }
}

/// A quote is doubled, since `\"` would end the quotes for `cmd.exe`. So are the backslashes before one.
fn quoted_for_cmd(text: &str) -> String {
    if text.chars().all(|one| one.is_ascii_alphanumeric() || "+-./:\\_".contains(one)) {
        return text.to_owned();
    }
    let before_quote = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", text.split('"').map(before_quote).collect::<Vec<_>>().join("\"\""))
}

/// A shell word for a path that is not UTF-8.
fn printed_by_the_shell(path: &Path) -> String {
    let spell = |byte: &u8| match byte {
        b'.' | b'/' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"$(printf '{}')\"", path.as_os_str().as_encoded_bytes().iter().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::Shell::{Cmd, Posix};

    #[test]
    fn a_word_stays_text_for_cmd() {
        for (text, word) in [
            (r"C:\cases\a.yaml", r"C:\cases\a.yaml"),
            (r"my cases\", r#""my cases\\""#),
            ("a&b", r#""a&b""#),
            (r#"say "a|b\""#, r#""say ""a|b\\""""#),
            ("%PATH% x", r#"^%PATH^%" x""#),
            ("", r#""""#),
        ] {
            assert_eq!(Cmd.quoted(text), word);
        }
        assert_eq!(Cmd.setting("V", r"C:\R&D (x86)\a.json"), r"set V=C:\R^&D ^(x86^)\a.json&&");
    }

    #[test]
    fn a_backslash_escapes_only_for_a_posix_shell() {
        let command = r#"C:\sdk\opt.exe "\\server\my share\" 'a b'"#;
        assert_eq!(Cmd.split(command).unwrap(), [r"C:\sdk\opt.exe", r"\\server\my share\", "a b"]);
        assert_eq!(Posix.split(r"my\ opt").unwrap(), ["my opt"]);
    }
}
