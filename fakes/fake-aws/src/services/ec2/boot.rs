//! What an instance boots from, and what it printed.

use base64::prelude::{BASE64_STANDARD, Engine};
use plumbline_history::InstanceId;

use super::{Outcome, instances::visible};
use crate::{
    account::{Account, Host, keys::AWS_MANAGED},
    wire::{ApiError, Params, Xml},
};

pub fn console_output(account: &mut Account, params: &Params) -> Outcome {
    let host = named(account, params)?;
    let output = (!host.console.is_empty()).then(|| BASE64_STANDARD.encode(&host.console));
    let xml = Xml::new().text("instanceId", &host.instance.id).time("timestamp", account.now());
    Ok(xml.optional("output", output))
}

pub fn attribute(account: &mut Account, params: &Params) -> Outcome {
    let host = named(account, params)?;
    let value = match params.required("Attribute")? {
        "userData" => BASE64_STANDARD.encode(&host.launch.template.user_data),
        other => return Err(ApiError::unimplemented(format_args!("the attribute {other}"))),
    };
    let xml = Xml::new().text("instanceId", &host.instance.id);
    Ok(xml.child("userData", Xml::new().text("value", value)))
}

pub fn encryption_by_default(account: &mut Account, _: &Params) -> Outcome {
    Ok(Xml::new().text("ebsEncryptionByDefault", account.settings.default_ebs_key.is_some()))
}

pub fn default_key(account: &mut Account, _: &Params) -> Outcome {
    let key = account.settings.default_ebs_key.as_deref();
    Ok(Xml::new().text("kmsKeyId", key.unwrap_or(AWS_MANAGED)))
}

fn named<'a>(account: &'a Account, params: &Params) -> Result<&'a Host, ApiError> {
    visible(account, &InstanceId(params.required("InstanceId")?.into()))
}
