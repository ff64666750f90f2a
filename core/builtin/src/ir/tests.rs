use dagscope_trace::FileRole;

use super::*;

fn read(text: &str) -> Result<Module, dagscope_trace::Error> {
    parse(&SourceFile::new("t.ll", FileRole::Ir, text))
}

fn bytes_of(module: &Module, name: &str) -> Option<Vec<u8>> {
    let global = module.globals.iter().find(|global| global.name == name).unwrap();
    let GlobalKind::Variable(variable) = &global.kind else { panic!("{name} is no variable") };
    module.initial_bytes(variable, &|id| 0x100 * u64::from(id.0 + 1))
}

const MANY_DIALECTS: &str = r#"
; ModuleID = 'a.c'
source_filename = "a.c"
target datalayout = "e-m:e-p:32:32-i64:64-n32-S128"
target triple = "riscv32"
%node = type { i32, %node*, %later }
%later = type <{ i8, [2 x i16] }>
$f = comdat any
@"a b" = internal thread_local(localexec) global %node zeroinitializer, section ".x", align 8, !dbg !0 #1
@other = alias i32 (i32, i8*), ptr @f
declare !dbg !1 noundef i32 @printf(i8* nocapture readonly, ...) #1
define weak_odr hidden fastcc noundef range(i32 0, 9) i32 @f(i32, i8* byval(%node) align 4 %p)
    unnamed_addr #0 comdat personality ptr @printf !dbg !2 {
    #dbg_value(i32 %0, !3, !DIExpression(DW_OP_plus_uconst, 1), !4)
  call void @llvm.dbg.value(metadata i32 %0, metadata !3, metadata !DIExpression()), !dbg !4
  %2 = tail call i32 (i8*, ...) @printf(i8* getelementptr inbounds (%node, %node* @"a b", i32 0, i32 2, i32 0), double 1.5e+00) #2 [ "x"(i32 1) ]
  add nuw nsw i32 %2, u0xff
  switch i32 %3, label %"the end" [ i32 0, label %4
                                    i32 -1, label %4 ], !prof !{!"branch_weights", i32 1}
  %v = fmul fast <2 x float> splat (float 0x3FF8000000000000), <float 1.0, float poison>
  br label %"the end"
dead:
  br label %"the end"
"the end":
  %r = phi i32 [ 1, %dead ], [ 2, %4 ], [ %0, %1 ]
  ret i32 %r
}
attributes #0 = { nounwind memory(argmem: read) "a"="b" }
!llvm.ident = !{!0}
!0 = distinct !DISubprogram(name: "f", flags: DIFlagA | DIFlagB,
                            line: 3)
^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
"#;

#[test]
fn reads_old_and_new_syntax() {
    let module = read(MANY_DIALECTS).unwrap();
    assert_eq!(module.triple.as_deref(), Some("riscv32"));
    let [function] = &module.functions[..] else { panic!("{:?}", module.left_out) };
    let names: Vec<&str> = function.blocks.iter().map(|block| &*block.name).collect();
    assert_eq!(names, ["", "", "the end"]);
    let phi = &function.blocks[2].instructions[0];
    assert_eq!(phi.incoming(BlockId(1)).and_then(Operand::bits), Some(2));
    assert_eq!(phi.span.line, 25);
    let node = function.signature.parameters[1].by_value.unwrap();
    assert_eq!((module.types.size(node), module.types.align(node)), (16, 4));
    assert_eq!(module.global(module.resolve(GlobalId(1))).name, "f");
}

#[test]
fn mistakes_have_a_place_and_a_cause() {
    let in_function = |body: &str| format!("define i32 @f(i32 %x) {{\n{body}\n}}");
    let bodies = [
        (" %y = ad i32 %x, 1", "2:7: error: `ad` is not an instruction"),
        (" %y = add i32 %x 1", "2:18: error: expected `,`, found `1`"),
        (" ret i32 %y", "2:10: error: the value %y is never defined"),
        (" br label %no", "2:11: error: the label %no is never defined"),
        (" ret i32 ptrtoint (ptr @g to i32)", "2:24: error: the global @g is never defined"),
        (" %y = add i64 %x, 1", "2:15: error: %x has the type i32, but is used as i64"),
        (" %x = add i32 1, 1", "2:2: error: %x is already defined on line 1"),
        (" ret i8 0", "2:6: error: the function returns i32, not i8"),
        (" ret i32 1.0", "2:10: error: expected a value of type i32, found `1.0`"),
        (" %y = fadd i32 %x, %x", "2:12: error: expected a float, found i32"),
        (" %y = zext i32 %x to i8", "2:12: error: `zext` cannot turn i32 into i8"),
        (
            " %y = extractvalue {i8} undef, 1",
            "2:20: error: an index here names no member of { i8 }",
        ),
        (" %y = add i32 %y, 1\n ret i32 0", "2:2: error: %y is not defined on every path"),
        (
            " br label %a\na: %p = phi i32 [0, %a]\n br label %a",
            "3:4: error: a phi needs one value",
        ),
        (" %y = add i32 %x, 1", "3:1: error: expected a terminator"),
    ];
    let modules = [
        ("%t = type { %t }", "1:1: error: %t holds itself"),
        ("@s = global [2 x i8] c\"abc\"", "1:23: error: expected the type [2 x i8], but this"),
        ("@s = global [2 x i8] c\"ab", "1:23: error: this string is never closed"),
        ("define void @f() {\n ret void", "2:6: error: expected `}` after this, but the file ends"),
        ("target datalayout = \"e-i32:7\"", "1:21: error: `i32:7` is not valid in a data layout"),
    ];
    let texts = bodies.map(|(body, expected)| (in_function(body), expected));
    for (text, expected) in texts.into_iter().chain(modules.map(|(a, b)| (a.to_owned(), b))) {
        let message = read(&text).unwrap_err().to_string();
        assert!(message.starts_with(&format!("t.ll:{expected}")), "{text}\n{message}");
    }
}

#[test]
fn an_unsupported_construct_costs_only_its_function() {
    let module = read(
        "define void @a(ptr %p) {\n %x = atomicrmw add ptr %p, i32 1 seq_cst\n ret void\n}
         define void @b(<vscale x 2 x i8> %v) { ret void }
         define void @c() { call void @a(ptr null) ret void }",
    )
    .unwrap();
    assert_eq!(module.functions.len(), 1);
    let messages: Vec<String> = module.left_out.iter().map(|own| own.to_string()).collect();
    assert!(messages[0].starts_with("t.ll:2:7: error: @a is left out"), "{messages:?}");
    assert!(messages[1].ends_with("the type <vscale x 2 x i8>"), "{messages:?}");
}

#[test]
fn an_invoke_is_a_call_that_never_unwinds() {
    let module = read(
        "define i8 @f() personality ptr @f {
           %x = invoke i8 @f() #0
             to label %ok unwind label %pad, !dbg !1
         pad:
           %e = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
           br i1 true, label %ok, label %again
         again: resume { ptr, i32 } %e
         ok:
           %r = phi i8 [ %x, %0 ], [ 0, %pad ]
           ret i8 %r
         }",
    )
    .unwrap();
    let [entry, ok] = &module.functions[0].blocks[..] else { panic!("the pad is still there") };
    assert_eq!((entry.successors(), &*ok.name), (&[BlockId(1)][..], "ok"));
}

#[test]
fn initializers_follow_the_layout() {
    let mut module = read(
        "@a = global { i8, i32, [2 x i8] } { i8 -1, i32 258, [2 x i8] c\"\\41b\" }
         @b = global ptr getelementptr (i16, ptr @a, i8 -1)
         @c = global <4 x i4> <i4 1, i4 2, i4 3, i4 4>
         @d = global ptr blockaddress(@f, %x)",
    )
    .unwrap();
    module.lay_out(&DataLayout::parse("e-p:16:8-i32:8").unwrap());
    assert_eq!(bytes_of(&module, "a").unwrap(), [255, 2, 1, 0, 0, b'A', b'b']);
    assert_eq!(bytes_of(&module, "b").unwrap(), [0xfe, 0]);
    assert_eq!(bytes_of(&module, "c").unwrap(), [0x21, 0x43]);
    assert_eq!(bytes_of(&module, "d"), None);
    module.lay_out(&DataLayout::parse("E-p:32:32").unwrap());
    assert_eq!(bytes_of(&module, "a").unwrap(), [255, 0, 0, 0, 0, 0, 1, 2, b'A', b'b', 0, 0]);
    assert_eq!(bytes_of(&module, "c").unwrap(), [0x12, 0x34]);
}

#[test]
fn deep_nesting_is_refused() {
    let inline = format!("@g = external global {}", "{".repeat(100_000));
    let named: String = (0..100_000).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect();
    let constant = format!("@g = global i8 {}", "add (i8 ".repeat(100_000));
    for text in [inline, named + "%t100000 = type {}", constant] {
        assert!(read(&text).unwrap_err().to_string().contains("100 levels"));
    }
}

#[test]
fn mangled_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<&str> = MANY_DIALECTS.split_inclusive([' ', '\n', '(', '"']).collect();
    let mut refused = 0;
    for _ in 0..1000 {
        let mut mangled = words.clone();
        for _ in 0..random.usize(1..4) {
            let replacement = ["", "é", words[random.usize(..words.len())]];
            mangled[random.usize(..words.len())] = replacement[random.usize(..3)];
        }
        if let Err(error) = read(&mangled.concat()) {
            assert!(error.diagnostics()[0].location.as_ref().is_some_and(|at| at.line > 0));
            refused += 1;
        }
    }
    assert!(refused > 500, "{refused}");
}
