use std::path::Path;

use anyhow::{Context, Result, bail};
use plumbline_history::{Autoscaler, Version};
use serde::Deserialize;
use serde_json::{Map, Value};

const OFFICIAL_CHART: &str = "oci://public.ecr.aws/karpenter/karpenter";
const REFERENCE_CHART: &str = "plumbline-reference";

/// The `helm:` section of an environment file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChartSettings {
    /// A folder, an archive or an address, in place of the official chart.
    pub chart: Option<String>,
    /// `repository[:tag][@digest]`, in place of the chart's own.
    pub image: Option<String>,
    /// Laid over the values that the environment sets.
    pub values: Map<String, Value>,
}

/// What is read of `Chart.yaml`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChartFile {
    name: String,
    app_version: Option<String>,
}

impl ChartFile {
    fn read(path: &Path) -> Result<Self> {
        let parse = || anyhow::Ok(serde_saphyr::from_str(&std::fs::read_to_string(path)?)?);
        parse().with_context(|| format!("cannot read {}", path.display()))
    }
}

impl ChartSettings {
    /// Makes a relative path of a chart start from `folder`.
    pub fn rebase(&mut self, folder: &Path) {
        if let Some(chart) = &mut self.chart
            && (chart.starts_with('.') || folder.join(&chart).exists())
        {
            *chart = folder.join(&chart).display().to_string();
        }
    }

    /// The names and values in `controller.env`.
    #[doc(hidden)]
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.values.get("controller").and_then(|it| it["env"].as_array());
        let entries = entries.into_iter().flatten();
        entries.filter_map(|entry| entry["name"].as_str().zip(entry["value"].as_str()))
    }

    /// What will run, as far as is known without a download. `version` is the user's word for it.
    pub fn autoscaler(&self, version: Option<Version>) -> Result<Autoscaler> {
        let file = self.chart.as_ref().map(|chart| Path::new(chart).join("Chart.yaml"));
        let file = file.filter(|file| file.is_file());
        let chart = file.as_deref().map(ChartFile::read).transpose()?;
        if chart.as_ref().is_some_and(|chart| chart.name == REFERENCE_CHART) {
            return Ok(Autoscaler::Reference { defect: None });
        }
        let version = version.or_else(|| chart?.app_version?.parse().ok());
        Ok(Autoscaler::Karpenter { version })
    }

    /// The words that name the chart to Helm.
    pub(super) fn arguments(&self, version: Option<Version>) -> Result<Vec<String>> {
        let chart = match (&self.chart, version) {
            (Some(chart), _) => chart,
            (None, Some(_)) => OFFICIAL_CHART,
            (None, None) => bail!(
                "say which Karpenter to deploy: --karpenter VERSION, or `helm.chart` in an \
                 environment file"
            ),
        };
        let is_pinned = Path::new(chart).exists()
            || chart.rsplit('/').next().is_some_and(|it| it.contains(':'));
        let version = version.filter(|_| !is_pinned);
        let version = version.map(|it| format!("--version={}.{}.{}", it.major, it.minor, it.patch));
        Ok(version.into_iter().chain(["--".into(), chart.into()]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(chart: &str) -> ChartSettings {
        ChartSettings { chart: Some(chart.into()), ..ChartSettings::default() }
    }

    #[test]
    fn a_version_picks_the_chart_unless_the_chart_is_already_one_thing() {
        let words = |settings: ChartSettings| {
            settings.arguments(Some(Version::new(1, 14, 0))).unwrap().join(" ")
        };
        assert_eq!(
            words(ChartSettings::default()),
            format!("--version=1.14.0 -- {OFFICIAL_CHART}")
        );
        assert_eq!(words(chart("oci://host:5000/k")), "--version=1.14.0 -- oci://host:5000/k");
        assert_eq!(words(chart("oci://host:5000/k:0-abc")), "-- oci://host:5000/k:0-abc");
        assert_eq!(words(chart("src")), "-- src");
    }

    #[test]
    fn no_version_is_guessed() {
        let error = ChartSettings::default().arguments(None).unwrap_err();
        assert!(error.to_string().contains("--karpenter VERSION"));
    }
}
