//! Credentials that are known by their shape, or by the word before them.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::MASK;

/// The groups of each pattern are kept, and the rest of its match is replaced.
const PATTERNS: [&str; 14] = [
    r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*",
    r"()(?-u:\b)(?:(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]+|k8s-aws-v1\.[A-Za-z0-9_-]+)",
    r"()(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[A-Za-z0-9_-]{8,}",
    r"(hooks\.slack\.com/[a-z]+/)[A-Za-z0-9/_-]+",
    r"((?i-u:bearer|authorization: ?(?:basic|token)) +)[A-Za-z0-9._~+/=-]{8,}",
    // `token=x` and `"token": "x"`
    r#"((?i-u:secret|secret[_-]?(?:access[_-]?)?key|token|password|passwd|signature|credential|api[_-]?key)(?:\\?["'] ?[:=] ?\\?["']?| ?= ?\\?["']?|: ?\\?["']|:))[^ \t\r\n"'\\&,;]+"#,
    r#"((?i-u:password|passwd|secret[_-]?(?:access[_-]?)?key|api[_-]?key|_secret|_token):[ \t]+)[^ \t\r\n"'\\]+"#,
    // After these an error goes on in words, so only what looks like a key, or is a line of YAML.
    r"((?i-u:secret|token|failure message): )(?:[A-Za-z0-9._~+/=-]{16,}|[A-Za-z0-9._~+/=-]*(?:[A-Za-z][0-9]|[0-9][A-Za-z])[A-Za-z0-9._~+/=-]*)",
    r"(?m)(^[ \t-]*(?i-u:secret|token):[ \t]+)[^ \t\r\n]+([ \t\r]*)$",
    // As `aws configure set` takes it.
    r"((?i-u:secret_?access_?key|session_?token)[ \t]+)(?:[A-Za-z0-9+/=]{16,}|[a-z]*[A-Z0-9+/][A-Za-z0-9+/=]*)",
    r#"(--[a-z-]*(?:token|password|passwd|secret|secret-(?:access-)?key|api-?key)[ \t]+\\?["']?)[^- \t\r\n"'\\][^ \t\r\n"'\\]*"#,
    r"(<(?i-u:[a-z]*(?:secret(?:access)?key|secret|sessiontoken|accesstoken|password|apikey)|token)>)[^<]+(</)",
    // A password can hold `@` and `/`, so it runs to the last `@` that starts no image digest.
    r#"(://[^/ \t\r\n:"]*:)[^ \t\r\n"]+(@(?:[^s]|s[^h]|sh[^a]|sha[^25]|$))"#,
    r#"(://)[A-Za-z0-9_-]{20,}(@)"#,
];

/// The set finds in one pass that most text has none.
static COMPILED: LazyLock<(RegexSet, [Regex; PATTERNS.len()])> = LazyLock::new(|| {
    let each = PATTERNS.map(|pattern| Regex::new(pattern).expect("the pattern is valid"));
    (RegexSet::new(PATTERNS).expect("the patterns are valid"), each)
});

pub(super) fn mask(mut text: String) -> String {
    let (set, each) = &*COMPILED;
    if set.is_match(&text) {
        let replacement = format!("${{1}}{MASK}${{2}}");
        for pattern in each {
            text = pattern.replace_all(&text, &replacement).into_owned();
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use crate::scrub;

    #[test]
    fn credentials_are_replaced_and_their_surroundings_kept() {
        for (text, expected) in [
            ("key AKIAIOSFODNN7EXAMPLE is bad", "key [redacted] is bad"),
            ("Authorization: Bearer abcdef0123456789", "Authorization: Bearer [redacted]"),
            ("?X-Amz-Security-Token=Fwo%2F&a=b", "?X-Amz-Security-Token=[redacted]&a=b"),
            (r#"{"SecretAccessKey": "wJalr/K7"}"#, r#"{"SecretAccessKey": "[redacted]"}"#),
            ("aws_secret_access_key = wJalr/K7", "aws_secret_access_key = [redacted]"),
            ("set aws_secret_access_key wJalr/K7 now", "set aws_secret_access_key [redacted] now"),
            (
                "<SecretAccessKey>wJalr/K7</SecretAccessKey>",
                "<SecretAccessKey>[redacted]</SecretAccessKey>",
            ),
            ("join --token abc.def --v 2", "join --token [redacted] --v 2"),
            ("login --password 'x'", "login --password '[redacted]'"),
            ("clone with ghp_0123456789abcdefEXAMPLE", "clone with [redacted]"),
            ("with password: x and more", "with password: [redacted] and more"),
            ("bad token: t0ps3cret given", "bad token: [redacted] given"),
            ("user:\n  token: abc\n  name: me", "user:\n  token: [redacted]\n  name: me"),
            ("proxy http://me:hunter2@proxy:3128", "proxy http://me:[redacted]@proxy:3128"),
            ("http://me:p@ss@proxy/a b@c", "http://me:[redacted]@proxy/a b@c"),
            ("http://me@corp:12/ss@proxy/a", "http://me@corp:[redacted]@proxy/a"),
            ("oci://me:p/w@host/k@sha256:ab", "oci://me:[redacted]@host/k@sha256:ab"),
            (
                "https://hooks.slack.com/services/T0/B0/x",
                "https://hooks.slack.com/services/[redacted]",
            ),
            ("got eyJhbGciOiJSUzI1.eyJzdWIi.c2ln here", "got [redacted] here"),
        ] {
            assert_eq!(scrub(text), expected);
            assert_eq!(scrub(expected), expected);
        }
    }

    #[test]
    fn text_about_a_credential_stays_readable() {
        for text in [
            "api error ExpiredToken: The security token included in the request is expired",
            "getting token: context deadline exceeded",
            "refreshing token: 401 Unauthorized",
            "set AWS_SECRET_ACCESS_KEY and try again",
            "give --token-file /var/run/token, or --token --help",
            "pulling oci://host:5000/karpenter@sha256:ab12",
        ] {
            assert_eq!(scrub(text), text);
        }
    }
}
