use schemars::{JsonSchema, generate::SchemaSettings};

use crate::{
    Report,
    stored::{self, Stored},
};

/// The result of a Plumbline run, as `report.json` holds it. Fields may be added within a version.
#[derive(JsonSchema)]
#[schemars(title = "Plumbline report")]
#[expect(dead_code, reason = "only its schema is used")]
struct ReportFile {
    #[schemars(extend("const" = Report::FORMAT))]
    format: String,
    #[schemars(extend("const" = Report::VERSION))]
    version: u32,
    #[schemars(flatten)]
    report: Report,
}

impl Report {
    /// The JSON Schema of `report.json`.
    pub fn schema() -> String {
        let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        stored::pretty(&generator.into_root_schema_for::<ReportFile>())
    }
}
