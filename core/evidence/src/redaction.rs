//! People mask names before they paste. Masked names collide, so nothing may be joined on one.

const LONGEST_NAME: usize = 253;

/// The name, unless it is blank or the part that tells it from others is masked.
pub fn distinct_name(name: &str) -> Option<&str> {
    let name = name.trim();
    let host = name.split('.').next().unwrap_or_default();
    let masked = is_mask(host.rsplit('-').next().unwrap_or_default());
    let is_name = name.len() <= LONGEST_NAME && !name.contains(char::is_control);
    (is_name && !masked).then_some(name)
}

/// The provider id, unless its instance is masked.
pub fn distinct_provider_id(id: &str) -> Option<&str> {
    let id = id.trim();
    let instance = id.rsplit('/').next().unwrap_or_default();
    let distinct = match instance.strip_prefix("i-") {
        Some(digits) => {
            digits.len() >= 8
                && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
                && digits.bytes().any(|digit| digit != digits.as_bytes()[0])
        }
        None => distinct_name(instance).is_some(),
    };
    distinct.then_some(id)
}

fn is_mask(part: &str) -> bool {
    part.bytes().all(|byte| matches!(byte, b'x' | b'X'))
        || part.contains(['<', '>', '*', '[', ']', '…', '#', '█'])
        || ["redacted", "masked", "hidden"].iter().any(|word| part.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_while_its_own_part_is_left() {
        for name in ["default-x2xxx", "xxx-q8d2n", "ip-10-0-1-5.<redacted_region>.compute.internal"]
        {
            assert_eq!(distinct_name(name), Some(name));
        }
        for name in
            ["", "default-xxxxx", "ip-10-x-x-x.ec2.internal", "<none>", "REDACTED", "ip-..."]
        {
            assert_eq!(distinct_name(name), None, "{name}");
        }
    }

    #[test]
    fn a_masked_instance_is_no_id() {
        for id in ["aws:///a/i-xxxx", "aws:///a/i-...", "aws:///a/i-0abc****", "i-00000000", ""] {
            assert_eq!(distinct_provider_id(id), None, "{id}");
        }
        assert!(distinct_provider_id("aws:///<redacted>/i-0a170b33839263059").is_some());
    }
}
