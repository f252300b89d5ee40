//! What surrounds evidence in a transcript: typed commands, banners and rules.

use super::{Reader, Subject, is_elision, pattern};
use crate::objects::kind_named;

const FLAGS_WITH_A_VALUE: [&str; 7] =
    ["-n", "--namespace", "-o", "--output", "-l", "--selector", "--context"];

impl Reader<'_, '_> {
    pub(super) fn command(&mut self, text: &str) -> bool {
        let is_command = is_command(text);
        if is_command {
            self.subject = subject(text).unwrap_or_default();
            self.parsed.dump.watched |=
                pattern!(r" get(?: [^ |]+)* +(?:-A?w|--watch)\b").is_match(text);
            self.csv = None;
            self.table = None;
        }
        is_command
    }
}

pub fn is_command(text: &str) -> bool {
    pattern!(
        r"^ ?[$%❯➜λ] +[a-z]|^PS [^>]*> |",
        r"^(?:[^ ].{0,100}?[$%#>❯✗)] *| *)",
        r"(?:(?:kubectl|kubecolor|k|kc|oc)(?: +[^ ]+)*? +(?:get|describe|logs|events)|stern|aws +(?:ec2|logs))(?: |$)",
    )
    .is_match(text)
}

/// From `get nodeclaim NAME` or `describe nodeclaim/NAME`.
fn subject(command: &str) -> Option<Subject> {
    let words = command.split('|').next()?.split_whitespace();
    let mut words = words.skip_while(|word| !["get", "describe"].contains(word)).skip(1);
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        if FLAGS_WITH_A_VALUE.contains(&word) {
            words.next();
        } else if word.starts_with('>') {
            break;
        } else if !word.starts_with('-') {
            operands.extend(word.split('/'));
        }
    }
    let kind = operands.first().filter(|kinds| !kinds.contains(',')).and_then(|k| kind_named(k));
    let name = match operands[..] {
        [_, name] if !name.contains(['$', '{', '\'']) => Some(name.to_owned()),
        _ => None,
    };
    Some(Subject { kind, name })
}

/// A line that is understood, and says nothing about a node.
pub fn is_decoration(text: &str) -> bool {
    let patterns = pattern!(
        // Rules, fences and the frame of k9s.
        r"^(?:[-=+|_*`,\s]+$|\s*[┌└├╭╰╔╚─]|\s*</?(?:details|summary|pre|code)>|\s*Autoscroll:)",
        // Banners of stern, tail, kubectl and CloudWatch.
        r"|^(?:[+-] \S+ › \S+|==> .* <==|Found \d+ pods, using |Defaulted container |No resources found)",
        r"|^sep=.$|^ +\| \S+ \|$",
        // A Go stack under an error, and libraries that bypass the controller's logger.
        r"|^\s*/?\S+\.go:\d+(?: \+0x[0-9a-f]+)?\s*$|^[a-z0-9]+\.[a-z0-9.]+/\S+\.(?:\(\*?\S+\)\.)?[A-Za-z]\w*(?:\.func[\d.]+)?$",
        r"|^[IWE]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ \S+\.go:\d+\] |^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d (?:http: |maxprocs: |Registering )",
    );
    is_elision(text) || patterns.is_match(text)
}

#[cfg(test)]
mod tests {
    use plumbline_history::Kind;

    use super::*;

    #[test]
    fn a_command_is_known_behind_any_prompt() {
        for text in [
            "kubectl get nodeclaim a -o yaml",
            "% k describe nodeclaims.karpenter.sh/a",
            "me@host:~/x (main)$ kubectl -n kube-system get -o wide nodeclaim a | less",
            r"PS C:\Users\me> kubectl get nodeclaim a > a.yaml",
        ] {
            assert!(is_command(text), "{text}");
            let expected = Subject { kind: Some(Kind::Claim), name: Some("a".into()) };
            assert_eq!(subject(text), Some(expected), "{text}");
        }
        assert!(!is_command("  message: run kubectl get nodes"));
    }
}
