use anyhow::{Result, bail};
use plumbline_world::Environment;

use crate::Selection;

impl Selection {
    /// Quick, and touches nothing: downloads and clusters wait for [`Environment::up`].
    pub fn open(&self) -> Result<Box<dyn Environment>> {
        bail!("the environment `{}` is not built yet", self.env.as_deref().unwrap_or("local"))
    }
}
