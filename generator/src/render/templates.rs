//! The templates that one case file uses: its own, and the built-in ones.

use super::filters;
use crate::expand::scope::{Scope, explain, has_word, tags};
use crate::read::files::Library;
use crate::read::keys::Keys;
use crate::read::yaml::Node;
use cts_gen_input::{Error, Place, Result, read_text};
use regex::Regex;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use tera::Tera;

/// Components that every template can use.
const COMPONENTS: &str = "components.spvasm";

/// How many compiled templates a thread keeps. Each has its own copy of the components, of a third of a MiB.
const KEPT: usize = 8;

/// A template, loaded together with all that it includes and extends.
pub struct Template {
    /// It is compiled again if no thread has [kept](KEPT) it.
    compiled: Mutex<Weak<Tera>>,
    name: String,
    /// Without the components.
    texts: BTreeMap<String, String>,
    components: Option<&'static str>,
    /// The variables that it does without, so that a misspelt one would go unnoticed.
    pub optional: BTreeSet<String>,
    /// A hash of its texts.
    pub fingerprint: u64,
}

pub struct Finder<'a> {
    pub library: &'a Library,
    pub folders: &'a [PathBuf],
}

/// Which template a case asks for.
pub enum Request<'a> {
    File {
        name: String,
        place: &'a Place,
    },
    Inline(&'a Node),
    /// A case with a `shader` has the empty template.
    None(&'a Place),
}

impl<'a> Request<'a> {
    pub fn of(keys: &'a Keys, scope: &Scope) -> Result<Self> {
        if let Some(shader) = keys.get("shader") {
            return match ["template", "inline"].into_iter().find(|key| keys.get(key).is_some()) {
                Some(key) => Err(shader.place.error(format!("a case has `shader` or `{key}`, not both"))),
                None => Ok(Self::None(&shader.place)),
            };
        }
        match (keys.get("template"), keys.get("inline")) {
            (Some(file), None) => Ok(Self::File { name: scope.text(file)?.trim().to_owned(), place: &file.place }),
            (None, Some(inline)) => Ok(Self::Inline(inline)),
            (Some(_), Some(inline)) => Err(inline.place.error("a case has `template` or `inline`, not both")),
            (None, None) => {
                Err(keys.place.error("the case has neither a `template` nor an `inline` one, nor a `shader`"))
            }
        }
    }

    pub fn place(&self) -> &'a Place {
        match self {
            Self::File { place, .. } | Self::None(place) => place,
            Self::Inline(node) => &node.place,
        }
    }

    /// Equal for requests that load the same template.
    fn key(&self) -> Result<String> {
        match self {
            Self::File { name, .. } => Ok(format!("file {name}")),
            Self::Inline(node) => Ok(format!("inline {}", node.text()?)),
            Self::None(_) => Ok(String::new()),
        }
    }
}

/// The templates that one case file has asked for. Each is loaded once.
#[derive(Default)]
pub struct Loaded(Mutex<HashMap<String, Result<Arc<Template>>>>);

impl Loaded {
    pub fn get(&self, request: &Request, finder: &Finder, base: &Tera) -> Result<Arc<Template>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(request.key()?).or_insert_with(|| finder.load(base, request)).clone()
    }
}

impl Finder<'_> {
    /// tera with the filters and the built-in components, for the text within case files.
    pub fn tera(library: &Library) -> Tera {
        let mut tera = filters::tera();
        let components = library.templates().filter(|(name, _)| *name == COMPONENTS);
        tera.add_raw_templates(components).expect("the built-in components are valid");
        tera
    }

    pub fn load(&self, base: &Tera, request: &Request) -> Result<Arc<Template>> {
        static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"\{%-?\s*(?:include|extends)\s+["'`]([^"'`]+)["'`]"#).expect("the pattern is valid")
        });
        static OPTIONAL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"([A-Za-z0-9_]+) *(?:\| *default\(|is (?:un)?defined)").expect("the pattern is valid")
        });
        let place = request.place();
        let (name, text) = match request {
            Request::File { name, .. } => (name.clone(), self.read(name).map_err(|error| error.at(place))?),
            Request::Inline(node) => ("the inline template".to_owned(), node.text()?.to_owned()),
            Request::None(_) => ("no template".to_owned(), String::new()),
        };
        let mut texts = BTreeMap::new();
        let mut pending = vec![(name.clone(), text)];
        while let Some((name, text)) = pending.pop() {
            for other in REFERENCE.captures_iter(&text).map(|found| found[1].to_owned()) {
                if other != name && !texts.contains_key(&other) {
                    pending.push((other.clone(), self.read(&other).map_err(|error| error.at(place))?));
                }
            }
            texts.insert(name, text);
        }
        let components = self.library.get(&format!("templates/{COMPONENTS}"));
        let all = with_components(&texts, components);
        let optional =
            all.values().flat_map(|text| OPTIONAL.captures_iter(text)).map(|found| found[1].to_owned()).collect();
        let fingerprint = BuildHasherDefault::<DefaultHasher>::new().hash_one(&all);
        let template = Template { compiled: Mutex::default(), name, texts, components, optional, fingerprint };
        template.compiled(base, place)?;
        Ok(Arc::new(template))
    }

    fn read(&self, name: &str) -> Result<String> {
        if let Some(path) = self.folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file()) {
            return read_text(path);
        }
        self.library.get(&format!("templates/{name}")).map(str::to_owned).ok_or_else(|| {
            let entries = self.folders.iter().flat_map(|folder| folder.join(".").read_dir()).flatten().flatten();
            let own = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            let built_in = self.library.templates().map(|(name, _)| name.to_owned());
            let known = own.filter(|name| name.ends_with(".spvasm")).chain(built_in);
            Error::new(format!("there is no template `{name}`")).suggest(name, known)
        })
    }
}

fn with_components<'t>(texts: &'t BTreeMap<String, String>, components: Option<&'t str>) -> BTreeMap<&'t str, &'t str> {
    let own = texts.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    own.chain(components.map(|text| (COMPONENTS, text))).collect()
}

impl Template {
    fn compiled(&self, base: &Tera, place: &Place) -> Result<Arc<Tera>> {
        thread_local!(static RECENT: RefCell<VecDeque<Arc<Tera>>> = RefCell::default());
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tera) = compiled.upgrade() {
            return Ok(tera);
        }
        let (mut tera, texts) = (base.clone(), &self.texts);
        tera.add_raw_templates(texts).map_err(|error| explain(&error, |name| texts.get(name).cloned(), "", place))?;
        let tera = Arc::new(tera);
        *compiled = Arc::downgrade(&tera);
        RECENT.with_borrow_mut(|recent| {
            recent.truncate(KEPT - 1);
            recent.push_front(tera.clone());
        });
        Ok(tera)
    }

    pub fn render(&self, scope: &Scope, place: &Place) -> Result<String> {
        let text = |name: &str| with_components(&self.texts, self.components).get(name).map(|text| text.to_string());
        scope.render_template(&*self.compiled(scope.tera(), place)?, &self.name, text, place)
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.sources().any(|text| has_word(text, word))
    }

    /// Whether the word stands in a tag or an expression, and not only in a comment or in the assembly.
    pub fn has_word_in_tera(&self, word: &str) -> bool {
        self.sources().flat_map(tags).any(|tag| has_word(tag, word))
    }

    /// The text of the template and of those that it uses.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        with_components(&self.texts, self.components).into_values()
    }
}
