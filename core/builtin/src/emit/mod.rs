//! Writes a scheduled DAG out as machine instructions. LLVM's `InstrEmitter`.
//!
//! Every result gets a new virtual register. An operand that needs a smaller class than its
//! register has narrows that register's class if it can, and is copied otherwise.

mod machine;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub(crate) use machine::{MachineFunction, MachineInstruction};

use dagscope_trace::isd::{Op, Vt, sign_extend};
use dagscope_trace::{
    Diagnostic, Failure, FailureKind, Instruction, NodeId, Severity, StepDetail, Value,
};

use self::machine::{Listing, MachineBlock};
use super::dag::{Dag, Payload, Register, cause};
use super::function::FunctionInfo;
use super::schedule::{Clobber, is_passive};
use super::target::{ParameterKind, Place, Standard, Target};

/// As in LLVM, a class is not narrowed to fewer registers than this.
const MIN_NARROWED_CLASS: usize = 4;

/// Adds the block to `function`. The DAG's recording tells its number and its schedule.
pub(crate) fn run(
    dag: &mut Dag,
    target: &Target,
    info: &mut FunctionInfo,
    function: &mut MachineFunction,
) -> Result<(), Box<Failure>> {
    let number = dag.recording().block_number.unwrap_or(0) as usize;
    let schedule = dag.recording().schedule.iter();
    let in_units =
        schedule.flat_map(|all| all.order.iter().map(|unit| (*unit, &all.units[*unit].nodes)));
    let order: Vec<(usize, NodeId)> =
        in_units.flat_map(|(unit, nodes)| nodes.iter().map(move |id| (unit, *id))).collect();
    for clobber in Clobber::find(dag, target, order.iter().map(|(_, id)| *id)) {
        let message = format!("in {}, {}", dag.recording().title(), clobber.describe(dag));
        function.warnings.push(Diagnostic::new(Severity::Warning, message));
    }

    function.assign_classes(target, info);
    let (first_local, registers) = (info.vregs.len() as u32, FxHashMap::default());
    let mut emitter =
        Emitter { dag, target, info, function, first_local, registers, code: Vec::new() };
    if number == 0 {
        for (physical, vreg) in emitter.info.live_ins.clone() {
            emitter.copy(Register::Virtual(vreg), Payload::Register(Register::Physical(physical)));
        }
    }
    let mut ends = vec![emitter.code.len()];
    for (_, id) in &order {
        emitter.node(*id)?;
        ends.push(emitter.code.len());
    }
    let instructions = emitter.code;

    let (listing, phis) = (Listing { target, function }, &info.blocks[number].phis);
    let lines = phis.iter().map(|phi| listing.phi(phi));
    let lines: Vec<_> =
        lines.chain(instructions.iter().map(|own| listing.instruction(own))).collect();
    let recorded =
        lines.iter().map(|text| Instruction { text: text.clone(), ..Instruction::default() });
    dag.recording_mut().instructions = recorded.collect();
    ends.iter_mut().for_each(|end| *end += phis.len());
    record(dag, &order, &ends);
    function.blocks.resize(function.blocks.len().max(info.blocks.len()), None);
    function.blocks[number] = Some(MachineBlock { instructions, lines });
    Ok(())
}

/// Makes a step of each node that gave instructions. Those of `order[n]` start at `ends[n]`.
fn record(dag: &mut Dag, order: &[(usize, NodeId)], ends: &[usize]) {
    let detail = |emitted: Range<usize>| Some(StepDetail { emitted, ..StepDetail::default() });
    if ends[0] > 0 {
        let reason = "Arguments and values from other blocks arrive in virtual registers.";
        dag.step_with(cause("emit-block-entry", reason), None, detail(0..ends[0]));
    }
    let plain =
        cause("emit", "The node becomes an instruction, with a virtual register for each result.");
    let copy =
        cause("emit-copy", "A value that enters or leaves the DAG is copied between registers.");
    let classed =
        cause("emit", "An operand needs a register of another class, so a copy comes first.");
    for (&(unit, id), bounds) in order.iter().zip(ends.windows(2)) {
        let emitted = bounds[0]..bounds[1];
        for instruction in &mut dag.recording_mut().instructions[emitted.clone()] {
            instruction.node = Some(id);
            instruction.unit = Some(unit);
        }
        let cause = match emitted.len() {
            0 => continue,
            _ if !dag[id].op.is_machine() => &copy,
            1 => &plain,
            _ => &classed,
        };
        dag.step_with(cause.clone(), Some(id), detail(emitted));
    }
}

struct Emitter<'a> {
    dag: &'a Dag,
    target: &'a Target,
    info: &'a mut FunctionInfo,
    function: &'a mut MachineFunction,
    /// The virtual registers from this one on are used in this block alone.
    first_local: u32,
    registers: FxHashMap<Value, u32>,
    code: Vec<MachineInstruction>,
}

impl Emitter<'_> {
    fn node(&mut self, id: NodeId) -> Result<(), Box<Failure>> {
        let node = &self.dag[id];
        let register = node.operands.get(1).map(|operand| &self.dag[*operand].payload);
        match (node.op, register) {
            (Op::TokenFactor, _) => {}
            (Op::CopyFromReg, Some(&Payload::Register(Register::Virtual(vreg)))) => {
                self.registers.insert(Value::new(id, 0), vreg);
            }
            (Op::CopyFromReg, Some(physical)) => {
                let result = self.result(Value::new(id, 0), None)?;
                self.copy(result, physical.clone());
            }
            (Op::CopyToReg, Some(&Payload::Register(to))) => {
                let from = self.operand(node.operands[2])?;
                self.copy(to, from);
            }
            _ => return self.instruction(id),
        }
        Ok(())
    }

    fn instruction(&mut self, id: NodeId) -> Result<(), Box<Failure>> {
        let (dag, node) = (self.dag, &self.dag[id]);
        let definition =
            self.target.definition(node.op).ok_or_else(|| broken(id, "was not selected"))?;
        let is_written = |value: &&Value| {
            dag.ty(**value).is_data() || matches!(dag[**value].op, Op::BasicBlock | Op::Condition)
        };
        let mut operands = Vec::with_capacity(node.operands.len());
        for value in node.operands.iter().filter(is_written) {
            let operand = match (self.operand(*value)?, definition.parameters.get(operands.len())) {
                (
                    Payload::Register(Register::Virtual(vreg)),
                    Some(ParameterKind::Register(class, _)),
                ) => Payload::Register(Register::Virtual(self.constrained(vreg, *class))),
                (operand, _) => operand,
            };
            operands.push(operand);
        }
        let (mut op, mut chosen) = (node.op, None);
        if op == Standard::CopyToRegclass.op()
            && let Some(Payload::Bits(class)) = operands.pop()
        {
            op = Standard::Copy.op();
            chosen = Some(class as u16);
        }
        let mut results = SmallVec::new();
        for (index, place) in (0..).zip(definition.value_places()) {
            let class = if let Place::Class(class) = place { Some(class) } else { chosen };
            results.push(self.result(Value::new(id, index), class)?);
        }
        self.code.push(MachineInstruction { op, results, operands });
        Ok(())
    }

    fn operand(&self, value: Value) -> Result<Payload, Box<Failure>> {
        if !is_passive(self.dag, value.node) {
            let vreg = self
                .registers
                .get(&value)
                .ok_or_else(|| broken(value.node, "is used before it is made"))?;
            return Ok(Payload::Register(Register::Virtual(*vreg)));
        }
        Ok(match (&self.dag[value].payload, self.dag.ty(value)) {
            (Payload::Bits(bits), Vt::Int(width)) => {
                Payload::Bits(sign_extend(*bits, width) as u128)
            }
            (payload, _) => payload.clone(),
        })
    }

    /// A new register for a result, of this class or else of the one for its type.
    fn result(&mut self, value: Value, class: Option<u16>) -> Result<Register, Box<Failure>> {
        let ty = self.dag.ty(value);
        let class = class.or_else(|| self.target.registers.class_for(ty));
        let class = class
            .ok_or_else(|| broken(value.node, &format!("has type {ty}, which no class holds")))?;
        let vreg = self.new_register(ty, class);
        self.registers.insert(value, vreg);
        Ok(Register::Virtual(vreg))
    }

    fn new_register(&mut self, ty: Vt, class: u16) -> u32 {
        self.function.classes.push(class);
        self.info.new_vreg(ty)
    }

    /// A register of class `needed` that holds what `vreg` does.
    fn constrained(&mut self, vreg: u32, needed: u16) -> u32 {
        let own = self.function.class_of(vreg);
        let [wide, narrow] =
            [own, needed].map(|class| &self.target.registers.classes[usize::from(class)]);
        if own == needed || narrow.includes(wide) {
            return vreg;
        }
        if vreg >= self.first_local
            && wide.includes(narrow)
            && narrow.members.len() >= MIN_NARROWED_CLASS
        {
            self.function.classes[vreg as usize] = needed;
            return vreg;
        }
        let copy = self.new_register(narrow.types[0], needed);
        self.copy(Register::Virtual(copy), Payload::Register(Register::Virtual(vreg)));
        copy
    }

    fn copy(&mut self, to: Register, from: Payload) {
        let op = Standard::Copy.op();
        self.code.push(MachineInstruction { op, results: smallvec![to], operands: vec![from] });
    }
}

fn broken(id: NodeId, what: &str) -> Failure {
    Failure::new(FailureKind::Crash, format!("Cannot emit t{}: it {what}", id.index()), Some(id))
}
