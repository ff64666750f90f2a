//! Target nodes and instructions: their operands, their results and what they compute.

use dagscope_semantics::syntax::{Parsed, Token};
use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Meaning, Text};

use super::{Operation, Target};

const MAX_DEFINITIONS: usize = 20_000;

#[derive(Debug, Default)]
pub(crate) struct Definition {
    pub name: Text,
    /// Without the chain. Flags come last.
    pub parameters: Vec<ParameterKind>,
    /// All are computed from the operands before any is written.
    pub outputs: Vec<Place>,
    pub effect: Option<Effect>,
    pub is_chained: bool,
    /// Every instruction has one. A node has none if it needs the type of a bare operand.
    pub meaning: Option<Meaning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ParameterKind {
    /// A value of any type.
    Any,
    /// A register of a class, read as this type.
    Register(u16, Vt),
    /// A constant, a symbol or a stack slot, cut down to the field if there is one.
    Immediate(Option<Field>),
    Condition,
    Block,
    Flags,
    Class,
    Subregister,
}

/// The room for an immediate in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub bits: u32,
    pub is_signed: bool,
}

/// Where a result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Class(u16),
    Type(Vt),
    /// It has the type of this operand.
    Like(usize),
    /// It has whatever type the pattern needs.
    Any,
    /// In the DAG, this is the glue.
    Flags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Store,
    Branch,
    /// The first operand is the callee.
    Call,
    Return,
    Trap,
}

/// The instructions that every target has, under LLVM's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standard {
    Copy,
    ImplicitDef,
    CopyToRegclass,
    ExtractSubreg,
    InsertSubreg,
    SubregToReg,
    CallStackDown,
    CallStackUp,
}

const NUMBER: ParameterKind = ParameterKind::Immediate(None);
const STANDARD: [(Standard, &str, &[ParameterKind]); 8] = {
    use ParameterKind::{Any, Class, Subregister};
    [
        (Standard::Copy, "COPY", &[Any]),
        (Standard::ImplicitDef, "IMPLICIT_DEF", &[]),
        (Standard::CopyToRegclass, "COPY_TO_REGCLASS", &[Any, Class]),
        (Standard::ExtractSubreg, "EXTRACT_SUBREG", &[Any, Subregister]),
        (Standard::InsertSubreg, "INSERT_SUBREG", &[Any, Any, Subregister]),
        (Standard::SubregToReg, "SUBREG_TO_REG", &[NUMBER, Any, Subregister]),
        (Standard::CallStackDown, "ADJCALLSTACKDOWN", &[NUMBER, NUMBER]),
        (Standard::CallStackUp, "ADJCALLSTACKUP", &[NUMBER, NUMBER]),
    ]
};

impl Standard {
    pub fn op(self) -> Op {
        Op::Machine(self as u16)
    }

    pub fn of(op: Op) -> Option<Self> {
        let Op::Machine(index) = op else { return None };
        STANDARD.get(usize::from(index)).map(|row| row.0)
    }

    pub(super) fn definitions() -> Vec<Definition> {
        STANDARD.map(|(standard, name, parameters)| standard.definition(name, parameters)).into()
    }

    fn definition(self, name: &str, parameters: &[ParameterKind]) -> Definition {
        let outputs = match self {
            Self::CallStackDown | Self::CallStackUp => Vec::new(),
            Self::Copy => vec![Place::Like(0)],
            _ => vec![Place::Any],
        };
        Definition {
            name: name.into(),
            parameters: parameters.to_vec(),
            is_chained: outputs.is_empty(),
            outputs,
            ..Definition::default()
        }
    }
}

impl Definition {
    /// Where its results go, the flags aside.
    pub fn value_places(&self) -> impl Iterator<Item = Place> {
        self.outputs.iter().copied().filter(|place| *place != Place::Flags)
    }

    pub fn reads_flags(&self) -> bool {
        self.parameters.last() == Some(&ParameterKind::Flags)
    }

    pub fn sets_flags(&self) -> bool {
        self.outputs.contains(&Place::Flags)
    }

    pub fn is_call(&self) -> bool {
        self.effect == Some(Effect::Call)
    }

    /// Whether it calls, returns or traps, which no meaning can say.
    pub fn leaves_the_function(&self) -> bool {
        matches!(self.effect, Some(Effect::Call | Effect::Return | Effect::Trap))
    }
}

impl Target {
    /// Adds a node or an instruction. A second of one name takes the place of the first.
    pub fn define(
        &mut self,
        name: &Token,
        definition: Definition,
        is_instruction: bool,
    ) -> Parsed<()> {
        let known = Operation::find(&name.text, self).map(|operation| operation.op);
        let list = if is_instruction { &mut self.instructions } else { &mut self.nodes };
        match (known, is_instruction) {
            (None, _) if list.len() == MAX_DEFINITIONS => {
                return Err(
                    name.mistake(format!("a target has at most {MAX_DEFINITIONS} of these"))
                );
            }
            (None, _) => {
                let op = if is_instruction { Op::Machine } else { Op::Target };
                self.definitions.insert(definition.name.clone(), op(list.len() as u16));
                list.push(definition);
            }
            (Some(op @ Op::Machine(index)), true) | (Some(op @ Op::Target(index)), false)
                if Standard::of(op).is_none() =>
            {
                list[usize::from(index)] = definition;
            }
            _ => return Err(name.mistake(format!("the name `{}` is taken", name.text))),
        }
        Ok(())
    }
}
