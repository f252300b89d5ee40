use std::collections::BTreeSet;

/// The metrics that the first page in Prometheus's format has, and the second lacks.
pub fn gone(old: &str, new: &str) -> Vec<String> {
    names(old).difference(&names(new)).map(ToString::to_string).collect()
}

fn names(page: &str) -> BTreeSet<&str> {
    page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_renamed_metric_is_gone_and_a_new_one_is_not() {
        let old =
            "# HELP a_total x\n# TYPE a_total counter\na_total 1\n# TYPE b gauge\nb{c=\"d\"} 2\n";
        assert_eq!(super::gone(old, "# TYPE a counter\n# TYPE b gauge\nb 1\n"), ["a_total"]);
    }
}
