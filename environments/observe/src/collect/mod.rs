//! Saves what `check` needs of a cluster into a folder.

mod fields;
mod folder;
mod logs;
mod objects;

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    time::Duration,
};

use anyhow::{Result, ensure};
use plumbline_evidence::Collection;
use serde_json::Value;

use self::{folder::Folder, objects::Objects};
use crate::{Cluster, anonymize::Anonymizer, clock};

pub struct Collect {
    /// How far back the logs and the events go.
    pub since: Duration,
    pub anonymize: bool,
}

impl Collect {
    /// Refuses a folder that holds anything but an earlier collection.
    pub fn check_folder(out: &Path) -> Result<()> {
        Folder::earlier_files(out).map(drop)
    }

    /// Writes nothing to `out` until all has been read.
    pub async fn save(&self, cluster: &Cluster, out: &Path) -> Result<Collection> {
        let mut names = self.anonymize.then(Anonymizer::default);
        // The logs come first, so that the objects have the last word on all that the logs name.
        let (logs, unread_logs) = logs::read(cluster, self.since).await?;
        let mut objects = Objects::new(cluster, self.since, names.as_mut());
        objects.read_nodes().await;
        let captured = clock::cluster_time(&cluster.client).await?;
        objects.read_the_rest(captured).await?;
        let Objects { files, mut unread, secrets, .. } = objects;
        unread.extend(unread_logs);
        ensure!(
            !files.is_empty() || !logs.is_empty(),
            "nothing can be read: {}",
            unread.join("; ")
        );

        if let Some(names) = &mut names {
            for log in &logs {
                for line in BufReader::new(log.file.reopen()?).lines() {
                    names.learn_text(&line?);
                }
            }
        }
        let mut folder = Folder::take_over(out)?;
        for (name, objects) in files {
            folder.write(&format!("{name}.jsonl"), |file| {
                objects.into_iter().try_for_each(|mut object: Value| {
                    secrets.remove_from(&mut object);
                    names.iter_mut().for_each(|names| names.rename_object(&mut object));
                    writeln!(file, "{object}")
                })
            })?;
        }
        let mut rename = |text: &str| names.as_mut().map_or(text.into(), |it| it.rename_text(text));
        for log in &logs {
            let ending = if log.is_previous { "previous.log" } else { "log" };
            folder.write(&format!("{}.{ending}", rename(&log.pod)), |file| {
                let mut lines = BufReader::new(log.file.reopen()?).lines();
                lines.try_for_each(|line| writeln!(file, "{}", rename(&secrets.without(&line?))))
            })?;
        }
        folder.finish(Collection {
            captured,
            since: self.since.try_into()?,
            karpenter: cluster.karpenter,
            kubernetes: cluster.kubernetes.clone(),
            anonymized: self.anonymize,
            unread: unread.iter().map(|why| rename(&secrets.without(why))).collect(),
            files: Vec::new(),
        })
    }
}
