//! The kubelet's command line.

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Taint;

use super::{KubeletConfig, Pairs};

/// Flags that say nothing about the Node are passed over.
pub fn read(line: &str, config: &mut KubeletConfig) -> Result<()> {
    let mut words = line.split_whitespace().peekable();
    while let Some(word) = words.next() {
        let (flag, value) = word.split_once('=').unwrap_or_else(|| {
            (word, words.next_if(|next| !next.starts_with("--")).unwrap_or_default())
        });
        apply(flag, value.trim_matches(['"', '\'']), config).with_context(|| flag.to_owned())?;
    }
    Ok(())
}

fn apply(flag: &str, value: &str, config: &mut KubeletConfig) -> Result<()> {
    match flag {
        "--node-labels" => config.labels.extend(pairs(value, '=')?),
        "--register-with-taints" => {
            config.taints = items(value).map(taint).collect::<Result<_>>()?
        }
        "--max-pods" => config.max_pods = Some(value.parse()?),
        "--pods-per-core" => config.pods_per_core = Some(value.parse()?),
        "--kube-reserved" => config.kube_reserved.extend(pairs(value, '=')?),
        "--system-reserved" => config.system_reserved.extend(pairs(value, '=')?),
        "--eviction-hard" => config.eviction_hard.extend(pairs(value, '<')?),
        _ => {}
    }
    Ok(())
}

/// `key=value:Effect` or `key:Effect`.
pub fn taint(text: &str) -> Result<Taint> {
    let (rest, effect) =
        text.rsplit_once(':').with_context(|| format!("{text:?} has no effect"))?;
    let (key, value) = rest.split_once('=').unwrap_or((rest, ""));
    let value = (!value.is_empty()).then(|| value.to_owned());
    Ok(Taint { key: key.into(), value, effect: effect.into(), time_added: None })
}

fn pairs(list: &str, separator: char) -> Result<Pairs> {
    let pair = |item: &str| {
        let (key, value) =
            item.split_once(separator).with_context(|| format!("{item:?} lacks {separator:?}"))?;
        Ok((key.to_owned(), value.to_owned()))
    };
    items(list).map(pair).collect()
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|item| !item.is_empty())
}
