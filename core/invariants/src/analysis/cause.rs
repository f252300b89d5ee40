//! Why a claim was deleted.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use plumbline_history::*;

use super::{IndexedHistory, NodeTimeline, ObjectHistory, Seen, faults::refusal};
use crate::{time::*, timers::*};

const CAPACITY_ERRORS: [&str; 8] = [
    "InsufficientInstanceCapacity",
    "MaxSpotInstanceCountExceeded",
    "VcpuLimitExceeded",
    "UnfulfillableCapacity",
    "Unsupported",
    "InsufficientFreeAddressesInSubnet",
    "MaxFleetCountExceeded",
    "ReservationCapacityExceeded",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// By the scenario or by anyone else but the autoscaler.
    Requested,
    Interrupted,
    InstanceGone,
    Expired,
    TimedOut,
    LaunchRefused,
    Unhealthy,
    Command,
    ScaledDown,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Requested => "on request",
            Self::Interrupted => "for an interruption",
            Self::InstanceGone => "because its instance was gone",
            Self::Expired => "on expiry",
            Self::TimedOut => "for not joining in time",
            Self::LaunchRefused => "because it could not be launched",
            Self::Unhealthy => "for an unhealthy Node",
            Self::Command => "by a disruption command",
            Self::ScaledDown => "to shrink a static pool",
        })
    }
}

/// Whether Karpenter deletes the claims that this notice names.
pub fn is_actionable(notice: &Notice) -> bool {
    match notice {
        Notice::SpotWarning(_) | Notice::ScheduledChange(_) => true,
        Notice::StateChange { state, .. } => {
            !matches!(state, InstanceState::Pending | InstanceState::Running)
        }
        Notice::Rebalance(_) | Notice::Other { .. } => false,
    }
}

/// Forceful causes come before a command, since they excuse what a command may not do.
/// `slack` is how much later than the deletion a cause may be recorded, or how stale it may be.
pub fn of(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    slack: SignedDuration,
) -> Option<(Cause, Moment)> {
    let began = timeline.reached(Milestone::Deleting)?;
    let deletion = Deletion { history, timeline, began, slack };
    let because = |cause, evidence: Option<Moment>| Some((cause, evidence?));
    let interrupted = || because(Cause::Interrupted, deletion.interrupted());
    because(Cause::Requested, deletion.requested())
        .or_else(|| interrupted().filter(|_| !deletion.notices_were_dropped()))
        .or_else(|| because(Cause::InstanceGone, deletion.instance_gone()))
        .or_else(|| because(Cause::Expired, deletion.expired()))
        .or_else(|| because(Cause::TimedOut, deletion.timed_out()))
        .or_else(|| because(Cause::LaunchRefused, deletion.launch_refused()))
        .or_else(|| because(Cause::Unhealthy, deletion.unhealthy()))
        .or_else(|| because(Cause::ScaledDown, deletion.scaled_down()))
        .or_else(|| because(Cause::Command, deletion.command()))
        // A watch that lags makes a notice look dropped.
        .or_else(interrupted)
}

impl IndexedHistory<'_> {
    /// As [`NodeTimeline::cause`], without those that only a tolerance or a guess supplies.
    pub fn proved_cause(&self, timeline: &NodeTimeline) -> Option<(Cause, Moment)> {
        of(self, timeline, SignedDuration::ZERO)
    }
}

struct Deletion<'a> {
    history: &'a IndexedHistory<'a>,
    timeline: &'a NodeTimeline<'a>,
    began: Moment,
    slack: SignedDuration,
}

impl Deletion<'_> {
    fn latest(&self) -> Timestamp {
        self.began.at.plus(self.slack)
    }

    fn is_lenient(&self) -> bool {
        !self.slack.is_zero()
    }

    /// The log can be read later than the watch, and so can show a command after its deletion.
    fn command(&self) -> Option<Moment> {
        let mut starts = self.history.commands_of(self.timeline).map(|it| it.start);
        starts.rfind(|start| !self.history.is_live() || start.at <= self.began.at.plus(SKEW))
    }

    fn logged(&self, test: impl Fn(&Fact) -> bool) -> Option<Moment> {
        self.timeline.logged(test).filter(|line| line.at <= self.latest()).map(|line| line.moment())
    }

    /// The log's own word for a cause counts only where nothing better was recorded.
    fn logged_without(&self, source: Source, test: impl Fn(&Fact) -> bool) -> Option<Moment> {
        self.logged(test).filter(|_| !self.history.covers(&[source]))
    }

    fn requested(&self) -> Option<Moment> {
        let mut steps = self.timeline.script.iter().filter(|step| step.record < self.began.record);
        let scripted = steps.find(|step| matches!(step.value, Script::Delete { .. }));
        let pool_deleted = || {
            let pool = self.history.pool_of(self.timeline)?;
            let deleted = pool.find(|pool| pool.meta.deleting.is_some()).map(|it| it.moment());
            deleted.or(pool.gone).filter(|deleted| deleted.at <= self.latest())
        };
        scripted.map(|step| step.moment()).or_else(pool_deleted).or_else(|| self.by_another())
    }

    fn by_another(&self) -> Option<Moment> {
        let not_deleted = |resource: &str| {
            let is_delete = |write: &&Seen<ApiWrite>| {
                write.verb == Verb::Delete
                    && write.resource == resource
                    && write.sent <= self.began.at
            };
            self.timeline.writes.iter().find(is_delete).is_none()
        };
        let node_went_first = self.timeline.node.find(|node| node.meta.deleting.is_some());
        let another = match node_went_first.filter(|node| node.record == self.began.record) {
            Some(_) => not_deleted("nodes"),
            None => not_deleted("nodeclaims"),
        };
        (another && self.history.covers(&[Source::ApiWrites])).then_some(self.began)
    }

    fn notices(&self) -> impl Iterator<Item = &Seen<'_, Notice>> {
        self.timeline.notices.iter().filter(|it| it.record < self.began.record && is_actionable(it))
    }

    /// The controller deletes the claim before it deletes the message.
    fn notices_were_dropped(&self) -> bool {
        let messages = &self.history.messages;
        let is_dropped = |notice: &Seen<Notice>| {
            let sent = messages.binary_search_by_key(&notice.record, |it| it.notice.record);
            let deleted = sent.ok().and_then(|index| messages[index].deleted);
            deleted.is_some_and(|deleted| deleted.at < self.began.at.minus(SKEW))
        };
        self.notices().next().is_some() && self.notices().all(is_dropped)
    }

    fn interrupted(&self) -> Option<Moment> {
        let notice = self.notices().next();
        let act = || {
            let mut steps =
                self.timeline.script.iter().filter(|step| step.record < self.began.record);
            steps.find(|step| matches!(step.value, Script::Act(_))).map(|step| step.moment())
        };
        let logged =
            || self.logged_without(Source::Queue, |fact| matches!(fact, Fact::Interrupted(_)));
        notice.map(|notice| notice.moment()).or_else(act).or_else(logged)
    }

    fn instance_gone(&self) -> Option<Moment> {
        let ended = self.timeline.reached(Milestone::InstanceTerminating);
        let ended = ended.filter(|ended| ended.record < self.began.record);
        let has_ready_node =
            || self.timeline.node.throughout(Span::around(self.began.at), Node::is_ready);
        let by_itself = |ended: &Moment| {
            // The call that follows from this very deletion can be recorded before it.
            let call = self.timeline.terminate_call();
            call.is_none_or(|call| {
                call.record > ended.record || call.at < self.began.at.minus(SKEW)
            })
        };
        ended
            .filter(by_itself)
            .or_else(|| self.history.not_found_error(self.timeline).filter(|_| !has_ready_node()))
            .or_else(|| {
                self.logged_without(Source::CloudCalls, |fact| *fact == Fact::ClaimCollected)
            })
    }

    fn expired(&self) -> Option<Moment> {
        let by_age = || {
            let claim = self.timeline.claim.last()?;
            (claim.meta.created?.plus(claim.expire_after?) <= self.latest()).then_some(self.began)
        };
        by_age().or_else(|| self.logged_without(Source::Claims, |fact| *fact == Fact::Expired))
    }

    fn timed_out(&self) -> Option<Moment> {
        let overdue = |claim: &Claim, kind, timeout| {
            let condition = claim.conditions.get(kind).filter(|it| it.status != Status::True);
            condition
                .and_then(|it| it.since)
                .is_some_and(|since| since.plus(timeout) <= self.latest())
        };
        // A dump is taken later, and still shows the conditions of the time.
        let states = self.timeline.claim.during(Span::until(self.began.at.minus(SKEW), None));
        let has_launch_timeout = self.history.runs_at_least(7, self.began.at);
        let state = states.iter().find(|claim| {
            has_launch_timeout && overdue(claim, Conditions::LAUNCHED, LAUNCH_TIMEOUT)
                || overdue(claim, Conditions::REGISTERED, REGISTRATION_TIMEOUT)
        });
        let logged = || self.logged_without(Source::Claims, |fact| *fact == Fact::TimedOut);
        state.map(|state| state.moment()).or_else(logged)
    }

    fn launch_refused(&self) -> Option<Moment> {
        if self.timeline.when(Milestone::Launched).is_some_and(|launched| launched < self.began.at)
        {
            return None;
        }
        // An error that is retried shows as a `Reconciler error`.
        let mut lines = self.timeline.lines.iter();
        let logged = lines
            .find(|it| it.fact == Some(Fact::LaunchFailed) && it.message != "Reconciler error");
        let announced =
            || self.timeline.events.iter().find(|it| it.reason == "InsufficientCapacityError");
        let refused = || {
            let window =
                Span::new(self.timeline.when(Milestone::Created)?.minus(SKEW), self.latest());
            let lacks_capacity = |code| CAPACITY_ERRORS.contains(&code);
            self.history
                .fleets_during(window)
                .iter()
                .find(|call| refusal(call.value).is_some_and(lacks_capacity))
        };
        (logged.map(|line| line.moment()))
            .or_else(|| announced().map(|event| event.moment()))
            // A fleet does not name its claims, so its error may be another's.
            .or_else(|| refused().filter(|_| self.is_lenient()).map(|call| call.moment()))
            .or_else(|| self.class_unusable())
    }

    fn class_unusable(&self) -> Option<Moment> {
        let usable = |class: &NodeClass| {
            class.meta.deleting.is_none()
                && class
                    .conditions
                    .get(Conditions::READY)
                    .is_none_or(|it| it.status != Status::False)
        };
        let name = self.timeline.claim.last()?.value.node_class.as_deref()?;
        let unusable = match self.history.all.node_classes.named_at(name, self.began.at) {
            Some(class) => !class.throughout(Span::new(self.began.at, self.began.at), usable),
            None => self.history.covers(&[Source::NodeClasses]),
        };
        unusable.then_some(self.began)
    }

    fn unhealthy(&self) -> Option<Moment> {
        let logged = self.timeline.logged(|fact| *fact == Fact::Unhealthy).map(|it| it.moment());
        if !self.history.covers(&[Source::Nodes]) {
            return logged.filter(|line| line.at <= self.latest());
        }
        let repairs = self
            .history
            .feature_gate("NodeRepair")
            .unwrap_or(logged.is_some() || self.is_lenient());
        let is_due = |(kind, condition): (&String, &Condition)| {
            let due = condition.since.zip(repair_toleration(kind));
            condition.status != Status::True
                && due.is_some_and(|(since, toleration)| since.plus(toleration) <= self.latest())
        };
        // The kubelet's report and the deletion that it causes come through two watches.
        let states = self.timeline.node.during(Span::around(self.began.at));
        let state = states.iter().find(|node| node.conditions.0.iter().any(is_due));
        state.filter(|_| repairs).map(|state| state.moment())
    }

    /// A static pool sheds any surplus, also one that a failed command left. So only a command that
    /// is still in force, in a pool that has not just shrunk, is the likelier cause.
    fn scaled_down(&self) -> Option<Moment> {
        let pool = self.history.pool_of(self.timeline)?;
        let state = pool.at(self.began.at).filter(|pool| pool.replicas.is_some())?;
        let recently = Span::new(self.began.at.minus(self.history.limits.reaction), self.latest());
        let command = self.history.commands_of(self.timeline).last();
        let in_force = command
            .is_some_and(|it| self.history.failure_of(it).is_none_or(|failed| failed > self.began));
        let is_likelier = !in_force || pool.changes(recently, |it| it.replicas);
        (is_likelier && self.is_surplus(pool)).then(|| state.moment())
    }

    /// Whether its pool had more claims than replicas. Claims share a watch, so their count is exact.
    fn is_surplus(&self, pool: &ObjectHistory<Pool>) -> bool {
        let read = self.history.as_read_at(self.began.at);
        let wanted = pool.during(read).iter().filter_map(|it| it.replicas).min();
        let counts = |other: &&NodeTimeline| {
            other.pool() == self.timeline.pool()
                && other.claim.first().is_some_and(|first| first.record < self.began.record)
                && other.claim_deleted().is_none_or(|deleted| {
                    deleted.record >= self.began.record
                        || self.is_lenient() && deleted.at >= read.from
                })
        };
        let claims = self.history.timelines.iter().filter(counts).count();
        wanted.is_some_and(|wanted| claims > wanted as usize)
    }
}
