//! The arguments that name a single case, for `show` and `reduce`.

use crate::Result;
use crate::catalog::Catalog;
use crate::exit::Failure;
use crate::selection::Names;
use crate::shaders::ShaderArgs;
use crate::warnings::Strictness;
use cts_gen_generator::Source;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct OneCase {
    /// The case's whole name, or a shader or a case file that has only one
    name: PathBuf,
    /// Case files, Amber scripts or shaders, or folders of them [default: the built-in suite]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    strictness: Strictness,
    #[command(flatten)]
    shaders: ShaderArgs,
}

impl OneCase {
    pub fn find(&self) -> Result<(Catalog, Source)> {
        let is_file = self.paths.is_empty() && self.name.is_file();
        let catalog =
            Catalog::open(if is_file { std::slice::from_ref(&self.name) } else { &self.paths }, &self.shaders)?;
        let (sources, errors) = catalog.sources();
        let found = match &sources[..] {
            [only] if is_file => Ok(only),
            _ if is_file => {
                let (path, first) = (self.name.display(), sources.first().map_or("NAME", |first| &first.name));
                let help = format!("name one before the file, as in `{first} {path}`");
                Err(Failure::with_help(format!("{path} has {} cases", sources.len()), help))
            }
            _ => Names::of(&sources).find(&self.name.to_string_lossy(), ""),
        };
        let source = match found {
            Err(_) if !errors.is_empty() => return Err(errors.into()),
            found => found?.clone(),
        };
        self.strictness.examine(&catalog, std::slice::from_ref(&source))?;
        Ok((catalog, source))
    }
}
