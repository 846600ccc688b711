//! The modules that complete a graphics pipeline around the stage under test.

use super::templates::{Finder, Request};
use crate::expand::scope::Scope;
use crate::read::files::Library;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::pipeline::{Module, Stage};
use cts_gen_model::{Environment, Version};
use cts_gen_spirv::types::{Grain, Part, Type};
use cts_gen_spirv::{Compiled, EntryPoint, InterfaceVariable, Port, Shader, Slot, compile_fragment, link};
use indexmap::IndexMap;
use spirv::{BuiltIn, StorageClass};
use std::collections::HashSet;
use std::sync::OnceLock;
use tera::{Tera, Value};

const TEMPLATE: &str = "companion.spvasm";
const CATCHING: &str = "catching.spvasm";
const FEEDING: &str = "feeding.spvasm";

/// Each is built once, on first use.
#[derive(Default)]
pub struct Companions {
    vertex: OnceLock<Result<Module>>,
    tess_control: OnceLock<Result<Module>>,
    tess_eval: OnceLock<Result<Module>>,
    mesh: OnceLock<Result<Module>>,
}

impl Companions {
    pub fn around(&self, tested: Stage, library: &Library, tera: &Tera) -> Result<Vec<Module>> {
        let vertex = (Stage::Vertex, &self.vertex);
        let stages = match tested {
            Stage::TessControl => vec![vertex, (Stage::TessEval, &self.tess_eval)],
            Stage::TessEval => vec![vertex, (Stage::TessControl, &self.tess_control)],
            Stage::Geometry | Stage::Fragment => vec![vertex],
            Stage::Task => vec![(Stage::Mesh, &self.mesh)],
            _ => Vec::new(),
        };
        stages.into_iter().map(|(stage, built)| built.get_or_init(|| build(stage, library, tera)).clone()).collect()
    }
}

/// They have the least version of SPIR-V, and need nothing that the stage under test does not.
fn build(stage: Stage, library: &Library, tera: &Tera) -> Result<Module> {
    let text = render(TEMPLATE, [("stage", stage.name().into())], library, tera)?;
    Ok(compile_fragment(&text, link::least_version(&text))?.labelled(stage.name()))
}

/// One of the built-in templates.
pub fn render<const N: usize>(
    name: &str,
    variables: [(&str, Value); N],
    library: &Library,
    tera: &Tera,
) -> Result<String> {
    let place = Place::start_of(name, "");
    let template = Finder { library, folders: &[] }.load(tera, &Request::File { name: name.into(), place: &place })?;
    let mut scope = Scope::new(tera);
    variables.into_iter().for_each(|(name, value)| scope.set(name, value));
    template.render(&scope, &place)
}

/// A variable at some locations, or a member of a struct or a block there.
struct Varying {
    name: String,
    of: Type,
    ports: Vec<Port>,
    /// `None` if it holds a struct.
    type_id: Option<String>,
}

fn varyings(compiled: &Compiled, entry: &EntryPoint, class: StorageClass) -> Result<Vec<Varying>> {
    let (module, mut all) = (&compiled.module, Vec::new());
    let shader =
        Shader::new(module, entry.clone(), &[], &Environment::default()).map_err(|error| compiled.explain(error))?;
    for InterfaceVariable { id, ports, .. } in shader.interface(class) {
        let Some((_, pointee)) = module.type_of(id).and_then(|pointer| module.pointer(pointer)) else { continue };
        let own = module.debug_name(id, None).unwrap_or(compiled.names.name(id));
        let mut add = |name: &str, of: Type, first: usize| {
            let name = name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect();
            let ports = ports.iter().skip(first).take(of.leaves()).copied().collect();
            all.push(Varying { name, type_id: implicit_id(&of), of, ports });
        };
        match shader.declared(pointee) {
            Some(whole @ Type::Struct(_)) => {
                for (number, (of, first)) in (0..).map_while(|number| whole.part(number)).enumerate() {
                    add(module.debug_name(pointee, Some(number)).unwrap_or(&format!("{own}_{number}")), of, first);
                }
            }
            of => of.into_iter().for_each(|of| add(own, of.clone(), 0)),
        }
    }
    Ok(all)
}

fn mapping<const N: usize>(entries: [(&'static str, Value); N]) -> Value {
    IndexMap::from(entries).into()
}

/// The vertex stage that gives a fragment stage its inputs, each from an attribute.
pub fn feeding(compiled: &Compiled, entry: &EntryPoint, library: &Library, tera: &Tera) -> Result<Compiled> {
    let (mut inputs, mut attribute) = (Vec::new(), 1);
    for Varying { name, ports, type_id, .. } in varyings(compiled, entry, StorageClass::Input)? {
        let Some(&Port { slot: Slot::Location { location, component }, .. }) = ports.first() else { continue };
        let Some(type_id) = type_id else {
            let error = Error::new(format!("the input `{name}` holds a struct, which no attribute can give"));
            return Err(error.help("give the case a vertex stage under `stages`").lack());
        };
        let [number, location, first] = [attribute, location, component].map(Value::from);
        let (name, type_id) = (name.into(), type_id.into());
        inputs.push(mapping([
            ("attribute", number),
            ("location", location),
            ("component", first),
            ("name", name),
            ("type", type_id),
        ]));
        // A 64-bit vector may take two locations.
        attribute += ports
            .iter()
            .filter(|port| matches!(port.slot, Slot::Location { component: own, .. } if own == component || own == 4))
            .count() as u32;
    }
    let (text, version) = (render(FEEDING, [("inputs", inputs.into())], library, tera)?, Version(1, 0));
    Compiled::new(link::link(&text, version, &link::Baked::new())?, version)
}

/// The geometry stage that stores a vertex stage's outputs, each in a buffer `out_NAME`.
pub fn catching(
    (compiled, entry): (&Compiled, &EntryPoint),
    neighbours: &[link::Neighbour],
    library: &Library,
    tera: &Tera,
) -> Result<Compiled> {
    let (mut outputs, mut taken) = (Vec::new(), HashSet::new());
    for Varying { name, of, ports, type_id } in varyings(compiled, entry, StorageClass::Output)? {
        let decorations = match ports.first().map(|port| port.slot) {
            Some(Slot::Location { location, component }) => {
                vec![format!("Location {location}"), format!("Component {component}")]
            }
            Some(Slot::BuiltIn(BuiltIn::Position, _)) => vec!["BuiltIn Position".into()],
            _ => continue,
        };
        let Some(type_id) = type_id else { continue };
        let decorations: Vec<String> = decorations.into_iter().filter(|own| own != "Component 0").collect();
        let part = |part: Part| {
            let mut names =
                [format!("out_{name}")].into_iter().chain((1..).map(|number| format!("out_{name}_part{number}")));
            let indices: String = part.steps.iter().map(|step| format!(" %u32_{}", step.index)).collect();
            let name = names.find(|name| taken.insert(name.clone()))?;
            Some(mapping([("name", name.into()), ("type", implicit_id(&part.of)?.into()), ("indices", indices.into())]))
        };
        let parts: Vec<Value> = of.parts(Grain::Vectors).into_iter().filter_map(part).collect();
        outputs.push(mapping([("type", type_id.into()), ("decorations", decorations.into()), ("parts", parts.into())]));
    }
    let (text, version) = (render(CATCHING, [("outputs", outputs.into())], library, tera)?, Version(1, 3));
    Compiled::new(link::link_beside(&text, version, &link::Baked::new(), neighbours)?, version)
}

/// The id that declares a type of numbers, or of arrays of them.
fn implicit_id(of: &Type) -> Option<String> {
    match of {
        Type::Array(array) => Some(format!("arr{}_{}", array.length?, implicit_id(&array.element)?)),
        _ => of.numeric().map(|numeric| numeric.to_string()),
    }
}
