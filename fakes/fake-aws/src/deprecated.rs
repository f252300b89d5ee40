//! Former names.

use plumbline_diagnosis::FactCollector;
use plumbline_history::InstanceId;

use crate::{FakeAws, JoinFailure};

#[deprecated(note = "renamed to `JoinFailure`")]
pub type Obstacle = JoinFailure;

impl FakeAws {
    #[deprecated(note = "renamed to `join_failure`")]
    pub fn obstacle(&self, id: &InstanceId) -> Option<JoinFailure> {
        self.join_failure(id)
    }

    #[deprecated(note = "renamed to `fact_collector`")]
    pub fn examiner(&self, client: kube::Client) -> FactCollector {
        self.fact_collector(client)
    }
}
