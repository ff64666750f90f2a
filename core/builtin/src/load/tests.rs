use super::*;

#[test]
fn every_built_in_target_loads_under_its_name() {
    let load = |builtin: &BuiltinTarget| {
        let options = BuiltinOptions { target: Some(builtin.name().into()), ..Default::default() };
        assert!(!builtin.description().is_empty());
        load(&options, None).map(|loaded| assert_eq!(&*loaded.target.name, builtin.name())).err()
    };
    let errors: Vec<String> =
        builtin_targets().iter().filter_map(load).map(|e| e.to_string()).collect();
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}
