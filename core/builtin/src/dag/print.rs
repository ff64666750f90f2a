//! The text of a node, as LLVM 22 prints it.

use std::fmt::{self, Write};
use std::sync::Arc;

use dagscope_semantics::eval::{from_f64, to_f64};
use dagscope_trace::isd::{Flags, Op, Vt, sign_extend};
use dagscope_trace::{Interner, NodeClass, NodeText, Shape};
use rustc_hash::FxHashMap;

use super::{Extension, Indexing, Memory, Node, Payload, Register, Types, Vocabulary};

/// Gives nodes their text. One serves a whole run, so that its DAGs share what reads alike.
#[derive(Debug)]
pub(crate) struct Printer {
    pub(super) vocabulary: Vocabulary,
    interner: Interner,
    /// Spares most nodes the formatting.
    known: FxHashMap<(Op, Types, Flags, Payload), Arc<Shape>>,
}

impl Printer {
    pub fn new(vocabulary: Vocabulary) -> Self {
        Self { vocabulary, interner: Interner::default(), known: FxHashMap::default() }
    }

    pub(super) fn op_name(&self, op: Op) -> &str {
        match op {
            Op::Target(index) => &self.vocabulary.nodes[usize::from(index)],
            Op::Machine(index) => &self.vocabulary.instructions[usize::from(index)],
            generic => generic.name(),
        }
    }

    /// `stored` is the type of the value that a store writes.
    pub(super) fn shape(&mut self, node: &Node, stored: Option<Vt>) -> Arc<Shape> {
        let types = node.types.iter().copied().chain(stored).collect();
        let key = (node.op, types, node.flags, node.payload.clone());
        if let Some(shape) = self.known.get(&key) {
            return Arc::clone(shape);
        }
        let opcode = match node.payload {
            Payload::Condition(condition) => condition.name(),
            _ => self.op_name(node.op),
        };
        let mut details = String::new();
        // Writing to a string cannot fail.
        let _ = self.write_details(&mut details, node, stored);
        let types: Vec<String> = node.types.iter().map(Vt::to_string).collect();
        let opcode = opcode.to_owned();
        let shape = self.interner.shape(NodeText {
            opcode: &opcode,
            types: &types.join(","),
            flags: &node.flags.to_string(),
            details: &details,
            class: if node.op.is_machine() { NodeClass::Machine } else { NodeClass::Ordinary },
            float_bits: match (node.op, &node.payload) {
                (Op::ConstantFp | Op::TargetConstantFp, Payload::Bits(bits)) => Some(*bits),
                _ => None,
            },
        });
        self.known.insert(key, Arc::clone(&shape));
        shape
    }

    fn write_details(&self, out: &mut String, node: &Node, stored: Option<Vt>) -> fmt::Result {
        let ty = node.types.first().copied().unwrap_or(Vt::Untyped);
        match &node.payload {
            Payload::None | Payload::Condition(_) => Ok(()),
            Payload::Bits(bits) => write!(out, "<{}>", constant_text(*bits, ty)),
            Payload::Register(Register::Virtual(number)) => write!(out, " %{number}"),
            Payload::Register(Register::Physical(index)) => {
                write!(out, " ${}", self.vocabulary.registers[usize::from(*index)])
            }
            Payload::Global { name, .. } => write!(out, "<ptr @{name}> 0"),
            Payload::Symbol(name) => write!(out, "'{name}'"),
            Payload::Frame(index) => write!(out, "<{index}>"),
            Payload::Pool { ty, bits } => {
                match *ty {
                    Vt::F32 => out.write_str("<float"),
                    Vt::F64 => out.write_str("<double"),
                    _ => write!(out, "<{ty}"),
                }?;
                write!(out, " {}> 0", constant_text(*bits, *ty))
            }
            // LLVM prints the block's address, which would differ from run to run.
            Payload::Block { number, name } if name.is_empty() => write!(out, "<%bb.{number}>"),
            Payload::Block { number, name } => write!(out, "<{name} %bb.{number}>"),
            Payload::Type(ty) => write!(out, ":{ty}"),
            Payload::Shuffle(lanes) => {
                let text = |lane: &Option<u32>| lane.map_or("u".to_owned(), |at| at.to_string());
                write!(out, "<{}>", lanes.iter().map(text).collect::<Vec<String>>().join(","))
            }
            Payload::Memory(memory) if node.op.is_machine() => {
                write!(out, "<Mem:{memory}>")
            }
            Payload::Memory(memory) => write_access(out, memory, stored.unwrap_or(ty)),
        }
    }
}

fn write_access(out: &mut String, memory: &Memory, value: Vt) -> fmt::Result {
    write!(out, "<{memory}")?;
    if value != memory.ty {
        let change = match memory.extension {
            _ if memory.is_store => "trunc to",
            Extension::Any => "anyext from",
            Extension::Sign => "sext from",
            Extension::Zero => "zext from",
        };
        write!(out, ", {change} {}", memory.ty)?;
    }
    out.write_str(match memory.indexing {
        None => ">",
        Some(Indexing::Pre) => ", <pre-inc>>",
        Some(Indexing::Post) => ", <post-inc>>",
    })
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let volatile = if self.volatile { "volatile " } else { "" };
        let (verb, direction) = if self.is_store { ("store", "into") } else { ("load", "from") };
        write!(f, "({volatile}{verb} (s{})", self.ty.bits())?;
        if !self.place.is_empty() {
            write!(f, " {direction} {}", self.place)?;
            if self.offset > 0 {
                write!(f, " + {}", self.offset)?;
            }
        }
        if self.align != self.ty.bytes() {
            write!(f, ", align {}", self.align)?;
        }
        f.write_str(")")
    }
}

/// An integer as a signed number, and a float as C's `%e` prints it, or with more digits if it
/// would otherwise not read back exactly.
fn constant_text(bits: u128, ty: Vt) -> String {
    if !ty.is_float() {
        return sign_extend(bits, ty.bits()).to_string();
    }
    let value = to_f64(bits, ty);
    let reads_back = |text: &String| text.parse().is_ok_and(|read| from_f64(read, ty) == bits);
    let text = (6..=16).map(|digits| format!("{value:.digits$e}")).find(reads_back);
    let text = text.unwrap_or_else(|| value.to_string());
    match text
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => text.replace("NaN", "nan").replace("inf", "INF"),
    }
}
