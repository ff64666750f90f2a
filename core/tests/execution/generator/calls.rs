//! Calls of new functions, with every way to pass an argument or a result.

use std::fmt::Write;

use super::memory::struct_of;
use super::types::{Ty, Val};
use super::{Body, Generator, SUM};

enum Passed {
    /// With its extension attribute, if any.
    Plain(Ty, &'static str),
    Struct(Vec<Ty>),
    /// A struct in memory: `byval` for an argument, `sret` for a result.
    Indirect(Vec<Ty>),
}

impl Generator {
    pub fn call(&mut self) {
        let count = self.choose(&[1, 2, 3, 5, 11]);
        let parameters: Vec<Passed> = (0..count).map(|_| self.passed()).collect();
        let result = self.passed();
        let is_variadic = self.random.u32(..8) == 0;
        let name = self.fresh(&format!("@{}.f", self.entry));

        let caller = std::mem::replace(&mut self.body, Body::new());
        self.depth += 1;
        let list = self.callee(&name, &parameters, &result, is_variadic);
        self.depth -= 1;
        self.body = caller;

        let mut arguments: Vec<String> =
            parameters.iter().map(|each| self.argument(each)).collect();
        let mut room = String::new();
        if let Passed::Indirect(members) = &result {
            room = self.alloca(&struct_of(members));
            arguments.insert(0, format!("ptr sret({}) {room}", struct_of(members)));
        }
        let mut ty = result.returned();
        if is_variadic {
            arguments.extend([SUM, Ty::int(64)].map(|ty| self.operand(ty).to_string()));
            write!(ty, " ({list}, ...)").unwrap();
        }
        let callee = if self.random.u32(..5) == 0 { self.hidden(&name) } else { name };
        let call = format!("call {ty} {callee}({})", arguments.join(", "));
        match &result {
            Passed::Plain(ty, _) => {
                let value = self.emit(*ty, call);
                self.keep(value);
            }
            Passed::Struct(members) => {
                let whole = self.named(call);
                self.unpack(members, &whole);
            }
            Passed::Indirect(members) => {
                self.line(call);
                self.load_struct(members, &room);
            }
        }
    }

    fn passed(&mut self) -> Passed {
        let ty = self.some_type();
        match self.random.u32(..12) {
            0 => Passed::Struct(self.members()),
            1 => Passed::Indirect(self.members()),
            _ if ty.float || ty.lanes > 0 || ty.bits > 32 => Passed::Plain(ty, ""),
            _ => Passed::Plain(ty, self.choose(&["", "zeroext", "signext"])),
        }
    }

    /// The function's address, read from memory.
    fn hidden(&mut self, function: &str) -> String {
        writeln!(self.module, "{function}.address = global ptr {function}").unwrap();
        self.named(format!("load ptr, ptr {function}.address"))
    }

    fn argument(&mut self, parameter: &Passed) -> String {
        match parameter {
            Passed::Plain(ty, extension) => format!("{ty} {extension} {}", self.operand(*ty).name),
            Passed::Struct(members) => self.pack(members),
            Passed::Indirect(members) => {
                let (slot, whole) = (self.alloca(&struct_of(members)), self.pack(members));
                self.line(format!("store {whole}, ptr {slot}"));
                format!("ptr byval({}) align 1 {slot}", struct_of(members))
            }
        }
    }

    /// Defines the function, and gives the list of its parameters' types.
    fn callee(
        &mut self,
        name: &str,
        parameters: &[Passed],
        result: &Passed,
        is_variadic: bool,
    ) -> String {
        let mut declared: Vec<(String, String)> = Vec::new();
        if let Passed::Indirect(members) = result {
            declared.push(("ptr".into(), format!("sret({}) %room", struct_of(members))));
        }
        for parameter in parameters {
            let name = self.fresh("%p");
            declared.push(match parameter {
                Passed::Plain(ty, extension) => {
                    self.keep(Val { ty: *ty, name: name.clone() });
                    (ty.to_string(), format!("{extension} {name}"))
                }
                Passed::Struct(members) => {
                    self.unpack(members, &name);
                    (struct_of(members), name)
                }
                Passed::Indirect(members) => {
                    self.load_struct(members, &format!("{name}, align 1"));
                    ("ptr".into(), format!("byval({}) align 1 {name}", struct_of(members)))
                }
            });
        }
        self.statements(3);
        self.observe_from(0);
        self.keep(self.body.sum.clone());
        let exit = match result {
            Passed::Plain(ty, _) => format!("ret {}", self.variable(*ty)),
            Passed::Struct(members) => format!("ret {}", self.pack(members)),
            Passed::Indirect(members) => {
                format!("store {}, ptr %room\n  ret void", self.pack(members))
            }
        };
        self.line(exit);
        let mut list: Vec<String> =
            declared.iter().map(|(ty, rest)| format!("{ty} {rest}")).collect();
        list.extend(is_variadic.then(|| "...".to_owned()));
        self.finish_function(&format!("{} {name}({})", result.returned(), list.join(", ")));
        declared.into_iter().map(|(ty, _)| ty).collect::<Vec<String>>().join(", ")
    }
}

impl Passed {
    /// A function's result type, with its attribute.
    fn returned(&self) -> String {
        match self {
            Self::Plain(ty, extension) => format!("{extension} {ty}"),
            Self::Struct(members) => struct_of(members),
            Self::Indirect(_) => "void".to_owned(),
        }
    }
}
