//! The options for shaders that are given with no case file.

use cts_gen_generator::ShaderOptions;
use cts_gen_model::Robustness;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Shaders with no case file")]
pub struct ShaderArgs {
    /// A folder that `#include` searches
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    includes: Vec<String>,
    /// Define a macro of GLSL
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<(String, String)>,
    /// Give a buffer, or a member of one, its values, as in pc.size=64,32
    #[arg(long, value_name = "NAME=VALUES", value_parser = pair)]
    set: Vec<(String, String)>,
    /// Give a specialization constant its value
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    specialize: Vec<(String, String)>,
    /// Fill a buffer or an image from a binary file, or an image from a PNG
    #[arg(long, value_name = "NAME=FILE", value_parser = pair)]
    file: Vec<(String, String)>,
    /// Give an image its size or format, as in 'depth=64x32 r32f'
    #[arg(long, value_name = "NAME=WORDS", value_parser = pair)]
    image: Vec<(String, String)>,
    /// Give the runtime array of a buffer its length
    #[arg(long, value_name = "NAME=N", value_parser = pair)]
    length: Vec<(String, String)>,
    /// The counts of workgroups
    #[arg(long, value_name = "X[,Y[,Z]]")]
    dispatch: Option<String>,
    /// Judge under robust access to images and buffers: robustBufferAccess2, or with =1 robustBufferAccess
    #[arg(long, value_name = "1|2", num_args = 0..=1, require_equals = true, default_missing_value = "2")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=2))]
    robust: Option<u8>,
    /// Search for other inputs [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl ShaderArgs {
    pub fn options(&self) -> ShaderOptions {
        ShaderOptions {
            includes: self.includes.clone(),
            defines: self.defines.clone(),
            buffers: self.set.clone(),
            files: self.file.clone(),
            images: self.image.clone(),
            lengths: self.length.clone(),
            specialize: self.specialize.clone(),
            dispatch: self.dispatch.clone(),
            robustness: [Robustness::None, Robustness::BufferAccess, Robustness::BufferAccess2]
                [usize::from(self.robust.unwrap_or(0))],
            seed: self.seed.unwrap_or(0),
        }
    }

    /// All that were given, for the command that reruns a case.
    pub fn arguments(&self) -> Vec<String> {
        let pairs = [
            ("define", &self.defines),
            ("set", &self.set),
            ("specialize", &self.specialize),
            ("file", &self.file),
            ("image", &self.image),
            ("length", &self.length),
        ];
        let mut all: Vec<String> = self.includes.iter().map(|folder| format!("--include={folder}")).collect();
        for (option, entries) in pairs {
            all.extend(entries.iter().map(|(name, value)| format!("--{option}={name}={value}")));
        }
        all.extend(self.dispatch.iter().map(|groups| format!("--dispatch={groups}")));
        all.extend(self.robust.map(|level| format!("--robust={level}")));
        all.extend(self.seed.map(|seed| format!("--seed={seed}")));
        all
    }
}

fn pair(text: &str) -> Result<(String, String), String> {
    let parts = text.split_once('=').filter(|(name, value)| !name.trim().is_empty() && !value.trim().is_empty());
    parts
        .map(|(name, value)| (name.trim().into(), value.into()))
        .ok_or_else(|| "expected a name, `=` and a value".into())
}

/// As for a C compiler, a bare name is 1.
fn define(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    Ok((name.trim().into(), value.into()))
}
