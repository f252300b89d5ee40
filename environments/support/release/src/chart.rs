//! Unpacks a chart, and takes the CRDs out of the chart `karpenter-crd` without Helm.

use std::{
    fs,
    io::Read,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    artifact::Artifact,
    image::{Archive, archive},
};

const CHART_TYPE: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

/// All the templating in the chart's v1 releases. Both blocks are left out: there are no
/// annotations to add, and no webhook that a controller outside the cluster could serve.
const OPTIONAL_BLOCKS: [&str; 2] =
    ["{{- with .Values.additionalAnnotations }}", "{{- if .Values.webhook.enabled }}"];
const END_OF_BLOCK: &str = "{{- end }}";

async fn open(chart: &Artifact<'_>) -> Result<Archive> {
    let layer = chart.manifest.layers.iter().find(|layer| layer.media_type == CHART_TYPE);
    let layer = layer.with_context(|| format!("{} is not a Helm chart", chart.reference))?;
    archive(chart.download(layer).await?, CHART_TYPE)
}

/// Gives the paths of its files within `folder`.
pub async fn unpack_chart(chart: &Artifact<'_>, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in open(chart).await?.entries()? {
        let mut entry = entry?;
        // All lies in one folder that is named after the chart.
        let file: PathBuf = entry.path()?.components().skip(1).collect();
        let stays_inside = file.components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(stays_inside, "{} holds the path {}", chart.reference, file.display());
        if entry.header().entry_type().is_file() {
            let path = folder.join(&file);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            std::io::copy(&mut entry, &mut fs::File::create(path)?)?;
            files.push(file);
        }
    }
    Ok(files)
}

pub async fn unpack_crds(chart: &Artifact<'_>, folder: &Path) -> Result<()> {
    let mut archive = open(chart).await?;
    fs::create_dir(folder)?;
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        let is_template = path.parent().is_some_and(|parent| parent.ends_with("templates"))
            && path.extension().is_some_and(|extension| extension == "yaml");
        let Some(name) = path.file_name().filter(|_| is_template) else { continue };
        let mut template = String::new();
        entry.read_to_string(&mut template)?;
        let crd = render(&template)
            .with_context(|| format!("{} in {}", path.display(), chart.reference))?;
        fs::write(folder.join(name), crd)?;
    }
    ensure!(fs::read_dir(folder)?.next().is_some(), "{} holds no CRD", chart.reference);
    Ok(())
}

fn render(template: &str) -> Result<String> {
    let mut text = String::new();
    let mut lines = template.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        if OPTIONAL_BLOCKS.contains(&line.trim()) {
            let end = lines.find(|(line, _)| line.trim() == END_OF_BLOCK);
            ensure!(end.is_some(), "the block at line {number} does not end");
        } else if line.contains("{{") {
            bail!(
                "line {number} has templating that this Plumbline does not know; render the chart \
                 with Helm, and use --karpenter DIR"
            );
        } else {
            text.extend([line, "\n"]);
        }
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_webhook_is_left_out() {
        let template = "spec:\n{{- if .Values.webhook.enabled }} \n  port: {{ .Values.webhook.port }}\n{{- end }}\n  scope: Cluster\n";
        assert_eq!(render(template).unwrap(), "spec:\n  scope: Cluster\n");
    }

    #[test]
    fn unknown_templating_is_refused_with_its_line() {
        let error = render("spec:\n{{- if .Values.new }}\n  a: b\n{{- end }}\n").unwrap_err();
        assert!(error.to_string().starts_with("line 2 "));
    }
}
