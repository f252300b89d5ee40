use std::{collections::BTreeSet, fs, path::Path};

use plumbline_evidence::{Evidence, Options, mask_variable};
use plumbline_history::Limits;
use plumbline_invariants::judge;

use crate::command::{PLUMBLINE, User};

const VARIABLES: [&str; 4] = [
    "--controller-env=DB_PASS=hunter2",
    "--controller-env=WEBHOOK=https://hooks.test/T0/s3cr3tpath",
    "--controller-env=HEADERS=Authorization=Bearer k3yk3yk3y",
    "--controller-env=BATCH_IDLE_DURATION=7s",
];
const FROM_THE_FILE: &str = "controller_env: {SALT: pepperpepper}\n";

fn texts_under(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| texts_under(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
    }
}

#[track_caller]
fn assert_keeps_secrets(user: &mut User, line: &str) -> String {
    let path = format!("{}:{}", user.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = user.command(PLUMBLINE, line);
    command.args(VARIABLES).env("PATH", path).env("PLUMBLINE_STATE_DIR", user.path("state"));
    user.start(&mut command);
    let all = user.expect_exit(2) + &texts_under(&user.path("out"));
    for secret in ["hunter2", "s3cr3tpath", "k3yk3yk3y", "pepperpepper"] {
        assert!(!all.contains(secret), "{secret}: {}", user.read("output"));
    }
    assert!(all.contains("DB_PASS=REDACTED") && all.contains("BATCH_IDLE_DURATION=7s"));
    user.read("output")
}

#[test]
fn a_controller_that_prints_its_variables_leaks_none() {
    const CONTROLLER: &str = r#"#!/bin/sh
echo '{"level":"ERROR","message":"cannot log in with '$DB_PASS'","error":"'$WEBHOOK'"}'
echo "got $DB_PASS, $WEBHOOK, $HEADERS, ${HEADERS#* }, $SALT and $BATCH_IDLE_DURATION"
exit 1
"#;
    let mut user = User::new();
    user.write("mine.yaml", &format!("{FROM_THE_FILE}local: {{}}"));
    user.write("build/controller", CONTROLLER);
    user.write("build/VERSION", "v1.14.0");
    for (number, crd) in plumbline_reference::CRDS.iter().enumerate() {
        user.write(&format!("build/crds/{number}.yaml"), crd);
    }
    let line = "run join::one_node --env mine.yaml --karpenter build --out out";
    assert_keeps_secrets(&mut user, line);
    let log = user.read("out/scenarios/join.one_node/controller.log");
    assert!(
        log.ends_with(&format!("got {}[redacted] and 7s\n", "[redacted], ".repeat(4))),
        "{log}"
    );
}

#[test]
fn helm_that_prints_its_values_leaks_none() {
    const HELM: &str = r#"#!/bin/sh
[ $1 = version ] && echo v3.16.0 && exit
echo "Error: refusing $(cat $5)" >&2
exit 1
"#;
    const VALUES: &str = "{controller: {env: [{name: HOOK, value: saffronsaffron}]}}";
    let mut user = User::new();
    user.write("mine.yaml", &format!("{FROM_THE_FILE}kind: {{helm: {{values: {VALUES}}}}}"));
    user.write("bin/helm", HELM);
    let line = "run join::one_node --env mine.yaml --karpenter 1.14.0 --out out";
    let output = assert_keeps_secrets(&mut user, line);
    for name in ["DB_PASS", "HOOK"] {
        assert!(output.contains(&format!(r#""name":"{name}","value":"[redacted]""#)), "{output}");
    }
}

/// Masks are for the whole process, and no other test here looks at text that it scrubbed itself.
#[test]
fn no_masked_word_changes_a_verdict() {
    let samples = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../core/evidence/samples"));
    let inputs = fs::read_dir(samples).unwrap().flat_map(|it| fs::read_dir(it.unwrap().path()));
    let inputs = inputs.flatten().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = inputs.filter(|path| path.file_stem().unwrap() == "input").collect();
    let verdicts = |input: &Path| {
        let mut evidence = Evidence::default();
        evidence.add_path(input).unwrap();
        let options = Options { captured: None, version: None, limits: Limits::default() };
        let history = evidence.finish(&options, |_| Vec::<(usize, ())>::new()).unwrap().history;
        let findings = judge(&history).findings.into_iter();
        findings.map(|it| (it.invariant, it.verdict, it.subjects)).collect::<Vec<_>>()
    };
    let before: Vec<_> = inputs.iter().map(|input| verdicts(input)).collect();
    assert!(before.iter().flatten().count() > 10);

    let all: String = inputs.iter().map(|input| texts_under(input)).collect();
    let words: BTreeSet<_> = all.split(|c: char| !c.is_alphabetic()).collect();
    words.iter().for_each(|word| mask_variable("WORD", word));
    assert_eq!(plumbline_evidence::scrub("removing it"), "[redacted] it");
    assert_eq!(inputs.iter().map(|input| verdicts(input)).collect::<Vec<_>>(), before);
}
