//! Structs and arrays in every storage class and layout, and the loads, stores and copies between them.
//! An invocation writes only its own element, so nothing races.

use super::builder::{Builder, Id, WORD, of, value};
use super::{float, integer, values};
use crate::tree::{Class, Extent, If, Index, Kind, Memory, Place, Statement};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{Member, Numeric, Placement, Rules, Type, random_struct};

/// A way into a composite: each index, and the type that it leads to.
type Path = Vec<(usize, Type)>;

/// The memory that holds what is the same for all invocations.
const UNIFORMS: &str = "uniforms";

fn placement(b: &mut Builder, class: Class) -> Placement {
    let mut rules = vec![Rules::Std140];
    if class != Class::Uniform || b.features.has("uniformBufferStandardLayout") {
        rules.extend([Rules::Std430; 2]);
    }
    rules.extend(b.features.has("scalarBlockLayout").then_some(Rules::Scalar));
    let scatter = b.chance(40).then(|| b.random.bits());
    Placement { rules: b.pick(&rules), is_relaxed: b.chance(25), is_row_major: false, scatter }
}

/// A new memory, which no other rule knows of yet. A buffer gets random values if it `is_read`.
pub fn add(b: &mut Builder, class: Class, element: Type, extent: Extent, [is_read, is_written]: [bool; 2]) -> String {
    let scalars = element.scalars().repeat(if extent == Extent::Rows { b.tree.rows } else { 1 });
    let scalars = scalars.into_iter().filter(|_| is_read && class.has_layout());
    let values = scalars.map(|scalar| values::value(&mut b.random, scalar)).collect();
    let (name, placement) = (b.fresh_name("mem"), placement(b, class));
    b.tree.memories.push(Memory { name: name.clone(), class, element, extent, placement, is_written, values });
    name
}

/// Gives `main` its memories of general use, all of one type so that any part can be copied between them.
pub fn open(b: &mut Builder) {
    let scalars = [&b.mix.integers[..], &b.mix.integers, &b.mix.floats].concat();
    let leaves = b.pick(&[3, 5, 8, 12]);
    let element = random_struct(b.random.bits(), &scalars, leaves);
    let source = add(b, Class::StorageBuffer, element.clone(), Extent::Rows, [true, false]);
    b.scope.memories.push(source.clone());
    let has_narrow = |width| element.scalars().iter().any(|scalar| scalar.width() == width);
    let fits_uniform = [8, 16]
        .iter()
        .all(|bits| !has_narrow(*bits) || b.features.has(&format!("uniformAndStorageBuffer{bits}BitAccess")));
    for class in b.mix.classes.clone() {
        // A graphics stage may run a row twice, so it must not read what it writes.
        let (extent, uses) = match class {
            Class::StorageBuffer | Class::PhysicalStorageBuffer => {
                (Extent::Rows, [b.tree.stage.has_workgroups(), true])
            }
            Class::Uniform if fits_uniform => (Extent::One, [true, false]),
            Class::Workgroup => (Extent::Invocations, [true, true]),
            Class::Function | Class::Private => (Extent::One, [true, true]),
            Class::Uniform | Class::PushConstant => continue,
        };
        let name = add(b, class, element.clone(), extent, uses);
        if !class.has_layout() {
            let (to, from) = (own_element(b, &name), own_element(b, &source));
            b.body.push(Statement::Copy { to, from });
        }
        b.scope.memories.push(name);
    }
}

/// Copies each memory that is no buffer into one.
pub fn close(b: &mut Builder) {
    for name in b.scope.memories.clone() {
        let Memory { class, element, .. } = b.tree.memory(&name).clone();
        if !class.has_layout() {
            let target = add(b, Class::StorageBuffer, element, Extent::Rows, [false, true]);
            let (to, from) = (own_element(b, &target), own_element(b, &name));
            b.body.push(Statement::Copy { to, from });
        }
    }
}

pub fn own_element(b: &mut Builder, name: &str) -> Place {
    let steps = match b.tree.memory(name).extent {
        Extent::One => Vec::new(),
        Extent::Rows => vec![Index::Exact(b.scope.row.clone())],
        Extent::Invocations => vec![Index::Exact(b.op("Load", WORD, &["%LocalInvocationIndex"]))],
    };
    Place::new(name, steps)
}

pub fn any_index(b: &mut Builder) -> Index {
    let kind = if b.chance(50) { WORD } else { b.any_integer(1) };
    let depth = b.random.below(2) as u32;
    b.size += 1;
    Index::Guarded { id: b.shaped(kind, depth), kind, guard: b.pick(&["UMod", "UMod", "UMin"]) }
}

fn is_readable(memory: &Memory) -> bool {
    !memory.class.has_layout() || !memory.values.is_empty()
}

/// One of the memories in scope that `is_fit`.
pub fn choose(b: &mut Builder, is_written: bool, is_fit: impl Fn(&Memory) -> bool) -> Option<Memory> {
    let is_open = |memory: &Memory| match is_written {
        true => memory.is_written && !(memory.class == Class::Workgroup && b.flow.is_exchanging),
        false => is_readable(memory),
    };
    let all = b.scope.memories.iter().map(|name| b.tree.memory(name));
    let names = all.filter(|memory| is_open(memory) && is_fit(memory)).map(|memory| memory.name.clone()).collect();
    b.pick_among(names).map(|name: String| b.tree.memory(&name).clone())
}

/// A way down to a scalar that `is_fit`.
pub fn path(b: &mut Builder, whole: &Type, is_fit: impl Fn(Scalar) -> bool) -> Option<Path> {
    let (mut path, mut at) = (Vec::new(), whole.clone());
    while at.numeric().is_none_or(|numeric| numeric.leaves() > 1) {
        let parts = (0..).map_while(|index| Some((index, at.part(index)?.0)));
        let (index, part) =
            b.pick_among(parts.filter(|(_, part)| part.scalars().into_iter().any(&is_fit)).collect())?;
        path.push((index, part.clone()));
        at = part;
    }
    Some(path)
}

/// The end of `path`, or of one like it in other elements of its arrays.
pub fn place(b: &mut Builder, memory: &Memory, path: &[(usize, Type)]) -> Place {
    let steps = |b: &mut Builder| {
        let mut steps = own_element(b, &memory.name).steps;
        if memory.class == Class::Workgroup && b.flow.is_exchanging {
            steps = vec![any_index(b)];
        }
        let parents = [&memory.element].into_iter().chain(path.iter().map(|(_, part)| part));
        for ((index, _), parent) in path.iter().zip(parents) {
            let is_dynamic = parent.elements().is_some() && b.chance(45);
            steps.push(if is_dynamic { any_index(b) } else { Index::Literal(*index) });
        }
        steps
    };
    let mut place = Place::new(&memory.name, steps(b));
    let feature = match memory.class {
        Class::StorageBuffer => "variablePointersStorageBuffer",
        Class::Workgroup => "variablePointers",
        Class::PhysicalStorageBuffer => "bufferDeviceAddress",
        _ => return place,
    };
    // A variable pointer must not point into a matrix, or to what holds one.
    let types = || [&memory.element].into_iter().chain(path.iter().map(|(_, part)| part));
    let has_matrix = types().any(|part| part.matrix().is_some()) || types().last().is_some_and(|last| last.depth() > 0);
    if b.features.has(feature) && !has_matrix && b.chance(b.mix.pointer_percent) {
        place.otherwise = Some((integer::condition(b, 1, 0), steps(b)));
    }
    place
}

pub fn load_at(b: &mut Builder, place: Place, kind: impl Into<Kind>) -> Id {
    let id = b.fresh();
    b.body.push(Statement::Load { result: value(&id, kind), place });
    id
}

/// A path to a scalar or a vector, its type, and how many of its steps the access chain takes.
fn to_number(b: &mut Builder, memory: &Memory, is_integer: bool) -> Option<(Path, Numeric, usize)> {
    let mut path = path(b, &memory.element, |scalar| scalar.is_integer() == is_integer)?;
    let is_in_vector =
        path.iter().rev().nth(1).and_then(|(_, part)| part.numeric()).is_some_and(|own| own.columns == 1);
    if is_in_vector && b.chance(60) {
        path.pop();
    }
    let (kind, chained) = (path.last()?.1.numeric()?, b.random.below(path.len() + 1));
    let chained = if b.chance(65) { path.len() } else { chained };
    Some((path, kind, chained))
}

fn literals(path: &[(usize, Type)]) -> String {
    path.iter().map(|(index, _)| index.to_string()).collect::<Vec<_>>().join(" ")
}

fn kind_at(memory: &Memory, path: &[(usize, Type)]) -> Kind {
    Kind::of(path.last().map_or(&memory.element, |(_, part)| part))
}

/// An integer or a float from a memory: by itself, or out of a composite that is loaded whole.
pub fn load(b: &mut Builder, kind: Numeric, _: u32) -> Option<Id> {
    let memory = choose(b, false, |_| true)?;
    let (path, own, chained) = to_number(b, &memory, kind.scalar.is_integer())?;
    let (outer, inner) = path.split_at(chained);
    let place = place(b, &memory, outer);
    let mut x = load_at(b, place, kind_at(&memory, outer));
    if !inner.is_empty() {
        x = b.op("CompositeExtract", own, &[&x, &literals(inner)]);
    }
    Some(b.adapt(&x, own, kind))
}

/// Stores a number: by itself, or within a composite that comes from any memory.
pub fn store(b: &mut Builder) -> Option<()> {
    let (memory, is_integer) = (choose(b, true, |_| true)?, b.mix.floats.is_empty() || b.chance(70));
    let (path, own, chained) = to_number(b, &memory, is_integer)?;
    let (outer, inner) = path.split_at(chained);
    let mut x = if is_integer { b.shaped(own, 2) } else { float::shaped(b, own) };
    if !inner.is_empty() {
        let (source, kind) = (choose(b, false, |_| true)?, kind_at(&memory, outer));
        let from = place(b, &source, outer);
        let whole = load_at(b, from, kind.clone());
        x = b.op("CompositeInsert", kind, &[&x, &whole, &literals(inner)]);
    }
    let place = place(b, &memory, outer);
    b.body.push(Statement::Store { place, value: x });
    Some(())
}

/// Copies a composite: at once, or through a variable that statements come between.
pub fn copy(b: &mut Builder) -> Option<()> {
    let (target, source) = (choose(b, true, |_| true)?, choose(b, false, |_| true)?);
    let mut path = path(b, &target.element, |_| true)?;
    path.truncate(b.random.below(path.len()));
    let (to, from, kind) = (place(b, &target, &path), place(b, &source, &path), kind_at(&target, &path));
    if target.name != source.name && b.chance(50) {
        b.body.push(Statement::Copy { to, from });
        return Some(());
    }
    let first = load_at(b, from, kind.clone());
    let variable = b.declare(kind.clone(), &first);
    if b.chance(50) {
        let condition = integer::condition(b, 1, 0);
        let yes = b.block(b.flow.within(false), |b| {
            let other = place(b, &source, &path);
            let other = load_at(b, other, kind.clone());
            b.assign(&variable, &other);
        });
        let arms = [yes, Vec::new()];
        b.body.push(Statement::If(If { condition, control: "None", arms, is_direct: false }));
    }
    let value = b.read(&variable, kind);
    b.body.push(Statement::Store { place: to, value });
    Some(())
}

/// Fills a small array, may overwrite one element, and reads one.
pub fn array(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let length = b.pick(&[2, 3, 4]);
    let whole = Type::array(Type::Numeric(kind), Some(length), None);
    let elements: Vec<Id> = (0..length).map(|_| b.operand(kind, depth.min(1))).collect();
    let value = b.op("CompositeConstruct", Kind::of(&whole), &[&elements.join(" ")]);
    let name = add(b, Class::Function, whole, Extent::One, [true, true]);
    b.body.push(Statement::Store { place: Place::new(&name, Vec::new()), value });
    if b.chance(60) {
        let (value, index) = (b.value(kind, depth), any_index(b));
        b.body.push(Statement::Store { place: Place::new(&name, vec![index]), value });
    }
    let index = any_index(b);
    Some(load_at(b, Place::new(&name, vec![index]), kind))
}

/// A u32 that is the same throughout a workgroup.
pub fn uniform(b: &mut Builder) -> Id {
    const MEMBERS: usize = 6;
    if b.tree.memories.iter().all(|memory| memory.name != UNIFORMS) {
        let element = Type::structure(vec![Member::new(Type::Numeric(WORD)); MEMBERS]);
        let class = b.pick(&[Class::PushConstant, Class::Uniform, Class::StorageBuffer]);
        add(b, class, element, Extent::One, [true, false]);
        if let Some(new) = b.tree.memories.last_mut() {
            // With gaps, it might not fit in the push constants.
            (new.name, new.placement.scatter) = (UNIFORMS.into(), None);
        }
    }
    let member = Index::Literal(b.random.below(MEMBERS));
    let x = load_at(b, Place::new(UNIFORMS, vec![member]), WORD);
    if !b.tree.stage.has_workgroups() || b.chance(50) {
        return x;
    }
    let group = b.op("Load", of(Scalar::U32, 3), &["%WorkgroupId"]);
    let group = b.op("CompositeExtract", WORD, &[&group, "0"]);
    b.any_op(&["IAdd", "ISub", "BitwiseXor"], WORD, &[&x, &group])
}

/// A compiler keeps such values in other registers, and computes them with other instructions.
pub fn uniform_value(b: &mut Builder, kind: Numeric, _: u32) -> Option<Id> {
    let x = uniform(b);
    Some(b.adapt(&x, WORD, kind))
}
