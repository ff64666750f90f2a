//! Source files, and LLVM's own source.

use std::fs;

use super::*;

const SCALE: &str = "static inline int scale(int x) {\n  return x * 8;\n}\n";
const PROGRAM: &str =
    "#include \"scale.h\"\nint f(int a, int b) {\n  int c = scale(a);\n  return c ^ b;\n}\n";

impl Window {
    fn on_program() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("scale.h"), SCALE).unwrap();
        fs::write(folder.path().join("a.c"), PROGRAM).unwrap();
        let input = Some(Input::File(folder.path().join("a.c")));
        let mut launch = Launch { input, ..Launch::default() };
        launch.options.llc.path = Some("llc-22".into());
        launch.options.llc.llvm_source = Some(folder.path().join("llvm"));
        let mut window = Self::launch(folder, launch);
        window.settle();
        window
    }
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn source_and_nodes_lead_to_each_other_and_a_saved_header_reloads() {
    let mut window = Window::on_program();
    window.click("Source");
    window.click("int c = scale(a);");
    assert_eq!(window.selected_opcode(), Some("shl"));
    window.click("inlined through 1 call");
    window.click("scale.h:2");
    window.wait_for("return x * 8;");
    window.find("= xor");
    window.wait_for("return c ^ b;");

    fs::write(window.path("scale.h"), SCALE.replace("* 8", "* y")).unwrap();
    window.wait_for("use of undeclared identifier");
    assert!(window.shows("scale.h:2:14") && window.shows("from the last good run"));
    fs::write(window.path("scale.h"), SCALE.replace('8', "64")).unwrap();
    window.until("the new shift", |window| window.cursor().dag().to_text().contains("<6>"));
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn a_frame_opens_llvms_source_at_its_function() {
    let mut window = Window::on_program();
    let file = window.path("llvm/lib/CodeGen/SelectionDAG/Dag.cpp");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, "// A stand-in.\n\nSDValue SelectionDAG::getNode(int Kind) {\n}\n").unwrap();
    window.click("SelectionDAG::getNode");
    window.wait_for("getNode(int Kind) {");
    assert!(window.shows("Dag.cpp"));
}
