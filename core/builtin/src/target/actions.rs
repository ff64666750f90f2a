//! What the legalizer is to do with each operation at each type. Of two lines that cover the same
//! case, the later wins; a case that no line covers is legal.

use std::ops::RangeInclusive;

use dagscope_semantics::syntax::{Parsed, Statement, Token};
use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{DagStage, Location, Text};
use rustc_hash::FxHashMap;

use super::settings::{number, scalar_type};
use super::{Operation, Target};
use crate::dag::{Access, Extension, Indexing, Memory};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Action {
    #[default]
    Legal,
    Promote,
    Expand,
    LibCall,
    Custom,
}

const ACTIONS: [(&str, Action); 5] = [
    ("legal", Action::Legal),
    ("promote", Action::Promote),
    ("expand", Action::Expand),
    ("libcall", Action::LibCall),
    ("custom", Action::Custom),
];

impl Action {
    pub fn name(self) -> &'static str {
        ACTIONS[self as usize].0
    }
}

/// An action, why it was chosen and where. One that no line states has neither.
#[derive(Clone, Debug, Default)]
pub(crate) struct ActionRule {
    pub action: Action,
    pub reason: Text,
    pub location: Option<Location>,
}

/// What a line gives an action for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum ActionKey {
    /// With the type in memory left open.
    Operation(Operation),
    Condition(CondCode),
}

#[derive(Debug)]
struct Line {
    /// Empty for any.
    types: Vec<Vt>,
    memory: Option<Vt>,
    /// For an indexed access.
    offsets: RangeInclusive<i64>,
    rule: ActionRule,
}

#[derive(Debug, Default)]
pub(super) struct Actions {
    lines: FxHashMap<ActionKey, Vec<Line>>,
    unstated: ActionRule,
}

impl Actions {
    fn line(&self, key: ActionKey, ty: Vt, memory: Option<Vt>) -> Option<&Line> {
        self.lines.get(&key)?.iter().rev().find(|line| {
            (line.types.is_empty() || line.types.contains(&ty)) && line.memory.or(memory) == memory
        })
    }

    fn operation_line(&self, operation: Operation, ty: Vt) -> Option<&Line> {
        self.line(
            ActionKey::Operation(Operation { memory: None, ..operation }),
            ty,
            operation.memory,
        )
    }

    fn rule<'a>(&'a self, line: Option<&'a Line>) -> &'a ActionRule {
        line.map_or(&self.unstated, |line| &line.rule)
    }
}

impl Target {
    /// `ty` is the compared type for `setcc`, `select_cc` and `br_cc`, the integer type for
    /// `sint_to_fp` and `uint_to_fp`, and the inner type for `sign_extend_inreg`.
    pub fn action(&self, op: Op, ty: Vt) -> &ActionRule {
        self.operation_action(op.into(), ty)
    }

    pub fn load_action(&self, extension: Extension, value: Vt, memory: Vt) -> &ActionRule {
        self.operation_action(Operation::of_access(Op::Load, extension, value, memory), value)
    }

    pub fn store_action(&self, value: Vt, memory: Vt) -> &ActionRule {
        self.operation_action(Operation::of_access(Op::Store, Extension::Any, value, memory), value)
    }

    fn operation_action(&self, operation: Operation, ty: Vt) -> &ActionRule {
        self.actions.rule(self.actions.operation_line(operation, ty))
    }

    pub fn condition_action(&self, condition: CondCode, compared: Vt) -> &ActionRule {
        self.actions.rule(self.actions.line(ActionKey::Condition(condition), compared, None))
    }

    /// The line that allows a load or store to move its pointer by `offset`, if there is one.
    pub fn indexed(&self, indexing: Indexing, access: &Access, offset: i64) -> Option<&ActionRule> {
        let Memory { is_store, extension, ty, .. } = access.memory;
        let op = if is_store { Op::Store } else { Op::Load };
        let plain = Operation::of_access(op, extension, access.ty, ty);
        let line = self
            .actions
            .operation_line(Operation { indexing: Some(indexing), ..plain }, access.ty)?;
        (line.rule.action == Action::Legal && line.offsets.contains(&offset)).then_some(&line.rule)
    }

    pub fn is_legal(&self, op: Op, ty: Vt) -> bool {
        self.has_registers_for(ty) && self.action(op, ty).action == Action::Legal
    }

    pub fn is_legal_or_custom(&self, op: Op, ty: Vt) -> bool {
        self.has_registers_for(ty)
            && matches!(self.action(op, ty).action, Action::Legal | Action::Custom)
    }

    /// Whether a value of this type, made in this stage, is legal or would still be legalized.
    pub fn may_use(&self, ty: Vt, stage: DagStage) -> bool {
        stage <= DagStage::LegalizeTypes || self.is_legal_type(ty)
    }

    /// Likewise for an operation.
    pub fn may_emit(&self, op: Op, ty: Vt, stage: DagStage) -> bool {
        self.may_use(ty, stage) && (stage < DagStage::LegalizeOps || self.is_legal(op, ty))
    }

    fn has_registers_for(&self, ty: Vt) -> bool {
        !ty.is_data() || self.is_legal_type(ty)
    }

    /// The narrowest wider legal type at which `op` is not promoted again.
    pub fn promoted_type(&self, op: Op, ty: Vt) -> Option<Vt> {
        self.legal_types.iter().copied().find(|wider| {
            wider.is_float() == ty.is_float()
                && wider.bits() > ty.bits()
                && self.action(op, *wider).action != Action::Promote
        })
    }

    /// `action OPERATION, … TYPE, … ACTION [by LOW [HIGH]] "reason"`
    pub fn read_action(&mut self, statement: &mut Statement) -> Parsed<()> {
        let keys = statement.list(|statement| {
            let word = statement.word("an opcode or a condition")?;
            Ok((self.action_key(&word)?, word))
        })?;
        let types = if statement.eat("any") { Vec::new() } else { statement.list(scalar_type)? };
        let word = statement.word("an action")?;
        let action = word.one_of("action", &ACTIONS)?;
        let mut offsets = None;
        if statement.eat("by") {
            let low = number(statement, i64::MIN..=i64::MAX)?;
            let high = if statement.sees_word() { number(statement, low..=i64::MAX)? } else { low };
            offsets = Some(low..=high);
        }
        let reason = Text::from(&*statement.quoted("a reason")?.text);
        for ((key, memory), name) in keys {
            let is_indexed = matches!(key, ActionKey::Operation(own) if own.indexing.is_some());
            match (is_indexed && action == Action::Legal, &offsets) {
                (true, None) => {
                    return Err(word.mistake("say by which offsets: `legal by LOW HIGH`"));
                }
                (false, Some(_)) => {
                    return Err(name.mistake("only a legal indexed access takes `by`"));
                }
                _ => {}
            }
            let rule = ActionRule { action, reason: reason.clone(), location: Some(name.location) };
            let offsets = offsets.clone().unwrap_or(0..=0);
            let line = Line { types: types.clone(), memory, offsets, rule };
            self.actions.lines.entry(key).or_default().push(line);
        }
        Ok(())
    }

    fn action_key(&self, word: &Token) -> Parsed<(ActionKey, Option<Vt>)> {
        if let Some(condition) = CondCode::parse(&word.text) {
            return Ok((ActionKey::Condition(condition), None));
        }
        let operation = Operation::parse(word, self)?;
        if operation.op.is_machine() {
            return Err(word.mistake("an instruction needs no action"));
        }
        Ok((ActionKey::Operation(Operation { memory: None, ..operation }), operation.memory))
    }
}
