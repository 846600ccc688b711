//! The modules that complete a graphics pipeline around the stage under test.

use super::templates::{Finder, Request};
use crate::expand::scope::Scope;
use crate::read::files::Library;
use cts_gen_input::{Place, Result};
use cts_gen_model::pipeline::{Module, Stage};
use cts_gen_model::{Environment, Version};
use cts_gen_spirv::types::Type;
use cts_gen_spirv::{Compiled, EntryPoint, InterfaceVariable, Port, Shader, Slot, compile_fragment, link};
use indexmap::IndexMap;
use spirv::StorageClass;
use std::sync::OnceLock;
use tera::{Tera, Value};

const TEMPLATE: &str = "companion.spvasm";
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

/// The vertex stage that gives a fragment stage its inputs, each from an attribute.
pub fn feeding(compiled: &Compiled, entry: &EntryPoint, library: &Library, tera: &Tera) -> Result<Compiled> {
    let module = &compiled.module;
    let shader =
        Shader::new(module, entry.clone(), &[], &Environment::default()).map_err(|error| compiled.explain(error))?;
    let (mut inputs, mut attribute) = (Vec::new(), 1);
    for InterfaceVariable { id, ports, .. } in shader.interface(StorageClass::Input) {
        let Some(&Port { slot: Slot::Location { location, component }, .. }) = ports.first() else { continue };
        let of = module.type_of(id).and_then(|pointer| shader.declared(module.pointer(pointer)?.1));
        let Some(type_id) = of.and_then(implicit_id) else {
            let error = compiled.explain(format!("the input %{id} holds a struct, which no attribute can give"));
            return Err(error.help("give the case a vertex stage under `stages`"));
        };
        let name = module.debug_name(id, None).unwrap_or(compiled.names.name(id));
        let name: String = name.chars().filter(|letter| letter.is_alphanumeric() || *letter == '_').collect();
        let numbers = [("attribute", attribute), ("location", location), ("component", component)];
        let texts = [("name", name.into()), ("type", type_id.into())];
        inputs.push(Value::from(
            numbers
                .map(|(key, number)| (key, Value::from(number)))
                .into_iter()
                .chain(texts)
                .collect::<IndexMap<_, _>>(),
        ));
        // A 64-bit vector may take two locations.
        attribute += ports
            .iter()
            .filter(|port| matches!(port.slot, Slot::Location { component: own, .. } if own == component || own == 4))
            .count() as u32;
    }
    let (text, version) = (render(FEEDING, [("inputs", inputs.into())], library, tera)?, Version(1, 0));
    Compiled::new(link::link(&text, version, &link::Baked::new())?, version)
}

/// The id that declares a type of numbers, or of arrays of them.
fn implicit_id(of: &Type) -> Option<String> {
    match of {
        Type::Array(array) => Some(format!("arr{}_{}", array.length?, implicit_id(&array.element)?)),
        _ => of.numeric().map(|numeric| numeric.to_string()),
    }
}
