//! The commands that set a pipeline's fixed state. They have the names of the members of Vulkan's structs.

use crate::lexer::Lexer;
use crate::script::Parsed;
use crate::state::{Drawing, blend_op};
use cts_gen_input::Result;
use cts_gen_model::graphics::Topology;
use cts_gen_model::state::{CullMode, Stencil};

const SETTINGS: &str = "primitiveRestartEnable topology depthClampEnable rasterizerDiscardEnable polygonMode cullMode \
    frontFace depthBiasEnable depthBiasConstantFactor depthBiasClamp depthBiasSlopeFactor lineWidth depthTestEnable \
    depthWriteEnable depthCompareOp depthBoundsTestEnable minDepthBounds maxDepthBounds stencilTestEnable \
    logicOpEnable logicOp blendEnable srcColorBlendFactor dstColorBlendFactor colorBlendOp srcAlphaBlendFactor \
    dstAlphaBlendFactor alphaBlendOp colorWriteMask";
const STENCIL_SETTINGS: [&str; 7] =
    ["failOp", "passOp", "depthFailOp", "compareOp", "compareMask", "writeMask", "reference"];

/// `keyword` has been taken. `others` are the other commands that may stand in its place.
pub fn set(keyword: &str, lexer: &mut Lexer, drawing: &mut Drawing, others: &[&str]) -> Parsed {
    let state = &mut drawing.graphics.state;
    let (rasterization, blend) = (&mut state.rasterization, &mut drawing.blend.value);
    let factor = |lexer: &mut Lexer| lexer.enumerant("a blend factor", "VK_BLEND_FACTOR_");
    match keyword {
        "patch" => {
            lexer.keyword("parameter")?;
            lexer.keyword("vertices")?;
            drawing.graphics.patch_control_points = lexer.positive("a number of control points")?;
        }
        "primitiveRestartEnable" => state.restarts_primitives = boolean(lexer)?,
        // Each draw gives its own.
        "topology" => drop(lexer.enumerant::<Topology>("a topology", "VK_PRIMITIVE_TOPOLOGY_")?),
        "depthClampEnable" => rasterization.clamps_depth = boolean(lexer)?,
        "rasterizerDiscardEnable" => rasterization.discards = Some(boolean(lexer)?),
        "polygonMode" => rasterization.polygon_mode = lexer.enumerant("a polygon mode", "VK_POLYGON_MODE_")?,
        "cullMode" => rasterization.cull_mode = cull_mode(lexer)?,
        "frontFace" => rasterization.front_face = lexer.enumerant("a front face", "VK_FRONT_FACE_")?,
        "depthBiasEnable" => drawing.depth_bias.is_on = boolean(lexer)?,
        "depthBiasConstantFactor" => drawing.depth_bias.value.constant = lexer.float("a factor")?,
        "depthBiasClamp" => drawing.depth_bias.value.clamp = lexer.float("a bias")?,
        "depthBiasSlopeFactor" => drawing.depth_bias.value.slope = lexer.float("a factor")?,
        "lineWidth" => rasterization.line_width = lexer.float("a width")?,
        "depthTestEnable" => drawing.depth_test.is_on = boolean(lexer)?,
        "depthWriteEnable" => drawing.writes_depth = boolean(lexer)?,
        "depthCompareOp" => drawing.depth_test.value = lexer.enumerant("a comparison", "VK_COMPARE_OP_")?,
        "depthBoundsTestEnable" => drawing.depth_bounds.is_on = boolean(lexer)?,
        "minDepthBounds" => drawing.depth_bounds.value[0] = lexer.float("a depth")?,
        "maxDepthBounds" => drawing.depth_bounds.value[1] = lexer.float("a depth")?,
        "stencilTestEnable" => drawing.stencil.is_on = boolean(lexer)?,
        "logicOpEnable" => drawing.logic_op.is_on = boolean(lexer)?,
        "logicOp" => drawing.logic_op.value = lexer.enumerant("a logical operation", "VK_LOGIC_OP_")?,
        "blendEnable" => drawing.blend.is_on = boolean(lexer)?,
        "srcColorBlendFactor" => blend.color.source = factor(lexer)?,
        "dstColorBlendFactor" => blend.color.destination = factor(lexer)?,
        "colorBlendOp" => blend.color.op = blend_op(lexer, "VK_BLEND_OP_")?,
        "srcAlphaBlendFactor" => blend.alpha.source = factor(lexer)?,
        "dstAlphaBlendFactor" => blend.alpha.destination = factor(lexer)?,
        "alphaBlendOp" => blend.alpha.op = blend_op(lexer, "VK_BLEND_OP_")?,
        "colorWriteMask" => state.unwritten_components = 0xf & !components(lexer)?,
        _ => {
            let [front, back] = &mut drawing.stencil.value;
            let is_known = match keyword.split_once('.') {
                Some(("front", member)) => set_stencil(member, lexer, front)?,
                Some(("back", member)) => set_stencil(member, lexer, back)?,
                _ => false,
            };
            if !is_known {
                let of_faces = ["front", "back"].map(|face| STENCIL_SETTINGS.map(|member| format!("{face}.{member}")));
                let known = others.iter().copied().chain(SETTINGS.split(' ')).map(String::from);
                return Err(lexer.not_one_of("a command", known.chain(of_faces.into_iter().flatten())).into());
            }
        }
    }
    Ok(())
}

/// `false` if a face has no such member.
fn set_stencil(member: &str, lexer: &mut Lexer, face: &mut Stencil) -> Result<bool> {
    match member {
        "failOp" => face.fail = lexer.enumerant("a stencil operation", "VK_STENCIL_OP_")?,
        "passOp" => face.pass = lexer.enumerant("a stencil operation", "VK_STENCIL_OP_")?,
        "depthFailOp" => face.depth_fail = lexer.enumerant("a stencil operation", "VK_STENCIL_OP_")?,
        "compareOp" => face.compare = lexer.enumerant("a comparison", "VK_COMPARE_OP_")?,
        "compareMask" => face.compare_mask = lexer.count("a mask")?,
        "writeMask" => face.write_mask = lexer.count("a mask")?,
        "reference" => face.reference = lexer.count("a reference value")?,
        _ => return Ok(false),
    }
    Ok(true)
}

/// In any letter case.
fn boolean(lexer: &mut Lexer) -> Result<bool> {
    lexer.take().to_lowercase().parse().map_err(|_| lexer.not_one_of("true or false", ["true", "false"]))
}

/// The rest of the line, with or without `|` between its flags.
fn flags(lexer: &mut Lexer, what: &str, known: &[(&str, u32)]) -> Result<u32> {
    let mut all = lexer.choose(what, known)?;
    while !lexer.at_line_end() {
        lexer.accept("|");
        all |= lexer.choose(what, known)?;
    }
    Ok(all)
}

fn cull_mode(lexer: &mut Lexer) -> Result<CullMode> {
    let known = [
        ("VK_CULL_MODE_NONE", 0),
        ("VK_CULL_MODE_FRONT_BIT", 1),
        ("VK_CULL_MODE_BACK_BIT", 2),
        ("VK_CULL_MODE_FRONT_AND_BACK", 3),
    ];
    let modes = [CullMode::None, CullMode::Front, CullMode::Back, CullMode::FrontAndBack];
    Ok(modes[flags(lexer, "a cull mode", &known)? as usize])
}

fn components(lexer: &mut Lexer) -> Result<u32> {
    let known = [
        ("VK_COLOR_COMPONENT_R_BIT", 1),
        ("VK_COLOR_COMPONENT_G_BIT", 2),
        ("VK_COLOR_COMPONENT_B_BIT", 4),
        ("VK_COLOR_COMPONENT_A_BIT", 8),
    ];
    flags(lexer, "a color component", &known)
}
