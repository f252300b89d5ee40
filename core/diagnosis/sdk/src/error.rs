use std::{error::Error, fmt::Debug, iter};

use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use plumbline_diagnosis::{Fact, Gap};

pub trait IntoFact<T> {
    /// `action` is named as in an IAM policy.
    fn into_fact(self, action: &str) -> Fact<T>;
}

impl<T, E, R> IntoFact<T> for Result<T, SdkError<E, R>>
where
    E: ProvideErrorMetadata + Error + 'static,
    R: Debug + 'static,
{
    fn into_fact(self, action: &str) -> Fact<T> {
        self.map_err(|error| match error.code() {
            // The lines after the first can echo a request's signature.
            Some(code) => {
                let message = error.message().and_then(|it| it.lines().next());
                Gap::of_aws_error(action, code, message.unwrap_or_default())
            }
            None => {
                let causes = iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
                let causes: Vec<_> = causes.map(ToString::to_string).collect();
                Gap::Failed(format!("{action} failed: {}", causes.join(": ")))
            }
        })
    }
}
