//! Each mistake edits the module as it says. `tests/generator/programs.rs` runs them.

use super::{Mistake, mistakes};
use crate::equivalence::structural::reason;
use crate::program::Program;
use cts_gen_model::Version;
use cts_gen_spirv::text::Names;
use cts_gen_spirv::{Module, compile_fragment, id_operands};
use spirv::{Decoration, Op, StorageClass, Word};

struct Fixture {
    module: Module,
    names: Names,
}

impl Fixture {
    fn new(body: &str) -> Self {
        Self::with_size(64, body)
    }

    fn with_size(invocations: u32, body: &str) -> Self {
        let text = format!(
            "OpEntryPoint GLCompute %main \"main\"  OpExecutionMode %main LocalSize {invocations} 1 1
            %main = OpFunction %void None %fn_void  %entry = OpLabel  %row = OpLoad %u32 %LocalInvocationIndex
            {body}  OpReturn  OpFunctionEnd"
        );
        let compiled = compile_fragment(&text, Version(1, 5)).unwrap_or_else(|error| panic!("{error:?}"));
        Self { module: Module::load(&compiled.words).unwrap(), names: Names::of(&compiled.assembly) }
    }

    fn id(&self, name: &str) -> Word {
        self.names.id(name).unwrap()
    }

    fn described(&self) -> Vec<(String, Mistake)> {
        let all = mistakes(&Program::of(&self.module));
        all.into_iter().map(|mistake| (self.names.explain(&mistake.to_string()), mistake)).collect()
    }

    fn texts(&self) -> Vec<String> {
        self.described().into_iter().map(|(text, _)| text).collect()
    }

    #[track_caller]
    fn find(&self, wanted: &str) -> Mistake {
        let found = self.described().into_iter().find(|(text, _)| text == wanted);
        found.unwrap_or_else(|| panic!("no `{wanted}` in {:#?}", self.texts())).1
    }

    #[track_caller]
    fn mutant(&self, wanted: &str) -> Module {
        self.find(wanted).apply(&self.module)
    }

    #[track_caller]
    fn reason(&self, wanted: &str) -> Option<&'static str> {
        reason(&Program::of(&self.module), self.find(wanted))
    }

    /// The names of the ids that an instruction uses.
    fn operands(&self, module: &Module, name: &str) -> Vec<&str> {
        let instruction = Program::of(module).definition(self.id(name)).unwrap();
        id_operands(instruction).map(|id| self.names.name(id)).collect()
    }
}

fn block(name: &str, members: &str) -> String {
    format!(
        "%{name}_block = OpTypeStruct {members}  OpDecorate %{name}_block Block  OpMemberDecorate %{name}_block 0 Offset 0
        %{name} = OpVariable %ptr_StorageBuffer_{name}_block StorageBuffer "
    )
}

/// A u16, an array and a row-major matrix, of which `indices` pick the part that is loaded.
fn laid_out(loaded: &str, indices: &str) -> Fixture {
    Fixture::new(&format!(
        "{} %list = OpTypeArray %u32 %u32_3  OpDecorate %list ArrayStride 12
        OpMemberDecorate %data_block 1 Offset 16  OpMemberDecorate %data_block 2 Offset 64
        OpMemberDecorate %data_block 2 RowMajor  OpMemberDecorate %data_block 2 MatrixStride 32
        %at = OpAccessChain %ptr_StorageBuffer_{loaded} %data {indices}  %value = OpLoad %{loaded} %at",
        block("data", "%u16 %list %m2v2f64")
    ))
}

#[test]
fn an_offset_or_a_stride_grows_by_one_scalar() {
    let fixture = laid_out("u16", "%u32_0");
    let number = |module: &Module, member, decoration| {
        module.member_decoration(fixture.id("data_block"), member, decoration).map(|operands| operands.to_vec())
    };
    let offsets = |module: &Module| {
        [0, 1, 2].map(|member| number(module, member, Decoration::Offset).unwrap()[0].unwrap_literal_bit32())
    };
    assert_eq!(offsets(&fixture.mutant("the Offset of member 0 of %data_block off by 2")), [2, 16, 64]);
    assert_eq!(offsets(&fixture.mutant("the Offset of member 1 of %data_block off by 4")), [0, 20, 64]);
    let mutant = fixture.mutant("the ArrayStride of %list off by 4");
    assert_eq!(mutant.decoration_number(fixture.id("list"), Decoration::ArrayStride), Some(16));
    let mutant = fixture.mutant("the MatrixStride of member 2 of %data_block off by 8");
    assert_eq!(number(&mutant, 2, Decoration::MatrixStride), Some(vec![40u32.into()]));
    let mutant = fixture.mutant("RowMajor taken for ColMajor in member 2 of %data_block");
    assert!(number(&mutant, 2, Decoration::RowMajor).is_none() && number(&mutant, 2, Decoration::ColMajor).is_some());
}

#[test]
fn a_decoration_is_set_aside_only_if_no_address_depends_on_it() {
    let (offset, stride) = ("the Offset of member 1 of %data_block off by 4", "the ArrayStride of %list off by 4");
    let matrix_stride = "the MatrixStride of member 2 of %data_block off by 8";
    let order = "RowMajor taken for ColMajor in member 2 of %data_block";
    for (loaded, indices, mattering) in [
        ("u16", "%u32_0", &[][..]),
        ("u32", "%u32_1 %u32_0", &[offset]),
        ("u32", "%u32_1 %row", &[offset, stride]),
        ("list", "%u32_1", &[offset, stride]),
        ("f64", "%u32_2 %u32_0 %u32_0", &[]),
        ("f64", "%u32_2 %u32_1 %u32_0", &[order]),
        ("f64", "%u32_2 %u32_1 %u32_1", &[matrix_stride]),
        ("v2f64", "%u32_2 %u32_0", &[matrix_stride, order]),
    ] {
        let fixture = laid_out(loaded, indices);
        let found = [offset, stride, matrix_stride, order].into_iter().filter(|text| fixture.reason(text).is_none());
        assert_eq!(found.collect::<Vec<_>>(), mattering, "{indices}");
    }
}

#[test]
fn plain_arrays_in_bindings_that_count_up_get_no_mistake() {
    let array = "%list = OpTypeRuntimeArray %v3f32  OpDecorate %list ArrayStride 16";
    let fixture = Fixture::new(&format!("{array} {} {}", block("a", "%list"), block("b", "%list")));
    assert_eq!(fixture.texts(), [""; 0]);
}

#[test]
fn the_stride_of_a_pointer_matters_where_it_steps() {
    for (element, reason) in [("%row", None), ("%u32_0", Some("no access depends on the decoration"))] {
        let fixture = Fixture::new(&format!(
            "OpFragmentMemoryModel PhysicalStorageBuffer64 GLSL450
            %address = OpTypePointer PhysicalStorageBuffer %u32  OpDecorate %address ArrayStride 8
            %base = OpConvertUToPtr %address %u64_256  %at = OpPtrAccessChain %address %base {element}
            OpStore %at %row Aligned 4"
        ));
        let text = "the ArrayStride of %address off by 4";
        assert_eq!(fixture.mutant(text).decoration_number(fixture.id("address"), Decoration::ArrayStride), Some(12));
        assert_eq!(fixture.reason(text), reason);
    }
}

#[test]
fn barriers_are_dropped_together() {
    let barrier = "OpControlBarrier %u32_2 %u32_2 %u32_0x108";
    let store = format!(
        "%shared = OpVariable %ptr_Workgroup_arr64_u32 Workgroup  %own = OpAccessChain %ptr_Workgroup_u32 %shared %row
        OpStore %own %row  {barrier}"
    );
    let exchange =
        format!("{store} %first = OpAccessChain %ptr_Workgroup_u32 %shared %u32_0  %x = OpLoad %u32 %first  {barrier}");
    let (fixture, text) = (Fixture::new(&exchange), "every OpControlBarrier dropped");
    let mutant = fixture.mutant(text);
    assert!(mutant.code().all(|any| any.class.opcode != Op::ControlBarrier));
    assert_eq!(mutant.code().count(), fixture.module.code().count() - 2);
    assert_eq!(fixture.reason(text), None);
    assert_eq!(Fixture::with_size(1, &exchange).reason(text), Some("a workgroup has only one invocation"));
    assert_eq!(Fixture::new(&store).reason(text), Some("no invocation can see what another stores"));
}

#[test]
fn two_descriptors_change_places() {
    let buffers =
        format!("{} {} OpDecorate %b DescriptorSet 2  OpDecorate %b Binding 5", block("a", "%u32"), block("b", "%u32"));
    let text = "the descriptors of %a and %b swapped";
    let fixture =
        Fixture::new(&format!("{buffers} %at = OpAccessChain %ptr_StorageBuffer_u32 %a %u32_0  OpStore %at %row"));
    let mutant = fixture.mutant(text);
    assert_eq!(["a", "b"].map(|name| Program::of(&mutant).slot(fixture.id(name))), [Some((2, 5)), Some((0, 0))]);
    assert_eq!(fixture.reason(text), None);
    assert_eq!(Fixture::new(&buffers).reason(text), Some("neither buffer is used"));
}

#[test]
fn a_descriptor_index_becomes_zero_or_another_invocations() {
    let indexed = |index: &str| {
        Fixture::new(&format!(
            "OpCapability ShaderNonUniform  OpCapability StorageBufferArrayNonUniformIndexing
            %one = OpTypeStruct %u32  OpDecorate %one Block  OpMemberDecorate %one 0 Offset 0
            %all = OpVariable %ptr_StorageBuffer_arr64_one StorageBuffer
            %at = OpAccessChain %ptr_StorageBuffer_u32 %all {index} %u32_0  OpDecorate %at NonUniform  OpStore %at %row"
        ))
    };
    let (fixture, ignored) = (indexed("%row"), "the descriptor index of %all ignored");
    let index_in = |program: &Program| program.place(fixture.id("at")).steps[0].index;
    let mutant = fixture.mutant(ignored);
    let program = Program::of(&mutant);
    assert_eq!(program.constant(index_in(&program)), Some(0));
    assert_eq!(fixture.reason(ignored), None);
    assert_eq!(indexed("%u32_0").reason(ignored), Some("only the first descriptor is used"));

    let mutant = fixture.mutant("the NonUniform index of %all taken from one invocation");
    let program = Program::of(&mutant);
    let shared = id_operands(program.definition(index_in(&program)).unwrap()).next().unwrap();
    assert_eq!(program.class(shared), Some(StorageClass::Workgroup));
    assert!(mutant.code().any(|any| any.class.opcode == Op::Store && id_operands(any).eq([shared, fixture.id("row")])));
}

#[test]
fn a_phi_in_sequence_reads_the_new_value_of_an_earlier_one() {
    let fixture = Fixture::new(
        "OpBranch %head  %head = OpLabel
        %x = OpPhi %u32 %u32_1 %entry %y %head  %y = OpPhi %u32 %u32_2 %entry %x %head
        %more = OpIEqual %bool %x %row  OpLoopMerge %done %head None  OpBranchConditional %more %head %done  %done = OpLabel",
    );
    for (order, both) in [("first to last", "y"), ("last to first", "x")] {
        let mutant = fixture.mutant(&format!("the phis of %head assigned in sequence, {order}"));
        assert_eq!(["x", "y"].map(|phi| fixture.operands(&mutant, phi)[2]), [both; 2]);
    }
}

#[test]
fn a_load_moves_only_over_a_store_that_may_reach_it() {
    let moves = |stored: &str, loaded: &str| {
        let fixture = Fixture::new(&format!(
            "%cells = OpVariable %ptr_Private_arr4_u32 Private  %other = OpVariable %ptr_Private_u32 Private
            %i = OpLoad %u32 %other  %next = OpIAdd %u32 %i %u32_1
            %to = OpAccessChain %ptr_Private_u32 %cells {stored}  OpStore %to %row
            %from = OpAccessChain %ptr_Private_u32 %cells {loaded}  %x = OpLoad %u32 %from"
        ));
        let (_, mistake) = fixture.described().pop()?;
        let last: Vec<Op> = mistake.apply(&fixture.module).code().map(|any| any.class.opcode).collect();
        Some(last.ends_with(&[Op::AccessChain, Op::AccessChain, Op::Load, Op::Store, Op::Return]))
    };
    assert_eq!([moves("%u32_1", "%u32_1"), moves("%i", "%u32_1"), moves("%i", "%row")], [Some(true); 3]);
    assert_eq!([moves("%u32_1", "%u32_2"), moves("%i", "%next")], [None; 2]);
}

#[test]
fn branches_that_cannot_show_have_a_reason() {
    let fixture = Fixture::new(
        "%odd = OpIEqual %bool %row %u32_1  OpSelectionMerge %joined None  OpBranchConditional %odd %empty %joined
        %empty = OpLabel  OpBranch %joined
        %joined = OpLabel  OpSelectionMerge %done None  OpBranchConditional %false %dead %done
        %dead = OpLabel  OpSelectionMerge %rest None  OpBranchConditional %odd %quit %rest
        %quit = OpLabel  OpReturn  %rest = OpLabel  OpBranch %done
        %done = OpLabel  OpSelectionMerge %end None  OpBranchConditional %odd %other %end
        %other = OpLabel  OpBranch %end  %end = OpLabel  %unread = OpPhi %u32 %u32_1 %done %u32_2 %other",
    );
    assert_eq!(fixture.reason("the targets of %entry swapped"), Some("both targets lead straight to the same block"));
    assert_eq!(fixture.reason("the targets of %joined swapped"), None);
    assert_eq!(fixture.reason("the targets of %dead swapped"), Some("no path from the entry point leads there"));
    assert_eq!(fixture.reason("the operands of the phi %unread swapped"), Some("nothing reads the value"));
}
