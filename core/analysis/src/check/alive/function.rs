//! One side of a window as the body of a function.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use dagscope_trace::isd::{Float, Op, Vt};
use dagscope_trace::{Booleans, Manner, Node, NodeClass, NodeId, Payload, StandIn, Value};
use rustc_hash::FxHashMap;

use crate::check::state::{Side, State};
use crate::check::window::{Window, is_a_word};

/// Deeper than any step that a person would ask Alive2 about.
const MAX_DEPTH: usize = 400;

/// The error says why there is no IR.
pub type Written<T> = Result<T, String>;

/// A value of IR. It displays with its type.
#[derive(Clone, Debug)]
pub struct Term {
    pub ty: Vt,
    pub name: String,
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", type_name(self.ty), self.name)
    }
}

impl Term {
    /// In every lane.
    pub fn constant(ty: Vt, number: impl fmt::Display) -> Self {
        let name = if ty.is_vector() {
            format!("splat ({} {number})", type_name(ty.element()))
        } else {
            number.to_string()
        };
        Self { ty, name }
    }

    pub fn word(ty: Vt, word: &str) -> Self {
        Self { ty, name: word.to_owned() }
    }
}

pub fn type_name(ty: Vt) -> String {
    match ty {
        Vt::Vector { lanes, is_scalable, .. } => format!(
            "<{}{lanes} x {}>",
            if is_scalable { "vscale x " } else { "" },
            type_name(ty.element())
        ),
        Vt::Float(format) => {
            ["bfloat", "half", "float", "double", "x86_fp80", "fp128", "ppc_fp128"][format as usize]
                .to_owned()
        }
        _ => ty.to_string(),
    }
}

/// What the two functions take: the values below the window, each as a number or as a pointer.
#[derive(Default)]
pub struct Parameters(BTreeMap<(Value, bool), String>);

impl Parameters {
    pub fn list(&self) -> String {
        self.0.values().cloned().collect::<Vec<String>>().join(", ")
    }
}

pub struct Function<'f, 'a> {
    state: &'f State<'a>,
    window: &'f Window,
    side: Side,
    pub booleans: Booleans,
    parameters: &'f mut Parameters,
    declarations: &'f mut BTreeSet<String>,
    /// Of each node, its results that are data.
    results: FxHashMap<NodeId, Vec<Term>>,
    /// The values that copies give to registers.
    copied: Vec<Term>,
    lines: Vec<String>,
    /// The label of the node at hand, and how many names it has used.
    at: (String, usize),
    depth: usize,
}

impl<'f, 'a> Function<'f, 'a> {
    pub fn new(
        state: &'f State<'a>,
        window: &'f Window,
        side: Side,
        booleans: Booleans,
        parameters: &'f mut Parameters,
        declarations: &'f mut BTreeSet<String>,
    ) -> Self {
        let (results, copied, lines) = Default::default();
        Self {
            state,
            window,
            side,
            booleans,
            parameters,
            declarations,
            results,
            copied,
            lines,
            at: ("r".to_owned(), 0),
            depth: 0,
        }
    }

    /// The type that it returns, and its lines.
    pub fn body(&mut self, values: &[Value]) -> Written<(String, String)> {
        let mut returned = Vec::new();
        for value in values {
            match self.type_of(*value)? {
                Vt::Chain | Vt::Glue => self.order(*value)?,
                _ => returned.push(self.term(*value)?),
            }
        }
        returned.append(&mut self.copied);
        let (ty, result) = match &returned[..] {
            [] => ("void".to_owned(), String::new()),
            [only] => (type_name(only.ty), only.name.clone()),
            all => {
                let ty = format!(
                    "{{ {} }}",
                    all.iter().map(|term| type_name(term.ty)).collect::<Vec<String>>().join(", ")
                );
                let mut whole = "poison".to_owned();
                for (index, term) in all.iter().enumerate() {
                    whole = self
                        .instruction(
                            Vt::Untyped,
                            format!("insertvalue {ty} {whole}, {term}, {index}"),
                        )
                        .name;
                }
                (ty, whole)
            }
        };
        self.lines.push(format!("ret {ty} {result}").trim_end().to_owned());
        Ok((ty, self.lines.iter().map(|line| format!("  {line}\n")).collect()))
    }

    pub fn node(&self, id: NodeId) -> Written<&'a Node> {
        self.state.node(id, self.side).ok_or_else(|| "the DAG lacks a node".to_owned())
    }

    fn type_of(&self, value: Value) -> Written<Vt> {
        self.node(value.node)?
            .result_type(value.result)
            .ok_or_else(|| "a node lacks a result".to_owned())
    }

    /// Writes what comes before a chain.
    fn order(&mut self, chain: Value) -> Written<()> {
        let id = self.state.sources(chain, self.side)[0].node;
        let node = self.node(id)?;
        if self.is_below(id, node) || is_a_word(node) {
            Ok(())
        } else {
            self.write(id, node).map(drop)
        }
    }

    /// Whether its results are parameters.
    fn is_below(&self, id: NodeId, node: &Node) -> bool {
        let is_opaque = node.op().is_none_or(|op| op.is_address() || op == Op::CopyFromReg)
            && self.window.shares(self.state, id);
        !self.window.is_open(id) || node.class() == NodeClass::Placeholder || is_opaque
    }

    pub fn term(&mut self, value: Value) -> Written<Term> {
        let (node, ty) = (self.node(value.node)?, self.type_of(value)?);
        if !ty.is_data() || ty.element() == Vt::Float(Float::DoubleDouble) {
            return Err(format!("{} has a type that IR lacks", node.label()));
        } else if let Some(stand_in) = self.state.stand_in(value, self.side) {
            return self.deeper(|this| this.reassembled(stand_in, ty));
        } else if let Some(constant) = constant(node, ty) {
            return Ok(constant);
        } else if self.is_below(value.node, node) {
            return Ok(Term { ty, name: self.parameter(value, Some(ty)) });
        }
        let number = node.types()[..value.result as usize].iter().filter(|ty| ty.is_data()).count();
        self.write(value.node, node)?.get(number).cloned().ok_or_else(|| no_form(node))
    }

    /// A pointer if it has no type.
    fn parameter(&mut self, value: Value, ty: Option<Vt>) -> String {
        let result = if value.result > 0 { format!(".{}", value.result) } else { String::new() };
        let name = format!(
            "%{}{result}{}",
            self.label(value.node),
            if ty.is_none() { ".ptr" } else { "" }
        );
        self.parameters.0.insert(
            (value, ty.is_none()),
            format!("{} {name}", ty.map_or("ptr".to_owned(), type_name)),
        );
        name
    }

    fn label(&self, id: NodeId) -> String {
        match self.node(id).map(Node::label) {
            Ok(dagscope_trace::Label::Number(number)) => format!("t{number}"),
            _ => format!("n{}", id.index()),
        }
    }

    /// An address as a pointer and the offsets that are added to it.
    pub fn pointer(&mut self, address: Value) -> Written<String> {
        let node = self.node(address.node)?;
        let is_sum = node.is(Op::Add)
            || node.is(Op::PtrAdd)
            || (node.is(Op::Or) && node.flag_list().contains("disjoint"));
        match node.operands() {
            _ if self.is_below(address.node, node) => Ok(self.parameter(address, None)),
            &[base, offset] if is_sum => {
                let (base, offset) = (self.deeper(|this| this.pointer(base))?, self.term(offset)?);
                Ok(self
                    .instruction(Vt::Untyped, format!("getelementptr i8, ptr {base}, {offset}"))
                    .name)
            }
            _ => Err(format!("the address {} is no pointer with an offset", node.label())),
        }
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Written<T>) -> Written<T> {
        self.depth += 1;
        let result =
            if self.depth > MAX_DEPTH { Err("it is too deep".to_owned()) } else { work(self) };
        self.depth -= 1;
        result
    }

    fn write(&mut self, id: NodeId, node: &'a Node) -> Written<Vec<Term>> {
        if let Some(known) = self.results.get(&id) {
            return Ok(known.clone());
        }
        let outer = std::mem::take(&mut self.at);
        self.at.0 = self.label(id);
        let results = self.deeper(|this| {
            for operand in node.operands() {
                if matches!(this.type_of(*operand)?, Vt::Chain | Vt::Glue) {
                    this.order(*operand)?;
                }
            }
            match (node.op(), node.operands()) {
                (Some(Op::EntryToken | Op::TokenFactor), _) => Ok(Vec::new()),
                (Some(Op::CopyToReg), &[_, _, value, ..]) => {
                    this.term(value).map(|term| this.copied.push(term)).map(|()| Vec::new())
                }
                _ => this.operation(node),
            }
        })?;
        self.at = outer;
        self.results.insert(id, results.clone());
        Ok(results)
    }

    fn reassembled(&mut self, stand_in: &StandIn, ty: Vt) -> Written<Term> {
        let low = self.term(stand_in.parts[0])?;
        Ok(match stand_in.manner {
            Manner::Same | Manner::Promoted if low.ty.bits() == ty.bits() => {
                self.cast("bitcast", &low, ty)
            }
            Manner::Same | Manner::Promoted => {
                let bits =
                    self.resized(&low, ty.with_element(Vt::Int(ty.element().bits())), "zext");
                self.cast("bitcast", &bits, ty)
            }
            Manner::PromotedFloat => self.cast("fptrunc", &low, ty),
            Manner::Expanded => {
                self.term(stand_in.parts[1]).map(|high| self.pair(&low, &high, ty))?
            }
            Manner::Split => {
                self.term(stand_in.parts[1]).map(|high| self.concatenated(&[low, high], ty))?
            }
            Manner::Widened => {
                self.call("vector.extract", ty, &[ty, low.ty], &[low, Term::constant(Vt::I64, 0)])
            }
        })
    }

    /// Adds a line, and names its result after the node at hand.
    pub fn instruction(&mut self, ty: Vt, text: String) -> Term {
        let (label, count) = &mut self.at;
        let name = if *count == 0 { format!("%{label}") } else { format!("%{label}_{count}") };
        *count += 1;
        self.lines.push(format!("{name} = {text}"));
        Term { ty, name }
    }

    pub fn effect(&mut self, text: String) {
        self.lines.push(text);
    }

    /// Calls an intrinsic whose name ends in the types of `overloads`.
    pub fn call(&mut self, name: &str, ty: Vt, overloads: &[Vt], arguments: &[Term]) -> Term {
        let call = self.call_text(name, &type_name(ty), overloads, arguments);
        self.instruction(ty, format!("call {call}"))
    }

    /// Declares the intrinsic, and gives a call of it from its type on.
    pub fn call_text(
        &mut self,
        name: &str,
        ty: &str,
        overloads: &[Vt],
        arguments: &[Term],
    ) -> String {
        let name =
            overloads.iter().fold(format!("{ty} @llvm.{name}"), |name, ty| format!("{name}.{ty}"));
        let list = |text: fn(&Term) -> String| {
            arguments.iter().map(text).collect::<Vec<String>>().join(", ")
        };
        self.declarations.insert(format!("declare {name}({})", list(|term| type_name(term.ty))));
        format!("{name}({})", list(Term::to_string))
    }
}

pub fn no_form(node: &Node) -> String {
    format!("{} is {}, which IR has no form for", node.label(), node.opcode())
}

fn constant(node: &Node, ty: Vt) -> Option<Term> {
    match (node.payload(), ty) {
        (Payload::Integer(number), Vt::Int(1)) => {
            Some(Term::word(ty, if number.bit(0) { "true" } else { "false" }))
        }
        (Payload::Integer(number), _) => Some(Term::constant(ty, number)),
        (&Payload::Float(Some(bits)), Vt::Float(format)) => Some(Term::constant(
            ty,
            match format {
                Float::BFloat => format!("0xR{bits:04X}"),
                Float::Half => format!("0xH{bits:04X}"),
                Float::Single => {
                    format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits())
                }
                Float::Double => format!("0x{bits:016X}"),
                Float::X87 => format!("0xK{bits:020X}"),
                Float::Quad | Float::DoubleDouble => format!("0xL{:032X}", bits.rotate_left(64)),
            },
        )),
        _ if node.is(Op::Undef) || node.is(Op::Poison) => Some(Term::word(ty, node.opcode())),
        _ => None,
    }
}
