//! One node's line, as any LLVM from 2 on prints it.
//!
//! The parser reads as far as the grammar goes and says where it stopped, so that it also finds
//! the end of a node in running text.

use std::borrow::Cow;

use dagscope_trace::Label;
use dagscope_trace::isd::Flags;
use dagscope_trace::scan::balanced;
use smallvec::SmallVec;

use super::number;

/// Marks of verbose dumps. They are scratch state of a pass, and no part of the node.
const SCRATCH_MARKS: [&str; 3] = ["[ORD=", "[ID=", "[NoOfDbgValues="];

/// The longest name of a block or of a source file.
const MAX_NAME: usize = 1024;

/// `t9: i32 = add nuw t2, Constant:i32<4>, f.c:3:1`
#[derive(Debug, PartialEq)]
pub(crate) struct NodeLine<'a> {
    pub label: Label,
    pub head: Head<'a>,
    pub operands: SmallVec<[Operand<'a>; 4]>,
    pub location: &'a str,
    /// Whether the text ends in the middle of the node.
    pub cut: bool,
    /// How many bytes were read.
    pub length: usize,
}

/// What a node is, apart from its operands.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Head<'a> {
    pub opcode: &'a str,
    pub types: &'a str,
    pub flags: &'a str,
    pub details: Cow<'a, str>,
}

impl Head<'_> {
    /// For a load, whether it reads `(load 4 …)`, as up to LLVM 12, and not `(load (s32) …)`.
    pub fn has_size_in_bytes(&self) -> Option<bool> {
        self.details.strip_prefix("<(load ").map(|size| number(size).is_some())
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Operand<'a> {
    Result(Label, u32),
    Leaf(Head<'a>),
}

/// The label at the start of `text`, and what follows it.
pub(crate) fn label(text: &str) -> Option<(Label, &str)> {
    if let Some(rest) = text.strip_prefix('t') {
        return match rest.strip_prefix('?') {
            Some(rest) => Some((Label::Unknown, rest)),
            None => number(rest).map(|(number, rest)| (Label::Number(number), rest)),
        };
    }
    // Windows prints an address as 16 digits with no `0x`.
    let rest = text.strip_prefix("0x").unwrap_or(text);
    let digits = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
    if rest.len() == text.len() && (digits != 16 || !text.starts_with("00")) {
        return None;
    }
    Some((Label::Address(u64::from_str_radix(&rest[..digits], 16).ok()?), &rest[digits..]))
}

/// Whether `text` starts as a node's line does.
pub(crate) fn starts_node(text: &str) -> bool {
    label(text).is_some_and(|(_, rest)| rest.starts_with(": "))
}

/// The number of the label at the start of `text`, unless that is an address.
pub(crate) fn label_number(text: &str) -> Option<u32> {
    number(text.strip_prefix('t')?).map(|(number, _)| number)
}

/// Old trees print this in place of a node that they have shown before.
pub(crate) fn is_back_reference(text: &str) -> bool {
    text.ends_with("<multiple use>")
}

pub(crate) fn is_entry_token(text: &str) -> bool {
    text.ends_with("= EntryToken")
}

/// The node at the start of `text`.
pub(crate) fn parse(text: &str) -> Option<NodeLine<'_>> {
    let (label, rest) = label(text)?;
    let mut scanner = Scanner { rest: rest.strip_prefix(": ")?, cut: false, location: "" };
    let types = scanner.types()?;
    scanner.require(" = ")?;
    let mut head = Head { opcode: scanner.opcode()?, types, ..Head::default() };
    head.flags = scanner.flags();
    scanner.details(&mut head);

    let mut operands = SmallVec::new();
    let mut separator = " ";
    while let Some(operand) = scanner.attempt(|s| s.operand_after(separator)) {
        operands.push(operand);
        separator = ", ";
    }
    // Up to LLVM 3.7 the details follow the operands.
    if matches!(operands.last(), Some(Operand::Result(Label::Address(_), _))) {
        scanner.details(&mut head);
    }
    scanner.attempt(|s| s.debug_location_after(", "));
    let Scanner { rest, cut, location } = scanner;
    let cut = cut || rest == "," || rest.starts_with(", ..") || rest.starts_with(", …");
    Some(NodeLine { label, head, operands, location, cut, length: text.len() - rest.len() })
}

#[derive(Clone, Copy)]
struct Scanner<'a> {
    rest: &'a str,
    cut: bool,
    location: &'a str,
}

/// These are taken for flags even when nothing follows them. Only IR says `fast`.
fn is_known_flag(word: &str) -> bool {
    Flags::parse(word).is_some_and(|flags| flags != Flags::FAST) || word == "vector-reduction"
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Scanner<'a> {
    /// Runs `parse`, and goes back if it fails.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let parsed = parse(&mut ahead)?;
        *self = ahead;
        Some(parsed)
    }

    fn require(&mut self, prefix: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(prefix)?;
        Some(())
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.require(prefix).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// `accepts` must treat all bytes outside ASCII alike.
    fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().take_while(|byte| accepts(*byte)).count())
    }

    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn byte(&self, index: usize) -> u8 {
        self.rest.as_bytes().get(index).copied().unwrap_or(0)
    }

    fn types(&mut self) -> Option<&'a str> {
        let start = self.rest;
        if !self.byte(0).is_ascii_alphabetic() {
            return None;
        }
        self.take_while(is_word);
        while self.byte(0) == b',' && self.byte(1).is_ascii_alphabetic() {
            self.take(1);
            self.take_while(is_word);
        }
        Some(self.since(start))
    }

    fn opcode(&mut self) -> Option<&'a str> {
        let start = self.rest;
        if start.starts_with("<<") {
            let end = start.as_bytes().windows(2).take(80).position(|pair| pair == b">>")?;
            return Some(self.take(end + 2));
        }
        self.eat("%");
        if !self.byte(0).is_ascii_alphabetic() {
            return None;
        }
        loop {
            self.take_while(is_word);
            match (self.byte(0), self.byte(1)) {
                (b':', b':') => self.take(2),
                (b'.', next) if is_word(next) => self.take(1),
                _ => return Some(self.since(start)),
            };
        }
    }

    /// The list of flags grows, so any word is one if operands follow it.
    fn flags(&mut self) -> &'a str {
        let start = self.rest;
        if !self.byte(1).is_ascii_lowercase() || self.byte(2).is_ascii_digit() {
            return "";
        }
        let mut ahead = *self;
        let mut unknown = 0;
        while unknown < 3 && ahead.eat(" ") {
            let word = ahead.take_while(|byte| byte.is_ascii_lowercase() || byte == b'-');
            if word.is_empty() || !matches!(ahead.byte(0), b' ' | b'<' | b',' | 0) {
                break;
            }
            if unknown == 0 && is_known_flag(word) {
                *self = ahead;
                continue;
            }
            unknown += 1;
            let mut probe = ahead;
            probe.details(&mut Head::default());
            if probe.operand_after(" ").is_some() && matches!(probe.byte(0), b',' | 0) {
                *self = ahead;
                break;
            }
        }
        self.since(start).trim_start()
    }

    fn details(&mut self, head: &mut Head<'a>) {
        if head.opcode == "Register" && head.details.is_empty() {
            head.details = self.attempt(Self::register).unwrap_or_default().into();
        }
        while matches!(self.byte(0), b' ' | b'<' | b'\'' | b'[' | b':') {
            let start = self.rest;
            match self.attempt(|scanner| scanner.detail(head)) {
                Some(true) if head.details.is_empty() => head.details = self.since(start).into(),
                Some(true) => head.details.to_mut().push_str(self.since(start)),
                Some(false) => {}
                None => break,
            }
        }
    }

    /// Reads one detail or mark, and says whether it is part of the node.
    fn detail(&mut self, head: &Head<'a>) -> Option<bool> {
        let spaced = self.eat(" ");
        match self.byte(0) {
            b'<' if spaced && self.starts_operand() => return None,
            b'<' => self.angle_brackets(head.opcode),
            b'\'' if head.opcode.ends_with("Symbol") => self.symbol(),
            b':' if !spaced && head.opcode == "ValueType" => {
                self.take(1);
                self.types()?;
            }
            b'[' => {
                let scratch = SCRATCH_MARKS.iter().any(|mark| self.rest.starts_with(mark));
                let known =
                    ["[TF=", "[pcsections", "[mmra"].iter().any(|m| self.rest.starts_with(m));
                if spaced && !scratch && !known {
                    return None;
                }
                self.take(self.rest.bytes().take(200).position(|byte| byte == b']')? + 1);
                return Some(!scratch);
            }
            b'#' if self.eat("# D:") => {
                return Some(self.take_while(|b| b.is_ascii_digit()) == "1");
            }
            b'D' if self.eat("DbgVal(") => return self.debug_value().map(|()| false),
            b'd' => return self.debug_location_after("dbg:").map(|()| false),
            b'a' if self.eat("alignment=") => self.integer()?,
            b'+' | b'-' | b'0'..=b'9' if spaced && has_offset(head) => self.integer()?,
            _ => return None,
        }
        Some(true)
    }

    fn starts_operand(&self) -> bool {
        self.rest.starts_with("<<Unknown") || self.rest.starts_with("<null>")
    }

    fn integer(&mut self) -> Option<()> {
        let _ = self.eat("+ ") || self.eat("-");
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        if digits.is_empty() || is_word(self.byte(0)) { None } else { Some(()) }
    }

    /// LLVM 2 puts two spaces before the name; one is kept.
    fn register(&mut self) -> Option<&'a str> {
        while self.rest.starts_with("  ") {
            self.take(1);
        }
        let start = self.rest;
        self.require(" ")?;
        let name = self.take_while(|byte| is_word(byte) || b"%$#".contains(&byte));
        (!name.is_empty()).then(|| self.since(start))
    }

    fn take_or_cut(&mut self, length: Option<usize>) {
        self.cut |= length.is_none();
        self.take(length.unwrap_or(self.rest.len()));
    }

    /// A symbol's name is not escaped, so it ends at a quote that a separator follows.
    fn symbol(&mut self) {
        let closes = |index: &usize| {
            self.byte(*index) == b'\'' && matches!(self.byte(index + 1), b',' | b' ' | 0)
        };
        self.take_or_cut((1..self.rest.len()).find(closes).map(|index| index + 1));
    }

    fn angle_brackets(&mut self, opcode: &str) {
        let length = if opcode == "BasicBlock" { block_name(self.rest) } else { None };
        self.take_or_cut(length.or_else(|| balanced(self.rest, b'<', b'>')));
    }

    fn debug_value(&mut self) -> Option<()> {
        self.take(self.rest.as_bytes().windows(2).take(400).position(|pair| pair == b":\"")? + 2);
        self.take_while(|byte| byte != b'"');
        self.eat("\"");
        if self.eat("!DIExpression") {
            self.take(balanced(self.rest, b'(', b')')?);
        }
        Some(())
    }

    fn operand_after(&mut self, separator: &str) -> Option<Operand<'a>> {
        self.require(separator)?;
        if let Some(result) = self.attempt(Self::result) {
            return Some(result);
        }
        if self.eat("<null>") {
            self.eat(":");
            return Some(Operand::Leaf(Head { opcode: "<null>", ..Head::default() }));
        }
        let opcode = self.opcode()?;
        self.require(":")?;
        let mut head = Head { opcode, types: self.types()?, ..Head::default() };
        head.flags = self.flags_of_leaf();
        self.details(&mut head);
        Some(Operand::Leaf(head))
    }

    /// No operands follow a leaf to vouch for an unknown word.
    fn flags_of_leaf(&mut self) -> &'a str {
        let start = self.rest;
        if self.byte(0) != b' ' {
            return "";
        }
        let flag = |s: &mut Self| {
            s.require(" ")?;
            Some(s.take_while(is_word)).filter(|word| is_known_flag(word))
        };
        while self.attempt(flag).is_some() {}
        self.since(start).trim_start()
    }

    fn result(&mut self) -> Option<Operand<'a>> {
        let (label, rest) = label(self.rest)?;
        let (result, rest) = rest.strip_prefix(':').and_then(number).unwrap_or((0, rest));
        self.rest = rest;
        let goes_on = match self.byte(0) {
            b'.' => is_word(self.byte(1)),
            byte => is_word(byte) || byte == b':' || byte == b'/',
        };
        (!goes_on).then_some(Operand::Result(label, result))
    }

    /// `file:line[:column]`, then ` @[ … ]` if it was inlined.
    fn debug_location_after(&mut self, separator: &str) -> Option<()> {
        self.require(separator)?;
        let start = self.rest;
        let is_line = |pair: &[u8]| pair[0] == b':' && pair[1].is_ascii_digit();
        let file = self.take(start.as_bytes().windows(2).take(MAX_NAME).position(is_line)?);
        if file.contains(": ") || file.contains(", ") {
            return None;
        }
        while self.byte(0) == b':' && self.byte(1).is_ascii_digit() {
            self.take(1);
            self.take_while(|byte| byte.is_ascii_digit());
        }
        if self.rest.starts_with(" @[") {
            self.take_or_cut(balanced(self.rest, b'[', b']'));
        }
        self.location = self.since(start);
        Some(())
    }
}

/// The length of `<name 0x1f>`. The name is not escaped, but an address or a number comes last.
fn block_name(text: &str) -> Option<usize> {
    let text = &text[..text.floor_char_boundary(MAX_NAME)];
    let mut ends = text.match_indices('>').map(|(index, _)| index);
    let is_numbered = |end: &usize| {
        let name = text[..*end].trim_end_matches(|c: char| c.is_ascii_hexdigit());
        name.ends_with(" 0x") || name.ends_with("%bb.")
    };
    let end = ends.find(is_numbered)?;
    (!text[..end].contains("BasicBlock")).then_some(end + 1)
}

fn has_offset(head: &Head<'_>) -> bool {
    head.details.ends_with('>') && (head.opcode.contains("Address") || head.opcode.contains("Pool"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The parts of a line, between bars.
    fn parts(text: &str) -> String {
        let line = parse(text).expect(text);
        let head = |h: &Head<'_>| format!("{}|{}|{}|{}", h.types, h.opcode, h.flags, h.details);
        let operands = line.operands.iter().map(|operand| match operand {
            Operand::Result(label, result) => format!("({label}:{result})"),
            Operand::Leaf(leaf) => format!("({})", head(leaf)),
        });
        let operands: String = operands.collect();
        format!("{}|{operands}|{}|{}", head(&line.head), line.location, &text[line.length..])
    }

    #[test]
    fn reads_every_form() {
        for (text, expected) in [
            ("t9: i32 = add nuw t2, Constant:i32<4>", "i32|add|nuw||(t2:0)(i32|Constant||<4>)||"),
            ("t9: i32 = add newflag t2:1, t3", "i32|add|newflag||(t2:1)(t3:0)||"),
            ("t1: ch = ValueType:i8", "ch|ValueType||:i8|||"),
            ("t1: i8 = f ValueType:ch:i8, setult:ch", "i8|f|||(ch|ValueType||:i8)(ch|setult||)||"),
            ("t1: i8 = f t2, t3.c:6:3 @[ b.c:1 ]", "i8|f|||(t2:0)|t3.c:6:3 @[ b.c:1 ]|"),
            (
                "t1: i8 = f [ORD=1] # D:1 Register:i8 %0 [ID=-3] # D:0",
                "i8|f|| # D:1|(i8|Register|| %0)||",
            ),
            ("t1: i8 = f # D:0 DbgVal(Order=4)(SDNODE=t1:0):\"x\" t2", "i8|f|||(t2:0)||"),
            (
                "t1: i8 = GlobalAddress<ptr @\"a>, b\"> + 4 [TF=1]",
                "i8|GlobalAddress||<ptr @\"a>, b\"> + 4 [TF=1]|||",
            ),
            (
                "t1: ch = br t0, BasicBlock:ch<a>b 0x1f>",
                "ch|br|||(t0:0)(ch|BasicBlock||<a>b 0x1f>)||",
            ),
            (
                "t1: i8 = <<Unknown Target Node #503>> t2",
                "i8|<<Unknown Target Node #503>>|||(t2:0)||",
            ),
            ("t1: i8 = addrspacecast[0 -> 1] t2", "i8|addrspacecast||[0 -> 1]|(t2:0)||"),
            ("0x10: i32 = Register  #1024", "i32|Register|| #1024|||"),
            (
                "0x10: i8,ch = load 0x1, 0x2<LD1[%p]> [ID=3] dbg:a.c:2",
                "i8,ch|load||<LD1[%p]>|(0x1:0)(0x2:0)|a.c:2|",
            ),
            ("t0: ch = EntryToken and so on", "ch|EntryToken||||| and so on"),
        ] {
            assert_eq!(parts(text), expected);
        }
    }

    #[test]
    fn notices_a_cut() {
        assert!(parse("t1: ch = BL t0, TargetExternalSymbol:i32'__uno...").is_some_and(|l| l.cut));
        assert!(parse("t1: ch = BL t0,").is_some_and(|line| line.cut));
        assert_eq!(parse("t1: <multiple use>"), None);
    }
}
