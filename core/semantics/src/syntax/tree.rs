//! The one bracketed form in which patterns, results, guards and meanings are all written.

use super::statement::{Parsed, Statement, Token};

const MAX_DEPTH: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `x`, `-1`, `seteq`
    Word,
    /// `(add x y)`
    Node,
    /// `log2(c)`
    Call,
}

/// A tree as it was written, before any name in it is looked up.
#[derive(Debug)]
pub struct Tree {
    pub form: Form,
    /// The word, the opcode or the function.
    pub head: Token,
    /// What follows the head after colons.
    pub notes: Vec<Token>,
    /// The `n` of `n@(…)`.
    pub name: Option<Token>,
    pub children: Vec<Tree>,
}

impl Tree {
    pub fn parse(statement: &mut Statement) -> Parsed<Self> {
        Self::nested(statement, 0)
    }

    fn nested(statement: &mut Statement, depth: usize) -> Parsed<Self> {
        if depth > MAX_DEPTH {
            return Err(statement.expected(&format!("at most {MAX_DEPTH} levels of brackets")));
        }
        if statement.sees("(") {
            return Self::node(statement, None, depth);
        }
        let head = statement.word("a name, a number or `(`")?;
        if statement.eat("@") {
            return Self::node(statement, Some(head), depth);
        }
        let is_call = statement.sees("(") && statement.peek().is_some_and(|token| token.joined);
        if !is_call {
            let notes = notes(statement)?;
            return Ok(Self { form: Form::Word, head, notes, name: None, children: Vec::new() });
        }
        statement.expect("(")?;
        let children = if statement.sees(")") {
            Vec::new()
        } else {
            statement.list(|statement| Self::nested(statement, depth + 1))?
        };
        statement.expect(")")?;
        Ok(Self { form: Form::Call, head, notes: Vec::new(), name: None, children })
    }

    fn node(statement: &mut Statement, name: Option<Token>, depth: usize) -> Parsed<Self> {
        statement.expect("(")?;
        let head = statement.word("an opcode")?;
        let notes = notes(statement)?;
        let mut children = Vec::new();
        while !statement.eat(")") {
            if statement.peek().is_none() || statement.sees("=>") {
                return Err(
                    head.mistake(format!("the bracket before `{}` is not closed", head.text))
                );
            }
            children.push(Self::nested(statement, depth + 1)?);
        }
        Ok(Self { form: Form::Node, head, notes, name, children })
    }

    /// Fails unless it has `count` operands.
    pub fn expect_operands(&self, count: usize) -> Parsed<()> {
        if self.children.len() == count {
            return Ok(());
        }
        let (name, found) = (&self.head.text, self.children.len());
        let noun = if self.form == Form::Call { "argument" } else { "operand" };
        let plural = if count == 1 { "" } else { "s" };
        Err(self.head.mistake(format!("`{name}` takes {count} {noun}{plural}, not {found}")))
    }
}

fn notes(statement: &mut Statement) -> Parsed<Vec<Token>> {
    let mut notes = Vec::new();
    while statement.eat(":") {
        notes.push(statement.word("a type or a kind")?);
    }
    Ok(notes)
}

/// Reads `12`, `-1` or `0xff`.
pub fn integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u128::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    let magnitude = magnitude.ok()? as i128;
    Some(if text.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
}

/// Reads `1.0` or `-2.5e3`; the point is required.
pub fn float(text: &str) -> Option<f64> {
    if text.contains('.') { text.parse().ok() } else { None }
}
