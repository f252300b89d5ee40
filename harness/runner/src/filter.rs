use anyhow::{Result, bail};
use plumbline_world::{Profile, Scenario};

/// Which scenarios to run.
#[derive(Clone, Debug, Default)]
pub struct ScenarioFilter {
    /// A name must contain one of these, if there are any.
    pub filters: Vec<String>,
    /// With none, every profile that is not opt-in.
    pub profiles: Vec<Profile>,
}

impl ScenarioFilter {
    pub fn select(&self, catalogue: &[Scenario]) -> Result<Vec<Scenario>> {
        for filter in &self.filters {
            if !catalogue.iter().any(|scenario| scenario.name().contains(filter)) {
                let similarity =
                    |it: &&Scenario| (strsim::jaro_winkler(it.name(), filter) * 1e6) as u32;
                let closest = catalogue.iter().max_by_key(similarity).map_or("", |it| it.name());
                bail!(
                    "no scenario's name contains {filter:?}; the closest is {closest}, and `plumbline list` shows all"
                );
            }
        }
        let chosen: Vec<_> = catalogue.iter().filter(|it| self.matches(it)).copied().collect();
        if chosen.is_empty() {
            bail!(
                "the filters match no scenario of the chosen profiles; `plumbline list` shows each one's profile, to give with --profile"
            );
        }
        Ok(chosen)
    }

    fn matches(&self, scenario: &Scenario) -> bool {
        let name = scenario.name();
        let is_named_in_full = self.filters.iter().any(|filter| filter == name);
        let is_in_profile = if self.profiles.is_empty() {
            is_named_in_full || !scenario.profiles().any(Profile::is_opt_in)
        } else {
            scenario.profiles().any(|profile| self.profiles.contains(&profile))
        };
        is_in_profile
            && (self.filters.is_empty() || self.filters.iter().any(|it| name.contains(it)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(filters: &[&str], profiles: &[Profile]) -> Result<Vec<&'static str>> {
        let scenario =
            |module, profile| Scenario::new(module, profile, "", |_| Box::pin(async { Ok(()) }));
        let catalogue = [
            scenario("suites::join::one_node", Profile::Core).smoke(),
            scenario("suites::join::full_timeout", Profile::Slow),
            scenario("suites::drift::image", Profile::Aws),
        ];
        let filters = filters.iter().map(ToString::to_string).collect();
        let chosen = ScenarioFilter { filters, profiles: profiles.to_vec() }.select(&catalogue)?;
        Ok(chosen.iter().map(Scenario::name).collect())
    }

    #[test]
    fn slow_scenarios_run_only_by_profile_or_by_full_name() {
        assert_eq!(chosen(&[], &[]).unwrap(), ["join::one_node", "drift::image"]);
        assert_eq!(chosen(&["join"], &[]).unwrap(), ["join::one_node"]);
        assert_eq!(chosen(&["join"], &[Profile::Slow]).unwrap(), ["join::full_timeout"]);
        assert_eq!(chosen(&["join::full_timeout"], &[]).unwrap(), ["join::full_timeout"]);
    }

    #[test]
    fn a_mistyped_filter_is_refused_even_beside_a_good_one() {
        let error = chosen(&["drift", "join::one_nod3"], &[]).unwrap_err().to_string();
        assert!(error.contains("the closest is join::one_node"), "{error}");
    }

    #[test]
    fn choosing_nothing_is_an_error() {
        assert!(chosen(&["drift"], &[Profile::Smoke]).is_err());
    }
}
