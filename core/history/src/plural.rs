/// `1 node`, `2 nodes`.
#[doc(hidden)]
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
