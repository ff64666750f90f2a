//! The top level of a file: its target, globals and functions.

use dagscope_trace::Diagnostic;
use dagscope_trace::isd::Op;

use super::lexer::{Kind, Token, unquote};
use super::{Parsed, Parser, mistake};
use crate::ir::types::MAX_NESTING;
use crate::ir::{
    self, CastOp, DataLayout, Function, Global, GlobalId, GlobalKind, Module, Opcode, Operand,
    Signature, Span, Value, Variable,
};

impl<'a> Parser<'a> {
    pub(super) fn module(mut self) -> Parsed<Module> {
        let (mut functions, mut left_out) = (Vec::new(), Vec::new());
        loop {
            match (self.token.kind, self.token.text) {
                (Kind::End, _) => break,
                (_, "define") => match self.definition()? {
                    Ok(function) => functions.push(function),
                    Err(function) => left_out.push(function),
                },
                (_, "declare") => self.declaration()?,
                (_, "target") => self.target()?,
                (Kind::Global, _) => self.global()?,
                (Kind::Local, _) => {
                    let name = self.bump();
                    self.type_definition(name)?;
                }
                (Kind::Metadata, _) => {
                    self.bump();
                    self.expect("=")?;
                    self.eat("distinct");
                    self.skip_metadata()?;
                }
                (Kind::Entity, _)
                | (_, "source_filename" | "attributes" | "module" | "deplibs")
                | (_, "uselistorder" | "uselistorder_bb") => {
                    self.bump();
                    self.skip_line()?;
                }
                _ => return self.expected("`define`, `declare`, a global, a type or metadata"),
            }
        }
        self.check_names()?;
        self.types.lay_out(&self.layout);
        let mut globals = self.globals.into_items();
        shorten_aliases(&mut globals);
        let (file, triple, types) = (self.file.clone(), self.triple, self.types);
        Ok(Module { file, triple, types, globals, functions, left_out })
    }

    fn check_names(&mut self) -> Parsed<()> {
        if let Some(symbol) = self.named_types.undefined().next() {
            return symbol.missing("type %");
        }
        // Since LLVM 19, an intrinsic needs no declaration.
        let is_intrinsic = |global: &Global| global.name.starts_with("llvm.");
        if let Some(symbol) = self.globals.undefined().find(|symbol| !is_intrinsic(&symbol.item)) {
            return symbol.missing("global @");
        }
        self.types.seal().or_else(|culprit| {
            let named = self.named_types.symbols.iter().find(|symbol| symbol.item == culprit);
            let ty = self.types.display(culprit);
            let message = format!("{ty} holds itself, or nests over {MAX_NESTING} levels deep");
            mistake(named.map_or(self.previous, |symbol| symbol.span), message)
        })
    }

    /// Skips to the end of the line, or of the brackets that are open there.
    pub(super) fn skip_line(&mut self) -> Parsed<()> {
        while !self.at_new_line() && !self.at("define") && !self.at("declare") {
            self.skip_group()?;
        }
        Ok(())
    }

    fn target(&mut self) -> Parsed<()> {
        self.bump();
        let is_triple = self.eat("triple");
        if !is_triple && !self.eat("datalayout") {
            return self.expected("`triple` or `datalayout`");
        }
        self.expect("=")?;
        let string = self.expect_kind(Kind::String, "a string")?;
        let text = String::from_utf8_lossy(&unquote(string.text)).into_owned();
        if is_triple {
            self.triple = Some(text).filter(|triple| !triple.is_empty());
        } else {
            self.layout = DataLayout::parse(&text).or_else(|cause| mistake(string.span, cause))?;
        }
        Ok(())
    }

    /// Reads the name of a global at its definition or declaration.
    fn defined_global(&mut self) -> Parsed<GlobalId> {
        let id = self.global_name()?;
        self.globals.symbols[id.index()].define('@', self.previous)?;
        Ok(id)
    }

    fn set_kind(&mut self, id: GlobalId, kind: GlobalKind) {
        self.globals.symbols[id.index()].item.kind = kind;
    }

    fn global(&mut self) -> Parsed<()> {
        let id = self.defined_global()?;
        self.expect("=")?;
        let mut is_external = false;
        while !matches!(self.token.text, "global" | "constant" | "alias" | "ifunc") {
            if self.token.kind != Kind::Word && !self.at("(") {
                return self.expected("`global`, `constant` or `alias`");
            }
            is_external |= matches!(self.token.text, "external" | "extern_weak");
            self.skip_group()?;
        }
        let keyword = self.bump().text;
        if matches!(keyword, "alias" | "ifunc") {
            self.ty()?;
            self.expect(",")?;
            let is_typed = !super::instructions::is_expression_word(self.token.text);
            let aliasee = if is_typed { self.operand()? } else { self.value(ir::TypeId::POINTER)? };
            if let Some(aliasee) = uncast_global(&aliasee).filter(|_| keyword == "alias") {
                self.set_kind(id, GlobalKind::Alias(aliasee));
            }
            return self.skip_line();
        }
        let ty = self.value_type()?;
        let initializer = if is_external { None } else { Some(self.value(ty)?) };
        let mut align = None;
        while self.eat(",") {
            if self.eat("align") {
                align = Some(self.alignment()?);
                continue;
            }
            self.skip_group()?;
            while !self.at_new_line() && !self.at(",") {
                self.skip_group()?;
            }
        }
        while !self.at_new_line() && (self.token.kind == Kind::Hash || self.at_string_attribute()) {
            self.bump();
        }
        self.set_kind(id, GlobalKind::Variable(Variable { ty, initializer, align }));
        Ok(())
    }

    fn at_string_attribute(&self) -> bool {
        self.token.kind == Kind::String || self.at("=")
    }

    fn declaration(&mut self) -> Parsed<()> {
        self.bump();
        while self.token.kind == Kind::Metadata {
            self.bump();
            self.skip_metadata()?;
        }
        let result = self.result()?;
        let id = self.defined_global()?;
        let signature = self.parameters(result, |_, _, _| Ok(()))?;
        self.set_kind(id, GlobalKind::Function(signature));
        self.skip_line()
    }

    /// Reads a parameter list, calling `each` with each parameter's name and type.
    fn parameters(
        &mut self,
        result: ir::Passing,
        each: impl Fn(&mut Self, Option<Token<'a>>, ir::TypeId) -> Parsed<()>,
    ) -> Parsed<Signature> {
        self.expect("(")?;
        let parameters = self.list(")", |parser| {
            if parser.eat("...") {
                return Ok(None);
            }
            let passing = parser.parameter()?;
            let name = parser.eat_kind(Kind::Local);
            each(parser, name, passing.ty).map(|()| Some(passing))
        })?;
        let parameters = parameters.into_iter().flatten().collect();
        Ok(Signature { result, parameters })
    }

    /// Reads a function, or skips it and says what it holds that is not supported.
    fn definition(&mut self) -> Parsed<Result<Function, Diagnostic>> {
        let start = self.bump().span;
        let result = self.result()?;
        let id = self.defined_global()?;
        let name = self.globals.symbols[id.index()].item.name.clone();
        let (lexer, token) = (self.lexer.clone(), self.token);
        match self.function(id, &name, start, result) {
            Err(error) if error.is_unsupported => {
                self.scope = None;
                self.lexer = lexer;
                self.token = token;
                self.skip_to_body()?;
                self.skip_group()?;
                Ok(Err(ir::left_out(self.file, &name, error.span, &error.text)))
            }
            other => other.map(Ok),
        }
    }

    /// Reads a definition from its parameter list on.
    fn function(
        &mut self,
        id: GlobalId,
        name: &str,
        start: Span,
        result: ir::Passing,
    ) -> Parsed<Function> {
        self.scope = Some(super::body::Scope::default());
        let signature = self.parameters(result, |parser, name, ty| {
            parser.define_local(name, parser.previous, ty).map(drop)
        })?;
        let header = self.since(start);
        self.set_kind(id, GlobalKind::Function(signature.clone()));
        self.skip_to_body()?;
        let (locals, blocks) = self.body(result.ty)?;
        let function = Function { name: name.to_owned(), header, signature, locals, blocks };
        function.check_flow().or_else(|(span, message)| mistake(span, message))?;
        Ok(function)
    }

    fn skip_to_body(&mut self) -> Parsed<()> {
        while !self.at("{") {
            match (self.token.kind, self.token.text) {
                (_, "prefix" | "prologue" | "personality") => {
                    self.bump();
                    self.operand()?;
                }
                (Kind::Metadata, _) => self.skip_metadata()?,
                (Kind::Word | Kind::Hash | Kind::String, _) | (_, "(" | "=") => {
                    self.skip_group()?
                }
                _ => return self.expected("`{`"),
            }
        }
        Ok(())
    }
}

fn uncast_global(constant: &Operand) -> Option<GlobalId> {
    match &constant.value {
        Value::Global(id) => Some(*id),
        Value::Expression(cast) => match cast.opcode {
            Opcode::Cast(CastOp::Node(Op::Bitcast) | CastOp::AddrSpaceCast) => {
                uncast_global(&cast.operands[0])
            }
            _ => None,
        },
        _ => None,
    }
}

/// Points each alias at the end of its chain. One whose chain has no end becomes a bare symbol.
fn shorten_aliases(globals: &mut [Global]) {
    for index in 0..globals.len() {
        let next = |id: &GlobalId| match globals[id.index()].kind {
            GlobalKind::Alias(aliasee) => Some(aliasee),
            _ => None,
        };
        let chain = std::iter::successors(next(&GlobalId(index as u32)), next);
        if let Some(last) = chain.take(MAX_NESTING as usize).last() {
            let ends = next(&last).is_none();
            globals[index].kind = if ends { GlobalKind::Alias(last) } else { GlobalKind::Symbol };
        }
    }
}
