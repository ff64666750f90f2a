//! The graph of one block after one pass, and the step that leads to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use dagscope_trace::{
    Cause, Evidence, FunctionFacts, Label, Node, NodeClass, NodeId, NodeText, Provenance, Recorder,
    Recording, Stage, Text, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::instruction::{Instruction, Register, type_name};
use super::leaf::Leaf;
use super::{Context, Function};

/// A combine looks into other blocks too. So many levels of a value from there are part of the graph.
const LEVELS_FROM_OTHER_BLOCKS: usize = 3;

/// What a node is in every pass.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Key {
    Entry,
    /// By its first line.
    Instruction(u32),
    Leaf(Leaf),
    /// The value that a register has when the block begins.
    Read(String),
    /// The copy of a value for other blocks.
    Write(String),
    FallThrough,
}

pub(super) struct BlockGraph {
    recorder: Recorder,
    ids: FxHashMap<Key, NodeId>,
    /// The registers of other blocks that the first graph has. A pass that brings another one in may
    /// know what holds on the way here, so that one stays unknown.
    followed: FxHashSet<String>,
}

impl BlockGraph {
    pub fn new(function: Text, name: &str, number: u32, facts: &FunctionFacts) -> Self {
        let mut recorder = Recorder::new(function, name);
        recorder.recording_mut().block_number = Some(number);
        recorder.recording_mut().facts = facts.clone();
        Self { recorder, ids: FxHashMap::default(), followed: FxHashSet::default() }
    }

    /// `unfinished` is the stage that llc stopped in, which may have changed nothing here.
    pub fn finish(mut self, unfinished: Option<&Stage>) -> Recording {
        if let Some(stage) = unfinished.filter(|stage| {
            self.recorder
                .recording()
                .stages()
                .last()
                .is_some_and(|last| last.stage.name() != stage.name())
        }) {
            self.recorder.begin_stage(stage.clone());
        }
        self.recorder.finish()
    }

    pub fn record<'a>(
        &mut self,
        context: &mut Context<'a>,
        function: &Function<'a>,
        block: usize,
        (stage, cause): (&Stage, &Arc<Cause>),
        is_finished: bool,
    ) {
        let (nodes, values, chain) =
            (BTreeMap::new(), FxHashMap::default(), Value::new(NodeId(0), 0));
        let mut builder = Builder { graph: self, context, function, block, nodes, values, chain };
        let listed = builder.build();
        let (nodes, root) = (builder.nodes, builder.chain);
        let (old, recorder) = (self.recorder.dag().clone(), &mut self.recorder);
        recorder.set_evidence(if context.passes.is_inferred {
            Evidence::Dump
        } else {
            Evidence::Observed
        });
        old.nodes()
            .filter(|(id, _)| !nodes.contains_key(id))
            .for_each(|(id, _)| recorder.remove(id));
        let mut replaced = BTreeMap::new();
        for (id, node) in &nodes {
            let kept = old.node(*id).filter(|old| {
                old.opcode() == node.opcode() && old.operands().len() == node.operands().len()
            });
            let moves = kept.into_iter().flat_map(|old| old.operands().iter().zip(node.operands()));
            replaced.extend(moves.filter(|(old, _)| !nodes.contains_key(&old.node)));
            recorder.put(*id, node.clone());
        }
        recorder.set_root(Some(root));
        recorder.recording_mut().instructions = listed;
        if !recorder.has_changes() {
            return;
        }
        let is_inner = |id: &NodeId| old.node(*id).is_some_and(|node| !node.is_leaf());
        // A leaf is its user's way to name something, so the user is what changed.
        replaced.retain(|old: &&Value, _| is_inner(&old.node));
        replaced.iter().for_each(|(old, new): (_, &&Value)| recorder.replaced(**old, **new));
        let first_changed = recorder
            .open_edits()
            .find(|(id, before, after)| before != after && is_inner(id))
            .map(|it| it.0);
        recorder.begin_stage(stage.clone());
        recorder.commit_shared(
            Arc::clone(cause),
            replaced.keys().map(|old| old.node).next().or(first_changed),
            None,
        );
        if is_finished {
            recorder.end_stage();
        }
    }
}

struct Builder<'b, 'a> {
    graph: &'b mut BlockGraph,
    context: &'b mut Context<'a>,
    function: &'b Function<'a>,
    block: usize,
    nodes: BTreeMap<NodeId, Node>,
    values: FxHashMap<&'a str, Value>,
    chain: Value,
}

impl<'a> Builder<'_, 'a> {
    /// Returns the block's instructions, each with its node.
    fn build(&mut self) -> Vec<dagscope_trace::Instruction> {
        self.chain = self.add(
            Key::Entry,
            None,
            NodeText { opcode: "EntryToken", types: "ch", ..NodeText::default() },
            &[],
            None,
        );
        let block = &self.function.blocks[self.block];
        let ending = block
            .instructions
            .iter()
            .position(|(_, it)| it.is_branch())
            .unwrap_or(block.instructions.len());
        let mut listed = Vec::new();
        for at in 0..=block.instructions.len() {
            if at == ending {
                self.write_escaping(ending);
            }
            let Some((line, instruction)) = block.instructions.get(at) else { break };
            let node = Some(self.instruction(*line, instruction, LEVELS_FROM_OTHER_BLOCKS).node);
            listed.push(dagscope_trace::Instruction {
                text: self.context.passes.line(*line).text.trim().into(),
                node,
                unit: None,
            });
        }
        let last = block.instructions.last().map(|(_, it)| it.parts.opcode);
        let goes_on = block.has_successors
            && last.is_none_or(|it| {
                it == "G_BRCOND" || !it.starts_with("G_BR") && ending == listed.len()
            });
        if let Some(next) = self
            .function
            .blocks
            .get(self.block + 1)
            .and_then(super::Block::number)
            .filter(|_| goes_on)
        {
            let operands = [self.chain, self.leaf(Leaf::block(&format!("%bb.{next}")))];
            self.chain = self.add(
                Key::FallThrough,
                None,
                NodeText { opcode: "br", types: "ch", ..NodeText::default() },
                &operands,
                None,
            );
        }
        listed
    }

    fn write_escaping(&mut self, ending: usize) {
        let function = self.function;
        let defined = function.blocks[self.block].instructions[..ending]
            .iter()
            .flat_map(|(_, it)| &it.results);
        let mut escaping = Vec::from_iter(defined.filter(|it| function.escaping.contains(it.name)));
        escaping.sort_by_key(|it| (it.name.len(), it.name));
        for register in escaping {
            let value = self.value(*register, 0);
            // Other blocks have their own copy of a constant.
            if self.nodes.get(&value.node).is_some_and(|node| !node.is_leaf()) {
                self.chain =
                    self.copy_to(Key::Write(register.name.to_owned()), register.name, value, None);
            }
        }
    }

    fn instruction(&mut self, line: u32, instruction: &Instruction<'a>, levels: usize) -> Value {
        let (first, ir_line) = self.context.firsts[line as usize];
        let (key, opcode) = (Key::Instruction(first), instruction.parts.opcode);
        let results =
            Vec::from_iter(instruction.results.iter().copied().filter(Register::is_virtual));
        let label = results.first().and_then(|it| it.name[1..].parse().ok());
        let mut types = Vec::from_iter(results.iter().map(|it| self.type_of(*it)));
        let source = instruction.operands.first().and_then(|it| Register::read(it));
        let value = match (opcode, &instruction.results[..], source) {
            ("G_CONSTANT", ..) if let Some(operand) = instruction.operands.first() => {
                self.leaf(Leaf::read(operand, ""))
            }
            ("G_IMPLICIT_DEF", [_], _) if let [ty] = &types[..] => {
                self.leaf(Leaf::new("undef", ty, String::new()))
            }
            ("COPY", [to], Some(from)) if !to.is_virtual() && from.is_virtual() => {
                let value = self.value(from, levels);
                self.chain = self.copy_to(key, to.name, value, ir_line);
                self.chain
            }
            ("COPY", [to], Some(from)) if to.is_virtual() && !from.is_virtual() => {
                let read =
                    self.copy_from(key, (from.name, &types[0]), (label, self.chain), ir_line);
                self.chain = Value::new(read.node, 1);
                read
            }
            _ if instruction.is_phi()
                && let [result] = results[..] =>
            {
                self.unknown(key, opcode, result, ir_line)
            }
            _ => {
                let (has_effects, details) =
                    (instruction.has_effects(), self.details(instruction, types.first()));
                let mut operands = Vec::from_iter(has_effects.then_some(self.chain));
                for operand in instruction
                    .operands
                    .iter()
                    .filter(|it| !it.starts_with("shufflemask(") && !it.starts_with("implicit-def"))
                {
                    operands.push(match Register::read(operand).filter(Register::is_virtual) {
                        Some(register) => self.value(register, levels),
                        // A target may put such a global at a fixed address, as AMDGPU does in LDS.
                        None if operand.starts_with('@')
                            && results.first().is_some_and(|it| self.address_space(*it) > 0) =>
                        {
                            self.leaf(Leaf::other(operand))
                        }
                        None => self.leaf(Leaf::read(
                            operand,
                            types.first().map_or("Untyped", String::as_str),
                        )),
                    });
                }
                types.extend(has_effects.then(|| "ch".to_owned()));
                let class = if opcode.starts_with("G_") || opcode == "COPY" {
                    NodeClass::Ordinary
                } else {
                    NodeClass::Machine
                };
                let text = NodeText {
                    opcode,
                    types: &types.join(","),
                    flags: instruction.parts.flags,
                    details: &details,
                    class,
                    float_bits: None,
                };
                let value = self.add(key, label, text, &operands, ir_line);
                if has_effects {
                    self.chain = Value::new(value.node, results.len() as u32);
                }
                value
            }
        };
        self.values.extend(
            (0..).zip(results).map(|(result, it)| (it.name, Value::new(value.node, result))),
        );
        value
    }

    /// A register of this block is known by now. One of another is followed there, if that is plain.
    fn value(&mut self, register: Register<'a>, levels: usize) -> Value {
        if let Some(known) = self.values.get(register.name) {
            return *known;
        }
        let function = self.function;
        let place =
            function.definitions.get(register.name).filter(|(block, _)| *block != self.block);
        let (key, label) = (Key::Read(register.name.to_owned()), register.name[1..].parse().ok());
        let is_first_graph = self.graph.recorder.recording().step_count() == 0;
        if is_first_graph {
            self.graph.followed.insert(register.name.to_owned());
        }
        let is_followed = |it: &Instruction<'_>| {
            it.parts.opcode.ends_with("CONSTANT") || self.graph.followed.contains(register.name)
        };
        let value = match place
            .map(|(block, at)| &function.blocks[*block].instructions[*at])
            .filter(|(_, it)| is_followed(it))
        {
            Some((line, it))
                if !it.has_effects()
                    && !it.is_phi()
                    && (levels > 0 || it.used().next().is_none()) =>
            {
                self.instruction(*line, it, levels.saturating_sub(1));
                return self.values.get(register.name).copied().unwrap_or(self.chain);
            }
            // An argument or a plain load may hold anything, unless a pass has merged a known value into it.
            Some((_, it))
                if it.has_effects()
                    && (is_first_graph || self.graph.ids.contains_key(&key))
                    && matches!(it.parts.opcode, "COPY" | "G_LOAD")
                    && !it.memory.contains('!') =>
            {
                let ty = self.type_of(register);
                self.copy_from(
                    key,
                    (register.name, &ty),
                    (label, Value::new(self.graph.ids[&Key::Entry], 0)),
                    None,
                )
            }
            _ => self.unknown(key, "LiveIn", register, None),
        };
        self.values.insert(register.name, value);
        value
    }

    /// The compiler may know more of such a value than the block shows.
    fn unknown(
        &mut self,
        key: Key,
        opcode: &str,
        register: Register<'a>,
        ir_line: Option<u32>,
    ) -> Value {
        let (types, details) = (&self.type_of(register), &format!(" {}", register.name));
        let text =
            NodeText { opcode, types, details, class: NodeClass::Listed, ..NodeText::default() };
        self.add(key, register.name[1..].parse().ok(), text, &[], ir_line)
    }

    fn copy_from(
        &mut self,
        key: Key,
        (name, ty): (&str, &str),
        (label, chain): (Option<u32>, Value),
        ir_line: Option<u32>,
    ) -> Value {
        let operands = [chain, self.leaf(Leaf::register(name, ty))];
        self.add(
            key,
            label,
            NodeText { opcode: "CopyFromReg", types: &format!("{ty},ch"), ..NodeText::default() },
            &operands,
            ir_line,
        )
    }

    fn copy_to(&mut self, key: Key, name: &str, value: Value, ir_line: Option<u32>) -> Value {
        let ty = self
            .nodes
            .get(&value.node)
            .and_then(|node| node.type_names().nth(value.result as usize))
            .unwrap_or("Untyped");
        let operands = [self.chain, self.leaf(Leaf::register(name, ty)), value];
        self.add(
            key,
            None,
            NodeText { opcode: "CopyToReg", types: "ch", ..NodeText::default() },
            &operands,
            ir_line,
        )
    }

    /// The mask of a shuffle, or the memory operands, as a DAG prints them.
    fn details(&self, instruction: &Instruction<'a>, result: Option<&String>) -> String {
        if let Some(mask) = instruction
            .operands
            .iter()
            .find_map(|it| it.strip_prefix("shufflemask(")?.strip_suffix(')'))
        {
            return format!("<{}>", mask.replace("undef", "u").replace(' ', ""));
        } else if instruction.memory.is_empty() {
            return String::new();
        }
        // The pointer has been cast to another address space, so what it points to is not known.
        let space = instruction
            .memory
            .split("addrspace ")
            .nth(1)
            .and_then(|it| it.split([',', ')']).next()?.parse().ok());
        if instruction.parts.opcode.contains("LOAD")
            && instruction
                .used()
                .next()
                .is_some_and(|it| Some(self.address_space(it)) != space.or(Some(0)))
        {
            return format!(" {}", instruction.memory);
        }
        let in_memory = instruction
            .memory
            .split('(')
            .nth(2)
            .and_then(|it| type_name(it.split_once(')')?.0, self.context.pointers));
        let stored = instruction.used().next().map(|it| self.type_of(it));
        let (how, own) = match instruction.parts.opcode {
            "G_LOAD" => ("anyext from", result),
            "G_ZEXTLOAD" => ("zext from", result),
            "G_SEXTLOAD" => ("sext from", result),
            "G_STORE" => ("trunc to", stored.as_ref()),
            _ => ("", in_memory.as_ref()),
        };
        let manner =
            in_memory.as_ref().filter(|ty| Some(*ty) != own).map(|ty| format!(", {how} {ty}"));
        format!("<{}{}>", instruction.memory.replace("), (", ") ("), manner.unwrap_or_default())
    }

    fn address_space(&self, register: Register<'_>) -> u32 {
        self.context
            .types
            .get(register.name)
            .and_then(|ty| ty.strip_prefix('p')?.parse().ok())
            .unwrap_or(0)
    }

    fn type_of(&self, register: Register<'_>) -> String {
        let ty = self
            .context
            .types
            .get(register.name)
            .and_then(|ty| type_name(ty, self.context.pointers));
        ty.unwrap_or_else(|| "Untyped".to_owned())
    }

    fn leaf(&mut self, leaf: Leaf) -> Value {
        let Leaf { opcode, ty, details, float_bits } = &leaf;
        let text =
            NodeText { opcode, types: ty, details, float_bits: *float_bits, ..NodeText::default() };
        self.add(Key::Leaf(leaf.clone()), None, text, &[], None)
    }

    fn add(
        &mut self,
        key: Key,
        label: Option<u32>,
        text: NodeText<'_>,
        operands: &[Value],
        ir_line: Option<u32>,
    ) -> Value {
        let BlockGraph { recorder, ids, .. } = &mut *self.graph;
        let id = *ids.entry(key).or_insert_with(|| recorder.new_id());
        let label = Label::Number(label.unwrap_or(self.context.free_label.saturating_add(id.0)));
        let node = Node::new(
            label,
            self.context.interner.shape(text),
            operands,
            Provenance { ir_line, location: None },
        );
        self.nodes.insert(id, node);
        Value::new(id, 0)
    }
}
