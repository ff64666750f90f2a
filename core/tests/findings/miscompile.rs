use crate::{kinds, rewrite};

#[derive(Debug, PartialEq)]
enum Judged {
    Right,
    Wrong,
    NotChecked,
}
use Judged::{NotChecked, Right, Wrong};

fn judge(before: &str, after: &str) -> Judged {
    let trace = rewrite(before, after);
    match (kinds(&trace).as_slice(), trace.checks.unchecked) {
        (["miscompile"], _) => Wrong,
        ([], 0) if trace.checks.checked > 0 => Right,
        ([], 1..) => NotChecked,
        other => panic!("{other:?}"),
    }
}

/// Judges two ways of computing the value of each one's last line.
fn values(before: &str, after: &str) -> Judged {
    let leaving = |lines: &str| {
        let last = lines.rsplit(';').next().unwrap().trim().split(':').next().unwrap();
        format!("{lines}; t99: ch = CopyToReg t0, Register:i32 %2, {last}")
    };
    judge(&leaving(before), &leaving(after))
}

#[test]
fn arithmetic() {
    let times_eight = "t5: i32 = mul t2, Constant:i32<8>";
    assert_eq!(values(times_eight, "t6: i32 = shl t2, Constant:i32<3>"), Right);
    assert_eq!(values(times_eight, "t6: i32 = shl t2, Constant:i32<4>"), Wrong);
    assert_eq!(
        values("t5: i32 = sdiv t2, Constant:i32<2>", "t6: i32 = sra t2, Constant:i32<1>"),
        Wrong
    );
    assert_eq!(
        values("t5: i32 = sdiv exact t2, Constant:i32<2>", "t6: i32 = sra t2, Constant:i32<1>"),
        Right
    );
}

#[test]
fn edge_values_tell_compares_apart() {
    let compare = |id: u32, rest: &str| {
        format!("t{id}: i1 = setcc t2, {rest}:ch; t{id}0: i32 = zero_extend t{id}")
    };
    assert_eq!(values(&compare(5, "t4, setlt"), &compare(6, "t4, setle")), Wrong);
    assert_eq!(
        values(&compare(5, "Constant:i32<1000>, setlt"), &compare(6, "Constant:i32<1000>, setle")),
        Wrong
    );
    assert_eq!(
        values(&compare(5, "Constant:i32<1000>, setlt"), &compare(6, "Constant:i32<999>, setle")),
        Right
    );
}

#[test]
fn undefined_bits_may_be_filled_in_but_not_introduced() {
    let extend = |id: u32, how: &str| format!("t5: i8 = truncate t2; t{id}: i32 = {how}_extend t5");
    assert_eq!(values(&extend(6, "any"), &extend(7, "zero")), Right);
    assert_eq!(values(&extend(6, "zero"), &extend(7, "any")), Wrong);
    assert_eq!(values("t5: i32 = and t2, undef:i32", "t6: i32 = and t2, t4"), Right);
}

#[test]
fn flags_and_assertions_narrow_the_inputs() {
    let grows =
        |flag: &str| format!("t5: i32 = add{flag} t2, Constant:i32<1>; t6: i32 = smax t5, t2");
    assert_eq!(values(&grows(" nsw"), "t7: i32 = add t2, Constant:i32<1>"), Right);
    assert_eq!(values(&grows(""), "t7: i32 = add t2, Constant:i32<1>"), Wrong);
    let byte = "t5: i32 = AssertZext t2, ValueType:ch:i8";
    assert_eq!(values(&format!("{byte}; t6: i32 = and t5, Constant:i32<255>"), byte), Right);
    assert_eq!(values(&format!("{byte}; t6: i32 = and t5, Constant:i32<127>"), byte), Wrong);
}

#[test]
fn what_is_not_understood_is_not_checked() {
    let unknown = "t5: i32 = X86ISD::MYSTERY t2";
    assert_eq!(
        values(&format!("{unknown}; t6: i32 = and t5, Constant:i32<1>"), unknown),
        NotChecked
    );
    assert_eq!(values("t5: i32 = add t2, t4", "t6: i32 = MyISD::ADD t2, t4"), NotChecked);
    assert_eq!(values(&format!("{unknown}; t6: i32 = add t5, Constant:i32<0>"), unknown), Right);
}

const STORE: &str = "store<(store (s32) into %ir.p)>";

#[test]
fn an_indexed_store_must_keep_its_address() {
    let before = |address: &str| {
        format!(
            "t5: ch = {STORE} t0, t4, {address}, undef:i32; t6: i32 = add t2, Constant:i32<4>; \
             t9: ch = CopyToReg t5, Register:i32 %2, t6"
        )
    };
    let after = "t7: i32,ch = store<(store (s32) into %ir.p), <post-inc>> t0, t4, t2, Constant:i32<4>; \
                 t9: ch = CopyToReg t7:1, Register:i32 %2, t7";
    assert_eq!(judge(&before("t2"), after), Right);
    assert_eq!(judge(&before("Constant:i32<4>"), after), Wrong);
    let message = rewrite(&before("Constant:i32<4>"), after).findings[0].message.clone();
    assert!(
        message.contains("at address 0x4 before") && message.matches("at address").count() == 2,
        "{message}"
    );
}

#[test]
fn a_load_may_not_pass_a_store_to_its_place() {
    let block = |chain: &str, address: &str| {
        format!(
            "t5: ch = {STORE} t0, t4, t2, undef:i32; t6: i32,ch = load<(load (s32))> {chain}, {address}, undef:i32; \
             t8: ch = TokenFactor t5, t6:1; t9: ch = CopyToReg t8, Register:i32 %2, t6"
        )
    };
    assert_eq!(judge(&block("t5", "t4"), &block("t0", "t4")), NotChecked);
    assert_eq!(judge(&block("t5", "t2"), &block("t0", "t2")), Wrong);
}

#[test]
fn a_narrowed_load_is_wrong_only_if_it_is_in_both_byte_orders() {
    let low_byte =
        "t5: i32,ch = load<(load (s32))> t0, t2, undef:i32; t6: i32 = and t5, Constant:i32<255>";
    let byte_at = |offset: u32| {
        format!(
            "t7: i32 = add t2, Constant:i32<{offset}>; t8: i32,ch = load<(load (s8)), zext from i8> t0, t7, undef:i32"
        )
    };
    assert_eq!(values(low_byte, &byte_at(0)), NotChecked);
    assert_eq!(values(low_byte, &byte_at(3)), NotChecked);
    assert_eq!(values(low_byte, &byte_at(1)), Wrong);
}

#[test]
fn a_branch_must_keep_its_destination() {
    let branch = |first: &str| {
        format!("{first}, BasicBlock:ch<yes 0x10>; t9: ch = br t8, BasicBlock:ch<no 0x20>")
    };
    let before = branch("t5: i1 = setcc t2, t4, setult:ch; t8: ch = brcond t0, t5");
    assert_eq!(judge(&before, &branch("t8: ch = br_cc t0, setugt:ch, t4, t2")), Right);
    assert_eq!(judge(&before, &branch("t8: ch = br_cc t0, setgt:ch, t4, t2")), Wrong);
}

#[test]
fn a_store_that_moves_to_an_unknown_address_is_not_checked() {
    let store =
        |address: &str| format!("t9: ch = {STORE} t0, Constant:i32<0>, {address}, undef:i32");
    let wrapped =
        format!("t7: i32 = MyISD::Wrapper TargetGlobalAddress:i32<ptr @g> 0; {}", store("t7"));
    assert_eq!(judge(&store("GlobalAddress:i32<ptr @g> 0"), &wrapped), NotChecked);
}

#[test]
fn a_store_that_a_vector_overwrites_may_go() {
    let vector = |chain: &str| {
        format!(
            "t6: v2i32 = BUILD_VECTOR t4, t4; t9: ch = store<(store (s64))> {chain}, t6, t2, undef:i32"
        )
    };
    let both = format!("t5: ch = {STORE} t0, t4, t2, undef:i32; {}", vector("t5"));
    assert_eq!(judge(&both, &vector("t0")), Right);
}

#[test]
fn a_libcall_may_stand_for_an_operation() {
    let block = |value: &str| {
        format!(
            "t5: i32 = udiv t2, t4; t6: ch,glue = CALL t0, TargetExternalSymbol:i32'__udivsi3'; \
             t7: i32,ch,glue = CopyFromReg t6, Register:i32 $r0, t6:1; t9: ch = CopyToReg t7:1, Register:i32 %2, {value}"
        )
    };
    assert_eq!(judge(&block("t5"), &block("t7")), NotChecked);
}

#[test]
fn a_target_node_is_judged_by_its_meaning() {
    let vectors = "t5: v4i32 = BUILD_VECTOR t2, t4, Constant:i32<7>, t4";
    let shuffle = format!("{vectors}; t6: v4i32 = vector_shuffle<1,0,3,2> t5, undef:v4i32");
    let lowered = |control: u8| {
        format!("{vectors}; t7: v4i32 = X86ISD::PSHUFD t5, TargetConstant:i8<{control}>")
    };
    assert_eq!(values(&shuffle, &lowered(0b10_11_00_01)), Right);
    assert_eq!(values(&shuffle, &lowered(0b10_11_01_00)), Wrong);
}

#[test]
fn what_is_computed_from_undef_may_become_undef() {
    let by_undef = "t5: i32 = rotl t2, undef:i32";
    assert_eq!(values(by_undef, "t6: i32 = add t4, undef:i32"), Right);
    assert_eq!(values("t5: i32 = rotl t2, t4", "t6: i32 = add t4, undef:i32"), Wrong);
}

#[test]
fn a_node_without_a_meaning_may_write_the_temporary_that_it_is_given() {
    let through_the_stack = "t6: ch = store<(store (s32) into %stack.0)> t0, t2, FrameIndex:i32<0>, undef:i32; \
        t7: ch = MyISD::NEGATE_IN_PLACE<(store (s32) into %stack.0)> t6, FrameIndex:i32<0>; \
        t8: i32,ch = load<(load (s32) from %stack.0)> t7, FrameIndex:i32<0>, undef:i32";
    assert_eq!(values("t5: i32 = sub Constant:i32<0>, t2", through_the_stack), NotChecked);
}

#[test]
fn the_conditions_of_an_old_x86_are_not_taken_for_todays() {
    let chosen = "t5: i1 = setcc t2, t4, setne:ch; t6: i32 = select t5, t2, Constant:i32<7>";
    let moved = |condition: &str| {
        format!(
            "t7: i32 = X86ISD::CMP t2, t4; t8: i32 = X86ISD::CMOV Constant:i32<7>, t2, {condition}, t7"
        )
    };
    assert_eq!(values(chosen, &moved("TargetConstant:i8<5>")), Right);
    assert_eq!(values(chosen, &moved("TargetConstant:i8<9>")), Wrong);
    assert_eq!(values(chosen, &moved("Constant:i8<9>")), NotChecked);
}

#[test]
fn a_target_may_rely_on_the_upper_bits_of_a_wide_vp_reduction() {
    let differ = "t5: i1 = setcc t2, t4, setne:ch; t6: i32 = zero_extend t5";
    let reduced = |op: &str| {
        format!(
            "t7: v4i8 = bitcast t2; t8: v4i8 = bitcast t4; t9: v4i1 = setcc t7, t8, setne:ch; \
             t10: v4i1 = splat_vector Constant:i1<-1>; \
             t11: i32 = vp_reduce_{op} Constant:i32<0>, t9, t10, Constant:i32<4>; \
             t12: i1 = setcc t11, Constant:i32<0>, setne:ch; t13: i32 = zero_extend t12"
        )
    };
    assert_eq!(values(differ, &reduced("or")), Right);
    let masked = |op: &str| format!("{}; t14: i32 = and t11, Constant:i32<1>", reduced(op));
    assert_eq!(values(differ, &masked("or")), Right);
    assert_eq!(values(differ, &masked("xor")), Wrong);
}

#[test]
fn no_alarm_rests_on_an_access_through_null() {
    let block = |pointer: &str, chain: &str| {
        format!(
            "t5: ch = store<(store (s32) into {pointer})> t0, t4, Constant:i32<0>, undef:i32; \
             t6: i32,ch = load<(load (s32) from {pointer})> {chain}, Constant:i32<0>, undef:i32; \
             t9: ch = CopyToReg t5, Register:i32 %2, t6"
        )
    };
    let hoisted =
        |pointer: &str| judge(&block(pointer, "t5"), &block(pointer, "t0").replace("t6", "t7"));
    assert_eq!(hoisted("%ir.p"), Wrong);
    assert_eq!(hoisted("`ptr null`"), NotChecked);
}
