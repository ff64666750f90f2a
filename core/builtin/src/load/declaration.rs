//! The `node` and `instruction` statements: `(NAME OPERAND…) => OUTPUT, …`.

use dagscope_semantics::syntax::{Form, Parsed, Statement, Token, Tree};
use dagscope_trace::Text;
use dagscope_trace::isd::Op;

use super::meaning::{self, Output};
use crate::names::data_type;
use crate::rules::{Expression, Kind, Scope, Setting};
use crate::target::{Definition, Effect, Field, ParameterKind, Place, Role, Target};

/// Reads what follows the keyword, and gives the name with what it stands for.
pub(super) fn read(
    target: &Target,
    statement: &mut Statement,
    is_instruction: bool,
) -> Parsed<(Token, Definition)> {
    if !statement.sees("(") {
        return Err(statement.expected("`(`, the name and the operands"));
    }
    let Tree { head: name, children: operands, .. } = Tree::parse(statement)?;
    let mut definition = Definition { name: Text::from(&*name.text), ..Definition::default() };
    let mut scope = Scope::new(target, Setting::Meaning);
    for (slot, operand) in operands.iter().enumerate() {
        if definition.reads_flags() {
            return Err(operand.head.mistake("the flags must be the last operand"));
        }
        let parameter = parameter(target, operand, is_instruction)?;
        let kind = match parameter {
            ParameterKind::Condition => Kind::Condition,
            ParameterKind::Block => Kind::Block,
            _ => Kind::Constant,
        };
        scope.bind(&operand.head, Expression::Slot(slot), kind)?;
        definition.parameters.push(parameter);
    }
    statement.expect("=>")?;
    let outputs = statement
        .list(|statement| output(statement, &mut definition, &mut scope, is_instruction))?;
    let callee = definition.parameters.first();
    if definition.is_call() && callee.is_none_or(|kind| *kind == ParameterKind::Flags) {
        return Err(name.mistake("a call needs its callee as its first operand"));
    }
    definition.meaning = meaning::compile(target, &definition, outputs.iter().flatten());
    Ok((name, definition))
}

/// Reads one output and notes it in `definition`. A call, a return or a trap computes nothing.
fn output(
    statement: &mut Statement,
    definition: &mut Definition,
    scope: &mut Scope<'_>,
    is_instruction: bool,
) -> Parsed<Option<Output>> {
    if statement.sees("(") || statement.sees("call") || statement.sees("return") {
        let tree = Tree::parse(statement)?;
        let (effect, output) = effect(&tree, scope)?;
        if definition.effect.is_some() {
            return Err(tree.head.mistake("only one store, branch, call or return is allowed"));
        }
        definition.effect = Some(effect);
        definition.is_chained = true;
        return Ok(output);
    }
    let place = place(&statement.word("where a result goes")?, scope, is_instruction)?;
    let value = scope.operand(&Tree::parse(statement)?, Role::Same)?;
    definition.outputs.push(place);
    definition.is_chained |= value.operations().any(|operation| operation.op == Op::Load);
    Ok(Some(Output::Value(place, value)))
}

fn parameter(target: &Target, operand: &Tree, is_instruction: bool) -> Parsed<ParameterKind> {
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
    if let Some(class) = target.registers.find_class(&kind.text).filter(|_| is_instruction) {
        let types = &target.registers.classes[usize::from(class)].types;
        let Some(word) = ty else { return Ok(ParameterKind::Register(class, types[0])) };
        let ty = data_type(&word.text).filter(|ty| types.contains(ty));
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
        (name, _) if target.registers.flags.as_deref() == Some(name) => ParameterKind::Flags,
        _ if !is_instruction => {
            return Err(
                kind.mistake("a node's operand is bare, or a `condition`, a `block` or the flags")
            );
        }
        ("const", _) => ParameterKind::Immediate(None),
        (name, Some(bits @ 1..=64)) => {
            ParameterKind::Immediate(Some(Field { bits, is_signed: name.starts_with('s') }))
        }
        _ => {
            let classes = target.registers.classes.iter().map(|class| &*class.name);
            return Err(
                kind.unknown("class or kind", classes.chain(["const", "condition", "block"]))
            );
        }
    })
}

fn place(word: &Token, scope: &Scope<'_>, is_instruction: bool) -> Parsed<Place> {
    let target = scope.target;
    if target.registers.flags.as_deref() == Some(&*word.text) {
        return Ok(Place::Flags);
    }
    if is_instruction {
        return target.registers.class(word).map(Place::Class);
    }
    let ty = data_type(&word.text).map(Place::Type);
    ty.or_else(|| scope.slot(&word.text).map(Place::Like))
        .ok_or_else(|| word.mistake("expected a type, the operand whose type it has, or the flags"))
}

fn effect(tree: &Tree, scope: &mut Scope<'_>) -> Parsed<(Effect, Option<Output>)> {
    if tree.form != Form::Node {
        return Ok((if &*tree.head.text == "call" { Effect::Call } else { Effect::Return }, None));
    }
    let node = scope.node(tree)?;
    let memory = node.operation.memory;
    let mut operands = node.operands.into_iter().map(|(_, operand)| operand);
    Ok(match (node.operation.op, operands.next(), operands.next()) {
        (Op::Store, Some(value), Some(address)) => {
            (Effect::Store, Some(Output::Store { memory, value, address }))
        }
        (Op::Br, Some(Expression::Slot(to)), _) => {
            (Effect::Branch, Some(Output::Branch { condition: Expression::Integer(1), to }))
        }
        (Op::Brcond, Some(condition), Some(Expression::Slot(to))) => {
            (Effect::Branch, Some(Output::Branch { condition, to }))
        }
        (Op::Trap, ..) => (Effect::Trap, None),
        _ => {
            let message =
                "expected a store, `br`, `brcond` or `trap`; a value needs its class first";
            return Err(tree.head.mistake(message));
        }
    })
}
