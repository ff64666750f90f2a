//! The lines that the probe writes: a word, then fields, all separated by tabs.
//!
//! Nodes are numbered from 0 in each DAG; stacks, shapes, locations and lists of answers from 0 in
//! each run. A number that is unknown is written as 2³² − 1. Text escapes tab, line feed and backslash with a
//! backslash.

use std::borrow::Cow;

use dagscope_trace::isd::Vt;
use dagscope_trace::{
    BooleanContent, Booleans, EdgeKind, FloatOptions, Manner, NodeId, Unit, UnitEdge, Value,
};
use smallvec::SmallVec;

use super::pass_event::PassEvent;
use crate::features::SubtargetFeature;

pub(super) enum Event<'a> {
    /// The probe has been loaded.
    Hello,
    /// Code in memory: `size` bytes from `start` in the file's own addresses, moved by `bias`.
    Object {
        path: Cow<'a, str>,
        bias: u64,
        start: u64,
        size: u64,
    },
    /// The passes are about to run.
    Module {
        triple: &'a str,
        functions: u32,
        global_isel: bool,
    },
    /// Selection of a function begins. It was definition `index`, from 1, of `size` instructions.
    Function {
        name: Cow<'a, str>,
        index: usize,
        size: usize,
    },
    Fact(Fact<'a>),
    /// Of the function that has just begun.
    Floats(FloatOptions),
    /// Bounds on its vscale, each a least and a greatest value, or 0 for none.
    Vscale(Vec<(u32, u32)>),
    FastIsel,
    MachineIr(Cow<'a, str>),
    /// Defines the next stack number.
    Stack(Vec<RawFrame>),
    /// Defines the next shape number.
    Shape(Printed<'a>),
    /// Defines the next number of a debug location.
    Location(Cow<'a, str>),
    /// Defines the next number of a list of the answers that the matcher got.
    Answers(&'a str),
    /// One of the function's subtarget features. These come only when the environment asks.
    Feature(SubtargetFeature),
    /// A tenth of a second of CPU time has passed with no event.
    Idle,
    /// Where llc is, once for each second without an event.
    Busy(Vec<RawFrame>),
    /// The stage keeps coming back to a state that it was in, with no event between.
    Spins,
    /// llc reports an error, and will go on.
    Error,
    /// Where llc was when it ended, and whether the probe's own code was running.
    Last {
        stack: Vec<RawFrame>,
        in_probe: bool,
    },
    DagBegins,
    DagEnds,
    Dag(DagEvent<'a>),
    Pass(PassEvent<'a>),
}

/// Something about the target. All but the version and the byte order is said again for each function.
pub(super) enum Fact<'a> {
    LlvmVersion(u32),
    BigEndian(bool),
    MatcherChecksum(u64),
    LegalTypes(Vec<Vt>),
    Booleans(Booleans),
    Pointer {
        address_space: u32,
        bits: u32,
    },
    /// A class that the function uses, named as in LLVM's source, and the first class of its bank.
    RegisterClass {
        name: &'a str,
        bits: u32,
        bank: &'a str,
    },
}

pub(super) enum DagEvent<'a> {
    Block {
        number: Option<u32>,
        name: Cow<'a, str>,
    },
    /// A stage begins. The probe does not tell the combines apart.
    Stage(&'a str),
    /// The builder turns to an instruction; with no opcode, to the work between instructions.
    Instruction {
        ordinal: Option<u32>,
        opcode: &'a str,
        name: Cow<'a, str>,
    },
    /// The combiner or the operation legalizer takes another node, or selection's last clean-up begins.
    Visit,
    /// The type legalizer turns to a node. `action` is what it does about `ty`.
    Legalize {
        node: NodeId,
        action: &'a str,
        ty: &'a str,
    },
    /// Defines the next node that is an instruction of the IR, or a part of the one with this ordinal.
    IrNode {
        shape: usize,
        ordinal: Option<u32>,
        operands: Vec<Value>,
    },
    /// The work that is ending has made these values to stand for `old`.
    Stands {
        manner: Manner,
        old: Value,
        parts: [Value; 2],
    },
    /// A frame object with a negative number, and its offset.
    FixedObject(i32, i64),
    Select(NodeId),
    /// The node at hand went to the matcher's table, which got this list of answers.
    Table(usize),
    /// The target's combine, which starts at this address and has this stack, has found a replacement.
    TargetFold {
        function: u64,
        callers: u32,
    },
    Node(NodeReport),
    /// A node with many operands has others at these places, and is otherwise as it was.
    Moved {
        id: NodeId,
        notice: Notice,
        stack: Option<u32>,
        operands: Vec<(usize, Value)>,
    },
    Gone(NodeId),
    Root(Value),
    /// The scheduler's next unit.
    Unit(Unit),
    /// The units in program order.
    Order(Vec<usize>),
    Emitted {
        opcode: &'a str,
        text: Cow<'a, str>,
    },
}

/// How the probe learnt of a node's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notice {
    /// LLVM announced a new node.
    Made,
    /// LLVM announced that it replaced an operand.
    Updated,
    /// It was given other operands in place, just now.
    Edited,
    /// It changed silently since the event before.
    Seen,
    /// It changed silently, perhaps many events ago.
    Late,
}

pub(super) struct NodeReport {
    pub notice: Notice,
    pub id: NodeId,
    pub stack: Option<u32>,
    /// LLVM's `IROrder`, which the nodes made from one instruction share.
    pub order: u32,
    pub operands: SmallVec<[Value; 8]>,
    /// The numbers of its shape and its debug location. Left out when neither has changed.
    pub text: Option<(usize, usize)>,
}

pub(super) struct Printed<'a> {
    pub is_machine: bool,
    pub opcode: Cow<'a, str>,
    pub types: &'a str,
    /// Flags and details.
    pub suffix: Cow<'a, str>,
    /// Of a float constant.
    pub float_bits: Option<u128>,
}

/// An address in a function, and the address at which that function starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct RawFrame {
    pub address: u64,
    pub function: u64,
}

impl<'a> Event<'a> {
    /// `None` for a line that is no event, such as one that a wrapper script printed.
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut fields = Fields(Some(line));
        let f = &mut fields;
        Some(match f.word()? {
            "dagscope-probe" => Self::Hello,
            "object" => Self::Object {
                path: f.text()?,
                bias: f.number()?,
                start: f.number()?,
                size: f.number()?,
            },
            "module" => {
                Self::Module { triple: f.word()?, functions: f.number()?, global_isel: f.flag()? }
            }
            "function" => Self::Function { name: f.text()?, index: f.number()?, size: f.number()? },
            "floats" => Self::Floats(FloatOptions {
                no_nans: f.flag()?,
                no_infinities: f.flag()?,
                no_signed_zeros: f.flag()?,
                is_inexact: f.flag()?,
                flushes_denormals: f.flag()?,
            }),
            "vscale" => Self::Vscale(f.rest(|f| f.number().zip(f.number()))),
            "version" => Self::Fact(Fact::LlvmVersion(f.number()?)),
            "matcher" => Self::Fact(Fact::MatcherChecksum(f.number()?)),
            "answers" => Self::Answers(f.word()?),
            "feature" => Self::Feature(SubtargetFeature {
                name: f.word()?.to_owned(),
                is_on: f.flag()?,
                implies: f.rest(|f| f.word().map(str::to_owned)),
            }),
            "big-endian" => Self::Fact(Fact::BigEndian(f.flag()?)),
            "legal" => Self::Fact(Fact::LegalTypes(f.rest(|f| f.word().map(Vt::named)))),
            "booleans" => Self::Fact(Fact::Booleans(Booleans {
                integer: f.boolean_content()?,
                float: f.boolean_content()?,
                vector: f.boolean_content()?,
            })),
            "pointer" => {
                Self::Fact(Fact::Pointer { address_space: f.number()?, bits: f.number()? })
            }
            "class" => Self::Fact(Fact::RegisterClass {
                name: f.word()?,
                bits: f.number()?,
                bank: f.word()?,
            }),
            "fast-isel" => Self::FastIsel,
            "machine-ir" => Self::MachineIr(f.text()?),
            "stack" => Self::Stack(f.rest(Fields::frame)),
            "shape" => Self::Shape(Printed {
                is_machine: f.flag()?,
                opcode: f.text()?,
                types: f.word()?,
                suffix: f.text()?,
                float_bits: f.word().and_then(|bits| bits.parse().ok()),
            }),
            "location" => Self::Location(f.text()?),
            "idle" => Self::Idle,
            "busy" => Self::Busy(f.rest(Fields::frame)),
            "spins" => Self::Spins,
            "error" => Self::Error,
            "last" => Self::Last { stack: f.rest(Fields::frame), in_probe: false },
            "fault" => Self::Last { stack: f.rest(Fields::frame), in_probe: true },
            "dag" => Self::DagBegins,
            "end" => Self::DagEnds,
            word if PassEvent::WORDS.contains(&word) => Self::Pass(PassEvent::parse(word, f)?),
            word => Self::Dag(DagEvent::parse(word, f)?),
        })
    }
}

impl<'a> DagEvent<'a> {
    fn parse(word: &str, f: &mut Fields<'a>) -> Option<Self> {
        Some(match word {
            "moved" => Self::Moved {
                notice: Notice::named(f.word()?)?,
                id: f.node()?,
                stack: f.known(),
                operands: f.rest(|f| Some((f.number()?, f.value()?))),
            },
            "gone" => Self::Gone(f.node()?),
            "root" => Self::Root(f.value()?),
            "block" => Self::Block { number: f.known(), name: f.text()? },
            "stage" => Self::Stage(f.word()?),
            "instruction" => Self::Instruction {
                ordinal: f.known(),
                opcode: f.word().unwrap_or_default(),
                name: f.text().unwrap_or_default(),
            },
            "visit" => Self::Visit,
            "legalize" => Self::Legalize { node: f.node()?, action: f.word()?, ty: f.word()? },
            "ir" => Self::IrNode {
                shape: f.number()?,
                ordinal: f.known(),
                operands: f.rest(Fields::value),
            },
            "stands" => {
                let (manner, old, low) = (f.manner()?, f.value()?, f.value()?);
                Self::Stands { manner, old, parts: [low, f.value().unwrap_or(low)] }
            }
            "fixed" => Self::FixedObject(-f.number::<i32>()?, f.number::<u64>()?.cast_signed()),
            "select" => Self::Select(f.node()?),
            "table" => Self::Table(f.number()?),
            "target-fold" => Self::TargetFold { function: f.number()?, callers: f.number()? },
            "unit" => Self::Unit(f.unit()?),
            "order" => Self::Order(f.rest(Fields::number)),
            "emitted" => Self::Emitted { opcode: f.word()?, text: f.text()? },
            word => Self::Node(f.report(Notice::named(word)?)?),
        })
    }
}

impl Notice {
    fn named(word: &str) -> Option<Self> {
        Some(match word {
            "made" => Self::Made,
            "updated" => Self::Updated,
            "edited" => Self::Edited,
            "seen" => Self::Seen,
            "late" => Self::Late,
            _ => return None,
        })
    }
}

/// What is left of a line. Most fields are a few digits, too short for a search to pay.
pub(super) struct Fields<'a>(Option<&'a str>);

impl<'a> Fields<'a> {
    pub fn word(&mut self) -> Option<&'a str> {
        let rest = self.0?;
        let end = rest.bytes().position(|byte| byte == b'\t').unwrap_or(rest.len());
        self.0 = rest.get(end + 1..);
        Some(&rest[..end])
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let digit = |number: u64, byte: u8| {
            number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
        };
        self.word().filter(|word| !word.is_empty())?.bytes().try_fold(0, digit)?.try_into().ok()
    }

    pub fn known(&mut self) -> Option<u32> {
        self.number().filter(|number| *number != u32::MAX)
    }

    fn flag(&mut self) -> Option<bool> {
        Some(self.word()? == "1")
    }

    pub fn text(&mut self) -> Option<Cow<'a, str>> {
        let word = self.word()?;
        if !word.contains('\\') {
            return Some(word.into());
        }
        let mut text = String::with_capacity(word.len());
        let mut rest = word;
        while let Some((plain, escaped)) = rest.split_once('\\') {
            let mut characters = escaped.chars();
            text.push_str(plain);
            text.extend(characters.next().map(|letter| match letter {
                'n' => '\n',
                't' => '\t',
                other => other,
            }));
            rest = characters.as_str();
        }
        Some((text + rest).into())
    }

    /// LLVM's `BooleanContent`, by its number.
    fn boolean_content(&mut self) -> Option<BooleanContent> {
        use BooleanContent::{Undefined, ZeroOrNegativeOne, ZeroOrOne};
        [Undefined, ZeroOrOne, ZeroOrNegativeOne].get(self.number::<usize>()?).copied()
    }

    fn manner(&mut self) -> Option<Manner> {
        Some(match self.word()? {
            "same" => Manner::Same,
            "promoted" => Manner::Promoted,
            "promoted-float" => Manner::PromotedFloat,
            "expanded" => Manner::Expanded,
            "split" => Manner::Split,
            "widened" => Manner::Widened,
            _ => return None,
        })
    }

    fn node(&mut self) -> Option<NodeId> {
        self.number().map(NodeId)
    }

    fn value(&mut self) -> Option<Value> {
        Some(Value::new(self.node()?, self.number()?))
    }

    fn frame(&mut self) -> Option<RawFrame> {
        Some(RawFrame { address: self.number()?, function: self.number()? })
    }

    pub fn rest<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Vec<T> {
        std::iter::from_fn(|| read(self)).collect()
    }

    fn counted<T, List: FromIterator<T>>(
        &mut self,
        read: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<List> {
        (0..self.number::<u32>()?).map(|_| read(self)).collect()
    }

    fn report(&mut self, notice: Notice) -> Option<NodeReport> {
        let (id, stack, order) = (self.node()?, self.known(), self.number()?);
        let operands = self.counted(Self::value)?;
        Some(NodeReport {
            notice,
            id,
            stack,
            order,
            operands,
            text: self.number().zip(self.number()),
        })
    }

    fn unit(&mut self) -> Option<Unit> {
        let (latency, depth, height) = (self.number()?, self.number()?, self.number()?);
        let mut predecessors: Vec<UnitEdge> = self.counted(|f| {
            let unit = f.number()?;
            Some(UnitEdge { unit, kind: if f.flag()? { EdgeKind::Chain } else { EdgeKind::Data } })
        })?;
        // LLVM keeps the last of the glued nodes, and finds the others from it.
        let mut nodes = self.rest(Self::node);
        nodes.reverse();
        nodes.shrink_to_fit();
        predecessors.shrink_to_fit();
        Some(Unit { nodes, predecessors, latency, depth, height })
    }
}
