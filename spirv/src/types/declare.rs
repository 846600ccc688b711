//! The assembly that declares a type in a fragment.

use super::{Member, Type};
use cts_gen_model::Random;

impl Type {
    /// Without its `%`. Equal types get the same, so the linker merges their declarations.
    /// It has no `_`, which would split it within an id such as `%fn_void_u32`.
    pub fn id(&self) -> String {
        let hash = || Random::from_text(&self.to_string()).bits() >> 24;
        match self {
            Self::Struct(_) => format!("struct{:010x}", hash()),
            Self::Array(_) => format!("array{:010x}", hash()),
            _ => self.to_string(),
        }
    }

    /// Declares it as `%id`, and each array and struct within it by its own [`id`](Self::id).
    pub fn declare(&self, id: &str) -> String {
        let mut text = String::new();
        match self {
            Self::Array(array) => {
                let element = array.element.id();
                text += &array.element.declare(&element);
                text += &match array.length {
                    Some(length) => format!("%{id} = OpTypeArray %{element} %u32_{length}\n"),
                    None => format!("%{id} = OpTypeRuntimeArray %{element}\n"),
                };
                text.extend(array.stride.map(|stride| format!("OpDecorate %{id} ArrayStride {stride}\n")));
            }
            Self::Struct(structure) => {
                let ids: Vec<String> = structure.members.iter().map(|member| member.of.id()).collect();
                for (index, member) in structure.members.iter().enumerate() {
                    text += &member.of.declare(&ids[index]);
                    for decoration in member.decorations() {
                        text += &format!("OpMemberDecorate %{id} {index} {decoration}\n");
                    }
                }
                text += &format!("%{id} = OpTypeStruct %{}\n", ids.join(" %"));
            }
            _ => {}
        }
        text
    }
}

impl Member {
    /// The last operands of each `OpMemberDecorate`.
    pub fn decorations(&self) -> Vec<String> {
        let mut decorations = Vec::from_iter(self.offset.map(|offset| format!("Offset {offset}")));
        if let Some(stride) = self.matrix_stride {
            decorations.push(if self.is_row_major { "RowMajor" } else { "ColMajor" }.into());
            decorations.push(format!("MatrixStride {stride}"));
        }
        decorations
    }
}
