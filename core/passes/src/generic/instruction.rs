//! One of GlobalISel's instructions, read from its text.

use crate::syntax::{Parts, parts, registers, split_list};

pub(super) struct Instruction<'a> {
    pub parts: Parts<'a>,
    pub results: Vec<Register<'a>>,
    pub operands: Vec<&'a str>,
    /// Its memory operands, each in its brackets.
    pub memory: &'a str,
}

#[derive(Clone, Copy)]
pub(super) struct Register<'a> {
    /// With its `%` or `$`.
    pub name: &'a str,
    /// Such as `s32` or `<4 x p0>`; empty once it has been selected.
    pub ty: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn read(text: &'a str) -> Self {
        let (code, memory) = text.split_once(" :: ").unwrap_or((text, ""));
        let parts = parts(code);
        let is_operand = |operand: &&str| {
            !["debug-location ", "pcsections ", "mmra ", "debug-instr-number "]
                .iter()
                .any(|it| operand.starts_with(it))
        };
        let operands = split_list(parts.operands).into_iter().filter(is_operand).collect();
        Self {
            parts,
            results: split_list(parts.results).into_iter().filter_map(Register::read).collect(),
            operands,
            memory,
        }
    }

    pub fn is_debug_info(&self) -> bool {
        self.parts.opcode.starts_with("DBG_")
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.parts.opcode, "G_PHI" | "PHI")
    }

    pub fn is_branch(&self) -> bool {
        self.parts.opcode.starts_with("G_BR")
            || !self.is_phi() && self.operands.iter().any(|it| it.starts_with("%bb."))
    }

    /// Whether it may do more than compute its results from virtual registers.
    pub fn has_effects(&self) -> bool {
        let is_physical = |operand: &&str| {
            Register::read(operand)
                .is_some_and(|it| !it.is_virtual() && !operand.starts_with("implicit"))
        };
        self.results.is_empty()
            || !self.memory.is_empty()
            || self.parts.opcode.ends_with("W_SIDE_EFFECTS")
            || [
                "INLINEASM",
                "G_STRICT_",
                "G_DYN_STACKALLOC",
                "G_STACKSAVE",
                "G_READ",
                "G_VAARG",
                "G_GET_",
            ]
            .iter()
            .any(|it| self.parts.opcode.starts_with(it))
            || self.results.iter().any(|it| !it.is_virtual())
            || self.operands.iter().any(is_physical)
    }

    pub fn used(&self) -> impl Iterator<Item = Register<'a>> {
        self.operands
            .iter()
            .filter_map(|operand| Register::read(operand))
            .filter(Register::is_virtual)
    }
}

impl<'a> Register<'a> {
    pub fn read(operand: &'a str) -> Option<Self> {
        let start = operand.find(|c: char| !c.is_ascii_lowercase() && !" -".contains(c))?;
        let rest = Some(&operand[start..]).filter(|rest| rest.starts_with(['%', '$']))?;
        let name =
            registers(rest).next().filter(|name| name.starts_with('$') || !name.contains('.'))?;
        let ty = rest
            .rsplit_once('(')
            .and_then(|(_, ty)| ty.strip_suffix(')'))
            .filter(|ty| !ty.starts_with("tied"));
        Some(Self { name, ty: ty.unwrap_or_default() })
    }

    pub fn is_virtual(&self) -> bool {
        self.name.starts_with('%')
    }
}

/// The type as a DAG would name it. GlobalISel's do not tell floats from integers, so none does here.
pub(super) fn type_name(ty: &str, pointers: &[(u32, u32)]) -> Option<String> {
    if let Some(vector) = ty.strip_prefix('<').and_then(|it| it.strip_suffix('>')) {
        let (lead, vector) =
            vector.strip_prefix("vscale x ").map_or(("v", vector), |it| ("nxv", it));
        let (lanes, element) =
            vector.split_once(" x ").filter(|(_, element)| !element.starts_with('<'))?;
        return Some(format!(
            "{lead}{}{}",
            lanes.parse::<u32>().ok()?,
            type_name(element, pointers)?
        ));
    }
    let number: u32 = ty.trim_start_matches(['s', 'i', 'f', 'b', 'p']).parse().ok()?;
    let bits = if ty.starts_with('p') {
        pointers.iter().find(|(space, _)| *space == number)?.1
    } else {
        number
    };
    Some(format!("i{bits}"))
}
