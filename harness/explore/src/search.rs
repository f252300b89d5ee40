use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs,
    num::NonZeroU32,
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
use plumbline_invariants::{Finding, InvariantKind, Judgement, NOTHING_LEAKS, Verdict};
use plumbline_reports::RunFolder;
use plumbline_runner::Run;
use plumbline_world::{Environment, Progress, Scenario};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{
    Discovery, Plan, Upset,
    journal::Journal,
    plan::Found,
    random,
    shrink::shrink,
    step::{self, Step},
    upset::PlannedFault,
};

pub enum Strategy {
    /// One upset at each write of each of these scenarios.
    EveryStep(Vec<Scenario>),
    Random {
        seed: u64,
    },
}

pub struct Search<'a> {
    /// It is up, and stays so.
    pub environment: &'a dyn Environment,
    pub catalogue: &'a [Scenario],
    pub strategy: Strategy,
    pub upsets: Vec<Upset>,
    /// No plan starts after this. Those under way are finished, confirmed and shrunk.
    pub deadline: Instant,
    pub stops_at_first: bool,
    pub replays: u32,
    pub folder: PathBuf,
    pub rerun_flags: Vec<String>,
    pub progress: Progress,
    pub interrupt: CancellationToken,
}

/// What an exploration has come to, over all the times that it was resumed.
pub struct Tally {
    pub verdicts: BTreeMap<Verdict, usize>,
    pub discoveries: Vec<Discovery>,
}

struct Explorer<'a> {
    search: Search<'a>,
    journal: RefCell<Journal>,
    /// The invariants and stories for which a plan is being, or has been, worked out.
    pursued: RefCell<BTreeSet<(String, Option<String>)>>,
    stages: Semaphore,
    /// Ends the search but not the replays of what it has found.
    enough: CancellationToken,
}

struct Trial {
    folder: RunFolder,
    judgement: Judgement,
}

impl Search<'_> {
    pub async fn run(self) -> Result<Tally> {
        let description = self.environment.description();
        let plans = self.folder.join("plans");
        fs::create_dir_all(&plans).with_context(|| format!("cannot make {}", plans.display()))?;
        let explorer = Explorer {
            journal: Journal::open(&self.folder, &description.autoscaler.to_string())?.into(),
            pursued: RefCell::default(),
            stages: Semaphore::new(description.parallelism.max(1)),
            enough: self.interrupt.child_token(),
            search: self,
        };
        explorer.explore().await?;
        let journal = explorer.journal.into_inner();
        let mut verdicts = BTreeMap::new();
        journal.tried.into_values().for_each(|verdict| *verdicts.entry(verdict).or_default() += 1);
        Ok(Tally { verdicts, discoveries: journal.discoveries })
    }
}

impl Explorer<'_> {
    async fn explore(&self) -> Result<()> {
        let search = &self.search;
        let plans: Box<dyn Iterator<Item = Plan>> = match &search.strategy {
            Strategy::Random { seed } => {
                Box::new((0..).map(|number| random::plan(*seed, number, &search.upsets)))
            }
            Strategy::EveryStep(scenarios) => {
                let learned =
                    try_join_all(scenarios.iter().map(|it| self.learn(it.name()))).await?;
                let plans = one_fault_each(learned, &search.upsets);
                (search.progress)(&format!("{} plans in all", plans.len()));
                Box::new(plans.into_iter())
            }
        };
        stream::iter(plans)
            .take_while(|_| ready(Instant::now() < search.deadline && !self.enough.is_cancelled()))
            .filter(|plan| ready(!self.journal.borrow().tried.contains_key(&plan.to_string())))
            .map(Ok)
            .try_for_each_concurrent(self.stages.available_permits(), |plan| self.try_plan(plan))
            .await
    }

    async fn learn(&self, scenario: &'static str) -> Result<(&'static str, Vec<Step>)> {
        if let Some(steps) = self.journal.borrow().steps.get(scenario) {
            return Ok((scenario, steps.clone()));
        }
        let plan = Plan { scenario: Some(scenario.to_owned()), ..Plan::default() };
        let Some(trial) = self.trial(&plan, &self.enough).await? else {
            return Ok((scenario, Vec::new()));
        };
        if trial.broken_promise().is_some() || trial.judgement.verdict == Verdict::Error {
            bail!(
                "{scenario} fails with no fault added; see why with `plumbline check {}`",
                trial.folder.path().display()
            );
        }
        let history =
            trial.folder.scenarios()?.first().context("the trial left no history")?.history();
        let steps = step::steps(&History::open(&history)?);
        (self.search.progress)(&format!("{scenario} has {} steps", steps.len()));
        trial.discard()?;
        self.note(|journal| drop(journal.steps.insert(scenario.to_owned(), steps.clone())))?;
        Ok((scenario, steps))
    }

    async fn try_plan(&self, plan: Plan) -> Result<()> {
        let Some(trial) = self.trial(&plan, &self.enough).await? else { return Ok(()) };
        let broken = trial.broken_promise();
        // An outcome that an injected fault spoils is no bug.
        let verdict = match trial.judgement.verdict {
            Verdict::Violated if broken.is_none() => Verdict::Inconclusive,
            verdict => verdict,
        };
        let reason = broken.map(|it| &it.invariant).or(trial.judgement.reason.as_ref());
        let reason = reason.map(|it| format!(": {it}")).unwrap_or_default();
        (self.search.progress)(&format!(
            "{:>12}  {plan}{reason}",
            format!("{verdict:?}").to_lowercase()
        ));
        match broken {
            Some(finding) => self.pursue(plan.clone(), &trial, finding).await?,
            None if verdict == Verdict::Held => trial.discard()?,
            // A story that could not go on may show a bug that no invariant names.
            None => {
                trial.folder.write_report()?;
                (self.search.progress)(&format!(
                    "{:>12}  {}",
                    "kept in",
                    trial.folder.path().display()
                ));
            }
        }
        if self.search.interrupt.is_cancelled() {
            return Ok(());
        }
        self.note(|journal| _ = journal.tried.insert(plan.to_string(), verdict))
    }

    /// Confirms, shrinks and saves a failing plan. One that breaks the same promise in the same story
    /// as an earlier one is saved as it is.
    async fn pursue(&self, mut plan: Plan, trial: &Trial, finding: &Finding) -> Result<()> {
        let search = &self.search;
        trial.folder.write_report()?;
        if search.stops_at_first {
            self.enough.cancel();
        }
        let invariant = &finding.invariant;
        let (mut reproduced, mut replays) = (0, 0);
        if self.pursued.borrow_mut().insert((invariant.clone(), plan.scenario.clone())) {
            (search.progress)(&format!("  confirming  {plan}"));
            (reproduced, replays) =
                (self.replay(&plan, invariant, search.replays).await?, search.replays);
            if reproduced > 0 && plan.faults.len() + plan.moves.len() > 1 {
                plan = shrink(plan, async |it| {
                    self.replay(it, invariant, 1).await.map(|times| times > 0)
                })
                .await?;
                reproduced = self.replay(&plan, invariant, replays).await?;
            }
        }
        let autoscaler = search.environment.description().autoscaler.to_string();
        plan.found = Some(Found { autoscaler, breaks: invariant.clone(), reproduced, replays });
        let number = self.journal.borrow().discoveries.len() + 1;
        let path = search.folder.join(format!("plans/{number}-{invariant}.yaml"));
        plan.save(&path)?;
        let discovery = Discovery {
            plan: path,
            summary: plan.to_string(),
            invariant: invariant.clone(),
            message: finding.message.clone(),
            run: trial.folder.path().to_owned(),
            reproduced,
            replays,
        };
        self.note(|journal| journal.discoveries.push(discovery))
    }

    /// How many of `times` runs break this invariant again.
    async fn replay(&self, plan: &Plan, invariant: &str, times: u32) -> Result<u32> {
        let trials =
            try_join_all((0..times).map(|_| self.trial(plan, &self.search.interrupt))).await?;
        let mut reproduced = 0;
        for trial in trials.into_iter().flatten() {
            let mut findings = trial.judgement.findings.iter();
            reproduced += u32::from(
                findings.any(|it| it.invariant == invariant && it.verdict == Verdict::Violated),
            );
            trial.discard()?;
        }
        Ok(reproduced)
    }

    /// Gives nothing if it was cut short.
    async fn trial(&self, plan: &Plan, cut_short: &CancellationToken) -> Result<Option<Trial>> {
        let search = &self.search;
        let _stage = self.stages.acquire().await?;
        self.note(|journal| journal.trials += 1)?;
        let folder = RunFolder::create(
            search.folder.join(format!("trials/{}", self.journal.borrow().trials)),
        )?;
        let path = folder.path().join("trial.yaml");
        plan.save(&path)?;
        let part = plan.part(&path, search.catalogue)?;
        if let Some(reason) = part.scenario.skip_reason(search.environment.description()) {
            bail!("cannot explore {plan}, which {reason}");
        }
        let run = Run {
            parts: vec![part],
            repeat: 1,
            folder: &folder,
            rerun_flags: search.rerun_flags.clone(),
            listener: Arc::new(|_| {}),
            interrupt: cut_short.clone(),
        };
        match run.within(search.environment).await?.pop() {
            _ if cut_short.is_cancelled() => Ok(fs::remove_dir_all(folder.path()).map(|()| None)?),
            Some(judgement) => Ok(Some(Trial { folder, judgement })),
            None => {
                bail!("a trial failed; see why with `plumbline check {}`", folder.path().display())
            }
        }
    }

    fn note(&self, change: impl FnOnce(&mut Journal)) -> Result<()> {
        let mut journal = self.journal.borrow_mut();
        change(&mut journal);
        journal.save(&self.search.folder)
    }
}

impl Trial {
    /// A leak follows from many broken promises, so it names a finding only when it is alone.
    fn broken_promise(&self) -> Option<&Finding> {
        (self.judgement.findings.iter())
            .filter(|it| it.kind == InvariantKind::Promise && it.verdict == Verdict::Violated)
            .min_by_key(|it| it.invariant == NOTHING_LEAKS.name)
    }

    fn discard(&self) -> Result<()> {
        Ok(fs::remove_dir_all(self.folder.path())?)
    }
}

/// Every upset at every step. Those most likely to matter come first, since time may run out: writes
/// of a node's life before others, and rare writes, which mark its turning points, before frequent ones.
fn one_fault_each(learned: Vec<(&str, Vec<Step>)>, upsets: &[Upset]) -> Vec<Plan> {
    let mut ranked = Vec::new();
    for (scenario, steps) in &learned {
        for (write, occasion) in steps {
            let Some(occasion) = NonZeroU32::new(*occasion) else { continue };
            let frequency = steps.iter().filter(|(other, _)| other == write).count();
            for (order, &upset) in upsets.iter().enumerate() {
                let faults = vec![PlannedFault { upset, write: write.clone(), occasion }];
                let plan =
                    Plan { scenario: Some((*scenario).to_owned()), faults, ..Plan::default() };
                ranked.push(((!write.is_of_a_node(), frequency > 2, order, frequency), plan));
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, plan)| plan).collect()
}
