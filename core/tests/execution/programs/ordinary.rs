//! Ordinary Rust. Each function is run natively, and on the targets from rustc's IR.

use std::cmp::Ordering;

macro_rules! functions {
    ($(fn $name:ident($a:ident, $b:ident) $body:block)*) => {
        $(
            #[cfg_attr(not(test), unsafe(no_mangle))]
            pub fn $name($a: u64, $b: u64) -> u64 $body
        )*

        /// Each function, with its name.
        pub const FUNCTIONS: &[(&str, fn(u64, u64) -> u64)] = &[$((stringify!($name), $name)),*];
    };
}

fn bits_of(value: f64) -> u64 {
    if value.is_nan() { 1 } else { value.to_bits() }
}

functions! {
    fn power_modulo(a, b) {
        let modulus = u128::from(b | 1);
        let step = |result: u128, bit: u32| {
            let square = result * result % modulus;
            if b >> bit & 1 == 1 { square * u128::from(a) % modulus } else { square }
        };
        (0..8).rev().fold(1, step) as u64
    }

    fn checked(a, b) {
        let product = (a as i32).checked_mul(b as i32).map_or(5, |product| product as u64);
        let quotient = (a as i64).checked_div(b as i64).unwrap_or(-9) as u64;
        let clamped = u64::from((a as u8).saturating_add(b as u8)) ^ (a as i16).saturating_sub(b as i16) as u64;
        product ^ quotient.rotate_left(9) ^ clamped << 40 ^ a.abs_diff(b)
    }

    fn bit_counts(a, b) {
        let counts = a.count_ones() + 64 * b.leading_zeros() + 4096 * (a as u16).trailing_ones();
        let logarithm = u64::from(a.checked_ilog10().unwrap_or(99));
        u64::from(counts) ^ a.swap_bytes().rotate_right(b as u32) ^ b.reverse_bits() ^ logarithm
    }

    fn ordering(a, b) {
        match (a as i32, b as u8).cmp(&(b as i32, a as u8)) {
            Ordering::Less => a.min(b),
            Ordering::Equal => (a as i64).signum() as u64,
            Ordering::Greater => (a as i64).clamp(-100, 100).rem_euclid(7) as u64,
        }
    }

    fn bytes(a, b) {
        let mut bytes = [0u8; 16];
        bytes[..8].copy_from_slice(&a.to_le_bytes());
        bytes[8..].copy_from_slice(&b.to_be_bytes());
        bytes.swap(a as usize % 16, b as usize % 16);
        let rises = bytes.windows(2).filter(|pair| pair[0] < pair[1]).count() as u64;
        let hash = bytes.iter().fold(5381u32, |hash, byte| hash.wrapping_mul(33) ^ u32::from(*byte));
        rises << 32 | u64::from(hash)
    }

    fn dot_product(a, b) {
        let row = |seed: u64| -> [i32; 24] { std::array::from_fn(|at| i32::from((seed >> at) as i8)) };
        let length = a as usize % 24;
        row(a)[..length].iter().zip(row(b)).map(|(x, y)| x * y).sum::<i32>() as u64
    }

    fn collatz(a, b) {
        let next = |n: &u64| (*n > 1).then(|| if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 });
        std::iter::successors(Some(a % 1000), next).take(b as usize % 50).max().unwrap_or(0)
    }

    fn float_casts(a, b) {
        let (x, y) = (f64::from_bits(a), b as i64 as f32 / 1024.0);
        let narrow = u64::from(y as u8) ^ (x as i16) as u64;
        narrow ^ (x as u64).rotate_left(17) ^ bits_of(f64::from(y).round()) ^ u64::from(x.is_finite())
    }

    fn geometry(a, b) {
        let (x, y) = (f64::from(a as i32) / 64.0, f64::from(b as u16) - 0.25);
        let length = x.mul_add(x, y.powi(2)).sqrt();
        let order = x.total_cmp(&y) as i8;
        bits_of((length.clamp(3.0, 1e6) - x.abs().floor()).copysign(y) + f64::from(order) + x.fract())
    }
}
