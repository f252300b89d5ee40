//! Gathers objects from files and folders.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use plumbline_evidence::Collection;
use serde_json::Value;
use walkdir::WalkDir;

use super::{Kind, Manifest, ObjectId, documents, reduce};

pub(super) const LARGEST_FILE: usize = 256 << 20;
const TEMPLATE: &str = "unrendered template";

/// Where something other than a mapping could not be written into.
const MAPPINGS: [&str; 11] = [
    "/metadata/labels",
    "/metadata/annotations",
    "/spec",
    "/spec/limits",
    "/spec/disruption",
    "/spec/template",
    "/spec/template/metadata",
    "/spec/template/metadata/labels",
    "/spec/template/spec",
    "/spec/template/spec/nodeSelector",
    "/spec/nodeSelector",
];

#[derive(Clone, Debug, Default)]
pub struct Manifests {
    pub objects: BTreeMap<ObjectId, Manifest>,
    /// How many objects there were of each kind that is of no use.
    pub passed_over: BTreeMap<String, usize>,
    /// When `plumbline collect` wrote some of them, which leaves fields and pods out.
    pub collected: Option<Timestamp>,
}

impl Manifests {
    /// `-` stands for standard input.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut all = Self::default();
        paths.iter().try_for_each(|path| all.add_path(path))?;
        Ok(all)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Manifest> {
        self.objects.values().filter(move |it| it.id.kind == kind)
    }

    pub fn named(&self, kind: Kind, name: &str) -> Option<&Manifest> {
        self.objects.get(&ObjectId::new(kind, None, name))
    }

    fn add_text(&mut self, text: &str, name: &str) -> Result<()> {
        let objects =
            documents::objects(text, name).map_err(|error| match text.contains("{{") {
                true => anyhow::anyhow!(
                    "{error}\nIf it is a Helm template, render it with `helm template`."
                ),
                false => error.into(),
            })?;
        objects.into_iter().try_for_each(|(line, it)| self.add(it, format!("{name}, line {line}")))
    }

    pub fn add(&mut self, body: Value, origin: String) -> Result<()> {
        let Some(id) = identify(&body).with_context(|| origin.clone())? else {
            if let Some(kind) = body["kind"].as_str().filter(|_| body["apiVersion"].is_string()) {
                self.pass_over(kind);
            }
            return Ok(());
        };
        let manifest = Manifest { body: reduce::manifest(id.kind, body), id, origin };
        match self.objects.get(&manifest.id) {
            Some(first) if first.body["spec"] != manifest.body["spec"] => bail!(
                "{}: {} differs from the one in {}; give only one of them, or what \
                 `kustomize build` makes of both",
                manifest.origin,
                manifest.id,
                first.origin,
            ),
            Some(first) if !first.body["status"].is_null() => {}
            _ => drop(self.objects.insert(manifest.id.clone(), manifest)),
        }
        Ok(())
    }

    fn add_path(&mut self, path: &Path) -> Result<()> {
        if path == Path::new("-") {
            let name = "standard input";
            return self.add_text(&text_of(io::stdin().lock(), name)?, name);
        }
        if !path.is_dir() {
            let (name, text) = file_text(path)?;
            return self.add_file(&text, &name);
        }
        for file in files(path, &["yaml", "yml", "json", "jsonl"])? {
            if is_chart_template(&file) {
                self.pass_over(TEMPLATE);
                continue;
            }
            let (name, text) = file_text(&file)?;
            if file.ends_with(Collection::FILE) {
                self.collected = Some(Collection::read(&name, text.as_bytes())?.captured);
            } else if text.contains("kind") {
                // A repository also holds files that are not for Kubernetes, or not even YAML.
                self.add_file(&text, &name)?;
            }
        }
        Ok(())
    }

    /// `collect` writes an object on each line.
    fn add_file(&mut self, text: &str, name: &str) -> Result<()> {
        if !name.ends_with(".jsonl") {
            return self.add_text(text, name);
        }
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let origin = format!("{name}, line {number}");
            let body = serde_json::from_str(line);
            self.add(
                body.with_context(|| format!("{origin}: it is not whole; collect again"))?,
                origin,
            )?;
        }
        Ok(())
    }

    fn pass_over(&mut self, kind: &str) {
        *self.passed_over.entry(kind.to_owned()).or_default() += 1;
    }
}

/// Nothing for an object of no use.
fn identify(body: &Value) -> Result<Option<ObjectId>> {
    let written = body["kind"].as_str().unwrap_or_default();
    let Some(kind) = Kind::named(written) else { return Ok(None) };
    match body["apiVersion"].as_str() {
        Some(version) if !kind.is_in(version) => return Ok(None),
        Some(_) => ensure!(written == kind.to_string(), "write the kind `{written}` as `{kind}`"),
        // A chart's values may say which kind to make.
        None if body["metadata"].is_null() => return Ok(None),
        None => bail!("this {kind} has no `apiVersion`; add `apiVersion: {}`", kind.api_version()),
    }
    let text = |key| body["metadata"][key].as_str().filter(|text| !text.is_empty());
    let name =
        text("name").with_context(|| format!("this {kind} has no `metadata.name`; add it"))?;
    for word in [Some(name), text("namespace")].into_iter().flatten() {
        ensure!(
            word.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c)),
            "{word:?} cannot name a {kind} or its namespace; use letters, digits and `-`, and \
             expand any variable, as with `envsubst`"
        );
    }
    let is_wrong = |at: &&str| body.pointer(at).is_some_and(|it| !it.is_object() && !it.is_null());
    if let Some(pointer) = MAPPINGS.into_iter().find(is_wrong) {
        let field = pointer[1..].replace('/', ".");
        bail!("`{field}` of {kind}/{name} must hold `key: value` pairs; check the indentation");
    }
    Ok(Some(ObjectId::new(kind, text("namespace"), name)))
}

fn is_chart_template(file: &Path) -> bool {
    file.ancestors()
        .any(|it| it.ends_with("templates") && it.with_file_name("Chart.yaml").is_file())
}

/// In the order of their names, without hidden files and folders.
pub(crate) fn yaml_files(folder: &Path) -> Result<Vec<PathBuf>> {
    files(folder, &["yaml", "yml"])
}

fn files(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in walk.filter_entry(|it| it.depth() == 0 || !is_hidden(it.file_name())) {
        let entry = entry.with_context(|| format!("cannot read {}", folder.display()))?;
        let ending = entry.path().extension().unwrap_or_default();
        if entry.file_type().is_file() && endings.iter().any(|it| ending.eq_ignore_ascii_case(it)) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn file_text(path: &Path) -> Result<(String, String)> {
    let name = path.display().to_string();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let text = text_of(file, &name)?;
    Ok((name, text))
}

fn text_of(input: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = input.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes);
    read.with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() <= LARGEST_FILE,
        "{name} is larger than {} MiB; leave pods and events out, or give a file for each kind",
        LARGEST_FILE >> 20
    );
    Ok(plumbline_settings::decode(&bytes, name.to_owned())?)
}
