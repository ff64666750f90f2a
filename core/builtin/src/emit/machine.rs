//! Machine instructions on virtual registers, and their text in the form of LLVM's machine IR.

use std::fmt::{self, Write};

use dagscope_trace::isd::{Op, mask};
use dagscope_trace::{Diagnostic, Text};
use smallvec::SmallVec;

use crate::dag::{Payload, Register};
use crate::function::{FunctionInfo, Phi};
use crate::target::{ParameterKind, Standard, Target};

/// The code of one function, filled in a block at a time.
#[derive(Clone, Debug, Default)]
pub(crate) struct MachineFunction {
    /// By block number. `None` for a block that nothing reaches.
    pub blocks: Vec<Option<MachineBlock>>,
    /// About code that is known to be wrong.
    pub warnings: Vec<Diagnostic>,
    /// The class of each virtual register.
    pub(super) classes: Vec<u16>,
}

/// The instructions of a block. Its phis are in the [`FunctionInfo`].
#[derive(Clone, Debug, Default)]
pub(crate) struct MachineBlock {
    pub instructions: Vec<MachineInstruction>,
    /// A line for each phi and then for each instruction.
    pub(super) lines: Vec<Text>,
}

#[derive(Clone, Debug)]
pub(crate) struct MachineInstruction {
    pub op: Op,
    /// One for each output but the flags.
    pub results: SmallVec<[Register; 2]>,
    /// One for each parameter but the flags, then the registers that a call or return reads.
    /// An integer is extended by its sign.
    pub operands: Vec<Payload>,
}

impl MachineBlock {
    /// The text of instruction number `index`.
    pub fn line_of(&self, index: usize) -> &str {
        &self.lines[self.lines.len() - self.instructions.len() + index]
    }
}

impl MachineFunction {
    pub fn class_of(&self, vreg: u32) -> u16 {
        self.classes[vreg as usize]
    }

    /// Gives the virtual registers that have no class yet the one for their type.
    pub(super) fn assign_classes(&mut self, target: &Target, info: &FunctionInfo) {
        let new = &info.vregs[self.classes.len()..];
        self.classes.extend(new.iter().map(|ty| target.registers.class_for(*ty).unwrap_or(0)));
    }

    /// The whole function, as `llc -print-after=finalize-isel` lays it out.
    pub fn text(&self, target: &Target, info: &FunctionInfo) -> String {
        let mut text = format!("# Machine code for function {}:\n", info.name);
        if !info.frame.is_empty() {
            text.push_str("Frame Objects:\n");
        }
        for (index, object) in info.frame.iter().enumerate() {
            let _ = write!(text, "  fi#{index}: size={}, align={}", object.size, object.align);
            let fixed = object.incoming_offset.map(|at| format!(", fixed, at location [SP+{at}]"));
            let _ = writeln!(text, "{}", fixed.unwrap_or_default());
        }
        if !info.live_ins.is_empty() {
            let live_in = |(register, vreg): &(u16, u32)| {
                format!("${} in %{vreg}", target.register_name(*register))
            };
            let live_ins: Vec<String> = info.live_ins.iter().map(live_in).collect();
            let _ = writeln!(text, "Function Live Ins: {}", live_ins.join(", "));
        }
        for (number, (block, about)) in self.blocks.iter().zip(&info.blocks).enumerate() {
            let Some(block) = block else { continue };
            let dot = if about.name.is_empty() { "" } else { "." };
            let _ = writeln!(text, "\nbb.{number}{dot}{}:", about.name);
            block.lines.iter().for_each(|line| text.extend(["  ", line, "\n"]));
        }
        text + &format!("\n# End machine code for function {}.\n", info.name)
    }
}

/// Writes the lines of one function.
pub(super) struct Listing<'a> {
    pub target: &'a Target,
    pub function: &'a MachineFunction,
}

impl Listing<'_> {
    pub fn phi(&self, phi: &Phi) -> Text {
        let mut line = String::new();
        let _ = self.register(&mut line, Register::Virtual(phi.dest), true);
        line.push_str(" = PHI");
        for (index, (vreg, block)) in phi.incoming.iter().enumerate() {
            let _ = write!(line, "{} %{vreg}, %bb.{block}", if index == 0 { "" } else { "," });
        }
        line.into()
    }

    pub fn instruction(&self, instruction: &MachineInstruction) -> Text {
        let mut line = String::with_capacity(48);
        // Writing to a string cannot fail.
        let _ = self.write(&mut line, instruction);
        line.into()
    }

    fn write(&self, out: &mut String, instruction: &MachineInstruction) -> fmt::Result {
        let Some(definition) = self.target.definition(instruction.op) else { return Ok(()) };
        for (index, result) in instruction.results.iter().enumerate() {
            self.register(out, *result, true)?;
            out.push_str(if index + 1 == instruction.results.len() { " = " } else { ", " });
        }
        out.push_str(&definition.name);
        let mut separator = " ";
        let mut next = |out: &mut String| out.push_str(std::mem::replace(&mut separator, ", "));
        let named = definition.parameters.len() - usize::from(definition.reads_flags());
        for (index, operand) in instruction.operands.iter().enumerate() {
            next(out);
            out.push_str(if index < named { "" } else { "implicit " });
            match (operand, definition.parameters.get(index)) {
                (Payload::Bits(at), Some(ParameterKind::Subregister)) => {
                    write!(out, "%subreg.{}", self.target.registers.subregisters[*at as usize].0)
                }
                (Payload::Bits(bits), Some(ParameterKind::Immediate(Some(field))))
                    if !field.is_signed =>
                {
                    write!(out, "{}", bits & mask(field.bits))
                }
                (Payload::Register(register), _) => {
                    self.register(out, *register, instruction.op == Standard::Copy.op())
                }
                _ => write_constant(out, operand),
            }?;
        }
        let flags = self.target.registers.flags.as_deref().unwrap_or_default();
        for (is_so, how) in
            [(definition.sets_flags(), "implicit-def"), (definition.reads_flags(), "implicit")]
        {
            if is_so {
                next(out);
                write!(out, "{how} ${flags}")?;
            }
        }
        Ok(())
    }

    fn register(&self, out: &mut String, register: Register, with_class: bool) -> fmt::Result {
        match register {
            Register::Physical(number) => write!(out, "${}", self.target.register_name(number)),
            Register::Virtual(vreg) if with_class => {
                let class =
                    &self.target.registers.classes[usize::from(self.function.class_of(vreg))];
                write!(out, "%{vreg}:{}", class.name)
            }
            Register::Virtual(vreg) => write!(out, "%{vreg}"),
        }
    }
}

fn write_constant(out: &mut String, operand: &Payload) -> fmt::Result {
    match operand {
        Payload::Bits(bits) => write!(out, "{}", *bits as i128),
        Payload::Global { name, .. } => write!(out, "@{name}"),
        Payload::Symbol(name) => write!(out, "&{name}"),
        Payload::Frame(index) => write!(out, "%stack.{index}"),
        Payload::Pool { ty, bits } => write!(out, "%const.{ty}.{bits:#x}"),
        Payload::Block { number, .. } => write!(out, "%bb.{number}"),
        Payload::Condition(condition) => write!(out, "{condition}"),
        _ => out.write_str("_"),
    }
}
