use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    sync::Arc,
    time::Instant,
};

use anyhow::{Context, Result, bail};
use futures::{
    StreamExt, TryStreamExt,
    future::{ready, try_join_all},
    stream,
};
use plumbline_history::History;
use plumbline_invariants::*;
use plumbline_reports::{FolderLock, RunFolder, RunWriter};
use plumbline_runner::Run;
use plumbline_world::{Environment, Progress, Scenario};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{
    FailingPlan, FaultKind, Partition, Plan,
    checkpoint::Checkpoint,
    every_step::one_fault_each,
    plan::Found,
    random,
    shrink::shrink,
    step::{self, Step},
};

/// The outcomes that no passing fault should spoil. The others bound how long a step takes.
const HARMS: [Invariant; 8] = [
    POD_GETS_NODE,
    NO_SURPLUS_NODE,
    LIMITS_HOLD,
    WORKLOADS_STAY_UP,
    CONSOLIDATION_SAVES,
    NOTICES_ARE_ACTED_ON,
    NOTHING_STARVES,
    REPLACEMENT_READY_AT_EVICTION,
];

pub enum Strategy {
    /// One fault at each write of each of these scenarios.
    EveryStep(Vec<Scenario>),
    Random {
        seed: u64,
    },
}

impl Strategy {
    fn is_one_scenario(&self) -> bool {
        matches!(self, Self::EveryStep(scenarios) if scenarios.len() == 1)
    }
}

pub struct Search<'a> {
    /// It is up, and stays so.
    pub environment: &'a dyn Environment,
    pub catalogue: &'a [Scenario],
    pub strategy: Strategy,
    pub upsets: Vec<FaultKind>,
    /// No plan starts after this. Those under way are finished, confirmed and shrunk.
    pub deadline: Instant,
    pub stops_at_first: bool,
    pub replays: u32,
    pub folder: PathBuf,
    pub rerun_flags: Vec<String>,
    pub progress: Progress,
    pub interrupt: CancellationToken,
}

/// The results of an exploration, over all the times that it was resumed.
pub struct SearchSummary {
    pub verdicts: BTreeMap<Verdict, usize>,
    pub discoveries: Vec<FailingPlan>,
}

struct Explorer<'a> {
    search: Search<'a>,
    checkpoint: RefCell<Checkpoint>,
    /// The invariants and scripts for which a plan is being, or has been, worked out.
    confirmed: RefCell<BTreeSet<(String, Option<String>)>>,
    sandboxes: Semaphore,
    /// Ends the search but not the replays of what it has found.
    stop: CancellationToken,
}

struct PlanRun {
    folder: RunFolder,
    judgement: Judgement,
}

impl Search<'_> {
    pub async fn run(self) -> Result<SearchSummary> {
        self.run_partition(Partition::WHOLE).await
    }

    pub async fn run_partition(self, partition: Partition) -> Result<SearchSummary> {
        let description = self.environment.description();
        let plans = self.folder.join("plans");
        fs::create_dir_all(&plans).with_context(|| format!("cannot make {}", plans.display()))?;
        let _lock = FolderLock::exclusive(&self.folder)?;
        let explorer = Explorer {
            checkpoint: Checkpoint::open(&self.folder, &description.autoscaler.to_string())?.into(),
            confirmed: RefCell::default(),
            sandboxes: Semaphore::new(description.parallelism.max(1)),
            stop: self.interrupt.child_token(),
            search: self,
        };
        explorer.explore(partition).await?;
        let checkpoint = explorer.checkpoint.into_inner();
        let mut verdicts = BTreeMap::new();
        checkpoint.tried.into_values().for_each(|it| *verdicts.entry(it).or_default() += 1);
        Ok(SearchSummary { verdicts, discoveries: checkpoint.failing_plans })
    }
}

impl Explorer<'_> {
    async fn explore(&self, partition: Partition) -> Result<()> {
        let search = &self.search;
        let plans: Box<dyn Iterator<Item = Plan>> = match &search.strategy {
            Strategy::Random { seed } => {
                Box::new((0..).map(|number| random::plan(*seed, number, &search.upsets)))
            }
            Strategy::EveryStep(scenarios) => {
                let found =
                    try_join_all(scenarios.iter().map(|it| self.find_steps(it.name()))).await?;
                let plans = one_fault_each(found, &search.upsets);
                (search.progress)(&format!("{} plans in all", plans.len()));
                Box::new(plans.into_iter())
            }
        };
        stream::iter(plans.filter(|plan| partition.holds(plan)))
            .take_while(|_| ready(Instant::now() < search.deadline && !self.stop.is_cancelled()))
            .filter(|plan| ready(!self.checkpoint.borrow().tried.contains_key(&plan.to_string())))
            .map(Ok)
            .try_for_each_concurrent(self.sandboxes.available_permits(), |plan| self.try_plan(plan))
            .await
    }

    async fn find_steps(&self, scenario: &'static str) -> Result<(&'static str, Vec<Step>)> {
        if let Some(steps) = self.checkpoint.borrow().steps.get(scenario) {
            return Ok((scenario, steps.clone()));
        }
        let plan = Plan { scenario: Some(scenario.to_owned()), ..Plan::default() };
        let Some(run) = self.run(&plan, &self.stop).await? else {
            return Ok((scenario, Vec::new()));
        };
        if run.failure().is_some() || run.judgement.verdict == Verdict::Error {
            let folder = run.folder.path().display();
            let problem = format!(
                "{scenario} fails with no fault added; see why with `plumbline check {folder}`"
            );
            if run.judgement.verdict == Verdict::Error || self.search.strategy.is_one_scenario() {
                bail!(problem);
            }
            (self.search.progress)(&format!("left out: {problem}"));
            return Ok((scenario, Vec::new()));
        }
        let history = run.folder.scenarios()?.first().context("the run left no history")?.history();
        let steps = step::steps(&History::open(&history)?);
        (self.search.progress)(&format!("{scenario} has {} steps", steps.len()));
        run.discard()?;
        self.update(|it| _ = it.steps.insert(scenario.to_owned(), steps.clone()))?;
        Ok((scenario, steps))
    }

    async fn try_plan(&self, plan: Plan) -> Result<()> {
        let Some(run) = self.run(&plan, &self.stop).await? else { return Ok(()) };
        let broken = run.failure();
        // A step that an injected fault makes slow is no bug.
        let verdict = match run.judgement.verdict {
            Verdict::Violated if broken.is_none() => Verdict::Inconclusive,
            verdict => verdict,
        };
        let slow = || run.judgement.findings.iter().find(|it| it.verdict == Verdict::Violated);
        let reason = broken.or_else(slow).map(|it| &it.invariant).or(run.judgement.reason.as_ref());
        let reason = reason.map(|it| format!(": {it}")).unwrap_or_default();
        (self.search.progress)(&format!(
            "{:>12}  {plan}{reason}",
            format!("{verdict:?}").to_lowercase()
        ));
        match broken {
            Some(finding) => self.confirm(plan.clone(), &run, finding).await?,
            None if verdict == Verdict::Held => run.discard()?,
            // A script that could not go on may show a bug that no invariant names.
            None => {
                run.folder.write_report()?;
                (self.search.progress)(&format!(
                    "{:>12}  {}",
                    "kept in",
                    run.folder.path().display()
                ));
            }
        }
        if self.search.interrupt.is_cancelled() {
            return Ok(());
        }
        self.update(|checkpoint| _ = checkpoint.tried.insert(plan.to_string(), verdict))
    }

    /// Confirms, shrinks and saves a failing plan. One that breaks the same invariant in the same script
    /// as an earlier one is saved as it is.
    async fn confirm(&self, mut plan: Plan, run: &PlanRun, finding: &Finding) -> Result<()> {
        let search = &self.search;
        run.folder.write_report()?;
        if search.stops_at_first {
            self.stop.cancel();
        }
        let invariant = &finding.invariant;
        let (mut reproduced, mut replays) = (0, 0);
        if self.confirmed.borrow_mut().insert((invariant.clone(), plan.scenario.clone())) {
            (search.progress)(&format!("  confirming  {plan}"));
            (reproduced, replays) =
                (self.replay(&plan, invariant, search.replays).await?, search.replays);
            if reproduced > 0 && plan.faults.len() + plan.actions.len() > 1 {
                plan = shrink(plan, async |it| {
                    self.replay(it, invariant, 1).await.map(|times| times > 0)
                })
                .await?;
                reproduced = self.replay(&plan, invariant, replays).await?;
            }
        }
        let autoscaler = search.environment.description().autoscaler.to_string();
        plan.found = Some(Found { autoscaler, breaks: invariant.clone(), reproduced, replays });
        let number = self.checkpoint.borrow().failing_plans.len() + 1;
        let path = search.folder.join(format!("plans/{number}-{invariant}.yaml"));
        plan.save(&path)?;
        let failing = FailingPlan {
            plan: path,
            summary: plan.to_string(),
            invariant: invariant.clone(),
            message: finding.message.clone(),
            run: run.folder.path().to_owned(),
            reproduced,
            replays,
        };
        self.update(|checkpoint| checkpoint.failing_plans.push(failing))
    }

    /// How many of `times` runs break this invariant again.
    async fn replay(&self, plan: &Plan, invariant: &str, times: u32) -> Result<u32> {
        let runs = try_join_all((0..times).map(|_| self.run(plan, &self.search.interrupt))).await?;
        let mut reproduced = 0;
        for run in runs.into_iter().flatten() {
            let mut findings = run.judgement.findings.iter();
            reproduced += u32::from(
                findings.any(|it| it.invariant == invariant && it.verdict == Verdict::Violated),
            );
            run.discard()?;
        }
        Ok(reproduced)
    }

    /// Gives nothing if it was cut short.
    async fn run(&self, plan: &Plan, cut_short: &CancellationToken) -> Result<Option<PlanRun>> {
        let search = &self.search;
        let _permit = self.sandboxes.acquire().await?;
        self.update(|checkpoint| checkpoint.runs += 1)?;
        let place = search.folder.join(format!("trials/{}", self.checkpoint.borrow().runs));
        let writer = RunWriter::take_over(&place)?;
        writer.begin()?;
        let folder = writer.folder().clone();
        let path = folder.path().join("trial.yaml");
        plan.save(&path)?;
        let runnable = plan.runnable(&path, search.catalogue)?;
        if let Some(reason) = runnable.scenario.skip_reason(search.environment.description()) {
            bail!("cannot explore {plan}, which {reason}");
        }
        let run = Run {
            parts: vec![runnable],
            repeat: 1,
            folder: &folder,
            rerun_flags: search.rerun_flags.clone(),
            listener: Arc::new(|_| {}),
            interrupt: cut_short.clone(),
        };
        let judgement = run.within(search.environment).await?.pop();
        writer.complete()?;
        match judgement {
            _ if cut_short.is_cancelled() => Ok(fs::remove_dir_all(folder.path()).map(|()| None)?),
            Some(judgement) => Ok(Some(PlanRun { folder, judgement })),
            None => {
                bail!("a run failed; see why with `plumbline check {}`", folder.path().display())
            }
        }
    }

    fn update(&self, change: impl FnOnce(&mut Checkpoint)) -> Result<()> {
        let mut checkpoint = self.checkpoint.borrow_mut();
        change(&mut checkpoint);
        checkpoint.save(&self.search.folder)
    }
}

impl PlanRun {
    /// A harm or a leak follows from many broken promises, so it names a finding only when it is alone.
    fn failure(&self) -> Option<&Finding> {
        let is_harm = |it: &Finding| HARMS.iter().any(|harm| harm.name == it.invariant);
        (self.judgement.findings.iter())
            .filter(|it| it.verdict == Verdict::Violated)
            .filter(|it| it.kind == InvariantKind::Promise || is_harm(it))
            .min_by_key(|it| (is_harm(it), it.invariant == NOTHING_LEAKS.name))
    }

    fn discard(&self) -> Result<()> {
        Ok(fs::remove_dir_all(self.folder.path())?)
    }
}
