use super::*;
use crate::{Interner, Label, Node, NodeText};

fn node(opcode: &str, details: &str) -> Node {
    let shape = Interner::default().shape(NodeText { opcode, details, ..NodeText::default() });
    Node::new(Label::Unknown, shape, &[], Default::default())
}

#[test]
fn leaves_give_their_values() {
    let global = |name: &str, offset, target_flags| Payload::Global {
        name: name.into(),
        offset,
        target_flags,
    };
    for (opcode, details, payload) in [
        ("Constant", "<-1>", Payload::Integer((-1).into())),
        ("OpaqueConstant", "<4>", Payload::Integer(4.into())),
        ("ConstantFP", "<APFloat(15360)>", Payload::Float(Some(0x3c00))),
        ("ConstantFP", "<3.333333e-01>", Payload::Float(None)),
        ("setult", "", Payload::Condition(CondCode::Ult)),
        ("ValueType", ":nxv2i8", Payload::Type(Vt::named("nxv2i8"))),
        ("Register", " %12 # D:1", Payload::Register { name: "%12".into(), is_virtual: true }),
        ("Register", " $v0", Payload::Register { name: "$v0".into(), is_virtual: false }),
        ("GlobalAddress", "<ptr @table> + 8", global("table", 8, 0)),
        ("TargetGlobalAddress", "<<2 x i8>* @\"a>b\"> -4 [TF=3]", global("\"a>b\"", -4, 3)),
        ("ExternalSymbol", "'sin'", Payload::Symbol { name: "sin".into(), target_flags: 0 }),
        ("TargetFrameIndex", "<-2>", Payload::FrameIndex(-2)),
        (
            "BasicBlock",
            "<a b 0x55d0c8a0>",
            Payload::Block { name: "a b".into(), id: BlockId::Address },
        ),
        ("BasicBlock", "<%bb.3>", Payload::Block { name: "".into(), id: BlockId::Number(3) }),
        ("vector_shuffle", "<1,u>", Payload::Shuffle([Some(1), None].into())),
        ("SrcValue", "<0x55d0c8a0>", Payload::Other("<>".into())),
        ("Constant", "<12", Payload::Other("<12".into())),
    ] {
        assert_eq!(*node(opcode, details).payload(), payload, "{opcode}{details}");
    }
    assert!(node("add", " # D:1").is_divergent() && !node("add", " # D:0").is_divergent());
}

#[test]
fn a_constant_is_exact_at_any_width() {
    let wide: BigInt = (BigInt::from(1) << 300) + 1;
    let constant = node("Constant", &format!("<{wide}>"));
    assert_eq!(*constant.payload(), Payload::Integer(wide));
    assert_eq!(constant.payload().integer(), None);
}

#[test]
fn a_memory_access_tells_how() {
    let load = node(
        "load",
        "<(volatile load (s8) from %ir.p, align 4, !range !3), sext from i8, <pre-dec>>",
    );
    let access = load.memory().unwrap();
    assert_eq!((access.narrow_type, access.extension), (Some(Vt::I8), Extension::Sign));
    assert_eq!(access.indexing, Some(Indexing { before_access: true, downwards: true }));
    let operand = &access.operands[0];
    assert!(operand.is_volatile && operand.has_range && !operand.writes);
    assert_eq!(operand.alignment, Some(4));

    let update = node("ADD32mr", "<Mem:(load (s32) from @g) (store (s32) into @g)>");
    assert!(update.memory().unwrap().writes());
}

#[test]
fn a_name_says_nothing_about_an_access() {
    let load = node("load", "<(load (s32) from %ir.\"volatile store ), sext from i8, align 2\")>");
    let access = load.memory().unwrap();
    assert!(!access.writes() && !access.operands[0].is_volatile);
    assert_eq!((access.narrow_type, access.operands[0].alignment), (None, None));
}
