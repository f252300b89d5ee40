//! Each top-level folder is one layer, and depends only on itself and the layers below.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde::Deserialize;

/// From the bottom up. Folders that share a layer may not use each other.
const LAYERS: &[&[&str]] = &[
    &["core"],
    &["fixtures"],
    &["reports", "fakes"],
    &["harness"],
    &["suites", "environments"],
    &["cli"],
];

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
    path: Option<PathBuf>,
}

#[test]
fn no_crate_depends_on_a_layer_above_or_beside_its_own() {
    let arguments = ["metadata", "--format-version=1", "--no-deps", "--offline"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata: Metadata = serde_json::from_slice(&output.stdout).unwrap();
    let place = |path: &Path| {
        let within = path.strip_prefix(&metadata.workspace_root).unwrap();
        let folder = within.iter().next().unwrap().to_str().unwrap().to_owned();
        let layer = LAYERS.iter().position(|layer| layer.contains(&folder.as_str()));
        (layer.unwrap_or_else(|| panic!("{folder}/ is in no layer")), folder)
    };
    let mut checked = 0;
    for package in &metadata.packages {
        let own = place(&package.manifest_path);
        // The tests of a fake need a control plane, which is part of an environment.
        for dependency in package.dependencies.iter().filter(|it| it.kind.as_deref() != Some("dev"))
        {
            let Some(used) = dependency.path.as_deref().map(place) else { continue };
            assert!(used.0 < own.0 || used == own, "{} uses {}", package.name, dependency.name);
            checked += 1;
        }
    }
    assert!(checked > metadata.packages.len());
}
