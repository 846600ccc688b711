//! The filters that templates get beside tera's own.

use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::text::{self, Instruction, Section};
use cts_gen_spirv::types::{Numeric, Rules};
use std::collections::HashSet;
use tera::{Error, Kwargs, State, Tera, TeraResult, Value};

pub fn tera() -> Tera {
    let mut tera = Tera::new();
    on_type(&mut tera, "width", |name| i64::from(name.scalar.width()).into());
    on_type(&mut tera, "stride", |name| (Rules::Std430.numeric(name).stride() as i64).into());
    on_type(&mut tera, "components", |name| (name.components as i64).into());
    on_type(&mut tera, "columns", |name| (name.columns as i64).into());
    on_type(&mut tera, "scalar", |name| name.scalar.to_string().into());
    on_type(&mut tera, "signed", |name| with(name, Scalar::Int { width: name.scalar.width(), signed: true }));
    on_type(&mut tera, "unsigned", |name| with(name, Scalar::Int { width: name.scalar.width(), signed: false }));
    on_type(&mut tera, "floating", |name| match FloatFormat::ieee(name.scalar.width()) {
        Some(format) => with(name, Scalar::Float(format)),
        None => Value::undefined(),
    });
    tera.register_filter("vector", vector);
    tera.register_filter("literal", literal);
    tera.register_filter("copy", copy);
    tera.register_filter("spec_constant_ops", spec_constant_ops);
    tera.register_filter("decorate", decorate);
    tera
}

fn on_type(tera: &mut Tera, name: &'static str, filter: fn(Numeric) -> Value) {
    tera.register_filter(name, move |text: &str, _: Kwargs, _: &State| -> TeraResult<Value> {
        Ok(filter(text.trim_end_matches('!').parse().map_err(Error::message)?))
    });
}

fn with(name: Numeric, scalar: Scalar) -> Value {
    Numeric { scalar, ..name }.to_string().into()
}

/// A scalar type as a vector of `size`. Other types, and a scalar with a `!` after it, stay as they are.
fn vector(text: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let name: Numeric = text.trim_end_matches('!').parse().map_err(Error::message)?;
    let components = match arguments.must_get::<i64>("size")? {
        _ if name.leaves() > 1 || text.ends_with('!') => name.components,
        size @ 1..=4 => size as usize,
        size => return Err(Error::message(format!("a vector has 2, 3 or 4 components, not {size}"))),
    };
    Ok(Numeric { components, ..name }.to_string())
}

/// Any spelling of a number as the assembler reads it for the scalar `type`.
fn literal(number: &Value, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let scalar: Scalar = arguments.must_get::<&str>("type")?.parse().map_err(Error::message)?;
    Ok(cts_gen_spirv::link::literal(scalar, scalar.parse(&number.to_string()).map_err(Error::message)?))
}

/// Assembly in which each id that it defines ends in `suffix`, and each id of `from` is replaced by that of `to`.
fn copy(text: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let suffix = arguments.must_get::<&str>("suffix")?;
    let ids = |name| arguments.get::<Vec<String>>(name).map(Option::unwrap_or_default);
    let (from, to) = (ids("from")?, ids("to")?);
    let words: Vec<&str> = text::tokens(text).map(|range| &text[range]).collect();
    let defined: HashSet<&str> = words.windows(2).filter(|pair| pair[1] == "=").map(|pair| pair[0]).collect();
    let mut copied = String::new();
    for word in words {
        match from.iter().zip(&to).find(|(id, _)| *id == word) {
            Some((_, replacement)) => copied.extend([replacement, " "]),
            None => copied.extend([word, if defined.contains(word) { suffix } else { "" }, " "]),
        }
    }
    Ok(copied)
}

/// Turns each instruction into the `OpSpecConstantOp` that does the same.
fn spec_constant_ops(text: &str, _: Kwargs, _: &State) -> String {
    let mut converted = String::new();
    for mut instruction in text::parse(text) {
        if instruction.opcode == "OpCompositeConstruct" {
            instruction.opcode = "OpSpecConstantComposite".into();
        } else if computes(&instruction) {
            let opcode = std::mem::replace(&mut instruction.opcode, "OpSpecConstantOp".into());
            instruction.operands.insert(1, opcode.trim_start_matches("Op").to_owned().into());
        }
        instruction.write(&mut converted);
    }
    converted
}

/// Gives the decoration `with` to the result of each instruction.
fn decorate(text: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let decoration = arguments.must_get::<&str>("with")?;
    let results = text::parse(text).into_iter().filter(computes).filter_map(|instruction| instruction.result);
    Ok(results.fold(text.to_owned(), |text, result| text + &format!("\nOpDecorate {result} {decoration}")))
}

fn computes(instruction: &Instruction) -> bool {
    instruction.result.is_some()
        && !instruction.operands.is_empty()
        && !Section::of(&instruction.opcode).is_declaration()
}
