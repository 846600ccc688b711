use cts_gen_generator::suite::Suite;
use cts_gen_generator::{CaseFile, Error, Library, Source};
use cts_gen_model::case::Case;
use miette::{GraphicalReportHandler, GraphicalTheme};
use proptest::test_runner::{Config, RngSeed};
use std::sync::LazyLock;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let files = ["cases", "templates"].into_iter().flat_map(|folder| {
        std::fs::read_dir(format!("{ROOT}/{folder}")).unwrap().map(move |entry| {
            let entry = entry.unwrap();
            let path = format!("{folder}/{}", entry.file_name().display());
            (&*path.leak(), &*std::fs::read_to_string(entry.path()).unwrap().leak())
        })
    });
    Library::new(files)
});

pub static BUILT_IN: LazyLock<(Suite, Vec<Source>)> = LazyLock::new(|| {
    let suite = Suite::new(LIBRARY.clone(), LIBRARY.case_files());
    let (sources, errors) = suite.sources();
    assert!(errors.is_empty(), "{}", shown(&errors[0]));
    (suite, sources)
});

pub fn built_in(name: &str) -> Case {
    let (suite, sources) = &*BUILT_IN;
    let source = sources.iter().find(|source| source.name == name).unwrap_or_else(|| panic!("no case {name}"));
    suite.plan(source).and_then(|planned| planned.case()).unwrap_or_else(|error| panic!("{}", shown(&error)))
}

pub fn suite(yaml: &str) -> Suite {
    Suite::new(LIBRARY.clone(), vec![CaseFile::new("mine.yaml", yaml)])
}

/// Every case of a file, or its first error.
pub fn try_cases(suite: &Suite) -> Result<Vec<Case>, Error> {
    let (sources, errors) = suite.sources();
    errors.into_iter().next().map_or(Ok(()), Err)?;
    sources.iter().map(|source| suite.plan(source)?.case()).collect()
}

/// A file whose one case, `one`, has these keys in flow style.
pub fn file_with(keys: &str) -> String {
    format!("defaults: {{template: instruction.spvasm}}\ncases:\n  - {{name: one, {keys}}}\n")
}

#[track_caller]
pub fn case_with(keys: &str) -> Case {
    try_cases(&suite(&file_with(keys))).unwrap_or_else(|error| panic!("{}", shown(&error))).remove(0)
}

/// The error as a user sees it.
pub fn shown(error: &Error) -> String {
    let mut text = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::none()).with_width(1000);
    handler.render_report(&mut text, error).unwrap();
    text
}

#[track_caller]
pub fn assert_refused(yaml: &str, parts: &[&str]) {
    let Err(error) = try_cases(&suite(yaml)) else { panic!("this was accepted:\n{yaml}") };
    let text = shown(&error);
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}

/// The values in a buffer's rows, padding included.
pub fn contents(case: &Case, name: &str) -> Vec<u64> {
    let index = case.plan.buffers.iter().position(|buffer| buffer.name == name).unwrap();
    let layout = &case.plan.buffers[index].layout;
    layout.read(&case.data.contents[index], layout.value_count(case.data.rows as usize))
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
