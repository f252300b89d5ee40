//! Errors in the sentences of a report.

use crate::{judged::*, *};

const ERROR: &str = r#"removing termination finalizer, NodeClaim.karpenter.sh "web-x7k2p" is invalid: spec: Invalid value: "object": spec is immutable"#;

#[test]
fn an_error_is_read_however_it_is_quoted() {
    let escaped = ERROR.replace('"', "\\\"");
    for text in [
        ERROR.to_owned(),
        format!("Since the upgrade we keep getting `{ERROR}` and nothing scales."),
        format!("The log says \"{ERROR}\", once a minute."),
        format!("The log says “{}”", ERROR.replace("\"web-x7k2p\"", "“web-x7k2p”")),
        format!("# \"error\": \"{escaped}\""),
        format!("level=error msg=\"Reconciler error\" error=\"{escaped}\" name=web"),
        format!("{{\n  \"error\": \"{escaped}\"\n}}"),
        format!("> - We see this: {ERROR}."),
        format!("It then prints {}", ERROR.replace("is invalid: spec: ", "is\ninvalid: spec: ")),
    ] {
        let judged = judged(&text);
        judged.breaks("deletion-finishes").says("of web-x7k2p").says("core#1578");
        judged.never_says("nothing scales").never_says("once a minute").never_says("name=web");
        assert_eq!(judged.summary.unread_lines, 0, "{text}");
    }
}

#[test]
fn a_title_that_leaves_the_name_out_invents_none() {
    let title = ERROR.replace("\"web-x7k2p\" ", "");
    judged(&format!("\"error\": \"{title}")).breaks("deletion-finishes").says("does not name");
}

#[test]
fn a_refusal_that_a_retry_gets_over_accuses_nobody_even_if_it_is_wrapped() {
    let start = ERROR.split_once("spec: ").unwrap().0;
    let text =
        format!("We saw {start}\nmetadata.finalizers: Forbidden: no new finalizers can be added");
    judged(&text).is(Inconclusive);
}

#[test]
fn a_quote_counts_beside_a_log_and_lends_it_no_duration() {
    let (report, log) = (
        format!("We get `{ERROR}`.\n"),
        healthy_join("web-x7k2p", 0) + &line(V1_4, 9000, "routine", ""),
    );
    for judged in [
        judged(&format!("{report}{log}")),
        judged(&format!("{log}{report}")),
        judged_files(&[report.as_bytes(), log.as_bytes()], None),
    ] {
        judged.breaks("deletion-finishes").never_says("still there");
    }
}

#[test]
fn other_errors_become_lines_of_the_log_and_other_sentences_do_not() {
    let error =
        "launching nodeclaim, creating instance, with fleet error(s), VcpuLimitExceeded: no quota";
    let history = read(format!("All we have is `{error}`, sorry."));
    let Event::Log(line) = &history.records[0].event else { panic!("no line") };
    assert_eq!((line.message.as_str(), line.untimed), (error, true));
    assert!(try_read("I tried removing the finalizer, but the NodeClaim is invalid.").is_err());
}
