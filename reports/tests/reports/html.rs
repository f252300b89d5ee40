use std::collections::BTreeSet;

use plumbline_invariants::REPLACEMENT_BEFORE_DRAIN;
use plumbline_reports::Report;

use crate::{builder::Builder, runs::*};

fn attribute_values<'a>(page: &'a str, name: &str) -> Vec<&'a str> {
    page.split(&format!(" {name}=\"")).skip(1).filter_map(|rest| rest.split('"').next()).collect()
}

fn fleet(nodes: usize) -> Report {
    let mut builder = Builder::new("scale::fleet");
    for number in 0..nodes {
        let machine = builder.join(1.0 + number as f64 * 0.2, &format!("m{number}"));
        builder.remove(300.0 + number as f64 * 0.1, machine);
    }
    Report::of_history("scale::fleet", &builder.end(450.0))
}

#[test]
fn the_page_fetches_nothing_and_every_link_leads_somewhere() {
    let page = written(&mixed("old"), "report.html");
    // The finding's link is the one way out of the page, and only a click follows it.
    let anchor = format!("<a href=\"{}\">", REPLACEMENT_BEFORE_DRAIN.link().unwrap());
    assert!(page.contains(&anchor));
    let page = page.replace(&anchor, "<a>");
    assert!(
        ["<script", " src=", "url(", "@import", "http:", "https:"]
            .iter()
            .all(|way| !page.contains(way))
    );
    let ids = attribute_values(&page, "id");
    assert_eq!(ids.len(), BTreeSet::from_iter(&ids).len());
    for link in attribute_values(&page, "href") {
        assert!(
            link.strip_prefix('#').map_or(link.starts_with("./scenarios/"), |id| ids.contains(&id)),
            "{link}"
        );
    }
}

#[test]
fn a_violation_comes_first_with_its_proof_its_log_and_its_rerun() {
    let page = written(&mixed("old"), "report.html");
    let failures = page.split("<section id=\"scenarios\">").next().unwrap();
    for part in [
        "old was deleted 5.5 s before new was initialized",
        "replacement-before-drain",
        "class=\"band\"",
        "title=\"i-old\"",
        "0 of 1 ready",
        "INFO a line  claim=old",
        "Look at old.",
        "plumbline run replacement::drift --karpenter 'my builds/v1.14.0'",
        "./scenarios/replacement.drift/history.jsonl",
    ] {
        assert!(failures.contains(part), "{part}");
    }
}

/// `.ci/reports.sh` sets the variable, and hands the files to validators and a browser.
#[test]
fn a_thousand_nodes_each_get_their_lanes_on_pages() {
    let fleet = fleet(1000);
    let page = written(&fleet, "report.html");
    assert!(page.contains("Nodes 976 to 1000 of 1000"));
    assert!((0..1000).step_by(111).all(|number| page.contains(&format!("title=\"i-m{number}\""))));
    if let Some(folder) = std::env::var_os("PLUMBLINE_SAMPLE_REPORTS").map(std::path::PathBuf::from)
    {
        fleet.write(folder.join("fleet")).unwrap();
        mixed("old").write(folder.join("mixed")).unwrap();
        mixed(crate::formats::AWKWARD).write(folder.join("awkward")).unwrap();
    }
}
