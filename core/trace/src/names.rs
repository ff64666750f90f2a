//! Symbol names as people write them.

use std::borrow::Cow;

/// A C++ or Rust symbol in its source form; any other name as it is.
pub fn demangled(symbol: &str) -> Cow<'_, str> {
    let cpp = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    // Both demanglers would also take a short C name, such as `f`, for a type.
    if !["_Z", "__Z", "_R", "__R"].iter().any(|prefix| symbol.starts_with(prefix)) {
        return symbol.into();
    }
    match rustc_demangle::try_demangle(symbol) {
        Ok(rust) => format!("{rust:#}").into(),
        Err(_) => cpp().map_or(symbol.into(), Cow::Owned),
    }
}

/// A block's name. The inliner names blocks after the callee's symbol, as in `_ZN3Foo3barEv.exit.i`.
pub fn demangled_label(label: &str) -> Cow<'_, str> {
    // Rust's older symbols have dots of their own, before their hash.
    let hash = label.rfind("17h").filter(|at| label.as_bytes().get(at + 19) == Some(&b'E'));
    let from = hash.unwrap_or(0);
    let (symbol, rest) =
        label.split_at(label[from..].find('.').map_or(label.len(), |at| from + at));
    match demangled(symbol) {
        Cow::Borrowed(_) => label.into(),
        Cow::Owned(name) => (name + rest).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blocks_name_keeps_what_follows_the_symbol() {
        assert_eq!(demangled_label("_ZN3Foo3barEv.exit.i"), "Foo::bar().exit.i");
        let rust = "_ZN26_$LT$T$u20$as$u20$a..B$GT$3fmt17h0123456789abcdefE.exit12";
        assert_eq!(demangled_label(rust), "<T as a::B>::fmt.exit12");
        assert_eq!(demangled_label("_RNvCs1234_3foo3bar.exit"), "foo::bar.exit");
        assert_eq!(demangled_label("for.body"), "for.body");
    }

    #[test]
    fn demangles_cpp_and_rust_and_leaves_c_alone() {
        assert_eq!(demangled("_ZN4geom4areaEii"), "geom::area(int, int)");
        assert_eq!(demangled("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
        assert_eq!(demangled("f"), "f");
        assert_eq!(demangled("_Zap"), "_Zap");
    }
}
