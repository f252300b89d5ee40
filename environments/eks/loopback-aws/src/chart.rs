use std::{fs, io, path::Path};

const FILES: [(&str, &str); 3] = [
    ("Chart.yaml", include_str!("../chart/Chart.yaml")),
    ("values.yaml", include_str!("../chart/values.yaml")),
    ("templates/controller.yaml", include_str!("../chart/templates/controller.yaml")),
];

/// Writes a Helm chart for `reference`, with its CRDs.
pub fn write_chart(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join("templates"))?;
    fs::create_dir_all(folder.join("crds"))?;
    for (name, text) in FILES {
        fs::write(folder.join(name), text)?;
    }
    fs::write(folder.join("crds/all.yaml"), plumbline_reference::CRDS.join("\n---\n"))
}
