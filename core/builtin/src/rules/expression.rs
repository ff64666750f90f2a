//! Results, guards and meanings, with their names looked up and their kinds checked.

use dagscope_semantics::syntax::{Form, Parsed, Token, Tree, float, integer};
use dagscope_trace::isd::{CondCode, Flags, Op, Vt};

use super::functions::{Body, FUNCTIONS, Function};
use super::item::{Keyword, Kind};
use crate::names::data_type;
use crate::target::{Operation, Role, Target};

/// The most parts that one statement's expressions may have once every `n@` is written out.
const MAX_PARTS: usize = 2000;
/// A name stands for a whole tree, so trees can be deeper than their brackets.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    /// A value that the pattern bound, or an operand of the definition.
    Slot(usize),
    Integer(i128),
    Float(f64),
    Undef,
    Keyword(Keyword),
    Register(u16),
    /// The number of a register class or a subregister index.
    Index(u16),
    Call(&'static Function, Vec<Expression>),
    Node(Box<NodeExpression>),
}

#[derive(Clone, Debug)]
pub(crate) struct NodeExpression {
    pub operation: Operation,
    pub ty: Option<TypeName>,
    pub operands: Vec<(Role, Expression)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeName {
    Fixed(Vt),
    /// The type of the value in this slot.
    Like(usize),
}

/// Where an expression stands, which decides what it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    /// In a combine, an expansion or a custom lowering.
    Rewrite,
    /// In a selection pattern.
    Selection,
    /// In the declaration of a node or an instruction.
    Meaning,
}

/// The names that an expression may use.
pub(crate) struct Scope<'a> {
    pub target: &'a Target,
    setting: Setting,
    names: Vec<(String, Expression, Kind)>,
    parts: usize,
}

impl<'a> Scope<'a> {
    pub fn new(target: &'a Target, setting: Setting) -> Self {
        Self { target, setting, names: Vec::new(), parts: 0 }
    }

    pub fn bind(&mut self, name: &Token, expression: Expression, kind: Kind) -> Parsed<()> {
        let text = &*name.text;
        let is_name = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name || literal(text).is_some() {
            return Err(name.mistake(format!("`{text}` cannot be the name of a value")));
        }
        if self.find(text).is_some() {
            return Err(name.mistake(format!("`{text}` already names a value")));
        }
        self.spend(name, 1)?;
        self.names.push((text.to_owned(), expression, kind));
        Ok(())
    }

    /// Makes `root` name the first slot.
    pub fn bind_root(&mut self, kind: Kind) {
        self.names.push(("root".to_owned(), Expression::Slot(0), kind));
    }

    fn find(&self, name: &str) -> Option<(&Expression, Kind)> {
        self.names.iter().find(|known| known.0 == name).map(|known| (&known.1, known.2))
    }

    pub fn slot(&self, name: &str) -> Option<usize> {
        if let (Expression::Slot(slot), _) = self.find(name)? { Some(*slot) } else { None }
    }

    pub fn type_name(&self, note: &Token) -> Parsed<TypeName> {
        let fixed = data_type(&note.text).map(TypeName::Fixed);
        fixed.or_else(|| self.slot(&note.text).map(TypeName::Like)).ok_or_else(|| {
            note.unknown("type or kind", ["const", "fpconst", "symbol", "frame", "i32", "f32"])
        })
    }

    /// An argument of a function, a guard, or a part of a reason.
    pub fn argument(&mut self, tree: &Tree, needed: Option<Kind>) -> Parsed<Expression> {
        let text = &*tree.head.text;
        let keyword = match needed {
            Some(Kind::Opcode) => Keyword::Opcode(Operation::parse(&tree.head, self.target)?.op),
            Some(Kind::Flag) => {
                let known = ["nuw", "nsw", "exact", "disjoint", "nnan", "nsz", "contract"];
                Keyword::Flag(Flags::parse(text).ok_or_else(|| tree.head.unknown("flag", known))?)
            }
            _ => {
                let (expression, kind) = self.expression(tree)?;
                let is_built = !matches!(expression, Expression::Slot(_)) && kind.is_value();
                if is_built && self.setting != Setting::Meaning {
                    return Err(tree
                        .head
                        .mistake("only constants and matched values can stand here"));
                }
                let kind = if is_built { Kind::Number } else { kind };
                needed.map_or(Ok(()), |needed| check(tree, kind, needed))?;
                return Ok(expression);
            }
        };
        Ok(Expression::Keyword(keyword))
    }

    /// An operand of a node, or a whole result.
    pub fn operand(&mut self, tree: &Tree, role: Role) -> Parsed<Expression> {
        let head = &tree.head;
        match role {
            Role::Class => return self.target.registers.class(head).map(Expression::Index),
            Role::Subregister => {
                return self.target.registers.subregister(head).map(Expression::Index);
            }
            _ => {}
        }
        let (expression, kind) = self.expression(tree)?;
        let is_matched = matches!(expression, Expression::Slot(_));
        let is_root = matches!(expression, Expression::Slot(0)) && self.setting != Setting::Meaning;
        let needs_instruction = kind == Kind::Number || matches!(expression, Expression::Undef);
        match (role, kind) {
            (Role::Immediate, Kind::Symbol | Kind::Frame) => {}
            (Role::Immediate, _) => check(tree, kind, Kind::Number)?,
            _ if is_root && kind != Kind::Frame => {
                return Err(head.mistake("the result cannot use the node that it replaces"));
            }
            (Role::Glue, Kind::Value) if !is_matched => {}
            _ if Kind::of(role) != Kind::Value => check(tree, kind, Kind::of(role))?,
            _ if needs_instruction && self.setting == Setting::Selection => {
                let message = "a register is needed here; put the value in one with an instruction";
                return Err(head.mistake(message));
            }
            (_, Kind::Number) => {}
            _ => check(tree, kind, Kind::Value)?,
        }
        Ok(expression)
    }

    fn expression(&mut self, tree: &Tree) -> Parsed<(Expression, Kind)> {
        self.spend(&tree.head, 1)?;
        match tree.form {
            Form::Word => self.word(tree),
            Form::Call => self.call(tree),
            Form::Node => {
                let node = self.node(tree)?;
                let is_effect =
                    node.operation.is_chained(self.target) && node.operation.op != Op::Load;
                if is_effect && self.setting == Setting::Meaning {
                    return Err(tree.head.mistake(format!("`{}` gives no value", tree.head.text)));
                }
                let node = Expression::Node(Box::new(node));
                if node.depth() > MAX_DEPTH {
                    return Err(tree.head.mistake(format!("this is over {MAX_DEPTH} nodes deep")));
                }
                if let Some(name) = &tree.name {
                    self.bind(name, node.clone(), Kind::Value)?;
                }
                Ok((node, Kind::Value))
            }
        }
    }

    fn word(&mut self, tree: &Tree) -> Parsed<(Expression, Kind)> {
        let head = &tree.head;
        if let Some(note) = tree.notes.first() {
            return Err(note.mistake("only a node takes a type here"));
        }
        if let Some((expression, kind)) = self.find(&head.text) {
            let expression = expression.clone();
            self.spend(head, expression.parts().count())?;
            return Ok((expression, kind));
        }
        if head.text.starts_with('$') && self.setting == Setting::Selection {
            return Ok((Expression::Register(self.target.registers.register(head)?), Kind::Value));
        }
        literal(&head.text)
            .ok_or_else(|| head.unknown("name", self.names.iter().map(|known| known.0.as_str())))
    }

    fn call(&mut self, tree: &Tree) -> Parsed<(Expression, Kind)> {
        let head = &tree.head;
        let function = Function::named(&head.text)
            .ok_or_else(|| head.unknown("function", FUNCTIONS.iter().map(|f| f.name)))?;
        if self.setting == Setting::Meaning && matches!(function.body, Body::OnDag(_)) {
            return Err(
                head.mistake(format!("`{}` asks about the DAG; only a rule can", head.text))
            );
        }
        // `legal(op)` asks about the type of the root.
        let implies_root =
            function.parameters.first() == Some(&Kind::Opcode) && tree.children.len() == 1;
        tree.expect_operands(function.parameters.len() - usize::from(implies_root))?;
        let pairs = tree.children.iter().zip(function.parameters);
        let mut arguments = pairs
            .map(|(child, kind)| self.argument(child, Some(*kind)))
            .collect::<Parsed<Vec<Expression>>>()?;
        if implies_root {
            arguments.push(Expression::Slot(0));
        }
        Ok((Expression::Call(function, arguments), function.result))
    }

    pub fn node(&mut self, tree: &Tree) -> Parsed<NodeExpression> {
        let head = &tree.head;
        let operation = Operation::parse(head, self.target)?;
        let is_generic = self.target.definition(operation.op).is_none();
        let objection = match self.setting {
            Setting::Selection if !operation.op.is_machine() => "is no instruction",
            Setting::Rewrite if operation.op.is_machine() => {
                "is an instruction; only a pattern gives one"
            }
            Setting::Rewrite if operation.is_access() => {
                "accesses memory, which a result cannot do"
            }
            Setting::Meaning if !is_generic => "is no generic node; a meaning is written in those",
            Setting::Meaning if operation.indexing.is_some() => {
                "has two results; write each by itself"
            }
            Setting::Meaning if operation.extension.is_some() && operation.memory.is_none() => {
                "needs the type in memory after it, as in `zextloadi8`"
            }
            _ => "",
        };
        if !objection.is_empty() {
            return Err(head.mistake(format!("`{}` {objection}", head.text)));
        }
        let roles = roles(operation, tree, self.target)?;
        if let Some(note) = tree.notes.get(1) {
            return Err(note.mistake("a node takes one type"));
        }
        let ty = tree.notes.first().map(|note| self.type_name(note)).transpose()?;
        let pairs = roles.into_iter().zip(&tree.children);
        let operands = pairs.map(|(role, child)| Ok((role, self.operand(child, role)?)));
        let operands = operands.collect::<Parsed<_>>()?;
        Ok(NodeExpression { operation, ty, operands })
    }

    fn spend(&mut self, at: &Token, parts: usize) -> Parsed<()> {
        self.parts += parts;
        if self.parts > MAX_PARTS {
            return Err(at.mistake(format!("this statement has over {MAX_PARTS} parts")));
        }
        Ok(())
    }
}

impl Expression {
    /// Itself and everything in it.
    fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let part = pending.pop()?;
            match part {
                Self::Call(_, arguments) => pending.extend(arguments),
                Self::Node(node) => pending.extend(node.operands.iter().map(|operand| &operand.1)),
                _ => {}
            }
            Some(part)
        })
    }

    /// The operation of every node in it.
    pub fn operations(&self) -> impl Iterator<Item = Operation> {
        self.parts().filter_map(|part| match part {
            Self::Node(node) => Some(node.operation),
            _ => None,
        })
    }

    fn depth(&self) -> usize {
        let Self::Node(node) = self else { return 0 };
        1 + node.operands.iter().map(|operand| operand.1.depth()).max().unwrap_or(0)
    }
}

/// The roles of a written node's operands, once their number is found right.
pub(crate) fn roles(operation: Operation, tree: &Tree, target: &Target) -> Parsed<Vec<Role>> {
    let roles = operation.roles(target).ok_or_else(|| {
        let hint = match operation.op {
            Op::Constant => "; write `c:const` or a number",
            Op::ConstantFp => "; write `c:fpconst` or a number",
            Op::FrameIndex => "; write `slot:frame`",
            Op::GlobalAddress | Op::ExternalSymbol | Op::ConstantPool => "; write `a:symbol`",
            _ => "",
        };
        tree.head.mistake(format!("rules cannot spell `{}`{hint}", tree.head.text))
    })?;
    tree.expect_operands(roles.len())?;
    Ok(roles)
}

/// What a word means that is no name.
pub(crate) fn literal(text: &str) -> Option<(Expression, Kind)> {
    Some(if let Some(number) = integer(text) {
        (Expression::Integer(number), Kind::Number)
    } else if let Some(number) = float(text) {
        (Expression::Float(number), Kind::Number)
    } else if text == "undef" {
        (Expression::Undef, Kind::Value)
    } else if let Some(condition) = CondCode::parse(text) {
        (Expression::Keyword(Keyword::Condition(condition)), Kind::Condition)
    } else {
        (Expression::Keyword(Keyword::Type(data_type(text)?)), Kind::Type)
    })
}

pub(crate) fn check(tree: &Tree, found: Kind, needed: Kind) -> Parsed<()> {
    let name = &tree.head.text;
    match (found, needed) {
        _ if found.serves_as(needed) => Ok(()),
        (Kind::Value, Kind::Number) if tree.form == Form::Word => Err(tree.head.mistake(format!(
            "`{name}` may not be a constant; write `{name}:const` in the pattern"
        ))),
        _ => Err(tree.head.mistake(format!("expected {}, found {}", needed.noun(), found.noun()))),
    }
}
