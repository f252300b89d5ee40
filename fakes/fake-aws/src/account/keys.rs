//! The KMS keys with which a volume may be encrypted.

use crate::{ACCOUNT_ID, REGION};

/// The key of a volume that names none, in an account that sets no default.
pub const AWS_MANAGED: &str = "alias/aws/ebs";

pub struct Key {
    number: u8,
    pub alias: &'static str,
    pub state: KeyState,
    /// Whether its policy lets the account's principals use it through EC2.
    pub is_open_to_ec2: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum KeyState {
    Enabled,
    Disabled,
    PendingDeletion,
}

const KEYS: [Key; 5] = [
    Key::new(1, AWS_MANAGED, KeyState::Enabled, true),
    Key::new(2, "alias/usable", KeyState::Enabled, true),
    Key::new(3, "alias/disabled", KeyState::Disabled, true),
    Key::new(4, "alias/pending-deletion", KeyState::PendingDeletion, true),
    Key::new(5, "alias/forbidden", KeyState::Enabled, false),
];

impl Key {
    const fn new(number: u8, alias: &'static str, state: KeyState, is_open_to_ec2: bool) -> Self {
        Self { number, alias, state, is_open_to_ec2 }
    }

    /// By its id, its alias, or the ARN of either.
    pub fn named(name: &str) -> Option<Self> {
        KEYS.into_iter().find(|key| {
            [key.id(), key.arn(), key.alias.into(), arn(key.alias)].iter().any(|own| own == name)
        })
    }

    pub fn id(&self) -> String {
        format!("00000000-0000-0000-0000-{:012}", self.number)
    }

    pub fn arn(&self) -> String {
        arn(&format!("key/{}", self.id()))
    }

    pub fn is_usable(&self) -> bool {
        self.state == KeyState::Enabled && self.is_open_to_ec2
    }
}

fn arn(resource: &str) -> String {
    format!("arn:aws:kms:{REGION}:{ACCOUNT_ID}:{resource}")
}
