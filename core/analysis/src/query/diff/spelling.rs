//! Reading nodes so that what differs only in print, between runs or versions, reads the same.

use std::hash::{DefaultHasher, Hash};

use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{Dag, Fingerprints, Node, NodeClass, NodeId, Payload};

/// Opcodes that LLVM has renamed, or split off with the same meaning.
const RENAMED: [(&str, &str); 7] = [
    ("TargetConstant", "Constant"),
    ("ptradd", "add"),
    ("poison", "undef"),
    ("addcarry", "uaddo_carry"),
    ("subcarry", "usubo_carry"),
    ("RET_FLAG", "RET_GLUE"),
    ("RETI_FLAG", "RETI_GLUE"),
];

/// A node's opcode, without its target's prefix and under its present name.
pub(super) fn opcode(node: &Node) -> &str {
    let unqualified = node.unqualified_opcode();
    RENAMED.iter().find(|(old, _)| *old == unqualified).map_or(unqualified, |row| row.1)
}

/// An instruction without the letters for its forms of operands, which versions often rename.
pub(super) fn stem(instruction: &str) -> &str {
    if instruction.starts_with("PseudoRVVInitUndef") {
        return "INIT_UNDEF";
    }
    let name = instruction.strip_prefix("Pseudo").unwrap_or(instruction);
    let name = name.trim_start_matches(|c: char| !c.is_ascii_uppercase());
    let name = name
        .split_once("32X")
        .or(name.split_once("64X"))
        .map_or(name, |(start, _)| &name[..start.len() + 2]);
    name.split(|c: char| c.is_ascii_lowercase()).next().unwrap_or(name)
}

/// What counts as a difference between two nodes.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    pub across_versions: bool,
    /// What the compiler knows besides: flags and alignments.
    pub with_flags: bool,
}

impl Reading {
    /// Of the live nodes, oldest first. `registers` are the virtual ones that can be told apart.
    pub fn fingerprints(self, dag: &Dag, registers: &[u32]) -> Vec<(NodeId, u64)> {
        let live = dag.live_nodes();
        let describe =
            |node: &Node, hasher: &mut DefaultHasher| self.describe(node, registers, hasher);
        let mut prints = Fingerprints::describing(dag, &describe);
        dag.nodes().filter(|(id, _)| live.contains(id)).map(|(id, _)| (id, prints.of(id))).collect()
    }

    fn describe(
        self,
        node: &Node,
        registers: &[u32],
        hasher: &mut DefaultHasher,
    ) -> fn(usize) -> bool {
        let is_renamed = self.across_versions && node.class() == NodeClass::Machine;
        (if is_renamed { stem(node.opcode()) } else { opcode(node) }).hash(hasher);
        // The entry token gained a glue result, and versions differ in the type of a shift's amount.
        let has_any_type = self.across_versions && node.payload().integer().is_some();
        if !node.is(Op::EntryToken) && !has_any_type {
            node.types()
                .iter()
                .filter(|ty| !self.across_versions || **ty != Vt::Glue)
                .for_each(|ty| ty.hash(hasher));
        }
        match node.payload() {
            Payload::Memory(_) if is_renamed => {}
            Payload::Memory(access) => {
                (access.operands.iter().any(|operand| operand.is_volatile), &access.manner)
                    .hash(hasher)
            }
            // Blocks are renumbered more often than renamed.
            Payload::Block { name, .. } if !name.is_empty() => name.hash(hasher),
            // A log has the digits alone.
            Payload::Float(_) => node.details().hash(hasher),
            _ if let Some(number) = virtual_register(node) => {
                registers.binary_search(&number).ok().hash(hasher)
            }
            Payload::None => {}
            payload => payload.hash(hasher),
        }
        if self.with_flags {
            // `inbounds` goes with `ptradd`, and says nothing that `add` could.
            node.flags().without(Flags::INBOUNDS).hash(hasher);
            node.memory()
                .iter()
                .flat_map(|access| &access.operands)
                .for_each(|operand| operand.alignment.hash(hasher));
        }
        // TableGen numbers intrinsics, register classes and subregisters anew when one is added.
        match node.opcode() {
            name if name.starts_with("llvm.") && node.types().contains(&Vt::Chain) => |at| at == 1,
            name if name.starts_with("llvm.") => |at| at == 0,
            "COPY_TO_REGCLASS" | "EXTRACT_SUBREG" if self.across_versions => |at| at == 1,
            "INSERT_SUBREG" if self.across_versions => |at| at == 2,
            "SUBREG_TO_REG" | "REG_SEQUENCE" if self.across_versions => |at| at % 2 == 0,
            _ => |_| false,
        }
    }
}

/// The virtual registers of a DAG, rising. One is known by its place among them.
pub(super) fn virtual_registers(dag: &Dag) -> Vec<u32> {
    let mut numbers = Vec::from_iter(dag.nodes().filter_map(|(_, node)| virtual_register(node)));
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

fn virtual_register(node: &Node) -> Option<u32> {
    node.register()?.strip_prefix('%')?.parse().ok()
}
