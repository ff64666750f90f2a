//! A machine, as its target file describes it. LLVM's `TargetLowering` and TableGen records.
//!
//! A loaded target is consistent: its pointer type is legal, every legal type has registers for
//! arguments and results, and it has nodes for a call and a return.

mod actions;
mod convention;
mod definition;
mod operation;
mod registers;
mod settings;

use std::sync::Arc;

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{
    BooleanContent, Booleans, Meaning, RegisterClass, SourceFile, TargetFacts, Text,
};
use rustc_hash::FxHashMap;

pub(crate) use actions::{Action, ActionRule};
pub(crate) use convention::{Bank, Convention};
pub(crate) use definition::{Definition, Effect, Field, ParameterKind, Place, Standard};
pub(crate) use operation::{Operation, Role};
pub(crate) use registers::Registers;

use self::actions::Actions;
use crate::dag::Vocabulary;
use crate::ir::DataLayout;

#[derive(Debug)]
pub(crate) struct Target {
    pub name: Text,
    /// The texts it was read from, the most specific first.
    pub files: Vec<SourceFile>,
    pub layout: DataLayout,
    pub pointer: Vt,
    /// The most stores into which a `memcpy` or `memset` is unrolled.
    pub inline_stores: u32,
    /// Whether memory may be accessed at any alignment.
    pub misaligned: bool,
    pub convention: Convention,
    pub registers: Registers,
    /// By the index in [`Op::Target`].
    pub nodes: Vec<Definition>,
    /// By the index in [`Op::Machine`]. The [`Standard`] ones come first.
    pub instructions: Vec<Definition>,
    definitions: FxHashMap<Text, Op>,
    actions: Actions,
    /// The types that have a register class: integers by rising width, then floats.
    pub legal_types: Vec<Vt>,
    /// `None` leaves these two at the pointer type, as LLVM does.
    setcc_type: Option<Vt>,
    shift_type: Option<Vt>,
    branch_types: Vec<Vt>,
    /// The usual name of a library function, and this target's.
    libcalls: FxHashMap<Text, Text>,
    /// Those of the definitions' meanings that go into a trace.
    pub meanings: Arc<[Meaning]>,
}

impl Target {
    pub fn new(name: Text, files: Vec<SourceFile>) -> Self {
        let instructions = Standard::definitions();
        let named = (0..).zip(&instructions).map(|(at, own)| (own.name.clone(), Op::Machine(at)));
        Self {
            name,
            files,
            layout: DataLayout::default(),
            pointer: Vt::I64,
            inline_stores: 8,
            misaligned: false,
            convention: Convention::default(),
            registers: Registers::default(),
            nodes: Vec::new(),
            definitions: named.collect(),
            instructions,
            actions: Actions::default(),
            legal_types: Vec::new(),
            setcc_type: None,
            shift_type: None,
            branch_types: Vec::new(),
            libcalls: FxHashMap::default(),
            meanings: Arc::default(),
        }
    }

    /// The integer types that have a register class, narrowest first.
    fn legal_integers(&self) -> impl Iterator<Item = Vt> {
        self.legal_types.iter().copied().filter(|ty| ty.is_int())
    }

    /// The narrowest legal integer type with at least so many bits.
    pub fn integer_holding(&self, bits: u32) -> Option<Vt> {
        self.legal_integers().find(|ty| ty.bits() >= bits)
    }

    pub fn widest_integer(&self) -> Vt {
        self.legal_integers().last().unwrap_or(self.pointer)
    }

    /// The type of C's `int`.
    pub fn c_int(&self) -> Vt {
        self.pointer.min(Vt::I32)
    }

    /// What the library's routines that compare floats return.
    pub fn compare_routine_type(&self) -> Vt {
        self.widest_integer().min(Vt::I32)
    }

    pub fn is_legal_type(&self, ty: Vt) -> bool {
        self.legal_types.contains(&ty)
    }

    /// The type of a compare of two values of type `compared`.
    pub fn setcc_type(&self, compared: Vt) -> Vt {
        if compared.is_vector() {
            return compared.with_element(Vt::I1);
        }
        self.setcc_type.unwrap_or(self.pointer)
    }

    /// The type of the amount by which a value of type `shifted` is shifted.
    pub fn shift_type(&self, shifted: Vt) -> Vt {
        if shifted.is_vector() { shifted } else { self.shift_type.unwrap_or(self.pointer) }
    }

    /// This target's name for the library function that is usually called `usual`.
    pub fn libcall_name<'a>(&'a self, usual: &'a str) -> &'a str {
        self.libcalls.get(usual).map_or(usual, |own| own)
    }

    /// The inverse of [`Self::libcall_name`].
    pub fn usual_libcall_name<'a>(&'a self, own: &'a str) -> &'a str {
        let renamed = self.libcalls.iter().filter(|(_, name)| &***name == own);
        renamed.map(|(usual, _)| &**usual).min().unwrap_or(own)
    }

    /// The declaration of a target node or an instruction.
    pub fn definition(&self, op: Op) -> Option<&Definition> {
        match op {
            Op::Target(index) => self.nodes.get(usize::from(index)),
            Op::Machine(index) => self.instructions.get(usize::from(index)),
            _ => None,
        }
    }

    pub fn opcode_name(&self, op: Op) -> &str {
        self.definition(op).map_or(op.name(), |definition| &definition.name)
    }

    /// Without the `$`.
    pub fn register_name(&self, register: u16) -> &str {
        &self.registers.names[usize::from(register)]
    }

    /// What a DAG must know to print this target's nodes.
    pub fn vocabulary(&self) -> Vocabulary {
        let names = |list: &[Definition]| list.iter().map(|own| own.name.clone()).collect();
        Vocabulary {
            pointer: self.pointer,
            shift_amount: self.shift_type(self.pointer),
            nodes: names(&self.nodes),
            instructions: names(&self.instructions),
            registers: self.registers.names.clone(),
        }
    }

    /// What analysis may rely on.
    pub fn facts(&self) -> TargetFacts {
        let class = |class: &registers::RegisterClass| RegisterClass {
            name: class.name.clone(),
            bits: class.bits(),
            bank: Text::default(),
            is_assumed: false,
        };
        let zeros = self.registers.zeros.iter();
        TargetFacts {
            matcher_checksum: None,
            llvm_version: None,
            legal_types: self.legal_types.clone(),
            branch_condition_types: self.branch_types.clone(),
            register_classes: self.registers.classes.iter().map(class).collect(),
            zero_registers: zeros.map(|zero| self.register_name(*zero).into()).collect(),
            big_endian: Some(self.layout.big_endian),
            pointer_bits: vec![(0, self.pointer.bits())],
            booleans: Booleans::all(BooleanContent::ZeroOrOne),
            meanings: self.meanings.clone(),
            floats_are_strict: true,
            libcalls_are_regular: true,
            addresses_are_opaque: true,
            copies_keep_width: true,
        }
    }
}
