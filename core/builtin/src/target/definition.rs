//! Target nodes and instructions: their operands, their results and what they compute.

use dagscope_trace::Text;
use dagscope_trace::isd::{Op, Vt};

use super::Target;
use crate::rules::{
    Expression, Form, Kind, Operation, Parsed, Role, Scope, Setting, Statement, Token, Tree,
};

const MAX_DEFINITIONS: usize = 20_000;

#[derive(Debug, Default)]
pub(crate) struct Definition {
    pub name: Text,
    /// Without the chain. Flags come last.
    pub parameters: Vec<ParameterKind>,
    /// All are computed from the operands before any is written.
    pub outputs: Vec<Output>,
    pub effect: Option<Effect>,
    pub is_chained: bool,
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

#[derive(Debug)]
pub(crate) struct Output {
    pub place: Place,
    pub value: Expression,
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

#[derive(Debug)]
pub(crate) enum Effect {
    /// `memory` is the type in memory, if that is narrower than the value.
    Store {
        memory: Option<Vt>,
        value: Expression,
        address: Expression,
    },
    /// `to` is the number of the operand that holds the block.
    Branch {
        condition: Option<Expression>,
        to: usize,
    },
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
    pub const COUNT: usize = STANDARD.len();

    pub fn op(self) -> Op {
        Op::Machine(self as u16)
    }

    pub fn of(op: Op) -> Option<Self> {
        let Op::Machine(index) = op else { return None };
        STANDARD.get(usize::from(index)).map(|row| row.0)
    }

    pub(super) fn definitions() -> Vec<Definition> {
        let define = |(standard, name, parameters): (Self, &str, &[ParameterKind])| {
            let is_chained = matches!(standard, Self::CallStackDown | Self::CallStackUp);
            let place = if standard == Self::Copy { Place::Like(0) } else { Place::Any };
            let output = (!is_chained).then_some(Output { place, value: Expression::Undef });
            let (parameters, outputs) = (parameters.to_vec(), output.into_iter().collect());
            Definition { name: name.into(), parameters, outputs, effect: None, is_chained }
        };
        STANDARD.map(define).into()
    }
}

impl Definition {
    /// Where its results go, the flags aside.
    pub fn value_places(&self) -> impl Iterator<Item = Place> {
        self.outputs.iter().map(|output| output.place).filter(|place| *place != Place::Flags)
    }

    pub fn reads_flags(&self) -> bool {
        self.parameters.last() == Some(&ParameterKind::Flags)
    }

    pub fn sets_flags(&self) -> bool {
        self.outputs.iter().any(|output| output.place == Place::Flags)
    }

    pub fn is_call(&self) -> bool {
        matches!(self.effect, Some(Effect::Call))
    }
}

impl Target {
    /// `(NAME OPERAND…) => OUTPUT, …`; a second of one name takes the place of the first.
    pub(super) fn read_definition(
        &mut self,
        statement: &mut Statement,
        is_instruction: bool,
    ) -> Parsed<Token> {
        if !statement.sees("(") {
            return Err(statement.expected("`(`, the name and the operands"));
        }
        let head = Tree::parse(statement)?;
        let definition = self.definition_body(&head, statement, is_instruction)?;
        let name = head.head;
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
        Ok(name)
    }

    fn definition_body(
        &self,
        head: &Tree,
        statement: &mut Statement,
        is_instruction: bool,
    ) -> Parsed<Definition> {
        let mut definition =
            Definition { name: Text::from(&*head.head.text), ..Definition::default() };
        let mut scope = Scope::new(self, Setting::Meaning);
        for (slot, operand) in head.children.iter().enumerate() {
            if definition.reads_flags() {
                return Err(operand.head.mistake("the flags must be the last operand"));
            }
            let parameter = self.parameter(operand, is_instruction)?;
            let kind = match parameter {
                ParameterKind::Condition => Kind::Condition,
                ParameterKind::Block => Kind::Block,
                _ => Kind::Constant,
            };
            scope.bind(&operand.head, Expression::Slot(slot), kind)?;
            definition.parameters.push(parameter);
        }
        statement.expect("=>")?;
        statement.list(|statement| {
            if statement.sees("(") || statement.sees("call") || statement.sees("return") {
                let tree = Tree::parse(statement)?;
                if definition.effect.replace(effect(&tree, &mut scope)?).is_some() {
                    return Err(tree
                        .head
                        .mistake("only one store, branch, call or return is allowed"));
                }
                return Ok(());
            }
            let word = statement.word("where a result goes")?;
            let place = self.place(&word, &scope, is_instruction)?;
            let tree = Tree::parse(statement)?;
            let value = scope.operand(&tree, Role::Same)?;
            definition.outputs.push(Output { place, value });
            Ok(())
        })?;
        let callee = definition.parameters.first();
        if definition.is_call() && callee.is_none_or(|kind| *kind == ParameterKind::Flags) {
            return Err(head.head.mistake("a call needs its callee as its first operand"));
        }
        let loads = |output: &Output| output.value.operations().any(|own| own.op == Op::Load);
        definition.is_chained = definition.outputs.iter().any(loads) || definition.effect.is_some();
        Ok(definition)
    }

    fn parameter(&self, operand: &Tree, is_instruction: bool) -> Parsed<ParameterKind> {
        let (kind, ty) = match (operand.form, operand.notes.as_slice()) {
            (Form::Word, []) if !is_instruction => return Ok(ParameterKind::Any),
            (Form::Word, [kind]) => (kind, None),
            (Form::Word, [kind, ty]) => (kind, Some(ty)),
            _ => {
                return Err(operand
                    .head
                    .mistake("expected a name and its kind, as in `x:gpr` or `c:s12`"));
            }
        };
        if let Some(class) = self.registers.find_class(&kind.text).filter(|_| is_instruction) {
            let types = &self.registers.classes[usize::from(class)].types;
            let Some(word) = ty else { return Ok(ParameterKind::Register(class, types[0])) };
            let ty = crate::names::value_type(&word.text).filter(|ty| types.contains(ty));
            let ty =
                ty.ok_or_else(|| word.mistake(format!("`{}` does not hold this type", kind.text)))?;
            return Ok(ParameterKind::Register(class, ty));
        }
        if let Some(word) = ty {
            return Err(word.mistake("only a register takes a type"));
        }
        let bits = kind.text.strip_prefix(['s', 'u']).and_then(|digits| digits.parse().ok());
        Ok(match (&*kind.text, bits) {
            ("condition", _) => ParameterKind::Condition,
            ("block", _) => ParameterKind::Block,
            (name, _) if self.registers.flags.as_deref() == Some(name) => ParameterKind::Flags,
            _ if !is_instruction => {
                return Err(kind.mistake(
                    "a node's operand is bare, or a `condition`, a `block` or the flags",
                ));
            }
            ("const", _) => ParameterKind::Immediate(None),
            (name, Some(bits @ 1..=64)) => {
                ParameterKind::Immediate(Some(Field { bits, is_signed: name.starts_with('s') }))
            }
            _ => {
                let classes = self.registers.classes.iter().map(|class| &*class.name);
                return Err(
                    kind.unknown("class or kind", classes.chain(["const", "condition", "block"]))
                );
            }
        })
    }

    fn place(&self, word: &Token, scope: &Scope<'_>, is_instruction: bool) -> Parsed<Place> {
        if self.registers.flags.as_deref() == Some(&*word.text) {
            return Ok(Place::Flags);
        }
        if is_instruction {
            return self.registers.class(word).map(Place::Class);
        }
        let ty = crate::names::value_type(&word.text).filter(|ty| ty.is_data()).map(Place::Type);
        ty.or_else(|| scope.slot(&word.text).map(Place::Like)).ok_or_else(|| {
            word.mistake("expected a type, the operand whose type it has, or the flags")
        })
    }
}

fn effect(tree: &Tree, scope: &mut Scope<'_>) -> Parsed<Effect> {
    if tree.form != Form::Node {
        return Ok(if &*tree.head.text == "call" { Effect::Call } else { Effect::Return });
    }
    let node = scope.node(tree)?;
    let memory = node.operation.memory;
    let mut operands = node.operands.into_iter().map(|(_, operand)| operand);
    Ok(match (node.operation.op, operands.next(), operands.next()) {
        (Op::Store, Some(value), Some(address)) => Effect::Store { memory, value, address },
        (Op::Br, Some(Expression::Slot(to)), _) => Effect::Branch { condition: None, to },
        (Op::Brcond, condition, Some(Expression::Slot(to))) => Effect::Branch { condition, to },
        (Op::Trap, ..) => Effect::Trap,
        _ => {
            let message =
                "expected a store, `br`, `brcond` or `trap`; a value needs its class first";
            return Err(tree.head.mistake(message));
        }
    })
}
