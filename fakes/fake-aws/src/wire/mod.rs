//! AWS's wire protocols: reading a call, and writing its reply or its error.

mod call;
mod params;
mod reply;
mod xml;

pub use call::{Call, Protocol};
pub use params::Params;
pub use reply::{Answer, ApiError, Reply};
pub use xml::Xml;
