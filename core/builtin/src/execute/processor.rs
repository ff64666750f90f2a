//! Runs machine instructions, one after another, each as its target declares it.
//!
//! Every call has its own virtual registers. Physical registers, the flags and memory are shared,
//! and a call spoils the flags.

use dagscope_semantics::term::{Domain, evaluate};
use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Meaning, Monitor};
use smallvec::SmallVec;

use super::memory::Memory;
use super::operands::Operands;
use super::{Executable, GARBAGE, Outcome};
use crate::dag::{Payload, Register};
use crate::emit::MachineInstruction;
use crate::ir::GlobalId;
use crate::target::{Effect, Standard};

/// A run ends after so many instructions.
const MAX_STEPS: u64 = 20_000_000;
/// The most virtual registers and frame objects of all the calls in progress.
const MAX_CELLS: usize = 16 << 20;
const STEPS_BETWEEN_POLLS: u64 = 1 << 14;

pub(super) struct Processor<'a> {
    pub code: &'a Executable,
    /// See [`Executable::functions_by_global`].
    pub function_of: Vec<Option<usize>>,
    pub memory: Memory,
    pub physical: Vec<u64>,
    pub steps: u64,
    pub flags: u128,
    /// For each call in progress, its virtual registers and then the addresses of its frame objects.
    cells: Vec<u64>,
    callers: Vec<CallFrame>,
    frame: CallFrame,
}

/// A call in progress.
#[derive(Clone, Copy, Default)]
struct CallFrame {
    function: usize,
    block: u32,
    next: usize,
    /// Where its cells begin, and where among them the frame objects do.
    registers: usize,
    objects: usize,
    stack_on_entry: u64,
}

impl<'a> Processor<'a> {
    pub fn new(code: &'a Executable, memory: Memory) -> Self {
        let mut physical = vec![GARBAGE as u64; code.target.registers.names.len()];
        code.target.registers.zeros.iter().for_each(|zero| physical[usize::from(*zero)] = 0);
        physical[usize::from(code.target.convention.stack_pointer)] = memory.stack().end;
        let (cells, callers, frame) = Default::default();
        let function_of = code.functions_by_global();
        Self {
            code,
            function_of,
            memory,
            physical,
            steps: 0,
            flags: GARBAGE,
            cells,
            callers,
            frame,
        }
    }

    pub fn stack_pointer(&self) -> u64 {
        self.physical[usize::from(self.code.target.convention.stack_pointer)]
    }

    fn set_stack_pointer(&mut self, address: u64) {
        self.physical[usize::from(self.code.target.convention.stack_pointer)] = address;
    }

    /// Moves the stack pointer down, and gives the address of the room that this makes.
    pub fn push(&mut self, size: u64, align: u64) -> Outcome<u64> {
        let lowered =
            self.stack_pointer().checked_sub(size).map(|address| address - address % align.max(1));
        let address = lowered.filter(|address| *address >= self.memory.stack().start);
        let address = address.ok_or("the stack overflows")?;
        self.set_stack_pointer(address);
        Ok(address)
    }

    /// Runs a function, whose arguments are in place, until it returns.
    pub fn run(&mut self, function: usize, monitor: &Monitor) -> Outcome<()> {
        self.enter(function)?;
        while !self.callers.is_empty() {
            let CallFrame { function, block, next, .. } = self.frame;
            let (info, machine) = &self.code.functions[function];
            let located = |why| format!("in @{}, %bb.{block}: {why}", info.name);
            let lowered = machine.blocks.get(block as usize).and_then(Option::as_ref);
            let lowered =
                lowered.ok_or_else(|| located("the code runs past `unreachable`".to_owned()))?;
            self.frame.next += 1;
            self.steps += 1;
            if self.steps > MAX_STEPS {
                return Err(located(format!("it is still running after {MAX_STEPS} instructions")));
            }
            if self.steps.is_multiple_of(STEPS_BETWEEN_POLLS) && monitor.is_cancelled() {
                return Err("cancelled".to_owned());
            }
            match lowered.instructions.get(next) {
                Some(instruction) => self
                    .execute(instruction)
                    .map_err(|why| located(format!("`{}`: {why}", lowered.line_of(next))))?,
                None => self.jump(block + 1).map_err(located)?,
            }
        }
        Ok(())
    }

    /// Starts a call, which [`Self::run`] then carries on with.
    pub fn enter(&mut self, function: usize) -> Outcome<()> {
        let (info, _) = &self.code.functions[function];
        if self.cells.len() > MAX_CELLS {
            return Err("the stack overflows".to_owned());
        }
        let (registers, stack_on_entry) = (self.cells.len(), self.stack_pointer());
        let objects = registers + info.vregs.len();
        self.cells.resize(objects, GARBAGE as u64);
        // Room for the return address, so that endless recursion ends.
        self.push(self.code.target.layout.pointer_size, 1)?;
        for object in &info.frame {
            let address = match object.incoming_offset {
                Some(offset) => stack_on_entry + offset,
                None => self.push(object.size, object.align)?,
            };
            self.cells.push(address);
        }
        self.push(0, self.code.target.convention.stack_align)?;
        let frame = CallFrame { function, block: 0, next: 0, registers, objects, stack_on_entry };
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    fn leave(&mut self) {
        self.cells.truncate(self.frame.registers);
        self.set_stack_pointer(self.frame.stack_on_entry);
        self.frame = self.callers.pop().unwrap_or_default();
    }

    /// Goes to the start of a block, whose phis all take their values at once.
    fn jump(&mut self, to: u32) -> Outcome<()> {
        let (info, _) = &self.code.functions[self.frame.function];
        let cells = &mut self.cells[self.frame.registers..];
        let mut taken: SmallVec<[(u32, u64); 8]> = SmallVec::new();
        for phi in info.blocks.get(to as usize).iter().flat_map(|block| &block.phis) {
            let incoming = phi.incoming.iter().find(|(_, from)| *from == self.frame.block);
            let (vreg, _) = incoming
                .ok_or_else(|| format!("it goes on to %bb.{to}, which does not expect it"))?;
            taken.push((phi.dest, cells[*vreg as usize]));
        }
        taken.into_iter().for_each(|(dest, value)| cells[dest as usize] = value);
        self.frame.block = to;
        self.frame.next = 0;
        Ok(())
    }

    pub fn read(&self, operand: &Payload) -> u128 {
        let cell = |at: usize| u128::from(self.cells[at]);
        match *operand {
            Payload::Register(Register::Virtual(vreg)) => {
                cell(self.frame.registers + vreg as usize)
            }
            Payload::Register(Register::Physical(number)) => {
                self.physical[usize::from(number)].into()
            }
            Payload::Frame(index) => cell(self.frame.objects + index as usize),
            Payload::Global { index, .. } => self.memory.address_of(GlobalId(index)).into(),
            Payload::Pool { ty, bits } => self.memory.pool_address(ty, bits).into(),
            Payload::Bits(bits) => bits,
            Payload::Block { number, .. } => number.into(),
            _ => GARBAGE,
        }
    }

    fn write(&mut self, register: Register, bits: u128) {
        match register {
            Register::Physical(number) => self.physical[usize::from(number)] = bits as u64,
            Register::Virtual(vreg) => {
                self.cells[self.frame.registers + vreg as usize] = bits as u64
            }
        }
    }

    pub fn width_of(&self, register: Register) -> u32 {
        let Register::Virtual(vreg) = register else { return 64 };
        let class = self.code.functions[self.frame.function].1.class_of(vreg);
        self.code.target.registers.classes[usize::from(class)].bits()
    }

    fn execute(&mut self, instruction: &MachineInstruction) -> Outcome<()> {
        let target = &self.code.target;
        let definition = target.definition(instruction.op).ok_or("it is no instruction")?;
        self.apply(definition.meaning.as_ref().ok_or("it has no meaning")?, instruction)?;
        let first = || self.read(&instruction.operands[0]);
        match (definition.effect, Standard::of(instruction.op)) {
            (Some(Effect::Trap), _) => return Err("the program traps".to_owned()),
            (Some(Effect::Return), _) => {
                self.flags = GARBAGE;
                self.leave();
            }
            (Some(Effect::Call), _) => {
                let address = first() & target.pointer.mask();
                self.flags = GARBAGE;
                self.call(&instruction.operands[0], address)?;
            }
            (_, Some(Standard::CallStackDown)) => drop(self.push(first() as u64, 1)?),
            (_, Some(Standard::CallStackUp)) => {
                self.set_stack_pointer(self.stack_pointer().wrapping_add(first() as u64));
            }
            _ => {}
        }
        Ok(())
    }

    /// Computes all that an instruction's meaning says, and only then changes anything.
    fn apply(&mut self, meaning: &Meaning, instruction: &MachineInstruction) -> Outcome<()> {
        let domain = &mut Operands { processor: self, operands: &instruction.operands };
        let mut results: SmallVec<[u128; 2]> = SmallVec::new();
        for term in &meaning.results {
            let value = evaluate(domain, term)?;
            results.push(domain.resize(value, Vt::I64, Op::AnyExtend)?.bits());
        }
        let flags = meaning.glue.as_ref().map(|term| evaluate(domain, term)).transpose()?;
        let mut destination = None;
        if let Some((condition, block)) = &meaning.branch
            && evaluate(domain, condition)?.bits() == 1
        {
            destination = Some(domain.operand(*block)?.bits() as u32);
        }
        if let Some((address, value)) = &meaning.store {
            let value = evaluate(domain, value)?;
            let address = evaluate(domain, address)?.bits() as u64;
            let ty = domain.type_of(value);
            self.memory.store(address, ty, value.bits())?;
        }
        if let Some(flags) = flags {
            self.flags = flags.bits();
        }
        for (register, bits) in instruction.results.iter().zip(results) {
            self.write(*register, bits);
        }
        destination.map_or(Ok(()), |block| self.jump(block))
    }
}
