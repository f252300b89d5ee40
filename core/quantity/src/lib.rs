//! Reads Kubernetes resource quantities, such as `250m` and `1.5Gi`.

const SUFFIXES: [(&str, f64); 15] = [
    ("Ki", (1u64 << 10) as f64),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("Ei", (1u64 << 60) as f64),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

/// To the nearest whole unit, such as a byte. `None` for what is negative or no quantity.
pub fn units(text: &str) -> Option<u64> {
    value(text).map(|value| value.round() as u64)
}

/// To the nearest thousandth, such as a millicore.
pub fn thousandths(text: &str) -> Option<u64> {
    value(text).map(|value| (value * 1000.0).round() as u64)
}

fn value(text: &str) -> Option<f64> {
    let suffixed = SUFFIXES.iter().find_map(|(end, scale)| Some((text.strip_suffix(end)?, *scale)));
    let (number, scale) = suffixed.unwrap_or((text, 1.0));
    let value = number.parse::<f64>().ok()? * scale;
    (value.is_finite() && value >= 0.0).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binary_decimal_and_exponent_forms_are_read() {
        assert_eq!(units("1.5Gi"), Some(3 << 29));
        assert_eq!(units("14336527k"), Some(14_336_527_000));
        assert_eq!(units("12e6"), Some(12_000_000));
        assert_eq!(thousandths("250m"), Some(250));
        assert_eq!(thousandths("0.1"), Some(100));
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "Mi", "-1", "1GB", "inf", "NaN"] {
            assert_eq!(units(text), None, "{text}");
        }
    }
}
