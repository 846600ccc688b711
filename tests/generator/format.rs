//! Matrices, templates, slots and the linker, as a user's own files meet them.

use crate::support::{LIBRARY, ROOT, case_with, contents, file_with, seeded, shown, suite, try_cases};
use cts_gen_generator::CaseFile;
use cts_gen_generator::suite::Suite;
use cts_gen_model::pipeline::Descriptor;
use proptest::prelude::*;
use std::collections::BTreeSet;

fn names(yaml: &str) -> Vec<String> {
    let (sources, errors) = suite(yaml).sources();
    assert!(errors.is_empty(), "{}", shown(&errors[0]));
    sources.into_iter().map(|source| source.name).collect()
}

#[test]
fn names_come_from_labels_or_from_tera() {
    let yaml = "suite: s\ncases:\n  - {name: n, matrix: {op: [Not], size: {one: 1, two: 2}}}\n  \
                - {name: '{{ a }}_to_{{ b }}', matrix: {a: [1, 2], b: [1, 2]}, when: a != b}";
    assert_eq!(names(yaml), ["s.n.not.one", "s.n.not.two", "s.1_to_2", "s.2_to_1"]);
}

#[test]
fn spread_meets_every_axis_value_and_its_names_survive_growth() {
    let family = |ops: &str| {
        names(&format!(
            "cases: [{{matrix: {{op: [{ops}], type: integers}}, spread: {{shape: shapes, stage: stages}}}}]"
        ))
    };
    let (before, after) = (family("a, b, c"), family("a, b, c, d"));
    assert!(before.iter().all(|name| after.contains(name)));
    assert!(before.len() < 3 * 8 * 24 / 4);
    let parts: Vec<Vec<&str>> = before.iter().map(|name| name.split('.').collect()).collect();
    for (crossed, spread, pairs) in [(0, 2, 3 * 4), (0, 3, 3 * 6), (1, 2, 8 * 4), (1, 3, 8 * 6)] {
        assert_eq!(parts.iter().map(|parts| (parts[crossed], parts[spread])).collect::<BTreeSet<_>>().len(), pairs);
    }
}

#[test]
fn a_users_template_is_found_and_may_extend_a_built_in_one() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("templates")).unwrap();
    let template = "{% extends \"stage.spvasm\" %}\n{% block body %}\n{{ <input name=\"a\" type=\"u32\" /> }}\n\
                    %r = OpIAdd %u32 %a %u32_1$<DIGIT> ; a comment\n{{ <output name=\"r\" type=\"u32\" /> }}\n{% endblock %}\n";
    let yaml = "cases:\n  - name: one\n    template: mine.spvasm\n    slots: {DIGIT: 0}\n    buffers:\n      a: |\n        5\n        6\n";
    let results = |save: fn(&str) -> String| {
        std::fs::write(folder.path().join("templates/mine.spvasm"), save(template)).unwrap();
        std::fs::write(folder.path().join("Mine.YML"), save(yaml)).unwrap();
        let files = CaseFile::find(&[folder.path().into()]).unwrap();
        try_cases(&Suite::new(LIBRARY.clone(), files)).unwrap().remove(0)
    };
    let (clean, windows) =
        (results(str::to_owned), results(|text| format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n"))));
    assert_eq!([0, 1].map(|index| clean.data.expected[0].values.exact(index)), [Some(15), Some(16)]);
    assert_eq!(
        (&clean.plan.modules[0].words, &clean.data.contents),
        (&windows.plan.modules[0].words, &windows.data.contents)
    );
}

#[test]
fn every_spirv_version_gives_its_own_header() {
    for minor in 0..=6 {
        let case = case_with(&format!(
            "spirv: 1.{minor}, vars: {{op: FConvert, signature: f16 -> f32, modes: RoundingModeRTE}}"
        ));
        assert_eq!(case.plan.modules[0].words[1], 0x1_0000 | minor << 8);
    }
}

#[test]
fn bindings_and_layouts_come_from_the_module() {
    let body = "{{ <input name=\"u\" type=\"i16\" class=\"Uniform\" length={2} stride={16} /> }} \
                {{ <input name=\"p\" type=\"i16\" class=\"PushConstant\" length={2} /> }} \
                OpDecorate %u_buffer DescriptorSet 2  OpDecorate %u_buffer Binding 7 \
                %short = OpTypeInt 16 1  %r = OpIAdd %short %u %p  {{ <output name=\"r\" type=\"i16\" /> }}";
    let case = case_with(&format!(
        "template: stage.spvasm, vars: {{local_size: 2, body: '{body}'}}, buffers: {{u: [1, 2], p: [30, 40]}}"
    ));
    let pipeline = &case.plan.pipelines[0];
    let uniform = &pipeline.bindings[0];
    let Descriptor::UniformBuffer(range) = uniform.descriptor else { panic!("{uniform:?}") };
    assert_eq!(uniform.slot(), (2, 7));
    assert_eq!(case.data.contents[range.buffer][16..18], [2, 0]);
    assert_eq!(case.data.contents[pipeline.push_constants.unwrap()], [30, 0, 40, 0]);
    assert_eq!(case.data.expected[0].values.exact(1), Some(42));
    assert_eq!(contents(&case, "r"), [0xcdcd, 0xcdcd]);
}

#[test]
fn a_binding_that_comes_through_a_group_is_kept() {
    let header = "OpDecorate %group Binding 5  %group = OpDecorationGroup  OpGroupDecorate %group %a_buffer";
    let case = case_with(&format!("vars: {{op: Not, signature: v2u32 -> v2u32, header: '{header}'}}"));
    assert_eq!(case.plan.pipelines[0].bindings.iter().map(|bound| bound.binding).collect::<Vec<_>>(), [5, 0]);
    assert!(!cts_gen_analysis::audit::audit(&case).unwrap().is_empty());
}

#[test]
fn one_of_several_entry_points_is_chosen() {
    let entry = |name: &str, value: u32| {
        format!(
            "OpEntryPoint GLCompute %{name} \"{name}\"  OpExecutionMode %{name} LocalSize 1 1 1  %{name} = OpFunction %void None %fn_void \
                 %{name}_entry = OpLabel  %{name}_at = OpAccessChain %ptr_StorageBuffer_u32 %r_buffer %u32_0 %u32_0 \
                 OpStore %{name}_at %u32_{value}  OpReturn  OpFunctionEnd "
        )
    };
    let inline =
        format!("inline: '{{{{ <buffer name=\"r\" type=\"u32\" /> }}}} {}{}'", entry("first", 1), entry("second", 2));
    let case = case_with(&format!("{inline}, entry_point: second"));
    assert_eq!((case.plan.modules[0].entry_point.as_str(), case.data.expected[0].values.exact(0)), ("second", Some(2)));
    crate::support::assert_refused(&file_with(&inline), &["2 entry points", "first, second"]);
}

#[test]
fn the_schema_has_the_keys_that_the_generator_knows() {
    let schema: serde_json::Value =
        serde_json::from_str(&std::fs::read_to_string(format!("{ROOT}/cases/schema.json")).unwrap()).unwrap();
    for (pointer, yaml) in
        [("/properties", "zzzzzzzzzz: 1"), ("/definitions/case/properties", "cases: [{zzzzzzzzzz: 1}]")]
    {
        let help = shown(&suite(yaml).sources().1[0]);
        let known: BTreeSet<&str> = help.split("the choices are: ").nth(1).unwrap().trim().split(", ").collect();
        assert_eq!(known, schema.pointer(pointer).unwrap().as_object().unwrap().keys().map(String::as_str).collect());
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_fragment_or_slot_panics(
        text in r#"((%[a-z]|%i32_m?[0-9]|%ptr_|%arr[0-9]_|%v[1-5]f16_0x[0-9]|%baked_a_[0-9]_i8|%fn_|=|Op(Function|FunctionEnd|Label|Variable|TypeInt|Nop|EntryPoint|Decorate)|SpecId|\$<A?>?|"|\\|;|é|7) ?){0,12}"#,
    ) {
        for source in [format!("inline: '$<A> {text}'"), format!("template: stage.spvasm, vars: {{body: '$<A> {text}'}}")] {
            let error = try_cases(&suite(&file_with(&format!("{source}, slots: {{A: '{text}'}}")))).unwrap_err();
            prop_assert!(shown(&error).contains("mine.yaml:3"));
        }
    }
}
