//! Why a shader has no trial, and whether that is its own fault.

use cts_gen_input::Error;
use cts_gen_reference::Error as Refusal;
use cts_gen_reference::execution::Results;

#[derive(Clone, Debug)]
pub enum Unjudged {
    /// The case has an error, such as a module that is not valid.
    BadCase(Error),
    /// The shader has undefined behaviour with what the user gave.
    AtFault(Error),
    /// Nothing can be checked, and nobody need be to blame.
    NothingToCheck(Error),
}

/// What is wrong with one candidate. Ids are still numbers.
#[derive(Clone, Debug)]
pub enum Trouble {
    Race(String),
    Undefined(String),
    OutOfRange(String),
    /// A value that is not known steers the shader.
    Unsure(String),
    /// A load from this variable shows in the results.
    Unwritten(String),
    /// The evaluator cannot follow it.
    Unknown(String),
    TooLong,
    /// No device should be given it.
    Unfit(String),
}

impl From<Error> for Unjudged {
    fn from(error: Error) -> Self {
        if error.is_lack() { Self::NothingToCheck(error) } else { Self::BadCase(error) }
    }
}

impl Unjudged {
    pub fn error(&self) -> &Error {
        let (Self::BadCase(error) | Self::AtFault(error) | Self::NothingToCheck(error)) = self;
        error
    }
}

impl Trouble {
    /// `local_size` is `None` in a stage with no workgroups.
    pub fn of(results: &Results, local_size: Option<[u32; 3]>) -> Option<Self> {
        // What is surely undefined says more than what only may be.
        let first = results.undefined.first_key_value();
        if let Some(race) = results.findings.first_race.clone().filter(|_| first.is_none_or(|own| own.1.is_unsure())) {
            return Some(Self::of_error(race));
        }
        let (invocation, undefined) = first?;
        let who = match local_size.map(|sides| sides.iter().product::<u32>()) {
            Some(size) => format!("invocation {} of workgroup {}", invocation % size, invocation / size),
            None => format!("invocation {invocation}"),
        };
        let others = match results.undefined.len() - 1 {
            0 => String::new(),
            1 => " and one more".into(),
            more => format!(" and {more} more"),
        };
        let text = format!("in {who}{others}, {undefined}{}", results.detail);
        Some(match () {
            () if undefined.is_unsure() => Self::Unsure(text),
            () if undefined.cause.contains("out of range") => Self::OutOfRange(text),
            () => Self::Undefined(text),
        })
    }

    pub fn of_error(error: Refusal) -> Self {
        match error {
            Refusal::OrderDependent(ref cause) if error.is_race() => Self::Race(cause.clone()),
            Refusal::Limit(cause) if cause.contains("still running") => Self::TooLong,
            Refusal::Invalid(cause) => Self::Unfit(cause),
            other => Self::Unknown(other.to_string()),
        }
    }

    /// `has_inputs` says whether the user gave any, and `tried` counts the candidates.
    pub fn blame(&self, has_inputs: bool, tried: usize, explain: impl Fn(&str) -> Error) -> Unjudged {
        const SUPPLY: &str = "give it real parameters and buffers, with --set, --specialize, --dispatch and --file";
        const ROBUST: &str = "if it relies on robust access, add --robust";
        let nothing = |cause: &str, help: &str| {
            Unjudged::NothingToCheck(explain(&format!("nothing can be checked: {cause}")).help(help))
        };
        let (cause, help) = match self {
            Self::Race(cause) | Self::Undefined(cause) | Self::Unwritten(cause) => (cause, None),
            Self::OutOfRange(cause) => (cause, Some(ROBUST)),
            Self::Unsure(cause) => {
                return nothing(&format!("Vulkan leaves open a value that steers the shader: {cause}"), SUPPLY);
            }
            Self::Unknown(cause) => return nothing(cause, "state the right values under `expect` in a case file"),
            Self::TooLong => {
                return nothing(
                    "the shader runs too long for the evaluator",
                    "give it smaller sizes, with --set and --dispatch",
                );
            }
            Self::Unfit(cause) => return nothing(cause, SUPPLY),
        };
        if has_inputs {
            let error = explain(&format!("the shader is at fault with these inputs: {cause}"));
            return Unjudged::AtFault(help.into_iter().fold(error, Error::help));
        }
        let error =
            explain(&format!("the shader is at fault with the best of {tried} inputs that were tried: {cause}"));
        Unjudged::NothingToCheck(help.into_iter().fold(error.help(SUPPLY), Error::more_help))
    }
}
