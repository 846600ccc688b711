//! Where an instruction stands in SPIR-V's logical layout (specification, 2.4).

/// In the order of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    Types,
    Constants,
    SpecConstants,
    /// Also what may stand both inside and outside a function, such as `OpVariable`.
    Functions,
}

impl Section {
    /// It goes by the name, so that it also places what is misspelt, or newer than our grammar.
    pub fn of(opcode: &str) -> Self {
        match opcode {
            "OpCapability" => Self::Capabilities,
            "OpExtension" => Self::Extensions,
            "OpExtInstImport" => Self::Imports,
            "OpMemoryModel" => Self::MemoryModel,
            "OpEntryPoint" => Self::EntryPoints,
            "OpExecutionMode" | "OpExecutionModeId" => Self::ExecutionModes,
            "OpString" | "OpSource" | "OpSourceContinued" | "OpSourceExtension" => Self::Sources,
            "OpName" | "OpMemberName" => Self::Names,
            "OpModuleProcessed" => Self::Processes,
            _ if opcode.contains("Decorat") => Self::Annotations,
            _ if opcode.starts_with("OpType") => Self::Types,
            _ if opcode.starts_with("OpConstant") => Self::Constants,
            _ if opcode.starts_with("OpSpecConstant") => Self::SpecConstants,
            _ => Self::Functions,
        }
    }

    /// Whether it declares a type or a constant.
    pub fn is_declaration(self) -> bool {
        matches!(self, Self::Types | Self::Constants | Self::SpecConstants)
    }
}
