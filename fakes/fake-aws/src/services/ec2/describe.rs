//! What every `Describe` action does: choose by id and by filter, and cut the result into pages.

use wildmatch::WildMatch;

use super::Outcome;
use crate::{
    account::Tags,
    wire::{ApiError, Params, Xml},
};

/// A filter's name, and the values that it is matched against.
pub type Field<'a, T> = (&'a str, fn(&T) -> Vec<String>);

pub fn one(value: impl ToString) -> Vec<String> {
    vec![value.to_string()]
}

/// How one kind of resource is listed.
pub struct Listing<'a, T> {
    /// The reply's element that holds the items.
    pub set: &'a str,
    pub id: fn(&T) -> String,
    /// The parameter that asks by id, and the error code for an id that is not there.
    pub by_id: Option<(&'a str, &'a str)>,
    pub tags: Option<fn(&T) -> &Tags>,
    pub fields: &'a [Field<'a, T>],
}

type Test<'a, T> = Box<dyn Fn(&T) -> bool + 'a>;

impl<T> Listing<'_, T> {
    pub fn answer<'a>(
        &self,
        params: &Params,
        all: impl IntoIterator<Item = &'a T>,
        write: impl Fn(&T) -> Xml,
    ) -> Outcome
    where
        T: 'a,
    {
        let tests = params.list("Filter").into_iter().map(|filter| self.test(filter));
        let tests = tests.collect::<Result<Vec<_>, _>>()?;
        let mut found: Vec<_> = all.into_iter().map(|item| ((self.id)(item), item)).collect();
        self.keep_asked(params, &mut found)?;

        // A token is the next id, so that no change between two pages can make an item be missed.
        let token = params.text("NextToken").unwrap_or_default();
        found.retain(|(id, item)| id.as_str() >= token && tests.iter().all(|test| test(item)));
        found.sort_by(|(a, _), (b, _)| a.cmp(b));
        let size = params.number("MaxResults")?.unwrap_or(usize::MAX).max(1);
        let page = found.iter().take(size).map(|(_, item)| write(item));
        Ok(Xml::new().items(self.set, page).optional("nextToken", found.get(size).map(|it| &it.0)))
    }

    /// One unknown id fails the whole call.
    fn keep_asked(&self, params: &Params, found: &mut Vec<(String, &T)>) -> Result<(), ApiError> {
        let Some((parameter, code)) = self.by_id else { return Ok(()) };
        let mut asked = params.texts(parameter);
        if !asked.is_empty() {
            found.retain(|(id, _)| asked.contains(&id.as_str()));
            asked.retain(|wanted| found.iter().all(|(id, _)| id != wanted));
        }
        if asked.is_empty() { Ok(()) } else { Err(not_found(code, &asked.join(", "))) }
    }

    fn test(&self, filter: &Params) -> Result<Test<'_, T>, ApiError> {
        let name = filter.required("Name")?;
        let patterns: Vec<_> = filter.texts("Value").into_iter().map(WildMatch::new).collect();
        let fits = move |value: &String| patterns.iter().any(|pattern| pattern.matches(value));
        let field = self.fields.iter().find(|(known, _)| *known == name);
        match (field, self.tags, name.strip_prefix("tag:").map(str::to_owned)) {
            (Some((_, values)), ..) => Ok(Box::new(move |item| values(item).iter().any(&fits))),
            (_, Some(tags), Some(key)) => {
                Ok(Box::new(move |item| tags(item).get(&key).is_some_and(&fits)))
            }
            (_, Some(tags), _) if name == "tag-key" => {
                Ok(Box::new(move |item| tags(item).keys().any(&fits)))
            }
            _ => Err(ApiError::unimplemented(format_args!("the filter {name}"))),
        }
    }
}

pub fn not_found(code: &str, ids: &str) -> ApiError {
    ApiError::new(code, format_args!("The ID '{ids}' does not exist"))
}
