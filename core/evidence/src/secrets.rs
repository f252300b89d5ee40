//! Keeps credentials out of the free text that a history holds.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST_TEXT: usize = 2000;

/// The first group of each pattern is kept, and the rest of its match is replaced.
static SECRETS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    [
        r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*",
        r"()(?-u:\b)(?:(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]+|k8s-aws-v1\.[A-Za-z0-9_-]+)",
        r"((?i-u:bearer|authorization: ?basic) +)[A-Za-z0-9._~+/=-]{8,}",
        r#"((?i-u:secret|secret[_-]?(?:access[_-]?)?key|token|password|passwd|signature|credential|api[_-]?key)(?:\\?["'] ?[:=] ?\\?["']?| ?= ?\\?["']?|: ?\\?["']|:))[^ \t\r\n"'\\&,;]+"#,
        r"((?i-u:secret|secret[_-]?(?:access[_-]?)?key|token|password|failure message): )[A-Za-z0-9._~+/=-]{16,}",
        r"(://[^/ :@]*:)[^/ @]+(@)",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// The text without credentials, and cut to a length that a report can show.
pub fn scrub(text: &str) -> String {
    let mut clean = text.to_owned();
    for secret in SECRETS.iter() {
        if secret.is_match(&clean) {
            clean = secret.replace_all(&clean, "${1}[redacted]${2}").into_owned();
        }
    }
    if clean.len() > LONGEST_TEXT {
        clean.truncate(clean.floor_char_boundary(LONGEST_TEXT));
        clean.push('…');
        clean.shrink_to_fit();
    }
    clean
}

#[cfg(test)]
mod tests {
    use super::scrub;

    #[test]
    fn credentials_are_replaced_and_their_surroundings_kept() {
        for (text, expected) in [
            ("key AKIAIOSFODNN7EXAMPLE is bad", "key [redacted] is bad"),
            ("Authorization: Bearer abcdef0123456789", "Authorization: Bearer [redacted]"),
            ("?X-Amz-Security-Token=Fwo%2F&a=b", "?X-Amz-Security-Token=[redacted]&a=b"),
            (r#"{"SecretAccessKey": "wJalr/K7"}"#, r#"{"SecretAccessKey": "[redacted]"}"#),
            ("aws_secret_access_key = wJalr/K7", "aws_secret_access_key = [redacted]"),
            ("proxy http://me:hunter2@proxy:3128", "proxy http://me:[redacted]@proxy:3128"),
            ("got eyJhbGciOiJSUzI1.eyJzdWIi.c2ln here", "got [redacted] here"),
        ] {
            assert_eq!(scrub(text), expected);
        }
    }

    #[test]
    fn an_error_about_a_credential_stays_readable() {
        let text = "api error ExpiredToken: The security token included in the request is expired";
        assert_eq!(scrub(text), text);
    }
}
