//! Filters on any type that is written in one line. A type is always its text, so that a case file can hold one.

use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{self, Grain, Member, Numeric, Part, Placed, Placement, Rules};
use indexmap::IndexMap;
use tera::{Error, Kwargs, State, Tera, TeraResult, Value};

/// The most scalars of a type that is taken apart, or made at random.
const MAX_PARTS: usize = 1 << 16;

pub fn register(tera: &mut Tera) {
    on_type(tera, "type_id", &[], |whole, _| Ok(whole.of.id().into()));
    on_type(tera, "plain", &[], |whole, _| Ok(whole.of.plain().to_string().into()));
    on_type(tera, "member_decorations", &[], |whole, _| Ok(whole.decorations().into()));
    on_type(tera, "declare", &["id"], declare);
    on_type(tera, "parts", &["down_to"], parts);
    on_type(tera, "laid_out", &["layout"], |whole, arguments| Ok(place(whole, arguments)?.member.to_string().into()));
    on_type(tera, "bytes", &["layout"], |whole, arguments| Ok((place(whole, arguments)?.extent as i64).into()));
    tera.register_filter("stride", stride);
    tera.register_function("random_struct", random_struct);
}

type Filter = fn(&Member, &Kwargs) -> TeraResult<Value>;

fn on_type(tera: &mut Tera, name: &'static str, known: &'static [&str], filter: Filter) {
    tera.register_filter(name, move |text: &str, arguments: Kwargs, _: &State| -> TeraResult<Value> {
        refuse_unknown(name, &arguments, known)?;
        filter(&text.parse().map_err(Error::message)?, &arguments)
    });
}

/// tera would ignore a misspelt argument, and the case would test the default in silence.
fn refuse_unknown(name: &str, arguments: &Kwargs, known: &[&str]) -> TeraResult<()> {
    let mut given = arguments.iter().map(|(key, _)| key.to_string());
    let Some(unknown) = given.find(|key| !known.contains(&key.as_str())) else { return Ok(()) };
    let takes = if known.is_empty() { "none".into() } else { format!("`{}`", known.join("`, `")) };
    Err(Error::message(format!("`{name}` has no argument `{unknown}`: it takes {takes}")))
}

fn place(whole: &Member, arguments: &Kwargs) -> TeraResult<Placed> {
    let placement: Placement = arguments.get::<&str>("layout")?.unwrap_or("").parse().map_err(Error::message)?;
    placement.place(whole).map_err(Error::message)
}

/// Like the filters on numeric types, it takes a bool, and a `!` after the type.
fn stride(text: &str, arguments: Kwargs, _: &State) -> TeraResult<i64> {
    refuse_unknown("stride", &arguments, &["layout"])?;
    let text = text.trim_end_matches('!');
    match text.parse::<Numeric>() {
        Ok(numeric) if arguments.iter().next().is_none() => Ok(Rules::Std430.numeric(numeric).stride() as i64),
        _ => Ok(place(&text.parse().map_err(Error::message)?, &arguments)?.stride as i64),
    }
}

fn declare(whole: &Member, arguments: &Kwargs) -> TeraResult<Value> {
    let id = match arguments.get::<&str>("id")? {
        Some(_) if whole.of.numeric().is_some() => {
            return Err(Error::message(format!("only a struct or an array takes an `id`, and `{whole}` is neither")));
        }
        Some(id) => id.trim_start_matches('%').to_owned(),
        None => whole.of.id(),
    };
    Ok(whole.of.declare(&id).into())
}

fn parts(whole: &Member, arguments: &Kwargs) -> TeraResult<Value> {
    let grain = match arguments.get::<&str>("down_to")?.unwrap_or("members") {
        "members" => Grain::Members,
        "matrices" => Grain::Matrices,
        "vectors" => Grain::Vectors,
        "scalars" => Grain::Scalars,
        other => {
            return Err(Error::message(format!("`down_to` is members, matrices, vectors or scalars, not `{other}`")));
        }
    };
    if whole.of.leaves() > MAX_PARTS {
        return Err(Error::message(format!("`{whole}` is past the limit of {MAX_PARTS} scalars for `parts`")));
    }
    Ok(whole.of.parts(grain).iter().map(describe).collect::<Vec<_>>().into())
}

fn describe(part: &Part) -> Value {
    let indices = |prefix: &str| {
        let words: Vec<String> = part.steps.iter().map(|step| format!("{prefix}{}", step.index)).collect();
        Value::from(words.join(" "))
    };
    let steps = part.steps.iter().map(|step| {
        Value::from(IndexMap::from([("index", step.index as i64), ("length", step.length.unwrap_or(0) as i64)]))
    });
    let entries = [
        ("type", part.of.to_string().into()),
        ("id", part.of.id().into()),
        ("chain", indices("%u32_")),
        ("literals", indices("")),
        ("steps", steps.collect::<Vec<_>>().into()),
    ];
    IndexMap::from(entries).into()
}

fn random_struct(arguments: Kwargs, _: &State) -> TeraResult<String> {
    refuse_unknown("random_struct", &arguments, &["seed", "scalars", "size"])?;
    let names = arguments.get::<&str>("scalars")?.unwrap_or("u32 i32 f32").to_ascii_lowercase().replace(',', " ");
    let scalars: Vec<Scalar> =
        names.split_whitespace().map(str::parse).collect::<Result<_, _>>().map_err(Error::message)?;
    if scalars.is_empty() {
        return Err(Error::message("`scalars` names no type: write some, as in \"u8 f32\""));
    }
    let size = arguments.get::<usize>("size")?.unwrap_or(32);
    if !(1..=MAX_PARTS).contains(&size) {
        return Err(Error::message(format!("`size` is a number of scalars from 1 to {MAX_PARTS}, not {size}")));
    }
    Ok(types::random_struct(arguments.must_get("seed")?, &scalars, size).to_string())
}
