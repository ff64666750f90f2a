//! What some immediate operands mean, where a bare number would say nothing.

use dagscope_trace::Node;
use dagscope_trace::isd::{Op, Vt};

/// The name of operand `index`, if it has a better one than its text. `operand` gives each one's node.
pub(super) fn name<'a>(
    node: &Node,
    index: usize,
    operand: &dyn Fn(usize) -> Option<&'a Node>,
) -> Option<String> {
    let number =
        |at: usize| operand(at).filter(|it| it.is(Op::TargetConstant))?.payload().integer();
    let opcode = node.unqualified_opcode();
    let is_zero_register =
        || operand(index)?.register().filter(|name| *name == "$x0").map(|_| "VLMAX".to_owned());
    match () {
        () if opcode.starts_with("llvm.") => {
            (index == usize::from(node.types().contains(&Vt::Chain)) && number(index).is_some())
                .then(|| "id".to_owned())
        }
        () if opcode.starts_with("PseudoV") => vector_setting(node, index, operand, &number),
        () if opcode.ends_with("_VL") && index + 1 == node.operands().len() => is_zero_register(),
        () if index == 0
            && (opcode.starts_with("PTRUE")
                || opcode.starts_with("CNT") && opcode.ends_with("_XPiI")) =>
        {
            lanes_pattern(number(0)?)
        }
        () => None,
    }
}

/// RISC-V's vector instructions end in a rounding mode, a length, an element width and a policy.
/// Not all have the first or the last.
fn vector_setting<'a>(
    node: &Node,
    index: usize,
    operand: &dyn Fn(usize) -> Option<&'a Node>,
    number: &dyn Fn(usize) -> Option<i128>,
) -> Option<String> {
    let name = node.opcode().strip_prefix("PseudoV").filter(|name| !name.starts_with("SET"))?;
    let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_data = |at: &usize| {
        operand(*at)
            .and_then(|it| it.result_type(node.operands()[*at].result))
            .is_some_and(|ty| !matches!(ty, Vt::Chain | Vt::Glue))
    };
    let last = (0..node.operands().len()).rfind(is_data)?;
    let result = node.type_names().next()?;
    let is_width = |at: usize| matches!(number(at), Some(0 | 3..=6));
    let has_policy = result.contains("nxv")
        && (!result.ends_with("i1") || name.ends_with("_MASK") || name.starts_with("LM_"))
        && !is_among(&["MERGE", "FMERGE", "ADC", "SBC", "MV_S_", "FMV_S_"])
        && matches!(number(last), Some(0..=3))
        && is_width(last.checked_sub(1)?);
    let width = Some(last - usize::from(has_policy)).filter(|at| is_width(*at))?;
    let pick = |names: &[&str]| {
        names.get(usize::try_from(number(index)?).ok()?).map(|name| (*name).to_owned())
    };
    match index.cast_signed() - width.cast_signed() {
        1 if has_policy => pick(&["tu, mu", "ta, mu", "tu, ma", "ta, ma"]),
        0 => Some(format!("e{}", 1 << number(index)?)),
        -1 => number(index)
            .map(|length| if length == -1 { "VLMAX".to_owned() } else { format!("vl {length}") }),
        -2 if is_among(&["F"]) => pick(&["rne", "rtz", "rdn", "rup", "rmm", "5", "6", "frm dyn"]),
        -2 if is_among(&["AADD", "ASUB", "SMUL", "SSR", "NCLIP"]) => {
            pick(&["rnu", "rne", "rdn", "rod"])
        }
        _ => None,
    }
}

/// Which lanes one of SVE's predicates has.
fn lanes_pattern(pattern: i128) -> Option<String> {
    Some(match pattern {
        0 => "pow2".to_owned(),
        1..=8 => format!("vl{pattern}"),
        9..=13 => format!("vl{}", 1 << (pattern - 5)),
        29 => "mul4".to_owned(),
        30 => "mul3".to_owned(),
        31 => "all".to_owned(),
        _ => return None,
    })
}
