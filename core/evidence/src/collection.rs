//! The file in which `plumbline collect` describes the folder that it wrote.

use std::io::{self, Read, Write};

use jiff::{SignedDuration, Timestamp};
use plumbline_history::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    EvidenceError, Options, Reading, limits::LINE_BYTES, parsed::Dump, summary::printable,
};

const FORMAT: &str = "plumbline-collection";
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collection {
    /// On the API server's clock.
    pub captured: Timestamp,
    /// How far back the logs and the events go.
    pub since: SignedDuration,
    pub karpenter: Option<Version>,
    pub kubernetes: String,
    pub anonymized: bool,
    /// Each thing that could not be read, and why.
    pub unread: Vec<String>,
    /// The files beside this one.
    pub files: Vec<String>,
}

#[derive(Serialize)]
struct Labelled<'a> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    collection: &'a Collection,
}

impl Collection {
    pub const FILE: &str = "collection.json";

    pub fn read(name: &str, input: impl Read) -> Result<Self, EvidenceError> {
        let refused = |what: String| EvidenceError::Io {
            file: name.into(),
            cause: io::Error::new(io::ErrorKind::InvalidData, what),
        };
        let damaged =
            |cause| refused(format!("it is damaged ({cause}); restore it or collect again"));
        let mut text = String::new();
        let read = input.take(LINE_BYTES as u64).read_to_string(&mut text);
        read.map_err(|cause| refused(cause.to_string()))?;
        let value: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)?;
        match value["version"].as_u64().filter(|_| value["format"] == FORMAT) {
            None => Err(EvidenceError::NotEvidence {
                file: name.into(),
                what: "not one that `plumbline collect` wrote",
                cure: "if it holds evidence, give it another name",
            }),
            Some(found) if found > FORMAT_VERSION.into() => Err(refused(format!(
                "it is a collection of format {found}, and this Plumbline reads up to format \
                 {FORMAT_VERSION}; upgrade Plumbline"
            ))),
            Some(_) => serde_json::from_value(value).map_err(damaged),
        }
    }

    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        let labelled = Labelled { format: FORMAT, version: FORMAT_VERSION, collection: self };
        serde_json::to_writer_pretty(&mut output, &labelled)?;
        writeln!(output)
    }
}

/// What the names of the files beside it begin with, if this is the name of a collection's file.
pub(crate) fn folder_of(name: &str) -> Option<&str> {
    name.strip_suffix(Collection::FILE).filter(|it| it.is_empty() || it.ends_with(['/', ':']))
}

/// Those among the evidence, by their folders.
#[derive(Default)]
pub(crate) struct Collections(Vec<(String, Collection)>);

impl Collections {
    pub fn add(&mut self, folder: &str, name: &str, input: impl Read) -> Result<(), EvidenceError> {
        self.0.push((folder.into(), Collection::read(name, input)?));
        Ok(())
    }

    /// Gives each of their files its time of capture, and the options their release.
    pub fn date(
        &self,
        options: &Options,
        mut dumps: Vec<(String, Dump)>,
    ) -> (Options, Vec<(String, Dump)>) {
        for (folder, collection) in &self.0 {
            for (name, dump) in &mut dumps {
                let file = name.strip_prefix(folder).map(|it| it.trim_end_matches(".gz"));
                if collection.files.iter().any(|own| Some(own.as_str()) == file) {
                    // A later time in it is from a kubelet whose clock is ahead.
                    (dump.captured, dump.latest) = (Some(collection.captured), None);
                }
            }
        }
        let found = self.0.iter().find_map(|(_, collection)| collection.karpenter);
        (Options { version: options.version.or(found), ..*options }, dumps)
    }

    pub fn add_unread(&self, mut reading: Reading) -> Reading {
        for why in self.0.iter().flat_map(|(_, collection)| &collection.unread) {
            let why = printable(why);
            reading
                .summary
                .iter_mut()
                .for_each(|it| it.notes.push(format!("Not collected: {why}.")));
            reading.history.header.unread.push(why);
        }
        reading
    }
}
