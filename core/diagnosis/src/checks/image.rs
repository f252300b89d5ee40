//! An image is known by its name, as AWS and Canonical publish them.

use plumbline_history::PublishedImage;

use super::{Notes, undecidable};
use crate::{
    Confidence::{Likely, Possible},
    Fact, Facts, Format, UserData,
    facts::Image,
};

/// How many minor versions a kubelet may be behind its API server.
const SKEW: u32 = 3;

pub fn is_for_eks(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    each_image(facts, notes, |image, reads, notes| {
        if reads.is_none() {
            // User data that does more than Karpenter's own could install a kubelet.
            let is_customised = facts.class.as_ref().is_ok_and(|it| it.spec.user_data.is_some());
            notes.found(
                if is_customised { Possible } else { Likely },
                format!("{image} is a general-purpose image, with no kubelet"),
                "Select an EKS-optimized image, such as with the alias al2023@latest.",
            );
        }
        Ok(())
    })
}

pub fn suits_user_data(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let user_data = facts.user_data.as_ref()?;
    each_image(facts, notes, |image, reads, notes| {
        let Some(reads) = reads else { return notes.skip() };
        if user_data.formats.contains(&reads) {
            return Ok(());
        }
        let (family, needed) = (reads.family(), reads.description());
        let Some(given) = given(user_data) else {
            return undecidable(format!("the user data does not show {needed}, but may make one"));
        };
        notes.found(
            Likely,
            format!("{image} is {family} and needs {needed}, but the user data is {given}"),
            format!("Set amiFamily to {family}, or select an image that suits the user data."),
        );
        Ok(())
    })
}

fn given(user_data: &UserData) -> Option<String> {
    match user_data.formats.first() {
        Some(format) => Some(format!("{}, as for {}", format.description(), format.family())),
        None => user_data.is_empty.then(|| "empty".to_owned()),
    }
}

pub fn suits_cluster(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let version = &facts.cluster.as_ref()?.version;
    each_image(facts, notes, |image, reads, notes| {
        if reads.is_none() {
            return notes.skip();
        }
        let (Some(kubelet), Some(server)) = (minor_version(image), minor_version(version)) else {
            return undecidable(format!("the name of {image} has no Kubernetes version"));
        };
        if kubelet > server || kubelet + SKEW < server {
            notes.found(
                Possible,
                format!("{image} is for Kubernetes 1.{kubelet}, and the cluster runs {version}"),
                format!("Select a current image for Kubernetes {version}."),
            );
        }
        Ok(())
    })
}

/// The first `1.N` that starts a word.
fn minor_version(text: &str) -> Option<u32> {
    let mut words = text.split(['-', '_', '/', ' ']);
    words.find_map(|word| word.strip_prefix("1.")?.parse::<u16>().ok()).map(Into::into)
}

/// `check` gets the image in words, and the format that it reads.
fn each_image(
    facts: &Facts,
    notes: &mut Notes,
    check: impl Fn(&str, Option<Format>, &mut Notes) -> Fact<()>,
) -> Fact<()> {
    for Image { id, name } in facts.images.as_ref()? {
        notes.attempt(|notes| {
            let name = name.as_ref()?;
            let image = format!("{id} ({name})");
            match PublishedImage::named(name) {
                Some(PublishedImage::ForEks(family)) => {
                    check(&image, Format::of_family(&family.to_lowercase()), notes)
                }
                Some(PublishedImage::WithoutKubelet) => check(&image, None, notes),
                None => undecidable(format!("{image} is not a published image that is known here")),
            }
        });
    }
    Ok(())
}
