use dagscope_trace::{FileRole, SourceFile};

use super::*;
use crate::rules::{Body, FUNCTIONS, Item, Keyword, Kind};
use crate::{BuiltinOptions, compile};
use dagscope_trace::isd::CondCode;

const VALUES: [u32; 7] = [0, 1, 6, 31, 32, 0x8000_0000, u32::MAX];

/// How an argument is written, and its value for the registers `x` and `y`.
type Argument = (&'static str, fn(u32, u32) -> Item);

fn register(bits: u32) -> Item {
    Item::wrapped(bits.into(), Some(Vt::I32))
}

const X: Argument = ("x", |x, _| register(x));
const Y: Argument = ("y", |_, y| register(y));
const SIX: Argument = ("6", |_, _| Item::plain(6));
const MINUS_ONE: Argument = ("-1", |_, _| Item::plain(-1));
const LESS: Argument = ("setlt", |_, _| Keyword::Condition(CondCode::Lt).into());
const NOT_ABOVE: Argument = ("setule", |_, _| Keyword::Condition(CondCode::Ule).into());

#[test]
fn a_function_gives_the_same_in_an_instruction_as_in_a_rule() {
    let mut calls = Vec::new();
    for function in FUNCTIONS.iter().filter(|function| function.result == Kind::Number) {
        let Body::Pure(body) = function.body else { continue };
        let lists: &[&[Argument]] = match function.parameters {
            [_] => &[&[X], &[MINUS_ONE]],
            [Kind::Condition, _] => &[&[LESS, X], &[NOT_ABOVE, X]],
            [_, _] => &[&[X, Y], &[X, SIX], &[MINUS_ONE, Y]],
            _ => &[&[X, Y, X], &[X, MINUS_ONE, Y]],
        };
        for arguments in lists {
            let written: Vec<&str> = arguments.iter().map(|argument| argument.0).collect();
            calls.push((format!("{}({})", function.name, written.join(", ")), body, *arguments));
        }
    }
    // Each instruction is selected for a quotient of `x` by `y` plus its number.
    let mut rules = String::new();
    let mut ir = String::new();
    for (n, (call, ..)) in (1..).zip(&calls) {
        rules += &format!(
            "instruction (F{n} x:gpr y:gpr) => gpr {call}\n\
             pattern f{n} \"Under test.\" (udiv x (add y {n})) => (F{n} x y)\n"
        );
        ir += &format!(
            "define i32 @f{n}(i32 %x, i32 %y) {{\n\
             %d = add i32 %y, {n}\n%q = udiv i32 %x, %d\nret i32 %q\n}}\n"
        );
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, rules).unwrap();
    let options = BuiltinOptions { rules: vec![file.path().into()], ..Default::default() };
    let monitor = Monitor::default();
    let executable =
        compile(SourceFile::new("t.ll", FileRole::Ir, ir), &options, &monitor).unwrap();
    for (n, (call, body, arguments)) in (1..).zip(&calls) {
        for (x, y) in VALUES.iter().flat_map(|x| VALUES.map(|y| (*x, y))) {
            let items: Vec<Item> = arguments.iter().map(|argument| argument.1(x, y)).collect();
            let ran = executable.run(&format!("f{n}"), &[x.to_string(), y.to_string()], &monitor);
            assert_eq!(ran.unwrap(), (body(&items).bits as u32).to_string(), "{call} of {x}, {y}");
        }
    }
}
