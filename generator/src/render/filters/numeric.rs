//! Filters on scalar, vector and matrix types.

use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;
use tera::{Error, Kwargs, State, Tera, TeraResult, Value};

pub fn register(tera: &mut Tera) {
    on_type(tera, "width", |name| i64::from(name.scalar.width()).into());
    on_type(tera, "components", |name| (name.components as i64).into());
    on_type(tera, "columns", |name| (name.columns as i64).into());
    on_type(tera, "scalar", |name| name.scalar.to_string().into());
    on_type(tera, "signed", |name| with(name, Scalar::Int { width: name.scalar.width(), signed: true }));
    on_type(tera, "unsigned", |name| with(name, Scalar::Int { width: name.scalar.width(), signed: false }));
    on_type(tera, "floating", |name| match FloatFormat::ieee(name.scalar.width()) {
        Some(format) => with(name, Scalar::Float(format)),
        None => Value::undefined(),
    });
    tera.register_filter("vector", vector);
    tera.register_filter("literal", literal);
    tera.register_test("numeric", |text: &str, _: Kwargs, _: &State| text.parse::<Numeric>().is_ok());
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
