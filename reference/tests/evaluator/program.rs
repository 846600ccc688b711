//! Builds a shader with one invocation for each row, and evaluates it.

use cts_gen_model::Environment;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_reference::{Error, Evaluator, Invocations, Undefined};
use cts_gen_spirv::Module;
use cts_gen_spirv::opcode::Opcode;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, FPFastMathMode, Op, StorageClass, Word};
use std::collections::{BTreeMap, HashMap};

pub const U32: Scalar = Scalar::U32;
pub const F16: Scalar = Scalar::Float(FloatFormat::F16);
pub const F32: Scalar = Scalar::Float(FloatFormat::F32);
pub const F64: Scalar = Scalar::Float(FloatFormat::F64);

pub struct Program {
    pub builder: Builder,
    pub main: Word,
    /// The invocation's row, as a u32.
    pub row: Word,
    pub group_size: u32,
    pub specialization: Vec<Specialization>,
    pub environment: Environment,
    pub buffers: Vec<(Word, Vec<u64>)>,
    model: ExecutionModel,
    rows: usize,
    glsl: Word,
    element_types: HashMap<Word, Word>,
}

#[derive(Debug)]
pub struct Results {
    /// The buffers that may be written, in the order of their declaration.
    pub outputs: Vec<Column>,
    pub undefined: BTreeMap<u32, Undefined>,
}

impl Results {
    /// A value of the first output.
    pub fn at(&self, index: usize) -> Allowed {
        self.outputs[0].get(index).into_owned()
    }

    pub fn undefined_rows(&self) -> Vec<u32> {
        self.undefined.keys().copied().collect()
    }

    /// An output that holds only exact values.
    pub fn exact(&self, output: usize) -> Vec<u64> {
        self.outputs[output].iter().map(|set| set.exact().unwrap()).collect()
    }
}

impl Program {
    pub fn new(rows: usize) -> Self {
        Self::for_stage(ExecutionModel::GLCompute, rows)
    }

    pub fn for_stage(model: ExecutionModel, rows: usize) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        let glsl = builder.ext_inst_import("GLSL.std.450");
        let void = builder.type_void();
        let signature = builder.type_function(void, []);
        let main = builder.begin_function(void, None, spirv::FunctionControl::NONE, signature).unwrap();
        builder.begin_block(None).unwrap();
        builder.entry_point(model, main, "main", []);
        let mut program = Self {
            builder,
            main,
            row: 0,
            group_size: 1,
            specialization: Vec::new(),
            environment: Environment::default(),
            buffers: Vec::new(),
            model,
            rows,
            glsl,
            element_types: HashMap::new(),
        };
        program.row = match model {
            ExecutionModel::GLCompute => {
                let (id, u32) = (program.built_in(BuiltIn::GlobalInvocationId, 3), program.scalar(U32));
                program.builder.composite_extract(u32, None, id, [0]).unwrap()
            }
            ExecutionModel::Vertex => program.built_in(BuiltIn::VertexIndex, 1),
            _ => program.built_in(BuiltIn::PrimitiveId, 1),
        };
        program
    }

    pub fn scalar(&mut self, scalar: Scalar) -> Word {
        match scalar {
            Scalar::Bool => self.builder.type_bool(),
            Scalar::Int { width, signed } => self.builder.type_int(width, signed.into()),
            Scalar::Float(format) => self.builder.type_float(format.width(), None),
        }
    }

    /// A vector type, or the scalar type for a count of one.
    pub fn vector(&mut self, scalar: Scalar, count: usize) -> Word {
        let part = self.scalar(scalar);
        if count == 1 { part } else { self.builder.type_vector(part, count as u32) }
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Word {
        let type_id = self.scalar(scalar);
        match scalar.width() {
            64 => self.builder.constant_bit64(type_id, bits),
            _ => self.builder.constant_bit32(type_id, bits as u32),
        }
    }

    /// A variable outside functions.
    pub fn global(&mut self, class: StorageClass, pointee: Word) -> Word {
        let (pointer, id) = (self.builder.type_pointer(None, class, pointee), self.builder.id());
        let variable = Instruction::new(Op::Variable, Some(pointer), Some(id), vec![Operand::StorageClass(class)]);
        self.builder.insert_types_global_values(InsertPoint::End, variable);
        id
    }

    pub fn built_in(&mut self, built_in: BuiltIn, components: usize) -> Word {
        let type_id = self.vector(U32, components);
        let variable = self.global(StorageClass::Input, type_id);
        self.builder.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
        self.op(Op::Load, type_id, &[variable])
    }

    /// A storage buffer that holds a runtime array.
    pub fn buffer(&mut self, element: Word, values: Vec<u64>) -> Word {
        let array = self.builder.type_runtime_array(element);
        let block = self.builder.type_struct([array]);
        let variable = self.global(StorageClass::StorageBuffer, block);
        self.element_types.insert(variable, element);
        self.buffers.push((variable, values));
        variable
    }

    /// A pointer to an element of a buffer.
    pub fn element(&mut self, buffer: Word, index: Word) -> Word {
        let pointer = self.builder.type_pointer(None, StorageClass::StorageBuffer, self.element_types[&buffer]);
        let member = self.constant(U32, 0);
        self.op(Op::AccessChain, pointer, &[buffer, member, index])
    }

    /// The row's element of a new buffer.
    pub fn input_of(&mut self, type_id: Word, values: &[u64]) -> Word {
        let buffer = self.buffer(type_id, values.to_vec());
        let pointer = self.element(buffer, self.row);
        self.op(Op::Load, type_id, &[pointer])
    }

    /// The same, where several values for each row make a vector.
    pub fn input(&mut self, scalar: Scalar, values: &[u64]) -> Word {
        let type_id = self.vector(scalar, values.len() / self.rows);
        self.input_of(type_id, values)
    }

    /// Stores a value of `leaves` scalars in the row's element of a new buffer.
    pub fn output(&mut self, value: Word, leaves: usize) {
        let definition = self.builder.module_ref().all_inst_iter().find(|any| any.result_id == Some(value));
        let buffer = self.buffer(definition.unwrap().result_type.unwrap(), vec![0; self.rows * leaves]);
        let pointer = self.element(buffer, self.row);
        self.store(pointer, value);
    }

    pub fn op(&mut self, code: impl Into<Opcode>, type_id: Word, ids: &[Word]) -> Word {
        let (id, operands) = (self.builder.id(), ids.iter().map(|id| Operand::IdRef(*id)));
        match code.into() {
            Opcode::Glsl(opcode) => {
                self.builder.ext_inst(type_id, Some(id), self.glsl, opcode as u32, operands).map(drop)
            }
            Opcode::Core(opcode) => {
                let instruction = Instruction::new(opcode, Some(type_id), Some(id), operands.collect());
                self.builder.insert_into_block(InsertPoint::End, instruction)
            }
        }
        .unwrap();
        id
    }

    /// An instruction with a scalar result.
    pub fn compute(&mut self, code: impl Into<Opcode>, scalar: Scalar, ids: &[Word]) -> Word {
        let type_id = self.scalar(scalar);
        self.op(code, type_id, ids)
    }

    /// An instruction on u32 values.
    pub fn int(&mut self, opcode: Op, ids: &[Word]) -> Word {
        self.compute(opcode, U32, ids)
    }

    /// An instruction on a u32 value and a constant.
    pub fn with_number(&mut self, opcode: Op, id: Word, number: u64) -> Word {
        let constant = self.constant(U32, number);
        self.int(opcode, &[id, constant])
    }

    pub fn is_below(&mut self, id: Word, number: u64) -> Word {
        let constant = self.constant(U32, number);
        self.compute(Op::ULessThan, Scalar::Bool, &[id, constant])
    }

    pub fn store(&mut self, pointer: Word, value: Word) {
        self.builder.store(pointer, value, None, []).unwrap();
    }

    /// Builds `body` under an if.
    pub fn when(&mut self, condition: Word, body: impl FnOnce(&mut Self)) {
        let [then, merge] = self.ids();
        self.builder.selection_merge(merge, spirv::SelectionControl::NONE).unwrap();
        self.builder.branch_conditional(condition, then, merge, []).unwrap();
        self.block(then);
        body(self);
        if self.builder.selected_block().is_some() {
            self.builder.branch(merge).unwrap();
        }
        self.block(merge);
    }

    pub fn ids<const N: usize>(&mut self) -> [Word; N] {
        [(); N].map(|()| self.builder.id())
    }

    pub fn block(&mut self, label: Word) {
        self.builder.begin_block(Some(label)).unwrap();
    }

    /// Sets float controls for every width.
    pub fn modes(&mut self, modes: &[ExecutionMode]) {
        for (mode, format) in modes.iter().flat_map(|mode| FloatFormat::IEEE.map(|format| (mode, format))) {
            self.builder.execution_mode(self.main, *mode, [format.width()]);
        }
    }

    /// Sets `FPFastMathDefault` for every width.
    pub fn default_flags(&mut self, flags: FPFastMathMode) {
        for scalar in [F16, F32, F64] {
            let operands = [self.scalar(scalar), self.constant(U32, flags.bits().into())];
            self.builder.execution_mode_id(self.main, ExecutionMode::FPFastMathDefault, operands);
        }
    }

    pub fn own_flags(&mut self, id: Word, flags: FPFastMathMode) {
        self.builder.decorate(id, Decoration::FPFastMathMode, [Operand::FPFastMathMode(flags)]);
    }

    pub fn with_flags(mut self, flags: FPFastMathMode) -> Self {
        self.default_flags(flags);
        self
    }

    /// One instruction on operands from buffers, with a scalar result.
    pub fn single(code: impl Into<Opcode>, result: Scalar, operands: &[(Scalar, &[u64])]) -> Self {
        let mut program = Self::new(operands[0].1.len());
        let ids: Vec<Word> = operands.iter().map(|(scalar, values)| program.input(*scalar, values)).collect();
        let value = program.compute(code, result, &ids);
        program.output(value, 1);
        program
    }

    pub fn with_modes(mut self, modes: &[ExecutionMode]) -> Self {
        self.modes(modes);
        self
    }

    /// Ends the entry point, and loads the module from its words.
    pub fn module(&mut self) -> Module {
        self.builder.ret().unwrap();
        self.builder.end_function().unwrap();
        let modes = &self.builder.module_ref().execution_modes;
        let sizes = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId].map(Operand::ExecutionMode);
        if self.model == ExecutionModel::GLCompute && !modes.iter().any(|mode| sizes.contains(&mode.operands[1])) {
            self.builder.execution_mode(self.main, ExecutionMode::LocalSize, [self.group_size, 1, 1]);
        }
        Module::load(&self.builder.module_ref().assemble()).unwrap()
    }

    pub fn evaluator<'m>(&self, module: &'m Module) -> Result<Evaluator<'m>, Error> {
        Evaluator::new(module, module.entry_points().remove(0), &self.specialization, &self.environment)
    }

    pub fn try_run(mut self) -> Result<Results, Error> {
        let module = self.module();
        let evaluator = self.evaluator(&module)?;
        let invocations = match self.model {
            ExecutionModel::GLCompute => Invocations::Workgroups([self.rows as u32 / self.group_size, 1, 1]),
            _ => Invocations::Rows(self.rows as u32),
        };
        let evaluation = evaluator.evaluate(invocations, self.buffers)?;
        let outputs = evaluation.buffers.into_values().map(|written| written.values).collect();
        Ok(Results { outputs, undefined: evaluation.undefined })
    }

    pub fn run(self) -> Results {
        self.try_run().unwrap()
    }
}
