//! What a line that may tell of a trouble names, besides its claim and its Node.

use plumbline_history::{Level, LogDetails, Panic, may_tell_of_trouble};
use serde::Deserialize;

use super::{Fields, panic};
use crate::secrets::scrub;

impl Fields<'_> {
    pub fn may_tell_of_trouble(&self) -> bool {
        may_tell_of_trouble(self.level(), self.message())
    }

    /// Whether the words alone show whose error this is, for a record without logger and commit.
    pub fn is_karpenters_error(&self) -> bool {
        let message = self.message();
        self.level() >= Level::Warn
            && self.message.is_some()
            && (self.claim.is_some()
                || self.pool.is_some()
                || self.node_class.is_some()
                || message.contains("ould not schedule pod")
                || self.stack.as_deref().is_some_and(|stack| stack.contains("/karpenter")))
    }

    /// The line's error, or the value of its panic.
    pub fn error_text(&self) -> Option<&str> {
        self.panic_value().or(self.error.as_deref())
    }

    fn panic_value(&self) -> Option<&str> {
        let in_the_message = || self.message().strip_prefix("Observed a panic")?.split_once(": ");
        // Older releases log an error as the message.
        let as_an_error =
            || self.error.as_deref().unwrap_or(self.message()).strip_prefix("panic: ");
        let value = self.panic.as_deref().or_else(|| Some(in_the_message()?.1));
        value.or_else(as_an_error).map(panic::bare_value)
    }

    pub fn details(&self, timeless: bool) -> Option<Box<LogDetails>> {
        if !self.may_tell_of_trouble() {
            return None;
        }
        let text =
            |field: &Option<_>| field.as_deref().filter(|it: &&str| !it.is_empty()).map(scrub);
        let is_panic = self.panic_value().is_some() || self.message() == "Observed a panic";
        let waited = self.duration.as_deref().filter(|_| self.message().contains(" on sync"));
        let details = LogDetails {
            pod: self.pod.as_deref().and_then(|pod| named(pod, true)),
            pool: self.pool.as_deref().and_then(|pool| named(pool, false)),
            node_class: self.node_class.as_deref().and_then(|class| named(class, false)),
            reason: text(&self.reason),
            instance_type: text(&self.instance_type),
            zone: text(&self.zone),
            waited: waited.and_then(|duration| duration.parse().ok()),
            panic: is_panic.then(|| Panic {
                fatal: self.message() == panic::FATAL,
                frames: panic::frames(self.stack.as_deref().unwrap_or_default()),
            }),
            timeless,
            ..LogDetails::default()
        };
        (details != LogDetails::default()).then(|| details.into())
    }
}

/// From a name, or a reference to an object as JSON.
fn named(field: &str, with_namespace: bool) -> Option<String> {
    #[derive(Deserialize)]
    struct Reference {
        #[serde(alias = "Name")]
        name: String,
        #[serde(alias = "Namespace", default)]
        namespace: String,
    }
    let name = match serde_json::from_str::<Reference>(field) {
        Ok(it) if with_namespace && !it.namespace.is_empty() => {
            format!("{}/{}", it.namespace, it.name)
        }
        Ok(it) => it.name,
        Err(_) => field.to_owned(),
    };
    (!name.is_empty() && !name.starts_with('{')).then(|| scrub(&name))
}
