//! Whom a key's policy lets encrypt a volume. Conditions and grants are not weighed.

use serde::Deserialize;
use wildmatch::WildMatch;

use super::undecidable;
use crate::Fact;

const NEEDED: [&str; 2] = ["kms:CreateGrant", "kms:GenerateDataKeyWithoutPlaintext"];

#[derive(Debug, PartialEq)]
pub enum Users {
    Anyone,
    /// The policy leaves it to an account's IAM policies.
    ByIam,
    Named(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMore<T> {
    More(Vec<T>),
    One(T),
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Policy {
    statement: OneOrMore<Statement>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Statement {
    effect: String,
    principal: Principal,
    action: OneOrMore<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Principal {
    Wildcard(String),
    ByKind {
        #[serde(rename = "AWS")]
        aws: Option<OneOrMore<String>>,
    },
}

pub fn users(document: &str) -> Fact<Users> {
    let Ok(Policy { statement }) = serde_json::from_str(document) else {
        return undecidable("the key's policy uses NotAction, NotPrincipal or an unknown form");
    };
    let statements = statement.all();
    let denies = |it: &Statement| it.effect != "Allow" && NEEDED.iter().any(|need| it.covers(need));
    if statements.iter().any(denies) {
        return undecidable("the key's policy has a Deny statement, which is not evaluated");
    }
    let allowed = NEEDED.map(|action| {
        let covering = statements.iter().filter(|it| it.covers(action));
        covering.flat_map(Statement::principals).map(String::as_str).collect::<Vec<_>>()
    });
    let may_do_all = |who: &&str| allowed.iter().all(|it| it.contains(who) || it.contains(&"*"));
    let mut users: Vec<_> = allowed.concat().into_iter().filter(may_do_all).collect();
    users.sort_unstable();
    users.dedup();
    Ok(if users.contains(&"*") {
        Users::Anyone
    } else if users.iter().any(|it| it.ends_with(":root") || !it.contains(':')) {
        Users::ByIam
    } else {
        Users::Named(users.into_iter().map(str::to_owned).collect())
    })
}

impl Statement {
    fn covers(&self, action: &str) -> bool {
        self.action.all().iter().any(|it| WildMatch::new_case_insensitive(it).matches(action))
    }

    fn principals(&self) -> &[String] {
        match &self.principal {
            Principal::Wildcard(all) => std::slice::from_ref(all),
            Principal::ByKind { aws } => aws.as_ref().map_or(&[], OneOrMore::all),
        }
    }
}

impl<T> OneOrMore<T> {
    fn all(&self) -> &[T] {
        match self {
            Self::More(all) => all,
            Self::One(one) => std::slice::from_ref(one),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn of(statements: Value) -> Fact<Users> {
        users(&json!({"Statement": statements}).to_string())
    }

    fn allow(principal: Value, action: Value) -> Value {
        json!({"Effect": "Allow", "Principal": principal, "Action": action})
    }

    #[test]
    fn a_user_needs_every_action_from_any_statements() {
        let [a, b] = ["arn:aws:iam::1:role/a", "arn:aws:iam::1:role/b"];
        let statements = json!([
            allow(json!({"AWS": [a, b]}), json!(["kms:GenerateDataKey*"])),
            allow(json!({"AWS": b}), json!("KMS:creategrant")),
            allow(json!({"Service": "logs.amazonaws.com"}), json!("kms:*")),
        ]);
        assert_eq!(of(statements), Ok(Users::Named(vec![b.into()])));
    }

    #[test]
    fn the_default_policy_leaves_it_to_iam_and_a_denial_is_not_guessed_at() {
        let root = allow(json!({"AWS": "arn:aws:iam::1:root"}), json!("kms:*"));
        assert_eq!(of(root), Ok(Users::ByIam));
        let anyone = allow(json!("*"), json!("*"));
        assert_eq!(of(anyone.clone()), Ok(Users::Anyone));
        let denial = json!({"Effect": "Deny", "Principal": "*", "Action": "kms:Create*"});
        assert!(of(json!([anyone, denial])).is_err());
    }
}
