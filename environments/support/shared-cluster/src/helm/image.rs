//! Holds the image that a chart deploys against the one that was asked for.
//!
//! The chart in a checkout names the release before its own, so a chart's word is not enough.

use anyhow::{Result, bail, ensure};
use plumbline_history::{Autoscaler, Version};
use serde_json::Value;

use super::{Installation, values::image_values};
use crate::ControllerContainer;

impl Installation<'_> {
    pub(super) fn check_manifests(&self, manifests: &str) -> Result<()> {
        let containers = ControllerContainer::in_manifests(manifests)?;
        containers.iter().try_for_each(|container| self.check_image(&container.image))
    }

    #[doc(hidden)]
    pub fn check_image(&self, image: &str) -> Result<()> {
        let (asked, found) = (&self.merged_values()["controller"]["image"], image_values(image));
        for name in ["repository", "tag", "digest"] {
            if let Some(wanted) = part(asked, name) {
                ensure!(
                    part(&found, name) == Some(wanted),
                    "the chart deploys {image}, and not the {name} {wanted}; it must take its image \
                     from the value `controller.image`"
                );
            }
        }
        let tagged = part(&found, "tag").and_then(|tag| tag.parse::<Version>().ok());
        let Autoscaler::Karpenter { version } = self.settings.autoscaler(self.version)? else {
            return Ok(());
        };
        match (part(asked, "tag"), part(asked, "digest"), tagged.zip(version)) {
            (_, Some(_), _) => Ok(()),
            (.., Some((tagged, version))) if tagged == version => Ok(()),
            (None, _, Some((_, version))) => bail!(
                "the chart deploys {image}, which is not Karpenter {version}; name the image in \
                 `helm.image`, or give --karpenter the chart's version"
            ),
            (Some(tag), ..) if part(&found, "digest").is_some() => bail!(
                "the chart deploys {image}, whose digest wins over the tag {tag}; name the image in \
                 `helm.image`"
            ),
            // A tag of the user's own may count in any way. The controller's log tells its version.
            _ => Ok(()),
        }
    }
}

fn part<'a>(image: &'a Value, name: &str) -> Option<&'a str> {
    image[name].as_str().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    /// Why a chart that deploys `image` is refused for Karpenter v1.14.0, if it is.
    fn refusal(settings: Value, image: &str) -> String {
        let installation = Installation {
            settings: &serde_json::from_value(settings).unwrap(),
            version: Some(Version::new(1, 14, 0)),
            values: json!({}),
            variables: &[],
            timeout: Duration::ZERO,
        };
        let containers =
            json!([{"name": "proxy", "image": "p:9.9.9"}, {"name": "controller", "image": image}]);
        let labels = json!({"app.kubernetes.io/name": "karpenter"});
        let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": containers}});
        let manifests = format!("kind: Service\n---\n{}", json!({"spec": {"template": pod}}));
        installation.check_manifests(&manifests).err().map(|it| it.to_string()).unwrap_or_default()
    }

    #[test]
    fn the_image_that_was_asked_for_is_accepted() {
        for (settings, image) in [
            (json!({}), "k:1.14.0@sha256:ab"),
            (json!({"image": "host:5000/k"}), "host:5000/k:1.14.0@sha256:ab"),
            (json!({"image": "fork:2.0.1"}), "fork:2.0.1"),
            (json!({"image": "fork@sha256:cd"}), "fork:1.13.0@sha256:cd"),
        ] {
            assert_eq!(refusal(settings, image), "", "{image}");
        }
    }

    #[test]
    fn any_other_image_is_refused() {
        let only_a_tag = json!({"values": {"controller": {"image": {"tag": "dev"}}}});
        for (settings, image, words) in [
            (json!({}), "k:1.13.0@sha256:ab", "is not Karpenter v1.14.0"),
            (json!({"image": "mirror"}), "mirror:1.13.0", "is not Karpenter v1.14.0"),
            (json!({"image": "fork:dev"}), "k:1.14.0", "not the repository fork"),
            (only_a_tag, "k:dev@sha256:ab", "digest wins over the tag dev"),
        ] {
            assert!(refusal(settings, image).contains(words), "{image}");
        }
    }
}
