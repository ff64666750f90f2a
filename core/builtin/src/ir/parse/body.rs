//! Function bodies: local names, blocks and the instructions that refer to blocks.

use dagscope_trace::isd::Flags;

use rustc_hash::FxHashSet;

use super::instructions::Operation;
use super::lexer::{Kind, Name, Token};
use super::symbols::Symbols;
use super::{Parsed, Parser, mistake};
use crate::ir::flow::reverse_post_order;
use crate::ir::{Block, BlockId, Instruction, Local, LocalId, Opcode, Operand, Span, TypeId};

/// The names of one function.
#[derive(Default)]
pub(super) struct Scope<'a> {
    locals: Symbols<'a, Local>,
    blocks: Symbols<'a, Block>,
    /// The number that the next unnamed value or block takes.
    next_number: u32,
    result: Option<TypeId>,
}

impl<'a> Scope<'a> {
    fn name_or_number(&mut self, token: Option<Token<'a>>) -> Name<'a> {
        let name = token.map_or(Name::Number(self.next_number), |token| token.name());
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }
}

impl<'a> Parser<'a> {
    fn scope(&mut self) -> &mut Scope<'a> {
        self.scope.get_or_insert_default()
    }

    pub(super) fn use_local(&mut self, name: Token<'a>, ty: TypeId) -> Parsed<LocalId> {
        let (id, known) = self.mention_local(name.name(), name.span, ty);
        if known != ty {
            let (known, ty) = (self.types.display(known), self.types.display(ty));
            let message = format!("{} has the type {known}, but is used as {ty}", name.text);
            return mistake(name.span, message);
        }
        Ok(id)
    }

    /// Defines a parameter or result. `span` is where it stands.
    pub(super) fn define_local(
        &mut self,
        name: Option<Token<'a>>,
        span: Span,
        ty: TypeId,
    ) -> Parsed<LocalId> {
        let name = self.scope().name_or_number(name);
        let (id, known) = self.mention_local(name, span, ty);
        let symbol = &mut self.scope().locals.symbols[id.index()];
        let first_use = symbol.span;
        symbol.define('%', span)?;
        if known != ty {
            let name = symbol.name.to_string();
            let (known, ty) = (self.types.display(known), self.types.display(ty));
            return mistake(
                first_use,
                format!("%{name} has the type {ty}, but is used as {known}"),
            );
        }
        Ok(id)
    }

    fn mention_local(&mut self, name: Name<'a>, span: Span, ty: TypeId) -> (LocalId, TypeId) {
        let make = |name: &Name| Local { name: name.to_string().into(), ty };
        let (number, symbol) = self.scope().locals.mention(name, span, make);
        (LocalId(number), symbol.item.ty)
    }

    fn mention_block(&mut self, name: Name<'a>, span: Span) -> BlockId {
        let make = |name: &Name| match name {
            Name::Text(text) => Block { name: text.as_ref().into(), instructions: Vec::new() },
            Name::Number(_) => Block::default(),
        };
        BlockId(self.scope().blocks.mention(name, span, make).0)
    }

    /// Reads from the opening brace to the closing one.
    pub(super) fn body(&mut self, result: TypeId) -> Parsed<(Vec<Local>, Vec<Block>)> {
        self.expect("{")?;
        self.scope().result = Some(result);
        let mut order = vec![self.block()?];
        while !self.eat("}") {
            if self.eat("uselistorder") {
                self.skip_line()?;
            } else {
                order.push(self.block()?);
            }
        }
        let scope = self.scope.take().unwrap_or_default();
        if let Some(symbol) = scope.locals.undefined().next() {
            return symbol.missing("value %");
        }
        if let Some(symbol) = scope.blocks.undefined().next() {
            return symbol.missing("label %");
        }
        Ok((scope.locals.into_items(), reachable_in_order(scope.blocks.into_items(), &order)))
    }

    fn block(&mut self) -> Parsed<BlockId> {
        let span = self.token.span;
        if self.token.kind == Kind::End || self.at("define") {
            return self.expected("`}`");
        }
        let label = self.eat_kind(Kind::Label);
        let name = self.scope().name_or_number(label);
        let id = self.mention_block(name, span);
        self.scope().blocks.symbols[id.index()].define('%', span)?;

        let mut instructions: Vec<Instruction> = Vec::new();
        while !instructions.last().is_some_and(|last| last.opcode.is_terminator()) {
            if self.token.kind == Kind::Hash && self.peek().text == "(" {
                // A debug record, such as `#dbg_value(…)`.
                self.bump();
                self.skip_group()?;
                continue;
            }
            if self.at("}") || self.token.kind == Kind::Label {
                return self.expected("a terminator such as `ret` or `br` to end the block");
            }
            let instruction = self.statement()?;
            let is_phi = |instruction: &Instruction| matches!(instruction.opcode, Opcode::Phi);
            if is_phi(&instruction) && !instructions.last().is_none_or(is_phi) {
                return mistake(instruction.span, "phis have to come first in their block");
            }
            let is_call = matches!(instruction.opcode, Opcode::Call(_));
            instructions.push(instruction);
            if is_call && self.at("to") {
                instructions.push(self.normal_return()?);
            }
        }
        self.scope().blocks.symbols[id.index()].item.instructions = instructions;
        Ok(id)
    }

    /// Reads an instruction with its name and its metadata.
    fn statement(&mut self) -> Parsed<Instruction> {
        let start = self.token.span;
        let name = self.eat_kind(Kind::Local);
        if name.is_some() {
            self.expect("=")?;
        }
        let mut instruction = self.instruction()?;
        instruction.span = self.since(start);
        if instruction.ty != TypeId::VOID {
            instruction.result = Some(self.define_local(name, start, instruction.ty)?);
        } else if name.is_some() {
            return mistake(start, "this instruction has no result to name");
        }
        self.skip_attachments()?;
        Ok(instruction)
    }

    fn skip_attachments(&mut self) -> Parsed<()> {
        while self.eat(",") {
            self.expect_kind(Kind::Metadata, "metadata")?;
            self.eat("distinct");
            self.skip_metadata()?;
        }
        Ok(())
    }

    /// Reads the labels of an `invoke` as a branch to the first. Nothing unwinds, as on an LLVM
    /// target without exceptions.
    fn normal_return(&mut self) -> Parsed<Instruction> {
        let start = self.bump().span;
        self.expect("label")?;
        let blocks = vec![self.block_name()?];
        let span = self.since(start);
        self.expect("unwind")?;
        self.expect("label")?;
        self.block_name()?;
        self.skip_attachments()?;
        let (opcode, ty, flags) = (Opcode::Br, TypeId::VOID, Flags::NONE);
        Ok(Instruction { opcode, ty, operands: Vec::new(), blocks, flags, result: None, span })
    }

    fn block_name(&mut self) -> Parsed<BlockId> {
        let name = self.expect_kind(Kind::Local, "a block's name")?;
        Ok(self.mention_block(name.name(), name.span))
    }

    /// Reads `, label %name`.
    fn next_label(&mut self) -> Parsed<BlockId> {
        self.expect(",")?;
        self.expect("label")?;
        self.block_name()
    }

    pub(super) fn phi(&mut self, blocks: &mut Vec<BlockId>) -> Parsed<Operation> {
        let ty = self.value_type()?;
        let mut operands = Vec::new();
        let mut more = self.at("[");
        while more {
            self.expect("[")?;
            operands.push(self.value(ty)?);
            self.expect(",")?;
            blocks.push(self.block_name()?);
            self.expect("]")?;
            more = self.eat_operand_comma();
        }
        Ok((Opcode::Phi, ty, operands))
    }

    pub(super) fn returned(&mut self) -> Parsed<Vec<Operand>> {
        let expected = self.scope().result.unwrap_or(TypeId::VOID);
        let start = self.token.span;
        let ty = self.ty()?;
        if ty != expected {
            let (expected, ty) = (self.types.display(expected), self.types.display(ty));
            return mistake(
                self.since(start),
                format!("the function returns {expected}, not {ty}"),
            );
        }
        Ok(if ty == TypeId::VOID { Vec::new() } else { vec![self.value(ty)?] })
    }

    pub(super) fn branch(&mut self, blocks: &mut Vec<BlockId>) -> Parsed<Vec<Operand>> {
        if self.eat("label") {
            blocks.push(self.block_name()?);
            return Ok(Vec::new());
        }
        let condition = self.operand_of(TypeId::BOOL)?;
        blocks.extend([self.next_label()?, self.next_label()?]);
        Ok(vec![condition])
    }

    pub(super) fn switch(&mut self, blocks: &mut Vec<BlockId>) -> Parsed<Vec<Operand>> {
        let mut operands = vec![self.integer_operand()?];
        blocks.push(self.next_label()?);
        self.expect("[")?;
        let mut seen = FxHashSet::default();
        while !self.eat("]") {
            let start = self.token.span;
            let case = self.operand_of(operands[0].ty)?;
            if self.types.bits(case.ty) <= 128 && !case.bits().is_some_and(|bits| seen.insert(bits))
            {
                return mistake(self.since(start), "the cases of a switch are distinct numbers");
            }
            operands.push(case);
            blocks.push(self.next_label()?);
        }
        Ok(operands)
    }
}

/// Keeps the blocks that the entry reaches, as llc does, and numbers them in the file's `order`.
fn reachable_in_order(mut blocks: Vec<Block>, order: &[BlockId]) -> Vec<Block> {
    let reachable: FxHashSet<BlockId> = reverse_post_order(&blocks, order[0]).into_iter().collect();
    let kept = || order.iter().filter(|id| reachable.contains(id));
    let mut renumbered = vec![None; blocks.len()];
    for (new, old) in (0..).zip(kept()) {
        renumbered[old.index()] = Some(BlockId(new));
    }
    kept()
        .map(|old| {
            let mut block = std::mem::take(&mut blocks[old.index()]);
            for instruction in &mut block.instructions {
                renumber(instruction, &renumbered);
            }
            block
        })
        .collect()
}

/// Gives the blocks that an instruction names their new ids. A phi loses the values of those that
/// have none.
fn renumber(instruction: &mut Instruction, renumbered: &[Option<BlockId>]) {
    let new_ids = instruction.blocks.iter().map(|old| renumbered[old.index()]);
    if !matches!(instruction.opcode, Opcode::Phi) {
        instruction.blocks = new_ids.flatten().collect();
        return;
    }
    let pairs = new_ids.zip(instruction.operands.drain(..));
    let mut pairs: Vec<_> = pairs.filter_map(|(id, value)| Some((id?, value))).collect();
    pairs.sort_by_key(|(id, _)| id.0);
    pairs.dedup_by_key(|(id, _)| *id);
    instruction.blocks = pairs.iter().map(|(id, _)| *id).collect();
    instruction.operands = pairs.into_iter().map(|(_, value)| value).collect();
}
