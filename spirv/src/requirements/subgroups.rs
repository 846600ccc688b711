//! What subgroup operations, cooperative matrices and a pipeline's choice of subgroups need.

use super::Needs;
use crate::opcode::{Domain, Family, Role, Row};
use crate::{Shader, id_operands};
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::subgroup::{MAX_SIZE, is_size};
use cts_gen_model::{Requirement, SubgroupSize, Subgroups};
use rspirv::dr::{Instruction, Operand};
use spirv::{Capability, ExecutionMode, Op};

fn in_stage(member: &str, shader: &Shader) -> Requirement {
    Requirement::Property(format!("{member}={}", shader.entry.stage().unwrap_or(Stage::Compute).flag_name()))
}

pub fn add(shader: &Shader, needs: &mut Needs) {
    let module = shader.module;
    if module.has_mode(&shader.entry, ExecutionMode::MaximallyReconvergesKHR) {
        needs.insert(Requirement::feature("shaderMaximalReconvergence"));
    }
    // VUID-RuntimeSpirv-SubgroupUniformControlFlowKHR-06379
    if module.has_mode(&shader.entry, ExecutionMode::SubgroupUniformControlFlowKHR) {
        needs.insert(Requirement::feature("shaderSubgroupUniformControlFlow"));
        needs.insert(in_stage("subgroupSupportedStages", shader));
    }
    for instruction in module.code() {
        if instruction.class.opname.starts_with("GroupNonUniform") {
            operation(shader, instruction, needs);
        }
    }
    if module.has_cooperative_matrices() {
        matrices(shader, needs);
    }
}

fn operation(shader: &Shader, instruction: &Instruction, needs: &mut Needs) {
    let (module, opcode) = (shader.module, instruction.class.opcode);
    // VUID-RuntimeSpirv-None-06343
    needs.insert(in_stage("subgroupSupportedStages", shader));
    // VUID-RuntimeSpirv-None-06275
    let types = id_operands(instruction).filter_map(|id| module.type_of(id));
    let mut scalars = types.chain(instruction.result_type).filter_map(|type_id| module.scalar(type_id));
    if scalars.any(|scalar| matches!(scalar, Scalar::Int { width: 64, .. }) || matches!(scalar.width(), 8 | 16)) {
        needs.insert(Requirement::feature("shaderSubgroupExtendedTypes"));
    }
    // VUID-RuntimeSpirv-None-06342
    let is_quad = module.opcode(instruction).family() == Some(Family::Quad);
    if is_quad && !matches!(shader.entry.stage(), Some(Stage::Compute | Stage::Fragment)) {
        needs.insert(Requirement::Property("subgroupQuadOperationsInAllStages".into()));
    }
    // VUID-RuntimeSpirv-subgroupBroadcastDynamicId-06276 and 06277
    if matches!(opcode, Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast)
        && id_operands(instruction).last().is_some_and(|id| module.global(id).is_none())
    {
        needs.insert(Requirement::feature("subgroupBroadcastDynamicId"));
    }
    // VUID-RuntimeSpirv-shaderSubgroupRotateClustered-09566
    if opcode == Op::GroupNonUniformRotateKHR && cluster_size(shader, instruction).is_some() {
        needs.insert(Requirement::feature("shaderSubgroupRotateClustered"));
    }
}

fn cluster_size(shader: &Shader, instruction: &Instruction) -> Option<u64> {
    let has_clusters = |row: &&Row| row.family.domain() == Domain::Subgroup && row.family != Family::Quad;
    let row = shader.module.opcode(instruction).row().filter(has_clusters)?;
    let (id, _) = id_operands(instruction).zip(row.operands).find(|(_, role)| **role == Role::Setting)?;
    shader.number(id)
}

fn matrices(shader: &Shader, needs: &mut Needs) {
    let module = shader.module;
    // VUID-RuntimeSpirv-cooperativeMatrixSupportedStages-08985
    needs.insert(in_stage("cooperativeMatrixSupportedStages", shader));
    // With VK_NV_cooperative_matrix2, a shader may have shapes that are not listed.
    let extends = |capability: &Operand| matches!(capability, Operand::Capability(one) if format!("{one:?}").ends_with("NV") && *one != Capability::CooperativeMatrixNV);
    if module.ir.capabilities.iter().flat_map(|declaration| &declaration.operands).any(extends) {
        return;
    }
    let types = module.ir.types_global_values.iter().filter_map(|global| shader.matrix(global.result_id?));
    needs.extend(types.map(|matrix| Requirement::Property(matrix.property())));
    let products = module.code().filter(|any| any.class.opcode == Op::CooperativeMatrixMulAddKHR);
    let products = products.filter_map(|product| shader.multiply_add(product));
    needs.extend(products.map(|product| Requirement::Property(product.property())));
}

/// What it takes to run `shader` with the subgroups that are `asked` for. The error is why no device could.
pub fn of_pipeline(shader: &Shader, asked: Subgroups, needs: &mut Needs) -> Result<(), String> {
    let module = shader.module;
    let may_vary = asked.size_may_vary(module.version);
    let limit = |varying: &'static str| match asked.size {
        Some(SubgroupSize::Smallest) => "minSubgroupSize",
        Some(SubgroupSize::Largest) => "maxSubgroupSize",
        _ if may_vary => varying,
        _ => "subgroupSize",
    };
    let stated = if let Some(SubgroupSize::Exactly(size)) = asked.size { Some(size) } else { None };
    // A cluster that is larger than the subgroup is undefined behaviour.
    let cluster = module.code().filter_map(|any| cluster_size(shader, any)).max().unwrap_or(1);
    match stated {
        Some(size) if cluster > size.into() => {
            return Err(format!("a cluster of {cluster} is larger than a subgroup of {size}"));
        }
        Some(_) => {}
        None => needs.extend(Requirement::limit(limit("minSubgroupSize"), cluster)),
    }
    if shader.entry.stage() != Some(Stage::Compute) {
        return if asked == Subgroups::default() {
            Ok(())
        } else {
            Err("only a compute shader chooses its subgroups".into())
        };
    }
    let [width, height, depth] = shader.local_size().map_err(|error| error.to_string())?;
    if asked.may_vary || asked.size.is_some() {
        needs.insert(Requirement::feature("subgroupSizeControl"));
    }
    if let Some(size) = asked.size {
        // VUID-VkPipelineShaderStageCreateInfo-pNext-02754
        if asked.may_vary {
            return Err("the subgroup size cannot both be required and vary".into());
        }
        require_size(size, limit(""), u64::from(width) * u64::from(height) * u64::from(depth), needs)?;
    }
    needs.extend(asked.are_full.then(|| Requirement::feature("computeFullSubgroups")));
    // VUID-VkPipelineShaderStageCreateInfo-pNext-02757, flags-02758, flags-02759 and module-08987
    if asked.are_full || module.has_cooperative_matrices() {
        let divisor = 1 << width.trailing_zeros();
        let size = if asked.may_vary { "maxSubgroupSize" } else { limit("subgroupSize") };
        match stated {
            Some(size) if size > divisor => {
                return Err(format!("full subgroups of {size} do not fill a workgroup that is {width} wide"));
            }
            None if divisor < MAX_SIZE => drop(needs.insert(Requirement::Property(format!("{size} <= {divisor}")))),
            _ => {}
        }
    }
    Ok(())
}

/// VUID-VkPipelineShaderStageCreateInfo-pNext-02755 and 02756. `limit` is the one that gives a size that is not stated.
fn require_size(size: SubgroupSize, limit: &str, invocations: u64, needs: &mut Needs) -> Result<(), String> {
    match size {
        SubgroupSize::Exactly(size) if !is_size(size) => {
            return Err(format!("a subgroup size is a power of two up to {MAX_SIZE}, not {size}"));
        }
        SubgroupSize::Exactly(size) => {
            needs.insert(Requirement::Property(format!("requiredSubgroupSize={size}")));
            needs.extend(Requirement::limit("maxComputeWorkgroupSubgroups", invocations.div_ceil(size.into())));
        }
        SubgroupSize::Smallest | SubgroupSize::Largest => {
            needs.insert(Requirement::Property("requiredSubgroupSizeStages=VK_SHADER_STAGE_COMPUTE_BIT".into()));
            needs.extend(Requirement::limit(&format!("maxComputeWorkgroupSubgroups * {limit}"), invocations));
        }
    }
    Ok(())
}
