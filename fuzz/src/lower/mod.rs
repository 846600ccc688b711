//! Spells a tree in SPIR-V.

mod flow;
mod memory;
mod variables;

use crate::code::{self, INPUT, Line, OUTPUT};
use crate::program::{Buffer, Frame, Program};
use crate::tree::{Function, Id, Instruction, Kind, Statement, Tree, Value};
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::{Domain, Opcode};
use flow::Construct;
use indexmap::{IndexMap, IndexSet};
use std::collections::{HashMap, HashSet};
use variables::{Current, Kept};

struct Lowering<'a> {
    tree: &'a Tree,
    /// Lines outside functions, each once.
    declarations: IndexSet<String>,
    code: Vec<Line>,
    /// The block that is open. After a way out there is none.
    block: Option<Id>,
    constructs: Vec<Construct>,
    /// How many continue constructs the open block is in.
    continuing: usize,
    variables: HashMap<Id, Kept>,
    /// Those that are passed by pointer.
    referenced: HashSet<Id>,
    current: Current,
    /// What stands for each value that was read from a variable in phis.
    aliases: HashMap<Id, Id>,
    function: Id,
    /// Where its first block begins in `code`.
    start: usize,
    /// The Function variables that its memories have.
    locals: HashSet<Id>,
    buffers: IndexMap<String, Buffer>,
    outputs: HashSet<Id>,
    specialization: Vec<Specialization>,
    ids: usize,
}

impl Tree {
    pub fn program(&self) -> Program {
        let mut lowering = Lowering {
            tree: self,
            declarations: self.modes.iter().map(|mode| format!("OpExecutionMode %main {mode}")).collect(),
            code: Vec::new(),
            block: None,
            constructs: Vec::new(),
            continuing: 0,
            variables: HashMap::new(),
            referenced: variables::referenced(self),
            current: Current::new(),
            aliases: HashMap::new(),
            function: Id::new(),
            start: 0,
            locals: HashSet::new(),
            buffers: IndexMap::new(),
            outputs: HashSet::new(),
            specialization: Vec::new(),
            ids: 0,
        };
        self.functions.iter().for_each(|function| lowering.function(function));
        lowering.main();
        lowering.finish()
    }
}

impl Lowering<'_> {
    fn fresh(&mut self) -> Id {
        self.ids += 1;
        format!("%n{}", self.ids)
    }

    fn declare(&mut self, assembly: &str) {
        self.declarations.extend(assembly.lines().map(String::from));
    }

    fn type_id(&mut self, kind: &Kind) -> Id {
        if let Kind::Aggregate(whole) = kind {
            self.declare(&whole.declare(&whole.id()));
        }
        format!("%{kind}")
    }

    fn value(&self, id: &str) -> Id {
        self.aliases.get(id).map_or(id, String::as_str).into()
    }

    fn define(&mut self, result: &str, opcode: &str, operands: &[&str]) {
        self.code.push(Line::new(result, opcode, operands));
    }

    fn emit(&mut self, opcode: &str, operands: &[&str]) {
        self.define("", opcode, operands);
    }

    fn op(&mut self, opcode: &str, operands: &[&str]) -> Id {
        let id = self.fresh();
        self.define(&id, opcode, operands);
        id
    }

    fn open(&mut self, function: &str, entry: &str) {
        self.label(entry);
        (self.function, self.start) = (function.into(), self.code.len());
        self.current.clear();
    }

    fn function(&mut self, function: &Function) {
        // The type of a pointer has a `_`, so a signature cannot declare itself.
        let (result, signature) = (self.type_id(&function.result.kind), function.signature());
        let mut types: Vec<Id> = function.parameters.iter().map(|own| self.type_id(&own.kind)).collect();
        types.extend(function.references.iter().map(|own| format!("%ptr_Function_{}", own.kind)));
        self.declare(&format!("{signature} = OpTypeFunction {result} {}", types.join(" ")));
        self.define(&function.id, "OpFunction", &[&result, function.control, &signature]);
        for (parameter, of) in function.parameters.iter().chain(&function.references).zip(&types) {
            self.define(&parameter.id, "OpFunctionParameter", &[of]);
        }
        function.references.iter().for_each(|reference| self.receive(reference));
        let entry = self.fresh();
        self.open(&function.id, &entry);
        self.statements(&function.body);
        if self.block.is_some() {
            self.emit("OpReturnValue", &[&self.value(&function.result.id)]);
        }
        self.emit("OpFunctionEnd", &[]);
    }

    fn main(&mut self) {
        self.define("%main", "OpFunction", &["%void", "None", "%fn_void"]);
        self.open("%main", "%entry");
        self.statements(&self.tree.main);
        // The template ends the last block, even if nothing leads there.
        if self.block.is_none() {
            let last = self.fresh();
            self.label(&last);
        }
        self.emit("OpReturn", &[]);
        self.emit("OpFunctionEnd", &[]);
    }

    fn statements(&mut self, block: &[Statement]) {
        for statement in block {
            if self.block.is_some() {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Instruction(own) => self.instruction(own),
            Statement::Output(value) => self.output(value),
            Statement::Declare { variable, home, value } => self.declare_variable(variable, *home, value),
            Statement::Assign { variable, value } => self.assign(variable, value),
            Statement::Read { result, variable } => self.read(&result.id, variable),
            Statement::Load { result, place } => self.load(&result.id, place),
            Statement::Store { place, value } => self.store(place, value),
            Statement::Copy { to, from } => self.copy(to, from),
            Statement::Point { result, place } => {
                let (pointer, _) = self.pointer(place);
                self.aliases.insert(result.clone(), pointer);
            }
            Statement::Call { result, function, arguments } => {
                let mut operands = vec![self.type_id(&result.kind), function.clone()];
                operands.extend(arguments.iter().map(|argument| self.value(argument)));
                self.code.push(Line { result: result.id.clone(), opcode: "OpFunctionCall".into(), operands });
            }
            Statement::If(own) => self.selection(own),
            Statement::Switch(own) => self.switch(own),
            Statement::Loop(own) => self.repetition(own),
            Statement::Leave(way) => self.leave(way),
        }
    }

    fn instruction(&mut self, own: &Instruction) {
        let opcode = Opcode::named(&own.name);
        let mut operands = Vec::from_iter(own.result.as_ref().map(|result| self.type_id(&result.kind)));
        let is_extended = matches!(opcode, Some(Opcode::Glsl(_)));
        if is_extended {
            operands.extend(["%glsl".into(), own.name.clone()]);
        }
        let domain = opcode.and_then(Opcode::family).map(|family| family.domain());
        for operand in &own.operands {
            let id = self.value(operand);
            operands.push(if domain == Some(Domain::Integer) { self.specialized(id) } else { id });
        }
        if domain == Some(Domain::Memory) && operands[0] == "%u64" {
            self.declare("OpCapability Int64Atomics");
        }
        let result = own.result.as_ref().map(|result| result.id.clone()).unwrap_or_default();
        if own.is_precise {
            self.declare(&format!("OpDecorate {result} NoContraction"));
        }
        let opcode = if is_extended { "OpExtInst".into() } else { format!("Op{}", own.name) };
        self.code.push(Line { result, opcode, operands });
    }

    /// What stands for `id`, if it is a constant and the tree has those specialized.
    fn specialized(&mut self, id: Id) -> Id {
        let constant = code::constant_named(&id).filter(|(kind, _)| kind.components == 1 && kind.scalar.is_integer());
        let Some((kind, numbers)) = constant.filter(|_| self.tree.is_specialized) else { return id };
        let Ok(bits) = kind.scalar.parse(numbers[0]) else { return id };
        let new = format!("%k{}", &id[1..]);
        // The default differs, so that a driver that ignores specialization fails.
        if self.declarations.insert(format!("{new} = OpSpecConstant %{kind} {}", u8::from(bits != 1))) {
            self.specialize(&new, kind.scalar, bits);
        }
        new
    }

    fn specialize(&mut self, constant: &str, scalar: Scalar, bits: u64) {
        let id = self.specialization.len() as u32;
        self.declare(&format!("OpDecorate {constant} SpecId {id}"));
        self.specialization.push(Specialization { id, scalar, bits });
    }

    /// Its buffer is named after the value, which must therefore be computed, and stored only once.
    fn output(&mut self, value: &Value) {
        let (of, mut id) = (self.type_id(&value.kind), self.value(&value.id));
        if !self.code[self.start..].iter().any(|line| line.result == id) || !self.outputs.insert(id.clone()) {
            id = self.op("OpCopyObject", &[&of, &id]);
        }
        self.emit(OUTPUT, &[&of, &id]);
    }

    fn finish(mut self) -> Program {
        let tree = self.tree;
        let mut used: HashSet<String> = self.code.iter().flat_map(Line::ids).map(String::from).collect();
        for global in tree.globals.iter().rev() {
            if used.contains(&global.id) {
                used.extend(global.definition.split(' ').map(String::from));
            }
        }
        for global in tree.globals.iter().filter(|global| used.contains(&global.id)) {
            self.declare(&format!("{} = {}", global.id, global.definition));
            global.specialization.iter().for_each(|(scalar, bits)| self.specialize(&global.id, *scalar, *bits));
            self.buffers.extend(global.image.clone().map(|image| (image.name.clone(), image)));
        }
        let mut buffers = Vec::new();
        for (id, kind, values) in tree.inputs.iter().filter(|(id, ..)| used.contains(id)) {
            self.code.insert(self.start + buffers.len(), Line::new(id, INPUT, &[&format!("%{kind}")]));
            buffers.push(Buffer::input(id, vec![kind.scalar; kind.components], values.clone()));
        }
        buffers.extend(self.buffers.into_values());
        let mut code = code::parse(&Vec::from_iter(self.declarations).join("\n"));
        code.extend(self.code);
        Program {
            name: tree.name.clone(),
            frame: Frame::Stage { stage: tree.stage, local_size: tree.local_size },
            code,
            spirv: tree.spirv,
            specialization: self.specialization,
            subgroups: Default::default(),
            requires: tree.requires.clone(),
            suspect: None,
            keeps_interface: false,
            buffers,
            rows: tree.rows,
        }
    }
}

impl Function {
    /// Functions of one type get the same id, as SPIR-V allows that type only one declaration.
    fn signature(&self) -> Id {
        let words = |values: &[Value]| values.iter().map(|value| value.kind.to_string()).collect::<String>();
        format!("%gives{}of{}and{}", self.result.kind, words(&self.parameters), words(&self.references))
    }
}
