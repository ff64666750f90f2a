//! Reading a file of meanings.

use std::sync::Arc;

use dagscope_trace::SourceFile;
use dagscope_trace::isd::{CondCode, Op, Vt};

use super::File;
use super::expression::{Declaration, Expression, Helper, Opcode, OperandKind, Output, Slot};
use super::functions::FUNCTIONS;
use crate::syntax::{Form, Mistake, Parsed, Statement, Token, Tree, float, integer, statements};

/// Helpers and nodes use earlier ones, so an expression can be deeper than its brackets.
const MAX_DEPTH: usize = 64;
const BINDERS: [&str; 4] = ["let", "each", "fold", "pick"];

/// The file may use the helpers and the nodes of `base`.
pub(super) fn read(source: &SourceFile, base: Option<&File>) -> Result<File, Vec<Mistake>> {
    let (mut file, mut mistakes) = (File::default(), Vec::new());
    for mut statement in statements(&source.name, &source.text, &mut mistakes) {
        mistakes.extend(read_statement(&mut statement, &mut file, base).err());
    }
    if mistakes.is_empty() { Ok(file) } else { Err(mistakes) }
}

fn read_statement(statement: &mut Statement, file: &mut File, base: Option<&File>) -> Parsed<()> {
    let is_node =
        statement.word("a keyword")?.one_of("statement", &[("node", true), ("function", false)])?;
    let head = Tree::parse(statement)?;
    if head.form != if is_node { Form::Node } else { Form::Call } {
        let example = if is_node { "(NAME x y)" } else { "name(x, y)" };
        return Err(head
            .head
            .mistake(format!("expected a name and its operands, as in `{example}`")));
    }
    let mut scope =
        Scope { files: [Some(&*file), base], names: Vec::new(), slots: 0, nesting: 0, depth: 0 };
    for operand in &head.children {
        scope.bind(operand)?;
    }
    let name: Box<str> = (*head.head.text).into();
    if is_node {
        let declaration = scope.declaration(&head, statement)?;
        file.nodes.entry(name).or_default().push(Arc::new(declaration));
    } else if BINDERS.contains(&&*name) || FUNCTIONS.iter().any(|function| function.name == &*name)
    {
        return Err(head.head.mistake(format!("the name `{name}` is taken")));
    } else {
        statement.expect("=>")?;
        let body = scope.expression(&Tree::parse(statement)?)?;
        let helper = Helper {
            parameters: head.children.len(),
            slots: scope.slots,
            depth: scope.depth,
            body,
        };
        file.helpers.insert(name, Arc::new(helper));
    }
    statement.finish()
}

/// The names that an expression may use.
struct Scope<'a> {
    files: [Option<&'a File>; 2],
    names: Vec<(String, Slot)>,
    slots: usize,
    nesting: usize,
    /// The greatest nesting so far, with that of the helpers and nodes that are used.
    depth: usize,
}

impl<'a> Scope<'a> {
    fn declaration(&mut self, head: &Tree, statement: &mut Statement) -> Parsed<Declaration> {
        let operands = head.children.iter().map(operand_kind).collect::<Parsed<_>>()?;
        let guard = |statement: &mut Statement| {
            let must_hold = !statement.eat("!");
            Ok((self.expression(&Tree::parse(statement)?)?, must_hold))
        };
        let guards = if statement.eat("if") { statement.list(guard)? } else { Vec::new() };
        statement.expect("=>")?;
        let outputs = match statement.eat("nothing") {
            true => Vec::new(),
            false => statement.list(|statement| self.output(statement))?,
        };
        Ok(Declaration { operands, slots: self.slots, depth: self.depth, guards, outputs })
    }

    fn output(&mut self, statement: &mut Statement) -> Parsed<Output> {
        let tree = Tree::parse(statement)?;
        Ok(match (tree.form, &*tree.head.text, &tree.children[..]) {
            (Form::Node, "store", [value, address, mask @ ..]) if mask.len() < 2 => Output::Store {
                value: self.expression(value)?,
                address: self.expression(address)?,
                mask: mask.first().map(|mask| self.expression(mask)).transpose()?,
            },
            (Form::Node, "br", [block]) => {
                Output::Branch { condition: Expression::Number(1), block: self.expression(block)? }
            }
            (Form::Node, "brcond", [condition, block]) => Output::Branch {
                condition: self.expression(condition)?,
                block: self.expression(block)?,
            },
            (Form::Call, "require", [condition]) => Output::Require(self.expression(condition)?),
            (Form::Word, ..) if statement.peek().is_some() && !statement.sees(",") => {
                Output::Value {
                    ty: Some(self.word(&tree.head)?),
                    value: self.expression(&Tree::parse(statement)?)?,
                }
            }
            _ => Output::Value { ty: None, value: self.expression(&tree)? },
        })
    }

    fn bind(&mut self, name: &Tree) -> Parsed<Slot> {
        if name.form != Form::Word {
            return Err(name.head.mistake("expected a name"));
        }
        self.bind_token(&name.head)
    }

    fn bind_token(&mut self, name: &Token) -> Parsed<Slot> {
        if self.word(name).is_ok() {
            return Err(name.mistake(format!("`{}` already has a meaning", name.text)));
        }
        self.names.push((name.text.to_string(), self.slots));
        self.slots += 1;
        Ok(self.slots - 1)
    }

    fn expression(&mut self, tree: &Tree) -> Parsed<Expression> {
        self.nesting += 1;
        self.reach(&tree.head, 0)?;
        let expression = match tree.form {
            Form::Word if let Some(note) = tree.notes.first() => {
                Err(note.mistake("only a node takes a type here"))
            }
            Form::Word => self.word(&tree.head),
            Form::Call if BINDERS.contains(&&*tree.head.text) => self.binder(tree),
            Form::Call => self.call(tree),
            Form::Node => self.node(tree),
        };
        self.nesting -= 1;
        match &tree.name {
            Some(name) => Ok(Expression::Named(self.bind_token(name)?, Box::new(expression?))),
            None => expression,
        }
    }

    fn reach(&mut self, at: &Token, further: usize) -> Parsed<()> {
        self.depth = self.depth.max(self.nesting + further);
        if self.depth > MAX_DEPTH {
            return Err(
                at.mistake(format!("this is over {MAX_DEPTH} levels deep, with what it uses"))
            );
        }
        Ok(())
    }

    fn all(&mut self, trees: &[Tree]) -> Parsed<Vec<Expression>> {
        trees.iter().map(|tree| self.expression(tree)).collect()
    }

    fn word(&self, word: &Token) -> Parsed<Expression> {
        let text = &*word.text;
        Ok(match text {
            "undef" => Expression::Undef,
            "poison" => Expression::Poison,
            "result" => Expression::Result,
            _ if let Some((_, slot)) = self.names.iter().find(|known| known.0 == text) => {
                Expression::Slot(*slot)
            }
            _ if let Some(number) = integer(text) => Expression::Number(number),
            _ if let Some(number) = float(text) => Expression::Float(number),
            _ if let Some(condition) = CondCode::parse(text) => Expression::Condition(condition),
            _ if let Some(ty) = Vt::parse(text).filter(|ty| ty.is_data()) => Expression::Type(ty),
            _ => return Err(word.unknown("name", self.names.iter().map(|known| known.0.as_str()))),
        })
    }

    /// A call that gives a name a value, or that does not compute all its arguments.
    fn binder(&mut self, tree: &Tree) -> Parsed<Expression> {
        let outer = self.names.len();
        let expression = match (&*tree.head.text, &tree.children[..]) {
            ("let", [name, value, body]) => {
                let value = self.expression(value)?;
                Expression::Let(self.bind(name)?, Box::new([value, self.expression(body)?]))
            }
            ("each", [index, count @ .., lane]) if count.len() < 2 => Expression::Each {
                count: self.all(count)?.pop().map(Box::new),
                index: self.bind(index)?,
                lane: Box::new(self.expression(lane)?),
            },
            ("fold", [opcode, index, count, term]) => {
                let op = Op::parse(&opcode.head.text).filter(|op| op.arity() == Some(2));
                let op = op.ok_or_else(|| {
                    opcode.head.mistake("expected a generic node of two operands")
                })?;
                let count = self.expression(count)?;
                Expression::Fold {
                    op,
                    index: self.bind(index)?,
                    count_and_term: Box::new([count, self.expression(term)?]),
                }
            }
            ("pick", [_, _, ..]) => Expression::Pick(self.all(&tree.children)?),
            (name, _) => {
                let forms = [
                    "let(name, value, body)",
                    "each(i, lane)",
                    "fold(add, i, count, term)",
                    "pick(number, first, second)",
                ];
                let form = forms.iter().find(|form| form.starts_with(name)).unwrap_or(&"");
                return Err(tree.head.mistake(format!("expected the form `{form}`")));
            }
        };
        self.names.truncate(outer);
        Ok(expression)
    }

    fn files(&self) -> impl Iterator<Item = &'a File> + use<'a> {
        self.files.into_iter().flatten()
    }

    fn call(&mut self, tree: &Tree) -> Parsed<Expression> {
        let name = &*tree.head.text;
        if let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) {
            tree.expect_operands(function.arity.unwrap_or(tree.children.len().max(1)))?;
            return Ok(Expression::Call(function, self.all(&tree.children)?));
        }
        let helper = self.files().find_map(|file| file.helpers.get(name)).ok_or_else(|| {
            let helpers = self.files().flat_map(|file| file.helpers.keys().map(|name| &**name));
            tree.head.unknown(
                "function",
                FUNCTIONS.iter().map(|it| it.name).chain(BINDERS).chain(helpers),
            )
        })?;
        tree.expect_operands(helper.parameters)?;
        self.reach(&tree.head, helper.depth)?;
        Ok(Expression::Helper(Arc::clone(helper), self.all(&tree.children)?))
    }

    fn node(&mut self, tree: &Tree) -> Parsed<Expression> {
        let name = &*tree.head.text;
        let opcode = match (self.files().find_map(|file| file.nodes.get(name)), Op::parse(name)) {
            (Some(forms), _) => {
                self.reach(&tree.head, forms.iter().map(|form| form.depth).max().unwrap_or(0))?;
                Opcode::Declared(forms.clone())
            }
            (None, Some(op)) => {
                let arity = if op == Op::Load { Some(1) } else { op.arity() };
                tree.expect_operands(arity.unwrap_or(tree.children.len()))?;
                Opcode::Generic(op)
            }
            (None, None) => {
                let declared = self.files().flat_map(|file| file.nodes.keys().map(|name| &**name));
                return Err(tree
                    .head
                    .unknown("opcode", Op::BASIC.iter().map(|op| op.name()).chain(declared)));
            }
        };
        if let Some(note) = tree.notes.get(1) {
            return Err(note.mistake("a node takes one type"));
        }
        let ty = tree.notes.first().map(|note| self.word(note).map(Box::new)).transpose()?;
        Ok(Expression::Node { opcode, ty, operands: self.all(&tree.children)? })
    }
}

fn operand_kind(operand: &Tree) -> Parsed<OperandKind> {
    let Some(kind) = operand.notes.first() else { return Ok(OperandKind::Any) };
    let bits = kind.text.strip_prefix(['s', 'u']).and_then(|digits| digits.parse().ok());
    Ok(match (&*kind.text, bits) {
        ("condition" | "block", _) => OperandKind::Any,
        ("symbol", _) => OperandKind::Symbol,
        ("rest", _) => OperandKind::Rest,
        ("const", _) => OperandKind::Number { bits: 128, is_signed: true },
        (name, Some(bits @ 1..=64)) => {
            OperandKind::Number { bits, is_signed: name.starts_with('s') }
        }
        (name, _) if let Some(ty) = Vt::parse(name) => OperandKind::Typed(ty),
        _ => {
            return Err(
                kind.unknown("kind or type", ["const", "condition", "block", "symbol", "rest"])
            );
        }
    })
}
