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

#[cfg(test)]
mod tests {
    use super::demangled;

    #[test]
    fn demangles_cpp_and_rust_and_leaves_c_alone() {
        assert_eq!(demangled("_ZN4geom4areaEii"), "geom::area(int, int)");
        assert_eq!(demangled("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
        assert_eq!(demangled("f"), "f");
        assert_eq!(demangled("_Zap"), "_Zap");
    }
}
