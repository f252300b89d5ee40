//! IAM roles and instance profiles.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Tags;
use crate::{ACCOUNT_ID, Settings};

pub struct Role {
    pub name: String,
    pub path: &'static str,
}

impl Role {
    pub fn arn(&self) -> String {
        format!("arn:aws:iam::{ACCOUNT_ID}:role{}{}", self.path, self.name)
    }
}

pub struct Profile {
    pub name: String,
    pub path: String,
    pub role: Option<String>,
    pub created: Timestamp,
    pub tags: Tags,
    pub built_in: bool,
}

impl Profile {
    pub fn arn(&self) -> String {
        format!("arn:aws:iam::{ACCOUNT_ID}:instance-profile{}{}", self.path, self.name)
    }
}

pub struct Identities {
    pub roles: Vec<Role>,
    pub profiles: BTreeMap<String, Profile>,
}

impl Identities {
    pub fn new(settings: &Settings) -> Self {
        let roles =
            Vec::from([settings.node_role(), "spare".into()].map(|name| Role { name, path: "/" }));
        let profile = |role: &Role| Profile {
            name: role.name.clone(),
            path: "/".into(),
            role: Some(role.name.clone()),
            created: Timestamp::UNIX_EPOCH,
            tags: Tags::new(),
            built_in: true,
        };
        let profiles = roles.iter().map(|role| (role.name.clone(), profile(role))).collect();
        Self { roles, profiles }
    }

    pub fn role(&self, name: &str) -> Option<&Role> {
        self.roles.iter().find(|role| role.name == name)
    }
}
